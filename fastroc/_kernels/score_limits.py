"""Score-type confidence limits, which stay sensible when counts are small."""

import math

import numpy as np

from .curves import span, value_at
from .jit import Array, jit, jit_inline

# Points at which limits are taken across the range of a partial area.
_GRID = 16


@jit_inline
def _lower_root(share: float, scale: float) -> float:
    """The t ≤ share at which (share - t)² = scale × t (1 - t)."""
    root = math.sqrt(scale * (share * (1 - share) + scale / 4))
    return share * share / (share + scale / 2 + root)


@jit
def wilson(share: float, size: float, z: float) -> tuple[float, float]:
    """Wilson's (1927) limits for a proportion."""
    return _lower_root(share, z * z / size), 1 - _lower_root(1 - share, z * z / size)


@jit_inline
def _newcombe_step(limit: float, auc: float, others: float, scale: float) -> float:
    """The variance is t (1 - t) times a factor that barely moves with t. Solve with that fixed."""
    both = (1 + 2 * limit * (1 - limit)) / ((2 - limit) * (1 + limit))
    return _lower_root(auc, scale * (1 + others * both))


@jit
def newcombe_lower(auc: Array, m: Array, n: Array, z: float, out: Array) -> None:
    """Newcombe's (2006, method 5) lower limit for each AUC. The upper one is its mirror image."""
    # Three of Steffensen's steps reach rounding error, and a fixed number lets the loop vectorise.
    for step in range(3):
        for index in range(len(auc)):
            area, others = auc[index], (m[index] + n[index]) / 2 - 1
            scale, start = z * z / (m[index] * n[index]), out[index] if step else area
            once = _newcombe_step(start, area, others, scale)
            twice = _newcombe_step(once, area, others, scale)
            bend = twice - 2 * once + start
            out[index] = twice - (twice - once) ** 2 / bend if abs(bend) > 1e-14 else twice


@jit
def bounding_ranks(rate: float, size: float, z: float) -> tuple[float, float]:
    """The fractional ranks, from 0 to size + 1, of the subjects that bound a class's quantile."""
    count, spread = size * rate, z * math.sqrt(size * rate * (1 - rate))
    # Cornish and Fisher's binomial quantiles, which hold until they turn back near the ends.
    centre = count + 0.5 + (z * z - 1) * (1 - 2 * rate) / 6
    low = max(centre - spread, 0.0) if count > z * z / 4 else 0.0
    high = min(centre + spread, size + 1) if size - count > z * z / 4 else size + 1
    return low, high


@jit
def _value_at_rank(tp: Array, fp: Array, rank: float, size: float, by_cases: bool) -> float:
    """The curve's value at a control of fractional rank, or else at a case.

    Beyond its outermost subject a class says nothing, so there the value runs out to 0 or 1.
    """
    value, whole = 0.0, np.floor(rank)
    for nearby, weight in ((whole, 1 + whole - rank), (whole + 1, rank - whole)):
        if 1 <= nearby <= size:
            value += weight * value_at(tp, fp, (nearby - 0.5) / size, by_cases)[1]
        elif (nearby < 1) == by_cases:
            value += weight
    return value


@jit
def point_margins(
    tp: Array, fp: Array, rate: float, by_cases: bool, sizes: Array, z: float
) -> tuple[float, float]:
    """How far below and above the curve the limits lie, at an FPR or else a TPR.

    Wilson's limits for the value, and the values at the ranks that bound the threshold, are
    combined by recovering their variances (Zou and Donner 2008).
    """
    along, across = (sizes[0], sizes[1]) if by_cases else (sizes[1], sizes[0])
    value, along = value_at(tp, fp, rate, by_cases)[1], np.rint(along)
    low, high = wilson(value, across, z)
    early, late = bounding_ranks(rate, along, z)
    first = _value_at_rank(tp, fp, early, along, by_cases)
    second = _value_at_rank(tp, fp, late, along, by_cases)
    return (
        min(value, math.hypot(value - low, value - min(first, second, value))),
        min(1 - value, math.hypot(high - value, max(first, second, value) - value)),
    )


@jit
def mean_margins(
    tp: Array,
    fp: Array,
    spans: Array,
    ranges: Array,
    by_cases: bool,
    sizes: Array,
    z: float,
    out: Array,
) -> None:
    """Each curve's `point_margins`, averaged over its (low, high) range of rates."""
    for curve in range(len(spans)):
        tps, fps = tp[span(spans, curve)], fp[span(spans, curve)]
        low, high = ranges[curve, 0], ranges[curve, 1]
        points = _GRID if high > low else 1
        below = above = 0.0
        for point in range(points):
            rate = low + (high - low) * (point + 0.5) / points
            margins = point_margins(tps, fps, rate, by_cases, sizes[curve], z)
            below += margins[0] / points
            above += margins[1] / points
        defined = tps[-1] * fps[-1] > 0
        out[0, curve], out[1, curve] = (below, above) if defined else (np.nan, np.nan)
