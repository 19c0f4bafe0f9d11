"""Confidence limits from bootstrap replicates."""

from typing import Any

import numpy as np

from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.estimates import Estimates
from fastroc._engine.timed_blocks import ConcordanceBlock
from fastroc._input.options import Confidence
from fastroc._input.statistic import Statistic
from fastroc._kernels.acceleration import influence_moments
from fastroc._kernels.jit import Array

from .intervals import critical_values, widen_to_newcombe
from .unseen import coarse_bias, unseen_pulls

BOOTSTRAP_METHODS = {
    "auto": "",
    "percentile": "percentile",
    "bca": "BCa",
    "basic": "basic",
}
# A replicate that equals the estimate may differ from it by rounding.
_ROUNDING = 1e-12


def describe_method(method: str, statistic: Statistic) -> str:
    start = "BCa" if statistic.is_area else "percentile"
    guard = (
        "to Newcombe's where counts are small" if statistic.is_full_area else "for unseen subjects"
    )
    return f"{start}, widened {guard}" if method == "auto" else BOOTSTRAP_METHODS[method]


def bootstrap_limits(
    block: CurveBlock,
    auc: Estimates,
    statistic: Statistic,
    values: Array,
    replicates: Array,
    method: str,
    confidence: Confidence,
) -> Array:
    """Raw (low, high) limits. Rows are the areas of markers, or the points of one marker.

    `replicates` has a row for each, which this sorts. `auc` tells of the design.
    """
    from scipy import special

    replicates.sort()
    valid = _count_valid(replicates)
    z = np.array([[-confidence.z], [confidence.z]])
    with np.errstate(invalid="ignore", divide="ignore"):
        if method == "auto":
            z = z * _row_expansion(auc, confidence)
        if method == "bca" or (method == "auto" and statistic.is_area):
            slack = _ROUNDING * statistic.most
            below = [
                np.count_nonzero(replicates < values[:, None] + s, axis=1) for s in (-slack, slack)
            ]
            bias = special.ndtri(np.clip(sum(below) / 2, 0.5, valid - 0.5) / valid)
            skew = acceleration(block, auc, statistic, values)
            z = bias + (bias + z) / np.maximum(1 - skew * (bias + z), 1e-9)
        limits = _quantiles(replicates, valid, special.ndtr(z))
        if method == "basic":
            limits = 2 * values - limits[::-1]
        elif method == "auto":
            limits = np.array([np.minimum(limits[0], values), np.maximum(limits[1], values)])
            if auc.extra_df is not None:
                spread = (
                    np.nanvar(replicates, axis=1)
                    if statistic.is_full_area and valid.min()
                    else None
                )
                limits = _stretched(
                    limits, values, statistic.most, stretch(auc, confidence, spread)
                )
            limits = _guarded(limits, block, auc, statistic, values, confidence)
    limits[:, np.broadcast_to(np.isnan(auc.variance), len(values))] = np.nan
    return confidence.bounded(limits[0], limits[1], 0.0, statistic.most)


def percentile_points(
    points: Array, estimate: Any, auc: Estimates | None, confidence: Confidence
) -> Array:
    """The strict and the lenient limit of resampled curve points, along the last axis.

    Rounding outward keeps each a point of the curve, and so an observed score. With few clusters
    they move out from the `estimate`, perhaps past the curve's ends.
    """
    strict = np.quantile(points, confidence.tail, axis=-1, method="lower")
    lenient = np.quantile(points, 1 - confidence.tail, axis=-1, method="higher")
    if auc is None or auc.extra_df is None:
        return np.array([strict, lenient])
    factor = np.fmax(stretch(auc, confidence)[0], 1)
    moved = np.rint(estimate + factor * (np.array([strict, lenient]) - estimate))
    return np.asarray(moved, np.intp)


def expansion(size: Array, df: Array, tail: float) -> Array:
    """Hesterberg's (2015) factor for the resamples of a small class, which spread too little."""
    from scipy import special

    return np.asarray(special.stdtrit(df, tail) / special.ndtri(tail) * _shrinkage(size) ** -0.5)


def _shrinkage(size: Array) -> Array:
    """The share of a mean's variance that resamples of this many units show."""
    return np.asarray(1 - 1 / np.maximum(size, 2.0))


def _row_expansion(auc: Estimates, confidence: Confidence) -> Array:
    with np.errstate(divide="ignore"):
        df = auc.df if auc.extra_df is None else 1 / (1 / auc.df - 1 / auc.extra_df)
    return expansion(auc.smaller, df, confidence.tail)


def stretch(auc: Estimates, confidence: Confidence, spread: Array | None = None) -> Array:
    """What a design asks beyond `_row_expansion`. Given the replicates' `spread`, it is exact."""
    shown = _shrinkage(np.minimum(*auc.units))
    if spread is not None:
        shown = np.where((spread > 0) & (auc.variance > 0), spread / auc.variance, shown)
    whole = critical_values(confidence, auc.df) / confidence.z / np.sqrt(shown)
    return np.asarray(whole / _row_expansion(auc, confidence))


def _stretched(limits: Array, values: Array, most: float, factor: Array) -> Array:
    """Limits moved out on the logit scale, where they are inside their range."""
    from scipy import special

    centre, ends = special.logit(values / most), special.logit(limits / most)
    moved = most * special.expit(centre + factor * (ends - centre))
    return np.where(np.isfinite(centre + ends), moved, limits)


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


def acceleration(block: CurveBlock, auc: Estimates, statistic: Statistic, values: Array) -> Array:
    """Σu³ / 6 (Σu²)^1.5 over the subjects' influences u, which needs no jackknife."""
    if isinstance(block, ConcordanceBlock):
        return block.acceleration()
    sizes, curves = auc.sizes.T, block.curves
    if statistic.is_area:
        second, third = moments = np.empty((2, len(curves), 2))
        influence_moments(
            curves.tp, curves.fp, curves.spans, *statistic.range, statistic.by_cases, moments
        )
    else:
        # A point is a proportion of one class; the other's part would need a density.
        sizes, share = sizes[:, [int(statistic.by_cases)]], values[:, None]
        second, third = share * (1 - share), share * (1 - share) * (1 - 2 * share)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = (second / sizes).sum(axis=1)
        return np.where(variance > 1e-30, (third / sizes**2).sum(axis=1) / (6 * variance**1.5), 0.0)


def _guarded(
    limits: Array,
    block: CurveBlock,
    auc: Estimates,
    statistic: Statistic,
    values: Array,
    confidence: Confidence,
) -> Array:
    if statistic.is_full_area:
        where = auc.is_doubtful | (limits[1] - limits[0] <= _ROUNDING)
        widen_to_newcombe(limits, auc, where, critical_values(confidence, auc.extra_df))
        return limits
    pulls = unseen_pulls(block.curves, auc.sizes, statistic, values, confidence)
    margins = np.sqrt((limits - values) ** 2 + (pulls**2).sum(axis=1))
    margins = np.maximum(margins + coarse_bias(block.curves, auc, statistic, values), 0)
    return np.asarray(values + margins * [[-1], [1]])
