"""The curve of two Gaussian kernel densities with one bandwidth."""

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array

from .model_free import CATEGORIES, Resampling, area_fields
from .sample import Fields, NoFit, Sample, cutoff_fields, mean_and_variance, spread_on_grid

# Grid steps in a bandwidth, and in the distance beyond which the kernel is negligible.
_STEPS = 16
_REACH = 6 * _STEPS
_MAX_GRID = 2**24
_MAX_POINTS = 8192


def fit_kernel(sample: Sample, width: float | None, resampling: Resampling) -> tuple[str, Fields]:
    from scipy.special import ndtr

    keys, counts = sample.scores("kernel") * sample.sign, sample.counts()
    if len(keys) < 2:
        raise NoFit("degenerate: all scores are equal")
    width = width or _rule_of_thumb(sample, keys, counts.sum(axis=0))
    step = width / _STEPS
    # Closing gaps that no kernel spans leaves the curve as it is, and outliers cost little.
    positions = np.r_[0, (np.minimum(np.diff(keys), 2 * _REACH * step) / step).cumsum()]
    if not positions[-1] < _MAX_GRID:
        raise InputError(
            "bandwidth",
            f"is {width:g}, too narrow for the spread of the scores",
            "pass a wider one, or take logs of the scores",
        )
    kernel = np.diff(ndtr(np.arange(-_REACH - 0.5, _REACH + 1) / _STEPS))
    grid = spread_on_grid(positions, counts, int(positions[-1]) + 2)
    totals = np.array([np.r_[0, np.convolve(row, kernel).cumsum()] for row in grid])
    tpr, fpr = totals / totals[:, -1:]
    kept = np.r_[(tpr + fpr).searchsorted(np.arange(_MAX_POINTS) * 2 / _MAX_POINTS), len(fpr) - 1]
    kept = np.unique(kept)
    fields = area_fields(sample, fpr[kept], tpr[kept]) | {"bandwidth": width}
    youden = tpr - fpr
    if youden.max() < 1e-9:
        return "", fields
    # Between separated classes the index is level, and the middle serves best.
    best = int(youden.argmax())
    level = np.flatnonzero(youden[max(best - _REACH, 0) : best + _REACH] > youden[best] - 1e-12)
    best = max(best - _REACH, 0) + int(level[len(level) // 2])
    before, peak, after = youden[best - 1 : best + 2]
    shift = np.clip((after - before) / (2 * max(2 * peak - before - after, 1e-12)), -0.5, 0.5)
    position = best + shift - _REACH - 0.5
    inside = np.clip(position, 0, positions[-1])
    key = np.interp(inside, positions, keys) + (position - inside) * step
    first, last = _cutoff_limits(sample, keys, width, resampling)
    limits = sample.sign * np.array([min(first, key), max(last, key)])
    fields |= cutoff_fields(float(sample.sign * key), *np.sort(limits).tolist())
    rates = [float(np.interp(shift, [-1, 0, 1], rate[best - 1 : best + 2])) for rate in (tpr, fpr)]
    return "", fields | {"sensitivity": rates[0], "specificity": 1 - rates[1]}


def _rule_of_thumb(sample: Sample, keys: Array, counts: Array) -> float:
    """Silverman's bandwidth for the pooled scores, which R calls nrd0."""
    size, sd = sample.sizes.sum(), mean_and_variance(keys, counts)[1] ** 0.5
    ranks, fractions = np.divmod((size - 1) * np.array([0.25, 0.75]), 1)
    below, above = (keys[sample.nearest(ranks + k, np.ones(2)) - 1] for k in (1, 2))
    lower, upper = below + fractions * (above - below)
    if not sd:
        raise NoFit("degenerate: the scores have no spread")
    return float(0.9 * (min(sd, (upper - lower) / 1.34) or sd) * size**-0.2)


def _cutoff_limits(sample: Sample, keys: Array, width: float, resampling: Resampling) -> Array:
    from scipy.special import ndtr

    points = sample.pooled(CATEGORIES)
    middles = keys[(points[:-1] + points[1:] - 1) // 2]
    even = np.linspace(middles[0] - width, middles[-1] + width, CATEGORIES)
    candidates = np.union1d(middles, even)
    positive = ndtr((candidates - middles[:, None]) / width)
    limits = resampling.best_limits(sample, sample.counts(points), lambda d: d @ positive)
    return np.asarray(candidates[np.clip(limits + np.array([-1, 1]), 0, len(candidates) - 1)])
