import math

import numpy as np
import pytest
from scipy import special, stats

import fastroc
from tests import naive, reference
from tests.samples import classes, close, each_kind, samples

SIDES = "two-sided", "greater", "less"


@reference.each_record("mann_whitney")
def test_reference_mann_whitney(record):
    y, x = reference.data(record)
    method = record["args"]["method"]
    side = reference.alternative(record)
    result = fastroc.auc_ci(
        y, x, pvalue_method="exact" if method == "exact" else "asymptotic", alternative=side
    )
    pairs = result.n_cases * result.n_controls
    u, pvalue = result.estimate * pairs, result.pvalue
    if method == "normal":
        # fastroc always corrects for continuity. Two opposite one-sided tests lie either side of
        # the uncorrected z.
        above, below = (
            fastroc.auc_ci(y, x, pvalue_method="asymptotic", alternative=s) for s in SIDES[1:]
        )
        smaller = min(above.pvalue, below.pvalue)
        corrected = abs(u - pairs / 2) - 0.5
        z = stats.norm.isf(smaller) * (u - pairs / 2) / corrected
        pvalue = stats.norm.sf(z) if side == "greater" else 2 * stats.norm.sf(abs(z))
    reference.check(record, u=u, p=pvalue)


@each_kind
@pytest.mark.parametrize("side", SIDES)
def test_named_tests_match_scipy_and_counting(kind, side):
    for _, y, x in samples(kind, sizes=(5, 50)):
        x = stats.rankdata(x)
        if np.ptp(x) == 0:
            continue
        expected = stats.mannwhitneyu(x[y], x[~y], alternative=side, method="asymptotic").pvalue
        assert fastroc.auc_ci(y, x, pvalue_method="asymptotic", alternative=side).pvalue == close(
            expected
        )
        less, greater = naive.rank_sum_tails(y, x)
        expected = {"less": less, "greater": greater}.get(side, min(1, 2 * less, 2 * greater))
        assert fastroc.auc_ci(y, x, pvalue_method="exact", alternative=side).pvalue == close(
            expected
        )
        result = fastroc.auc_ci(y, x, pvalue_method="brunner-munzel", alternative=side)
        if result.se > 0:
            assert result.pvalue == close(stats.brunnermunzel(x[y], x[~y], alternative=side).pvalue)
        else:
            assert "variance is zero" in result.status


def test_ties_among_zeros():
    result = fastroc.auc_ci(
        *classes([0, 0, 0, 1, 2, 2], [0, 0, 0, 0, 0, 1]), pvalue_method="asymptotic"
    )
    assert (result.estimate, result.pvalue) == close((25 / 36, 0.21325851), 1e-8)


@pytest.mark.parametrize("detected", [0.01, 0.05, 0.3, 0.6, 1])
@pytest.mark.parametrize("values", ["continuous", "counts", "binary", "signed"])
def test_default_tail_is_near_the_exact_one_for_small_classes(detected, values):
    rng = np.random.default_rng(3)
    for n_cases, boost in (3, 4), (8, 1), (8, 3), (20, 1), (20, 2), (20, 8), (15, 0):
        y = np.arange(400) < n_cases
        level = {
            "continuous": rng.lognormal(size=400) * (1 + y * boost),
            "counts": 1 + rng.poisson(0.3 * (1 + y * boost)),
            "binary": np.ones(400),
            "signed": rng.normal(size=400) + y * boost / 2,
        }[values]
        x = level * (rng.random(400) < detected * np.where(y, boost, 1))
        for side, exact in zip(("less", "greater"), naive.rank_sum_tails(y, x), strict=True):
            pvalue = fastroc.auc_ci(y, x, alternative=side).pvalue
            assert abs(math.log(pvalue / exact)) < 0.7, (n_cases, boost, side, exact)
            mirrored = fastroc.auc_ci(~y, -x, alternative=side).pvalue
            assert mirrored == pytest.approx(pvalue, rel=1e-6)


