import numpy as np
import pytest
from scipy import stats

import fastroc
from tests import naive, reference
from tests.samples import A, B, C, Y, classes, close, each_kind, samples


@reference.each_record("delong_covariance")
def test_reference_covariance(record):
    reference.check(record, matrix=fastroc.delong(*reference.data(record)).covariance)


@reference.each_record("delong_paired_test")
def test_reference_paired_test(record):
    result = fastroc.compare(
        *reference.data(record), method="delong", alternative=reference.alternative(record)
    )
    pair = {name: values[0] for name, values in result.pairs.to_dict().items()}
    reference.check(
        record,
        difference=pair["difference"],
        z=pair["statistic"],
        p=result.pvalue,
        lower=pair["low"],
        upper=pair["high"],
    )


@reference.each_record("delong_kway_test")
def test_reference_joint_test(record):
    result = fastroc.compare(*reference.data(record), method="delong")
    reference.check(record, chi2=result.joint.statistic, df=result.joint.df, p=result.pvalue)


@each_kind
def test_covariance_matches_all_pairs(kind):
    for _, y, X in samples(kind, n_markers=3, sizes=(5, 600)):
        result = fastroc.delong(y, X)
        assert result.auc == close([naive.auc(y, x) for x in X.T])
        assert result.covariance == close(naive.covariance(y, X), 1e-15)


def test_worked_examples():
    assert fastroc.delong(Y, np.c_[A, B, C]).se ** 2 == close([2 / 135, 1 / 36, 0.03279321], 1e-8)
    pair = fastroc.compare(Y, np.c_[A, B], method="delong").pairs
    assert np.r_[pair.difference, pair.se, pair.pvalue] == close(
        [1 / 6, 0.15515822, 0.28274546], 1e-8
    )
    joint = fastroc.compare(Y, np.c_[A, B, C], method="delong").joint
    assert (joint.statistic, joint.df, joint.pvalue) == close((5.07966012, 2, 0.07887980), 1e-8)


def test_default_uses_t_and_f_distributions():
    rng = np.random.default_rng(0)
    y = np.arange(130) < 30
    X = rng.normal(size=(130, 4)) + rng.normal(size=(130, 1)) + 0.4 * y[:, None]
    result = fastroc.compare(y, X)
    contrasts = np.eye(4)[0] - np.eye(4)[1:]
    parts = [contrasts @ part @ contrasts.T for part in naive.covariance_parts(y, X)]
    differences = contrasts @ result.estimate

    variance = sum(parts)[0, 0]
    df = variance**2 / (parts[0][0, 0] ** 2 / 29 + parts[1][0, 0] ** 2 / 99)
    assert result.pairs.df[0] == close(df)
    assert result.pairs.pvalue[0] == close(2 * stats.t.sf(abs(differences[0]) / variance**0.5, df))
    assert result.pairs.high[0] == close(differences[0] + stats.t.ppf(0.975, df) * variance**0.5)

    inverse = np.linalg.inv(sum(parts))
    shares = [part @ inverse for part in parts]
    nu = 12 / sum(
        (np.trace(s @ s) + np.trace(s) ** 2) / d for s, d in zip(shares, (29, 99), strict=True)
    )
    f = differences @ inverse @ differences * (nu - 2) / (3 * nu)
    assert result.pvalue == close(stats.f.sf(f, 3, nu - 2))


@each_kind
def test_default_intervals_have_width_and_agree_with_the_test(kind):
    for _, y, X in samples(kind, n_markers=4):
        pairs = fastroc.compare(y, X).pairs
        ok = pairs.status == "ok"
        assert (pairs.low[ok] < pairs.high[ok]).all()
        assert ((pairs.pvalue < 0.05) == ((pairs.low > 0) | (pairs.high < 0))).all()


@pytest.mark.parametrize("method", ["auto", "delong"])
def test_identical_ranks_and_redundant_markers(method):
    twins = fastroc.compare(Y, np.c_[A, np.log(A)], method=method)
    assert twins.pvalue == twins.joint.pvalue == 1
    redundant = fastroc.compare(Y, np.c_[A, B, 2 * B, A], method=method).joint
    assert (redundant.df, redundant.pvalue) == close(
        (1, fastroc.compare(Y, np.c_[A, B], method=method).pvalue)
    )


def test_a_difference_without_variance_has_a_reason():
    y, x = classes([4, 5, 6], [1, 2, 3])
    result = fastroc.compare(y, np.c_[x, -x])
    assert np.isnan([result.pvalue, result.joint.pvalue]).all()
    assert "variance" in result.pairs.status[0]


def test_joint_test_says_when_subjects_run_out():
    result = fastroc.compare(Y, np.random.default_rng(1).normal(size=(12, 30)))
    assert np.isnan(result.pvalue)
    assert "too few subjects" in result.joint.status


def test_near_twins_keep_their_digits():
    size = 200_000
    y, x = np.arange(size) % 2, np.arange(float(size))
    twin = x.copy()
    twin[[10, 11]] = x[[11, 10]]
    assert fastroc.compare(y, np.c_[x, twin]).pairs.statistic[0] == pytest.approx(
        0.5**0.5, rel=1e-5
    )


def test_all_pairs_of_too_many_markers_are_refused():
    with pytest.raises(ValueError, match="all pairs of 50,000 markers"):
        fastroc.compare(Y, np.zeros((12, 50_000)))
    with pytest.raises(ValueError, match="over the limit"):
        fastroc.delong(Y, np.zeros((12, 50_000)))
    with pytest.raises(ValueError, match="at least two"):
        fastroc.compare(Y, A)
