"""Weighted means over strata: of areas, of curves, and of the sizes behind them.

Arrays end in strata, and those of two classes start with cases and controls.
"""

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._kernels.jit import Array

from .curves import Curves


def stratum_weights(totals: Array, cohort: Cohort) -> Array:
    """Weights that sum to 1 over the strata that hold both classes, or are NaN if none does."""
    m, n = totals
    if cohort.strata_weights == "van-elteren":
        weights = m * n / (m + n + cohort.mean_weight)
    else:
        pairs = m * n
        weights = {"pairs": pairs, "cases": m, "equal": 1.0}[cohort.strata_weights] * (pairs > 0)
    if cohort.strata_per_fold:
        fold = np.asarray(cohort.stratum_labels) // cohort.strata_per_fold
        weights = weights / np.bincount(fold, np.ravel(weights))[fold]
    with np.errstate(invalid="ignore"):
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def weighted_mean(weights: Array, values: Array) -> Array:
    """Values without weight may be NaN."""
    return np.asarray(np.einsum("...s,...s->...", weights, np.where(weights > 0, values, 0)))


def pooled_sizes(weights: Array, sizes: Array) -> Array:
    """The cases and controls of one stratum that would give the mean as much chance variation."""
    by_class = weights * weights / np.maximum(sizes, 1)
    inverse = by_class.sum(axis=-1)
    # Each pair has an error of its own as well, which only small strata feel.
    by_pair = (by_class[0] / np.maximum(sizes[1], 1)).sum(axis=-1) - inverse[0] * inverse[1]
    return np.asarray(1 / (inverse + by_pair / 2))


def pooled_df(weights: Array, units: Array, is_lone: Array) -> Array:
    """The degrees of freedom of each class's variance. Lone strata count with the cases."""
    parts = weights * weights / np.maximum(units, 1)
    parts[0] += parts[1] * is_lone
    parts[1] *= ~is_lone
    spread = (parts * parts / np.where(is_lone, 1, np.maximum(units - 1, 1))).sum(axis=-1)
    with np.errstate(invalid="ignore"):
        df = parts.sum(axis=-1) ** 2 / spread
    df[0] -= is_lone.any(axis=-1)
    return np.asarray(np.fmax(np.where(np.isnan(df), df[0], df), 1))


def coarseness(weights: Array, controls: Array) -> Array:
    """How far the false positive rates of small strata may be off, beyond one large stratum's."""
    rates = (weights / (controls + 1)).sum(axis=-1) - 1 / (controls.sum(axis=-1) + 1)
    return np.asarray(np.maximum(rates, 0))


def average_curves(curves: Curves, weights: Array) -> Curves:
    """For each row of markers × strata `weights`, the mean TPR of its curves at each FPR."""
    spans, totals = (each.reshape(*weights.shape, 2) for each in (curves.spans, curves.totals))
    means = [_average(curves, *each) for each in zip(spans, totals, weights, strict=True)]
    ends = np.cumsum([0, *(mean.shape[1] for mean in means)])
    tp, fp = np.hstack(means)
    return Curves.whole(tp, fp, np.column_stack([ends[:-1], ends[1:]]), _no_keys, weighted=True)


def _average(curves: Curves, spans: Array, totals: Array, weights: Array) -> Array:
    """A step that is upright adds a jump, and a tie a slope between its two rates."""
    if np.isnan(weights[0]):
        return np.zeros((2, 2))
    points, lengths = slice(spans[0, 0], spans[-1, 1]), spans[:, 1] - spans[:, 0]
    m, n = np.where(weights > 0, totals.T, np.inf)
    fpr, rise = curves.fp[points] / n.repeat(lengths), np.diff(curves.tp[points])
    steps = np.flatnonzero(rise > 0)
    rise = rise[steps] * (weights / m).repeat(lengths)[steps]
    rates, place = np.unique(np.r_[0, 1, fpr[steps], fpr[steps + 1]], return_inverse=True)
    (left, right), width = place[2:].reshape(2, -1), fpr[steps + 1] - fpr[steps]
    is_tie, size = width > 1e-9, len(rates)
    slope = np.divide(rise, width, out=np.zeros(len(rise)), where=is_tie)
    slopes = np.cumsum(np.bincount(left, slope, size) - np.bincount(right, slope, size))
    gains = np.zeros((size, 2))
    gains[1:, 0] = np.maximum(slopes[:-1], 0) * np.diff(rates)
    gains[:, 1] = np.bincount(left, rise * ~is_tie, size)
    kept = np.column_stack([np.ones(size, bool), gains[:, 1] > 0]).ravel()
    tpr = np.cumsum(gains)[kept]
    cases, controls = totals[weights > 0].sum(axis=0)
    return np.array([tpr / tpr[-1] * cases, rates.repeat(2)[kept] * controls])


def _no_keys(points: Array | slice) -> Array:
    raise AssertionError("a mean curve has no thresholds")