def test_default_tail_at_the_edge_of_the_support_is_exact():
    result = fastroc.auc_ci(*classes(range(1000, 1005), range(1000)))
    assert result.pvalue == pytest.approx(2 / math.comb(1005, 5), rel=1e-9, abs=0)
    signed = fastroc.auc_ci(*classes(range(100, 120), [0] * 280 + list(range(-50, 50))))
    assert signed.pvalue == pytest.approx(2 / math.comb(400, 20), rel=1e-9, abs=0)
    binary = fastroc.auc_ci(
        *classes([1] * 4 + [0] * 16, [1] * 6 + [0] * 1994), alternative="greater"
    )
    assert binary.pvalue == pytest.approx(stats.hypergeom.sf(3, 2020, 10, 20), rel=1e-9, abs=0)


def test_default_tail_is_normal_in_large_balanced_samples():
    y = np.arange(600) < 250
    x = np.random.default_rng(4).normal(size=600) + y
    assert fastroc.auc_ci(y, x).pvalue == fastroc.auc_ci(y, x, pvalue_method="asymptotic").pvalue


def test_log_pvalues_survive_underflow():
    y = np.arange(20_000) < 10_000
    x = np.random.default_rng(5).normal(size=len(y)) + y
    result = fastroc.auc_ci(y, x)
    z = ((result.estimate - 0.5) * 1e8 - 0.5) / (1e8 * 20_001 / 12) ** 0.5
    assert result.pvalue == 0
    assert result.log10_pvalue == close((special.log_ndtr(-z) + math.log(2)) / math.log(10))
    weaker = fastroc.auc_ci(y, x, pvalue_method="brunner-munzel")
    t = (weaker.estimate - 0.5) / weaker.se
    assert weaker.log10_pvalue == pytest.approx(stats.t.logpdf(t, 20_000) / math.log(10), rel=0.01)


@pytest.mark.parametrize("method", ["auto", "asymptotic", "exact", "brunner-munzel"])
def test_a_constant_marker_has_no_evidence(method):
    result = fastroc.auc_ci(*classes([1] * 4, [1] * 9), pvalue_method=method)
    assert (result.estimate, result.pvalue, result.status) == close((0.5, 1, "constant"))


def test_exact_test_refuses_what_it_cannot_count():
    with pytest.raises(ValueError, match="too long"):
        fastroc.auc_ci(np.arange(5000) % 2, np.arange(5000), pvalue_method="exact")


@pytest.mark.parametrize(
    ("cases", "controls"),
    [
        ((12, 8), (18, 2)),
        ((10, 40, 62), (4, 1, 2)),
        ((2, 2, 30, 47), (5, 0, 2, 3)),
    ],
)
def test_default_tail_of_a_few_values_is_near_the_exact_one(cases, controls):
    y, x = np.repeat([1, 0], len(cases)), np.tile(np.arange(len(cases)), 2)
    default, exact = (
        fastroc.auc_ci(y, x, frequency=cases + controls, pvalue_method=method).pvalue
        for method in ("auto", "exact")
    )
    assert exact / 1.3 < default < exact * 1.3


def test_default_test_holds_its_size_when_few_cases_spread_more():
    y = np.arange(220) < 20
    X = np.random.default_rng(0).normal(size=(220, 4000)) * np.where(y, 3, 1)[:, None]
    assert np.mean(fastroc.screen(y, X).pvalue < 0.05) < 0.075
    assert np.mean(fastroc.screen(y, X, pvalue_method="asymptotic").pvalue < 0.05) > 0.15


@pytest.mark.parametrize(("size", "cases", "controls"), [(500, 2, 0), (1000, 400, 240), (90, 9, 4)])
def test_default_tail_of_a_binary_marker_is_near_fishers(size, cases, controls):
    counts = [cases, size - cases, controls, size - controls]
    exact = 2 * stats.hypergeom.sf(cases - 1, 2 * size, cases + controls, size)
    pvalue = fastroc.auc_ci([1, 1, 0, 0], [1, 0, 1, 0], frequency=counts).pvalue
    assert exact / 1.3 < pvalue < exact * 1.3
