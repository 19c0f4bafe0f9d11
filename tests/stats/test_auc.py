import itertools
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastroc
from tests import naive, reference
from tests.samples import KINDS, A, Y, classes, close, each_kind, samples, scores


@reference.each_record("auc")
def test_reference_auc(record):
    reference.check(record, fastroc.auc(*reference.data(record)))


@reference.each_record("partial_auc")
def test_reference_partial_auc(record):
    limits = {f"{record['args']['axis']}_range": record["args"]["range"]}
    raw, mcclish, mean = (
        fastroc.auc(*reference.data(record), **limits, scale=scale)
        for scale in ("raw", "mcclish", "mean")
    )
    reference.check(record, raw=raw, mcclish=mcclish, normalized=mean)


@pytest.mark.parametrize(
    ("cases", "controls", "expected"),
    [
        ([np.inf, np.inf, 2], [-np.inf, 1, np.inf], 7 / 9),
        (range(100, 106), [0, 1, 2], 1.0),
        ([1, 2, 4], [3, 5, 6], 1 / 9),
        ([3], [1, 2, 4, 5], 0.5),
        ([-0.0], [0.0], 0.5),
    ],
)
def test_known_areas_are_exact(cases, controls, expected):
    y, x = classes(cases, controls)
    assert fastroc.auc(y, x) == fastroc.auc(list(y), list(x)) == expected


def test_limits_inside_a_tie_and_on_a_step():
    assert fastroc.auc(Y, A, fpr_range=(0, 0.25)) == close(0.14236111, 1e-8)
    assert fastroc.auc(Y, A, fpr_range=(0, 0.25), scale="mcclish") == close(0.75396825, 1e-8)
    assert fastroc.auc(*classes([2, 4], [1, 3]), fpr_range=(0, 0.75)) == 0.5


@each_kind
def test_matches_all_pairs(kind):
    for rng, y, X in samples(kind, n_markers=3, least=1):
        expected = [naive.auc(y, x) for x in X.T]
        assert fastroc.auc(y, X[:, 0]) == close(expected[0])
        assert fastroc.auc(y, X) == close(expected)
        assert fastroc.auc(y, np.asfortranarray(-X), direction="lower") == close(expected)
        for axis in "fpr_range", "tpr_range":
            limits = {axis: tuple(np.sort(rng.choice(11, 2, replace=False)) / 10)}
            assert fastroc.auc(y, X, **limits) == close(
                [naive.partial_auc(y, x, **limits) for x in X.T]
            )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("prevalence", [0.5, 0.001])
def test_long_markers_are_exact_past_32_bits_of_pairs(kind, prevalence):
    rng = np.random.default_rng(0)
    y = rng.random(300_000) < prevalence
    x = scores(rng, y, kind)
    controls = np.sort(x[~y])
    doubled = sum(int(controls.searchsorted(x[y], side).sum()) for side in ("left", "right"))
    expected = float(Fraction(doubled, 2 * int(y.sum()) * len(controls)))
    assert fastroc.auc(y, x, workers=1) == fastroc.auc(y, x, workers=5) == expected
    assert fastroc.roc(y, x, workers=3).auc == expected
    assert fastroc.delong(y, x).auc[0] == expected
    for axis in "fpr_range", "tpr_range":
        halves = [fastroc.auc(y, x, **{axis: limits}) for limits in ((0, 0.37), (0.37, 1))]
        assert sum(halves) == close(expected)
        assert halves[0] == close(fastroc.auc(y, x, **{axis: (0, 0.37)}, frequency=np.ones(len(y))))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fpr_range": (0.2, 0.1)}, "low < high"),
        ({"tpr_range": (0, 2)}, "from 0 to 1"),
        ({"fpr_range": (0, np.nan)}, "from 0 to 1"),
        ({"fpr_range": (0, 0.1), "tpr_range": (0, 0.1)}, "not both"),
        ({"scale": "percent"}, "`scale` is 'percent'"),
    ],
)
def test_bad_ranges(options, message):
    with pytest.raises(ValueError, match=message):
        fastroc.auc(Y, A, **options)


def test_short_arrays_heed_their_options():
    assert fastroc.auc(Y, A, pos_label=1, workers=2, nan_policy="omit") == 5 / 6
    assert fastroc.auc(Y, A, pos_label=0) == fastroc.auc(Y, A, direction="lower") == 1 / 6


@each_kind
@pytest.mark.parametrize("container", [np.array, list, pd.Series, pl.Series])
def test_short_markers_agree_with_the_columns_of_a_matrix(kind, container):
    calls = [
        fastroc.auc,
        fastroc.average_precision,
        partial(fastroc.auc, fpr_range=(0.1, 0.4), scale="mcclish"),
        partial(fastroc.auc, tpr_range=[0, 0.7]),
    ]
    for rng, y, x in samples(kind, count=4):
        weights = rng.integers(3, size=len(y)) * rng.random(len(y))
        weights[[y.argmin(), y.argmax()]] = 1
        for call, weighted in itertools.product(calls, [{}, {"sample_weight": weights}]):
            found = call(container(y.tolist()), container(x.tolist()), **weighted)
            assert type(found) is float
            assert found == close(call(y, x[:, None], **weighted)[0])


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_short_markers_refuse_bad_weights(weight):
    with pytest.raises(ValueError, match="`sample_weight` holds"):
        fastroc.auc(Y, A, sample_weight=np.r_[weight, np.ones(11)])


@pytest.mark.parametrize("outside", [0, 0.02, 0.2])
def test_long_tie_groups_of_any_length(outside):
    rng = np.random.default_rng(3)
    for _ in range(30):
        x = np.repeat(np.arange(6.0), rng.integers(1, 200, 6))
        x += rng.random(len(x)) * (rng.random(len(x)) < outside)
        y = rng.random(len(x)) < np.clip(x / 4 - 0.2, 0, 1)
        curve = fastroc.roc(y, x)
        assert (curve.thresholds[1:], curve.fpr, curve.tpr) == close(naive.curve(y, x))
