import itertools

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
    size = 300_000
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


def two_samples(record):
    tables = reference.dataset(record["dataset"]), reference.dataset(record["args"]["dataset2"])
    return [
        (table["y"], table[name]) for table, name in zip(tables, record["markers"], strict=True)
    ]


@reference.each_record("delong_unpaired_test")
def test_reference_unpaired_test(record):
    result = fastroc.compare_independent(
        two_samples(record), method="delong", alternative=reference.alternative(record)
    )
    reference.check(
        record, statistic=result.pairs.statistic[0], df=result.pairs.df[0], p=result.pvalue
    )


@reference.each_record("venkatraman_paired", "venkatraman_unpaired")
def test_reference_venkatraman(record):
    if record["quantity"] == "venkatraman_paired":
        result = fastroc.compare(*reference.data(record), method="venkatraman", n_resamples=2)
    else:
        result = fastroc.compare_independent(
            two_samples(record), method="venkatraman", n_resamples=2
        )
    reference.check(record, result.pairs.statistic[0])


def test_venkatraman_sees_curves_that_cross():
    rng, y = np.random.default_rng(2), np.arange(300) % 2
    X = rng.normal(size=(300, 2)) * np.where(y[:, None], [4, 0.25], 1)
    options = {"method": "venkatraman", "n_resamples": 499, "rng": 0}
    assert fastroc.compare(y, X).pvalue > 0.05
    assert fastroc.compare(y, X, **options).pvalue == 1 / 500
    assert fastroc.compare_independent([(y, X[:, 0]), (y, X[:, 1])], **options).pvalue == 1 / 500
    assert fastroc.compare(Y, np.c_[A, np.log(A)], **options).pvalue == 1
    assert fastroc.compare_independent([(y, X[:, 0]), (y, 2 * X[:, 0])], **options).pvalue == 1


def test_venkatraman_matches_every_exchange_enumerated():
    y = np.array([1, 1, 1, 0, 0, 0])
    ranks = np.array([[5, 3, 4, 0, 2, 1], [0, 5, 2, 4, 1, 3]])

    def distance(ranks):
        cases = np.cumsum(y[np.argsort(ranks)], axis=1)
        return 2 * np.abs(cases[0] - cases[1]).sum()

    permuted = []
    for swaps, coins in itertools.product(itertools.product([0, 1], repeat=6), repeat=2):
        untied = 2 * ranks + (np.array(coins)[ranks] ^ [[0], [1]])
        permuted.append(distance(np.where(swaps, untied[::-1], untied)))
    result = fastroc.compare(y, ranks.T, method="venkatraman", n_resamples=200_000, rng=0)
    assert result.pairs.statistic[0] == distance(ranks)
    assert result.pvalue == pytest.approx(np.mean(permuted >= distance(ranks)), abs=0.004)


def test_non_inferiority():
    options = {"method": "delong", "margin": 0.1}
    result = fastroc.compare(Y, np.c_[A, B], **options, alternative="greater")
    assert (result.pairs.statistic[0], result.pvalue) == close((1.71867570, 0.04283672), 1e-8)
    assert (result.pairs.low[0], result.pairs.high[0]) == close(
        (1 / 6 - 1.6448536 * 0.15515822, 1), 1e-7
    )
    assert fastroc.compare(Y, np.c_[B, A], **options, alternative="less").pvalue == close(
        result.pvalue
    )
    with pytest.raises(ValueError, match="one-sided"):
        fastroc.compare(Y, np.c_[A, B], margin=0.1)


def test_a_small_perfect_sample_does_not_prove_non_inferiority():
    y, x = classes(range(10, 20), range(10))
    assert fastroc.compare(y, np.c_[x, x], margin=0.02, alternative="greater").pvalue > 0.2


@pytest.mark.parametrize("n_markers", [4, 600])
def test_a_reference_is_always_second(n_markers):
    rng, y = np.random.default_rng(3), np.arange(80) % 2
    X = rng.normal(size=(80, n_markers)) + y[:, None]
    pairs = fastroc.compare(y, X, reference=1, adjust="bonferroni").pairs
    assert pairs.first.tolist() == [0, *range(2, n_markers)]
    assert set(pairs.second) == {1}
    for row in 0, -1:
        single = fastroc.compare(y, X[:, [pairs.first[row], 1]]).pairs
        assert (pairs.difference[row], pairs.pvalue[row]) == close(
            (single.difference[0], single.pvalue[0])
        )
    assert pairs.adjusted_pvalue == close(np.minimum(1, pairs.pvalue * (n_markers - 1)))
    with pytest.raises(ValueError, match="`reference` is 'x'"):
        fastroc.compare(y, X, reference="x")


@pytest.mark.parametrize(
    "options",
    [{}, {"fpr_range": (0, 0.3), "scale": "mcclish"}, {"statistic": "specificity", "at": 0.8}],
)
def test_bootstrap_comparisons_agree_with_single_bootstraps(options):
    rng, y = np.random.default_rng(4), np.arange(1000) % 2
    X = rng.normal(size=(1000, 2)) + y[:, None] * [1, 0.7]
    options = options | {"n_resamples": 10_000, "rng": 0}
    first, second = (fastroc.bootstrap(y, x, **options) for x in X.T)
    paired = fastroc.compare(y, X, method="bootstrap", **options).pairs
    apart = fastroc.compare_independent(
        {"a": (y, X[:, 0]), "b": (y, X[:, 1])}, method="bootstrap", **options
    ).pairs
    assert paired.difference == apart.difference == close([first.estimate - second.estimate])
    assert apart.se[0] == pytest.approx(np.hypot(first.se, second.se), rel=0.03)
    assert paired.se[0] == pytest.approx(apart.se[0], rel=0.1)
    assert (
        fastroc.compare(y, np.c_[X[:, 0], 2 * X[:, 0]], method="bootstrap", **options).pvalue == 1
    )


def test_independent_samples_take_their_own_designs():
    samples = [(Y, A), (np.tile(Y, 2), -np.tile(B, 2)), (Y, C)]
    result = fastroc.compare_independent(
        samples,
        cluster=[None, np.arange(24) % 12, None],
        direction=["higher", "lower", "higher"],
        method="delong",
    )
    weights = 1 / np.array([2 / 135, 1 / 36, naive.covariance(Y, C[:, None])[0, 0]])
    centred = result.estimate - np.average(result.estimate, weights=weights)
    assert result.estimate == close([5 / 6, 2 / 3, 35 / 72])
    assert (result.joint.statistic, result.joint.df) == close((weights @ centred**2, 2))
    assert result.n_cases.tolist() == [6, 12, 6]
    with pytest.raises(ValueError, match="in sample 1: `y` holds only one class"):
        fastroc.compare_independent([(Y, A), (Y * 0, B)])


def test_methods_must_suit_the_statistic():
    with pytest.raises(ValueError, match="use 'bootstrap'"):
        fastroc.compare(Y, np.c_[A, B], fpr_range=(0, 0.1), method="delong")
