import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc._stats.adjust import adjusted
from tests import reference
from tests.samples import KINDS, A, B, Y, close, scores

FIELDS = "se", "low", "high", "pvalue", "log10_pvalue", "n_cases", "n_controls", "status"


def mixed_markers(size=120, copies=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(size) < 0.3
    return rng, y, np.column_stack([scores(rng, y, kind) for kind in KINDS * copies])


@reference.each_record("p_adjust")
def test_reference_adjustments(record):
    reference.check(
        record, adjusted=adjusted(np.array(record["args"]["p"]), record["args"]["method"].lower())
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"ci_method": "wald", "pvalue_method": "brunner-munzel"}, {"alternative": "less"}],
)
def test_rows_equal_single_calls(options):
    rng, y, X = mixed_markers()
    X[rng.random(X.shape) < 0.1] = np.nan
    directions = rng.choice(["higher", "lower"], X.shape[1])
    table = fastroc.screen(
        y, X, **options, direction=directions, nan_policy="omit", fpr_range=(0, 0.3)
    )
    for index, (x, direction) in enumerate(zip(X.T, directions, strict=True)):
        shared = {"direction": direction, "nan_policy": "omit"}
        single = fastroc.auc_ci(y, x, **options, **shared)
        assert table.auc[index] == single.estimate
        assert table.partial_auc[index] == close(fastroc.auc(y, x, **shared, fpr_range=(0, 0.3)))
        assert [getattr(table, name)[index] for name in FIELDS] == close(
            [getattr(single, name) for name in FIELDS]
        )


def test_unusable_markers_get_a_reason_and_are_not_counted_as_tests():
    one_case = np.where(np.arange(12) < 5, np.nan, A)
    X = np.c_[A, B, np.ones(12), np.where(Y, np.nan, A), np.full(12, np.nan), one_case]
    table = fastroc.screen(
        Y, X, nan_policy="omit", adjust="bonferroni", n_resamples=100, tpr_range=(0.5, 1)
    )
    assert table.auc == close([5 / 6, 2 / 3, 0.5, np.nan, np.nan, 1])
    assert table.status[:3].tolist() == ["ok", "ok", "constant"]
    assert "ok" not in table.status[3:]
    assert table.adjusted_pvalue == close(np.minimum(4 * table.pvalue, 1))
    for limits in table.low, table.bootstrap_low, table.partial_high:
        assert np.isnan(limits).tolist() == [False] * 3 + [True] * 3


def test_automatic_direction():
    table = fastroc.screen(
        Y, np.c_[A, -A], direction="auto", fpr_range=(0, 0.5), n_resamples=100, rng=0
    )
    assert table.direction.tolist() == ["higher", "lower"]
    for name in "auc", "low", "pvalue", "partial_auc", "bootstrap_low":
        assert getattr(table, name)[0] == getattr(table, name)[1]
    with pytest.raises(ValueError, match="one-sided"):
        fastroc.screen(Y, np.c_[A, -A], direction="auto", alternative="greater")


def test_bootstrap_limits_match_single_calls():
    _, y, X = mixed_markers(400, copies=1)
    table = fastroc.screen(y, X, n_resamples=20_000, fpr_range=(0, 0.4), rng=0)
    for index, x in enumerate(X.T):
        for prefix, options in ("bootstrap", {}), ("partial", {"fpr_range": (0, 0.4)}):
            single = fastroc.bootstrap(y, x, **options, n_resamples=20_000, rng=1)
            limits = [getattr(table, f"{prefix}_{end}")[index] for end in ("low", "high")]
            assert limits == pytest.approx([single.low, single.high], abs=0.15 * single.se + 1e-12)


def test_blocks_and_workers_change_nothing():
    _, y, X = mixed_markers(1500, copies=30)
    X[:, -1] = X[:, 0]
    first, second = (
        fastroc.screen(y, X, n_resamples=100, rng=0, workers=workers) for workers in (1, 8)
    )
    assert first == second
    assert first.bootstrap_low[0] == first.bootstrap_low[-1]
    assert first.adjusted_pvalue == close(stats.false_discovery_control(first.pvalue))


def test_rare_markers_make_few_false_discoveries():
    rng, y = np.random.default_rng(1), np.arange(2020) < 20
    detected = np.geomspace(0.001, 0.3, 500)
    screens = [
        fastroc.screen(y, rng.lognormal(size=(2020, 500)) * (rng.random((2020, 500)) < detected))
        for _ in range(20)
    ]
    assert sum((table.adjusted_pvalue < 0.05).any() for table in screens) <= 2
