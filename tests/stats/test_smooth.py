import numpy as np
import pytest
from scipy import optimize, spatial, stats

import fastroc
from tests.reference import check, data, each_record
from tests.samples import A, Y, classes, close, each_kind, samples

each_model = pytest.mark.parametrize("model", ["semiparametric", "normal", "kernel", "hull"])


def binormal(size, seed=0):
    y = np.arange(size) % 2
    return y, np.random.default_rng(seed).normal(1.5 * y, 1 + y / 2)


def numbers(fit):
    return {k: v for k, v in fit.to_dict().items() if k not in ("method", "direction", "n_omitted")}


@each_record("binormal_moments", "binormal_ml")
def test_binormal_records(record):
    model = "semiparametric" if record["quantity"] == "binormal_ml" else "normal"
    fit = fastroc.smooth(*data(record), model)
    check(record, **fit.to_dict(), se_auc=fit.se)


@each_record("smooth_density_auc")
def test_kernel_records(record):
    fit = fastroc.smooth(*data(record), "kernel", n_resamples=2)
    assert fit.bandwidth == close(record["args"]["bandwidth"])
    check(record, fit.auc)


def test_kernel_matches_all_pairs_despite_an_outlier():
    y, x = binormal(200)
    x[0] = 1e12
    fit = fastroc.smooth(y, x, "kernel", bandwidth=0.5)
    pairs = stats.norm.cdf((x[y == 1, None] - x[y == 0]) / (0.5 * 2**0.5))
    assert fit.auc == pytest.approx(pairs.mean(), abs=1e-4)
    assert fit.sensitivity == pytest.approx(
        stats.norm.sf(fit.threshold, x[y == 1], 0.5).mean(), 1e-3
    )


@each_kind
def test_hull_matches_qhull(kind):
    for _, y, x in samples(kind, count=5):
        curve, fit = fastroc.roc(y, x), fastroc.smooth(y, x, "hull", n_resamples=2)
        assert fit.auc == close(spatial.ConvexHull([*np.c_[curve.fpr, curve.tpr], (1, 0)]).volume)


@each_kind
@each_model
def test_fits_are_in_range_or_say_why_not(kind, model):
    if kind == "extremes" and model in ("normal", "kernel"):
        return
    for _, y, x in samples(kind, count=6):
        fit = fastroc.smooth(y, x, model, fpr_range=(0, 0.25), n_resamples=20, rng=0)
        if fit.status != "ok":
            assert fit.status.startswith("degenerate")
            assert np.isnan([fit.auc, fit.low, fit.partial_auc, fit.threshold, *fit.tpr]).all()
            continue
        assert 0 <= fit.low <= fit.auc <= fit.high <= 1
        assert 0 <= fit.partial_low <= fit.partial_auc <= fit.partial_high <= 0.25
        assert np.isnan(fit.threshold) or fit.threshold_low <= fit.threshold <= fit.threshold_high
        for rate in fit.fpr, fit.tpr:
            assert (rate[0], rate[-1]) == (0, 1)
            assert (np.diff(rate) >= 0).all()


@each_model
def test_shared_options(model):
    y, x = binormal(80)
    copies = np.arange(80) % 3
    want = numbers(fastroc.smooth(y.repeat(copies), x.repeat(copies), model, rng=0))
    assert numbers(fastroc.smooth(y, x, model, frequency=copies, rng=0)) == close(want)
    x[copies == 0] = np.nan
    got = fastroc.smooth(
        y, -x, model, frequency=copies + (copies == 0), direction="lower", nan_policy="omit", rng=0
    )
    low, best, high = (-want[f"threshold{end}"] for end in ("_high", "", "_low"))
    assert numbers(got) == close(
        want | {"threshold": best, "threshold_low": low, "threshold_high": high}
    )


@each_model
@pytest.mark.parametrize("axis", ["fpr_range", "tpr_range"])
def test_partial_areas_add_up(model, axis):
    fits = [fastroc.smooth(*binormal(100), model, **{axis: part}) for part in [(0, 0.3), (0.3, 1)]]
    assert sum(fit.partial_auc for fit in fits) == close(fits[0].auc, 1e-10)


def test_sparse_runs_match_a_general_optimiser():
    counts = np.array([[10, 0, 5, 0, 1, 0], [0, 1, 0, 1, 0, 1]])

    def loss(p):
        z = np.cumsum([p[2], *np.exp(p[3:])])
        cells = np.diff(stats.norm.cdf([p[0] + p[1] * z, z]), prepend=0, append=1)
        return -counts[counts > 0] @ np.log(np.maximum(cells[counts > 0], 1e-300))

    best = optimize.minimize(loss, [1, 1, -1, -1, -1, -1, -1])
    fit = fastroc.smooth(*classes(*(np.repeat(-np.arange(6), row) for row in counts)))
    assert [fit.a, fit.b, fit.loglik] == close([*best.x[:2], -best.fun], 1e-6)


def test_large_rank_fit_finds_the_truth_on_any_scale():
    y, x = binormal(40_000)
    fit = fastroc.smooth(y, np.exp(x))
    assert "pooled" in fit.method
    assert fit.a == fastroc.smooth(y, x).a
    assert abs(fit.a - 1) < 3 * fit.se_a
    assert abs(fit.b - 2 / 3) < 3 * fit.se_b
    assert stats.norm.cdf(fit.a + fit.b * stats.norm.ppf(fit.crossing_fpr)) == close(
        fit.crossing_fpr
    )


def test_transforms_and_normality():
    y, x = binormal(600)
    plain = fastroc.smooth(y, x, "normal")
    logged = fastroc.smooth(y, np.exp(x), "normal", transform="log")
    assert [logged.auc, np.log(logged.threshold_low)] == close(
        [plain.auc, plain.threshold_low], 1e-9
    )
    assert fastroc.smooth(y, (x + 9) ** 2, "normal", transform="sqrt").auc == close(plain.auc)
    assert abs(fastroc.smooth(y, np.exp(x), "normal", transform="box-cox").power) < 0.1
    assert plain.normality_holds
    assert fastroc.smooth(y, np.exp(x), "normal").normality_holds is False
    assert fastroc.smooth(y, x + 9 * (np.arange(600) % 4 == 1) - 3 * y).normality_holds is False


@pytest.mark.parametrize(
    "groups", [([3, 4], [1, 2]), ([1, 1], [1, 1]), ([1, 5], [2, 3]), ([0, 1, 1], [0, 0, 1])]
)
def test_degenerate_ranks(groups):
    fit = fastroc.smooth(*classes(*groups))
    assert fit.status.startswith("degenerate")
    assert np.isnan([fit.a, fit.auc, fit.se]).all()


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (A - 1, {"model": "normal", "transform": "log"}, "`x` holds 0"),
        (A + 2**60, {"model": "normal"}, "float64 cannot hold"),
        (np.r_[np.inf, A[1:]], {"model": "kernel"}, "infinite"),
        (A, {"transform": "log"}, "`transform` does not apply"),
        (A, {"model": "spline"}, "`model` is"),
        (A, {"model": "kernel", "bandwidth": 0}, "`bandwidth` is"),
    ],
)
def test_errors(x, options, message):
    with pytest.raises(ValueError, match=message):
        fastroc.smooth(Y, x, **options)


@pytest.mark.parametrize("model", ["semiparametric", "hull"])
def test_huge_integers_keep_their_cutoff(model):
    assert (
        fastroc.smooth(Y, A + 2**60, model).threshold - 2**60
        == fastroc.smooth(Y, A, model).threshold
    )
