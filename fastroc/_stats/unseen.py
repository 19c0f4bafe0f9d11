"""How far subjects that a sample happened to miss could move a point or a partial area.

No resample reaches beyond the data, and a few such subjects are all that it can overlook. Their
pull shrinks as 1 / n, so it matters only near the edges of a curve and in small classes.
"""

import math
from typing import Any

import numpy as np

from fastroc._engine.curves import Curves
from fastroc._engine.estimates import Estimates
from fastroc._input.options import Confidence
from fastroc._input.statistic import Statistic
from fastroc._kernels.curves import mean_heights
from fastroc._kernels.jit import Array

# Of the class that sets the thresholds, resamples already account for about half.
_SHARE_ALONG = 0.55


def unseen_pulls(
    curves: Curves, sizes: Array, statistic: Statistic, values: Array, confidence: Confidence
) -> Array:
    """(Down, up) × (counted class, other class) × rows, in raw units.

    Rows are the areas or single points of curves, or the points of one curve.
    """
    # The rule of three: a share of 3 / n goes unseen in one sample of twenty.
    count, shares = -math.log(min(2 * confidence.tail, 1.0)), values / statistic.most
    across, along = sizes[::-1] if statistic.by_cases else sizes
    with np.errstate(invalid="ignore", divide="ignore"):
        half, shift = 0.5 / along, _SHARE_ALONG * count / along
    counted = count / (across + count) * np.array([shares, 1 - shares])
    shifted = moved_along(curves, statistic, shares, half, shift)
    return np.asarray(statistic.most * np.stack([counted, shifted], axis=1))


def coarse_bias(curves: Curves, auc: Estimates, statistic: Statistic, values: Array) -> Any:
    """How far each limit moves out for the bias that small strata's few controls give a curve."""
    if auc.coarseness is None or not auc.coarseness.any():
        return 0.0
    shares, blur = values / statistic.most, auc.coarseness
    if statistic.by_cases:
        return statistic.most * blur * np.array([1 - shares, shares])
    if not statistic.is_area:
        return moved_along(curves, statistic, shares, 0.5 / auc.sizes[1], blur)
    # Over a range the steps' errors average out to a known one, and one limit moves with it.
    down, up = moved_along(curves, statistic, shares, blur, blur / 2)
    return statistic.most * np.maximum([down - up, up - down], 0)


def moved_along(
    curves: Curves, statistic: Statistic, shares: Array, half: Array, shift: Array
) -> Array:
    """(Down, up) changes in mean height, if the class that sets the limits gained a `shift`."""
    ends = (
        statistic.range if statistic.is_area else (statistic.limits - half, statistic.limits + half)
    )
    ranges = np.column_stack(np.broadcast_arrays(*ends, shares)[:2])
    spans, shift = np.ascontiguousarray(np.broadcast_to(curves.spans, ranges.shape)), shift[:, None]
    heights = np.empty((2, len(shares)))
    for out, moved in zip(
        heights, (ranges - shift * (1 - ranges), ranges * (1 + shift)), strict=True
    ):
        mean_heights(curves.tp, curves.fp, spans, moved, statistic.by_cases, out)
    low, high = heights[::-1] if statistic.by_cases else heights
    return np.asarray(np.maximum([shares - low, high - shares], 0))
