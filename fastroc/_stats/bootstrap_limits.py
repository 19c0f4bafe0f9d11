"""Confidence limits from bootstrap replicates."""

import numpy as np

from fastroc._engine.curves import Curves
from fastroc._engine.precision import Precision, misranked
from fastroc._input.options import Confidence
from fastroc._input.statistic import Statistic
from fastroc._kernels.influence import influence_moments
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import FEW
from fastroc._kernels.score_limits import mean_margins

from .intervals import widen, widen_to_newcombe

BOOTSTRAP_METHODS = {
    "auto": "widened to score limits where counts are small",
    "percentile": "percentile",
    "bca": "BCa",
    "basic": "basic",
}
# A replicate that equals the estimate may differ from it by rounding.
_ROUNDING = 1e-12


def describe_method(method: str, statistic: Statistic) -> str:
    start = "BCa" if statistic.is_area else "percentile"
    return (
        f"{start}, {BOOTSTRAP_METHODS[method]}" if method == "auto" else BOOTSTRAP_METHODS[method]
    )


def bootstrap_limits(
    curves: Curves,
    precision: Precision,
    statistic: Statistic,
    estimates: Array,
    replicates: Array,
    method: str,
    confidence: Confidence,
) -> Array:
    """Raw (low, high) limits. Rows are the areas of markers, or the points of one marker.

    `replicates` has a row for each, which this sorts.
    """
    from scipy import special

    replicates.sort()
    valid = _count_valid(replicates)
    z = np.array([[-confidence.z], [confidence.z]])
    with np.errstate(invalid="ignore", divide="ignore"):
        if method == "auto":
            z = z * expansion(precision.smaller, precision.df, confidence.tail)
        if method == "bca" or (method == "auto" and statistic.is_area):
            slack = _ROUNDING * statistic.most
            below = [
                np.count_nonzero(replicates < estimates[:, None] + s, axis=1)
                for s in (-slack, slack)
            ]
            bias = special.ndtri(np.clip(sum(below) / 2, 0.5, valid - 0.5) / valid)
            skew = acceleration(curves, precision, statistic, estimates)
            z = bias + (bias + z) / np.maximum(1 - skew * (bias + z), 1e-9)
    limits = _quantiles(replicates, valid, special.ndtr(z))
    if method == "basic":
        limits = 2 * estimates - limits[::-1]
    elif method == "auto":
        limits[0], limits[1] = np.minimum(limits[0], estimates), np.maximum(limits[1], estimates)
        _guard(limits, curves, precision, statistic, estimates, confidence)
    limits[:, np.broadcast_to(np.isnan(precision.variance), len(estimates))] = np.nan
    return confidence.bounded(limits[0], limits[1], 0.0, statistic.most)


def percentile_points(points: Array, confidence: Confidence) -> Array:
    """The strict and the lenient limit of resampled curve points, along the last axis.

    Rounding outward keeps each a point of the curve, and so an observed score.
    """
    strict = np.quantile(points, confidence.tail, axis=-1, method="lower")
    return np.array([strict, np.quantile(points, 1 - confidence.tail, axis=-1, method="higher")])


def expansion(size: Array, df: Array, tail: float) -> Array:
    """Hesterberg's (2015) factor for the resamples of a small class, which spread too little."""
    from scipy import special

    size = np.maximum(size, 2.0)
    return np.asarray(special.stdtrit(df, tail) / special.ndtri(tail) * np.sqrt(size / (size - 1)))


def _count_valid(ordered: Array) -> Array:
    valid, short = np.full(len(ordered), ordered.shape[1]), np.isnan(ordered[:, -1])
    valid[short] -= np.count_nonzero(np.isnan(ordered[short]), axis=1)
    return valid


def _quantiles(ordered: Array, valid: Array, levels: Array) -> Array:
    """Interpolated quantiles of each row at its own two levels."""
    rows, last = np.arange(len(ordered)), np.maximum(valid - 1, 0)
    position = np.nan_to_num(levels) * last
    index = position.astype(np.intp)
    lower, upper = ordered[rows, index], ordered[rows, np.minimum(index + 1, last)]
    return np.asarray(lower + (position - index) * (upper - lower))


def acceleration(
    curves: Curves, precision: Precision, statistic: Statistic, estimates: Array
) -> Array:
    """Σu³ / 6 (Σu²)^1.5 over the subjects' influences u, which needs no jackknife."""
    sizes = precision.sizes
    if statistic.is_area:
        second, third = moments = np.empty((2, len(curves), 2))
        influence_moments(
            curves.tp, curves.fp, curves.spans, *statistic.range, statistic.by_cases, moments
        )
    else:
        # A point is a proportion of one class; the other's part would need a density.
        sizes, share = sizes[:, [int(statistic.by_cases)]], estimates[:, None]
        second, third = share * (1 - share), share * (1 - share) * (1 - 2 * share)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = (second / sizes).sum(axis=1)
        return np.where(variance > 1e-30, (third / sizes**2).sum(axis=1) / (6 * variance**1.5), 0.0)


def few_counts(statistic: Statistic, estimates: Array, cases: Array, controls: Array) -> Array:
    """Where an estimate rests on too few subjects for its variance or resamples to be trusted."""
    if statistic.is_full_area:
        return np.asarray(misranked(estimates, np.minimum(cases, controls)) < FEW)
    informative = misranked(estimates / statistic.most, controls if statistic.by_cases else cases)
    return np.asarray(np.minimum(_in_range(statistic, cases, controls), informative) < 4 * FEW)


def _in_range(statistic: Statistic, cases: Array, controls: Array) -> Array:
    """How many subjects set a statistic's thresholds."""
    low, high = statistic.range if statistic.is_area else (statistic.limits, statistic.limits)
    return np.asarray((cases if statistic.by_cases else controls) * np.minimum(high, 1 - low))


def bootstrap_df(statistic: Statistic, sizes: Array) -> Array:
    """Cautious degrees of freedom for a bootstrap variance, from effective (cases, controls)."""
    df = np.minimum(sizes.min() - 1, 1 + _in_range(statistic, *sizes))
    return np.atleast_1d(np.maximum(df, 1.0))


def _guard(
    limits: Array,
    curves: Curves,
    precision: Precision,
    statistic: Statistic,
    estimates: Array,
    confidence: Confidence,
) -> None:
    flat = limits[1] - limits[0] <= _ROUNDING * statistic.most
    if statistic.is_full_area:
        widen_to_newcombe(limits, precision, precision.is_doubtful | flat, confidence)
        return
    where = few_counts(statistic, estimates, *precision.sizes.T) | precision.is_thin | flat
    rows = np.flatnonzero(where)
    if statistic.is_area:
        markers, ranges = rows, np.tile(statistic.range, (len(rows), 1))
    else:
        markers, ranges = 0 * rows, np.repeat(statistic.limits[rows, None], 2, axis=1)
    margins, sizes = np.empty((2, len(rows))), np.ascontiguousarray(precision.sizes[markers])
    mean_margins(
        curves.tp,
        curves.fp,
        curves.spans[markers],
        ranges,
        statistic.by_cases,
        sizes,
        confidence.z,
        margins,
    )
    margins *= statistic.most
    widen(limits, where, estimates[rows] - margins[0], estimates[rows] + margins[1])
