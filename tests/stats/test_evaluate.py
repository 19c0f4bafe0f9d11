from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import fastroc
from fastroc._stats.cutoffs.counts import MEASURES
from tests.samples import A, Y, close, each_kind, samples

Z = stats.norm.ppf(0.975) * np.array([0, -1, 1])
# 40 true positives, 10 false negatives, 15 false positives and 85 true negatives.
TABLE = {"y": [1, 1, 0, 0], "x": [1, 0, 1, 0], "frequency": [40, 10, 15, 85]}


def table(**options):
    return fastroc.evaluate(TABLE["y"], TABLE["x"], 1, frequency=TABLE["frequency"], **options)


def three(measure):
    return [measure.estimate, measure.low, measure.high]


@pytest.mark.parametrize(("method", "named"), [("wilson", "wilson"), ("clopper-pearson", "exact")])
def test_proportions(method, named):
    result = table(ci_method=method)
    assert (result.tp, result.fn, result.fp, result.tn) == (40, 10, 15, 85)
    for name, hits, size in (
        ("sensitivity", 40, 50),
        ("ppv", 40, 55),
        ("npv", 85, 95),
        ("accuracy", 125, 150),
    ):
        expected = stats.binomtest(hits, size).proportion_ci(method=named)
        assert three(getattr(result, name)) == close([hits / size, *expected], 1e-10)
    assert three(result.nnm) == close([1 / (1 - value) for value in three(result.accuracy)])


def test_ratios_and_predictive_values_at_a_prevalence():
    result = table(prevalence=0.1)
    positive = np.log(0.8 / 0.15) + Z * (0.2 / 40 + 0.85 / 15) ** 0.5
    negative = np.log(0.2 / 0.85) + Z * (0.8 / 10 + 0.15 / 85) ** 0.5
    assert three(result.lr_positive) == close(list(np.exp(positive)))
    assert three(result.lr_negative) == close(list(np.exp(negative)))
    assert three(result.odds_ratio) == close(
        list(68 / 3 * np.exp(Z * (1 / 40 + 1 / 10 + 1 / 15 + 1 / 85) ** 0.5))
    )
    assert three(result.ppv) == close(list(special.expit(positive - np.log(9))))
    assert three(result.npv) == close(list(special.expit(np.log(9) - negative[[0, 2, 1]])))
    assert (result.accuracy.estimate, result.nnm.estimate) == close((0.845, 1 / 0.155))


@each_kind
@pytest.mark.parametrize("prevalence", [None, 0.2])
def test_every_threshold_reproduces_its_row_and_has_intervals(kind, prevalence):
    for _, y, x in samples(kind, count=3, sizes=(5, 25)):
        rows = fastroc.roc(y, x).measures(prevalence)
        for index, threshold in enumerate(rows.threshold):
            result = fastroc.evaluate(y, x, threshold, prevalence=prevalence)
            assert (result.tp, result.tn) == (rows.tp[index], rows.tn[index])
            for name in MEASURES:
                estimate, low, high = three(getattr(result, name))
                assert estimate == close(rows[name][index])
                assert (
                    np.isnan([low, high]).all()
                    if np.isnan(estimate)
                    else low - 1e-12 <= estimate <= high + 1e-12 and low < high
                )


def test_designs_reach_the_intervals():
    plain = fastroc.evaluate(Y, A, 5).to_pandas()
    for result in (
        fastroc.evaluate(np.tile(Y, 3), np.tile(A, 3), 5, cluster=np.arange(36) % 12),
        fastroc.evaluate(Y, A, 5, sample_weight=np.full(12, 0.01)),
    ):
        pd.testing.assert_frame_equal(result.to_pandas(), plain)


def test_thresholds_in_the_scores_own_type():
    grades = pd.Categorical.from_codes(A // 4, ["low", "mid", "high"], ordered=True)
    assert fastroc.evaluate(Y, grades, "mid").tp == 5
    assert fastroc.evaluate(Y, A + 2**60, 2**60 + 6).tp == 4
    assert fastroc.evaluate(Y, 2 * A + 2**60, 2**60 + 11, direction="lower").tp == 2
    for scores, threshold in (grades, "severe"), (A, np.nan):
        with pytest.raises(ValueError, match="`threshold`"):
            fastroc.evaluate(Y, scores, threshold)


@pytest.mark.parametrize("kind", [Decimal, Fraction, np.float16, np.float32, float, np.longdouble])
@pytest.mark.parametrize("given", [float, np.float64, Decimal])
def test_a_score_on_the_threshold_is_positive_in_any_type(kind, given):
    x = np.array([kind(text) for text in ("0.05", "0.10", "0.7", "0.9")])
    for text, higher, lower in ("0.1", 3, 2), ("0.7", 2, 3):
        for direction, positives in ("higher", higher), ("lower", lower):
            result = fastroc.evaluate([0, 1, 0, 1], x, given(text), direction=direction)
            assert result.tp + result.fp == positives


def test_frames_hold_the_threshold():
    result = fastroc.cutoff([0, 0, 1, 1], [1, 2, 3, 4], n_resamples=20, rng=0)
    assert set(result.to_pandas()["threshold"]) == {3}
    assert set(result.to_polars()["threshold_high"]) == {result.threshold_high}
