from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import fastroc
from tests import naive, reference
from tests.samples import A, Y, classes, close, each_kind, samples, scores


@reference.each_record("delong_variance", "hanley_mcneil_se")
def test_reference_standard_errors(record):
    if record["quantity"] == "delong_variance":
        reference.check(record, fastroc.auc_ci(*reference.data(record)).se ** 2)
    else:
        reference.check(
            record, fastroc.auc_ci(*reference.data(record), ci_method="hanley-mcneil").se
        )


@reference.each_record("delong_ci")
def test_reference_wald_intervals(record):
    result = fastroc.auc_ci(
        *reference.data(record), ci_method="wald", confidence_level=record["args"]["level"]
    )
    reference.check(record, lower=result.low, upper=result.high)


@each_kind
def test_default_interval_matches_its_definition(kind):
    for _, y, x in samples(kind, count=25):
        result = fastroc.auc_ci(y, x)
        assert result.se**2 == close(naive.covariance(y, x[:, None])[0, 0])
        assert (result.low, result.high) == close(naive.default_interval(y, x), 1e-10)
        assert 0 <= result.low <= result.estimate <= result.high <= 1
        assert result.low < result.high
        score = fastroc.auc_ci(y, x, ci_method="newcombe", confidence_level=0.8)
        expected = naive.newcombe(result.estimate, y.sum(), (~y).sum(), stats.norm.ppf(0.9))
        assert (score.low, score.high) == close(expected, 1e-10)


def test_worked_examples():
    infinite = fastroc.auc_ci(*classes([np.inf, np.inf, 2], [-np.inf, 1, np.inf]))
    assert infinite.se**2 == close(0.05246914, 1e-8)
    separated = fastroc.auc_ci(*classes(range(6, 11), range(1, 6)))
    assert (separated.low, separated.high) == pytest.approx((0.642703, 1), abs=1e-6)
    one_sided = fastroc.auc_ci(Y, A, ci_method="wald", alternative="greater")
    assert (one_sided.low, one_sided.high) == close((0.63312813, 1), 1e-8)
    zeros = fastroc.auc_ci(*classes([0] * 20, [0] * 1900 + list(range(1, 101))))
    assert zeros.low < zeros.estimate == 0.475 < 0.5 < zeros.high


def test_logit_interval():
    result = fastroc.auc_ci(Y, A, ci_method="logit")
    half = stats.norm.ppf(0.975) * (2 / 135) ** 0.5 / (5 / 36)
    assert (result.low, result.high) == close([1 / (1 + np.exp(s * half) / 5) for s in (1, -1)])


@pytest.mark.parametrize("method", ["auto", "wald", "logit", "newcombe", "hanley-mcneil"])
def test_one_case_has_an_auc_but_no_variance(method):
    result = fastroc.auc_ci(*classes([3], [1, 2, 4, 5]), ci_method=method)
    assert result.estimate == 0.5
    assert np.isnan([result.se, result.low, result.high]).all()
    assert "only one subject" in result.status


def test_variance_of_ten_million_rows_does_not_cancel():
    size = 5_000_000
    y, x = np.arange(2 * size) >= size, np.arange(2.0 * size)
    x[[size - 1, size]] = x[[size, size - 1]]
    expected = float(Fraction(2, size**4))
    assert fastroc.auc_ci(y, x).se ** 2 == pytest.approx(expected, rel=1e-9, abs=0)
    assert fastroc.delong(y, x).covariance[0, 0] == pytest.approx(expected, rel=1e-9, abs=0)


@each_kind
def test_long_markers_agree_with_short_frequency_tables(kind):
    rng = np.random.default_rng(2)
    y = rng.random(3000) < 0.4
    x, copies = scores(rng, y * 0, kind), rng.integers(1, 200, len(y))
    long = fastroc.auc_ci(np.repeat(y, copies), np.repeat(x, copies)).to_dict()
    table = fastroc.auc_ci(y, x, frequency=copies).to_dict()
    assert long == close(table | {"method": long["method"]})
