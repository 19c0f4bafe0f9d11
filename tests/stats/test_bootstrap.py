import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc._engine import lone_marker
from tests import naive, reference
from tests.samples import A, Y, classes, close, each_kind, samples, scores


@reference.each_record("bootstrap_auc_ci", "bootstrap_partial_auc_ci")
def test_reference_intervals(record):
    args = record["args"]
    limits = {f"{args['axis']}_range": args["range"]} if "axis" in args else {}
    result = fastroc.bootstrap(
        *reference.data(record),
        **limits,
        ci_method="percentile",
        n_resamples=args["replicates"],
        rng=0,
    )
    reference.check(record, lower=result.low, upper=result.high)


def test_replicates_follow_the_enumerated_law():
    y, x = classes([2, 4, 5], [1, 2, 4, 6])
    law = naive.bootstrap_law(y, x)
    values, counts = np.unique(
        fastroc.bootstrap(y, x, n_resamples=400_000, rng=0).replicates, return_counts=True
    )
    assert values == close([float(area) for area in sorted(law)])
    assert stats.chisquare(counts, [400_000 * law[area] for area in sorted(law)]).pvalue > 0.001


@pytest.mark.parametrize("kind", ["normal", "ratings", "zeros"])
@pytest.mark.parametrize("prevalence", [0.5, 0.001])
def test_mean_and_variance_on_a_large_sample(kind, prevalence):
    rng = np.random.default_rng(1)
    y = rng.permutation(6000) < 6000 * prevalence
    x = scores(rng, y, kind)
    result = fastroc.bootstrap(y, x, n_resamples=40_000, rng=2)
    variance = naive.bootstrap_variance(y, x)
    assert result.replicates.mean() == pytest.approx(
        result.estimate, abs=4 * (variance / 40_000) ** 0.5
    )
    assert result.se**2 == pytest.approx(variance, rel=0.03)


def test_interval_methods_follow_their_definitions():
    results = {
        m: fastroc.bootstrap(Y, A, ci_method=m, rng=3) for m in ("percentile", "basic", "bca")
    }
    replicates = results["bca"].replicates
    low, high = np.quantile(replicates, [0.025, 0.975])
    assert (results["percentile"].low, results["percentile"].high) == close((low, high))
    assert (results["basic"].low, results["basic"].high) == close(
        (5 / 3 - high, min(1, 5 / 3 - low))
    )
    assert results["bca"].acceleration == close(-0.048828125)
    bias = stats.norm.ppf(np.mean(replicates < 5 / 6) + np.mean(replicates == 5 / 6) / 2)
    z = bias + stats.norm.ppf([0.025, 0.975])
    expected = np.quantile(replicates, stats.norm.cdf(bias + z / (1 + 0.048828125 * z)))
    assert (results["bca"].low, results["bca"].high) == close(expected)


@pytest.mark.parametrize("axis", ["fpr_range", "tpr_range"])
def test_acceleration_of_a_partial_area_matches_numerical_influence(axis):
    rng = np.random.default_rng(4)
    y = np.arange(90) < 37
    x, limits = scores(rng, y, "ratings"), {axis: (0.13, 0.71)}
    area = naive.partial_auc(y, x, **limits)
    u = np.array([naive.partial_auc(y, x, 1 + 1e-6 * row, **limits) - area for row in np.eye(90)])
    expected = np.sum(u**3) / (6 * np.sum(u**2) ** 1.5)
    assert fastroc.bootstrap(y, x, **limits, rng=0).acceleration == pytest.approx(
        expected, abs=1e-6
    )


def test_perfect_separation_keeps_an_interval():
    y, x = classes(range(6, 11), range(1, 6))
    result = fastroc.bootstrap(y, x, rng=0)
    assert (result.low, result.high) == pytest.approx((0.642703, 1), abs=1e-6)


@each_kind
def test_default_intervals_have_width_and_stay_in_range(kind):
    for _, y, x in samples(kind, count=6):
        for options in {}, {"fpr_range": (0, 0.2)}, {"tpr_range": (0.8, 1)}:
            result = fastroc.bootstrap(y, x, **options, scale="mean", n_resamples=200, rng=0)
            assert result.estimate == close(fastroc.auc(y, x, **options, scale="mean"))
            assert 0 <= result.low <= result.estimate <= result.high <= 1
            assert result.low < result.high


def test_resamples_without_a_case_are_counted():
    y, x = classes([9.5, 15.5], range(1, 19))
    assert fastroc.bootstrap(y, x, rng=0).n_dropped == 0
    result = fastroc.bootstrap(y, x, stratified=False, n_resamples=20_000, rng=0)
    assert result.n_dropped == np.isnan(result.replicates).sum()
    assert result.n_dropped / 20_000 == pytest.approx(0.9**20, abs=0.01)
    assert result.low < result.estimate < result.high


def test_one_case_has_no_interval():
    result = fastroc.bootstrap(*classes([3], [1, 2, 4, 5]), rng=0)
    assert np.isnan([result.se, result.low, result.high]).all()
    assert "only one subject" in result.status


