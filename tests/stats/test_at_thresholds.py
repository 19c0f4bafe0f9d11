import numpy as np
import pytest
from scipy import optimize, stats

import fastroc
from tests.samples import close

NAMES = "sensitivity", "specificity", "ppv", "npv"


def study(size=150):
    rng = np.random.default_rng(0)
    y = rng.random(size) < 0.4
    return y, rng.normal(size=(size, 3)) + rng.normal(size=(size, 1)) + np.outer(y, [2, 1, 1])


@pytest.mark.parametrize("name", NAMES)
def test_estimates_are_those_of_evaluate_and_limits_invert_the_test(name):
    (y, X), cuts = study(), [1, 0.5, 0]
    result = fastroc.compare(y, X, name, threshold=cuts)
    tables = [fastroc.evaluate(y, x, cut) for x, cut in zip(X.T, cuts, strict=True)]
    assert result.estimate == close([getattr(table, name).estimate for table in tables])
    low = fastroc.compare(y, X[:, 1::-1], name, threshold=cuts[1::-1]).pairs.low[0]
    assert low == close(-result.pairs.high[0], 1e-10)
    options = {"threshold": cuts[1::-1], "margin": -low, "alternative": "greater"}
    assert fastroc.compare(y, X[:, 1::-1], name, **options).pvalue == close(0.025, 1e-9)


def test_tango_is_mcnemar_and_the_profile_score():
    counts = [40, 9, 3, 8]
    X, y = [[1, 1], [1, 0], [0, 1], [0, 0], [0, 0]], [1, 1, 1, 1, 0]
    pairs = fastroc.compare(y, X, "sensitivity", threshold=[1, 1], frequency=[*counts, 5]).pairs
    assert pairs.pvalue[0] == close(stats.chi2.sf(6**2 / 12, 1))
    for delta in pairs.low[0], pairs.high[0]:
        q = optimize.brentq(
            lambda q, delta=delta: 9 / (q + delta) + 3 / q - 96 / (1 - 2 * q - delta),
            max(0, -delta) + 1e-9,
            0.3,
        )
        z = (6 - 60 * delta) / np.sqrt(60 * (2 * q + delta * (1 - delta)))
        assert abs(z) == close(stats.norm.isf(0.025), 1e-9)


def test_kosinskis_statistic():
    y, X = study()
    first, second = (X[:, :2] >= 1).T
    sizes = first.sum(), second.sum()
    pooled, both = (y[first].sum() + y[second].sum()) / sum(sizes), first & second
    shared = ((both & y).sum() * (1 - pooled) ** 2 + (both & ~y).sum() * pooled**2) / sum(sizes)
    variance = (pooled * (1 - pooled) - 2 * shared) * (1 / sizes[0] + 1 / sizes[1])
    expected = (y[first].mean() - y[second].mean()) / np.sqrt(variance)
    assert fastroc.compare(y, X[:, :2], "ppv", threshold=[1, 1]).pairs.statistic[0] == close(
        expected
    )


@pytest.mark.parametrize("name", NAMES)
def test_copies_within_clusters_add_nothing(name):
    y, X = study()
    plain = fastroc.compare(y, X, name, threshold=[1] * 3).pairs
    copied = y.repeat(4), X.repeat(4, axis=0)
    pairs = fastroc.compare(*copied, name, threshold=[1] * 3, cluster=np.arange(600) // 4).pairs
    assert pairs.high - pairs.low == pytest.approx(plain.high - plain.low, rel=0.06)
    weighted = fastroc.compare(y, X, name, threshold=[1] * 3, sample_weight=np.full(150, 7.0))
    assert weighted.pairs.low == close(plain.low, 1e-10)


@pytest.mark.parametrize("name", NAMES)
def test_tests_that_agree_still_have_an_interval(name):
    y, X = study()
    pairs = fastroc.compare(y, X[:, [0, 0]], name, threshold=[1, 1]).pairs
    assert pairs.pvalue[0] == 1
    assert -0.1 < pairs.low[0] < -0.02


def test_refusals():
    y, X = study()
    with pytest.raises(fastroc.InputError, match="for each marker"):
        fastroc.compare(y, X, "ppv", threshold=[1, 2])
    with pytest.raises(fastroc.InputError, match="`threshold` is missing"):
        fastroc.compare(y, X, "npv")
    assert "nobody" in fastroc.compare(y, X[:, :2], "ppv", threshold=[1, 99]).pairs.status[0]