def test_a_seed_gives_the_same_bits_for_any_workers():
    rng = np.random.default_rng(5)
    y = rng.random(270_000) < 0.4
    x = scores(rng, y, "normal")
    first, second, other = (
        fastroc.bootstrap(y, x, n_resamples=500, rng=seed, workers=workers)
        for seed, workers in ((1, 1), (1, 8), (2, 8))
    )
    assert first == second != other


@each_kind
@pytest.mark.parametrize("name", ["sensitivity", "specificity"])
def test_points_and_their_thresholds(kind, name):
    at = [0.9, 0.5, 1, 0]
    for _, y, x in samples(kind, count=5):
        result = fastroc.bootstrap(y, x, name, at=at, n_resamples=128, rng=0)
        assert result.replicates.shape == (128, 4)
        assert result.estimate == close([naive.point(y, x, name, each) for each in at])
        assert (
            (result.low <= result.estimate)
            & (result.estimate <= result.high)
            & (result.low < result.high)
        ).all()
        thresholds, fpr, tpr = naive.curve(y, x)
        thresholds = np.r_[np.nan if np.inf in x else np.inf, thresholds]
        for index, each in enumerate(at):
            met = thresholds[(1 - fpr if name == "sensitivity" else tpr) >= each - 1e-12]
            assert result.threshold[index] == close(met[-1 if name == "sensitivity" else 0])
        assert not (result.threshold_low > result.threshold).any()
        assert not (result.threshold_high < result.threshold).any()
        mirrored = fastroc.bootstrap(y, -x, name, at=at, n_resamples=128, rng=0, direction="lower")
        assert mirrored.threshold_low == close(-result.threshold_high)


@pytest.mark.parametrize("size", [15, 300])
def test_threshold_intervals_hold_the_true_quantile(size):
    rng, y = np.random.default_rng(6), np.arange(2 * size) < size
    results = [
        fastroc.bootstrap(y, scores(rng, y, "normal"), "sensitivity", at=0.9, rng=rng)
        for _ in range(300)
    ]
    assert (
        np.mean([r.threshold_low <= stats.norm.ppf(0.9) <= r.threshold_high for r in results])
        > 0.91
    )


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (["sensitivity"], {}),
        (["auc"], {"at": 0.9}),
        (["specificity"], {"at": 0.9, "fpr_range": (0, 0.1)}),
    ],
)
def test_options_must_suit_the_statistic(arguments, options):
    with pytest.raises(ValueError, match="`at`"):
        fastroc.bootstrap(Y, A, *arguments, **options)


@pytest.mark.parametrize("kind", ["normal", "rounded", "separated"])
@pytest.mark.parametrize(
    "options",
    [
        {"fpr_range": (0, 0.1)},
        {"tpr_range": (0.8, 1)},
        {"fpr_range": (0.5, 0.6)},
        {"tpr_range": (0.3, 0.4)},
        {"statistic": "sensitivity", "at": 0.7},
        {"statistic": "sensitivity", "at": 1},
        {"statistic": "specificity", "at": [0.6, 0.5]},
        {"statistic": "specificity", "at": 1},
    ],
    ids=str,
)
def test_leaving_out_subjects_far_from_the_limits_keeps_the_law(kind, options, monkeypatch):
    rng = np.random.default_rng(7)
    y = rng.random(4000) < 0.5
    x = scores(rng, y, kind)
    whole = fastroc.bootstrap(y, x, **options, n_resamples=20_000, rng=1, cluster=np.arange(4000))
    monkeypatch.setattr(lone_marker, "_LEAST_UNLISTED", 0)
    shortened = fastroc.bootstrap(y, x, **options, n_resamples=20_000, rng=0)
    # The differences between two points show their joint law.
    first, second = (
        np.diff(each.replicates.reshape(20_000, -1), prepend=0).round(12)
        for each in (shortened, whole)
    )
    assert (stats.ks_2samp(first, second).pvalue > 0.001).all()
    if whole.at is not None:
        for limit in "threshold_low", "threshold_high":
            assert getattr(shortened, limit) == pytest.approx(
                getattr(whole, limit), abs=0.11 if kind == "rounded" else 0.01
            )


def test_a_point_inside_a_tie_says_so_and_gives_its_thresholds_own_rates():
    y, x = classes([2] * 30 + [1] * 50 + [0] * 20, [2] * 2 + [1] * 18 + [0] * 80)
    result = fastroc.bootstrap(y, x, "sensitivity", at=0.9, rng=0)
    assert result.estimate == close(0.3 + 0.5 * 8 / 18)
    assert (result.threshold, result.threshold_sensitivity, result.threshold_specificity) == (
        2,
        0.3,
        0.98,
    )
    assert "interpolated" in result.method
    assert "interpolated" not in fastroc.bootstrap(y, x, "sensitivity", at=0.8, rng=0).method
