"""The semiparametric binormal curve, which uses only the order of the scores."""

import math

import numpy as np

from fastroc._engine.curves import turning_points

from .binormal import binormal_fields, gradient, youden_deviate
from .likelihood import Maximum, maximise
from .sample import Fields, NoFit, Sample

MAX_CATEGORIES = 2000


def fit_ranks(sample: Sample) -> tuple[str, Fields]:
    method, points = "", np.flatnonzero(turning_points(*sample.curve))
    if len(points) > MAX_CATEGORIES + 1:
        points = points[np.linspace(0, len(points) - 1, MAX_CATEGORIES + 1).astype(np.intp)]
        method = f", pooled into {MAX_CATEGORIES:,} categories"
    fit = maximise(sample.counts(points))
    line, covariance = fit.parameters[:2], fit.information.covariance
    fields = binormal_fields(sample, line, covariance, _goodness_of_fit(sample))
    return method, fields | _cutoff(sample, fit) | {"loglik": fit.loglik}


def _goodness_of_fit(sample: Sample) -> float:
    """The p-value of the deviance, on categories wide enough for the chi-square law."""
    from scipy.special import chdtrc, xlogy

    counts = sample.counts(sample.pooled(int(np.clip(sample.sizes.min() // 5, 5, 10))))
    if counts.shape[1] <= 3 or sample.block.cohort.has_design:
        return math.nan
    try:
        loglik = maximise(counts).loglik
    except NoFit:
        return math.nan
    saturated = xlogy(counts, counts / sample.sizes[:, None]).sum()
    return float(chdtrc(counts.shape[1] - 3, max(2 * (saturated - loglik), 0)))


def _cutoff(sample: Sample, fit: Maximum) -> Fields:
    """The observed score that calls as many subjects positive as the curve's best point does."""
    from scipy.special import ndtr

    line, boundaries = fit.parameters[:2], fit.parameters[2:]
    best = youden_deviate(line)
    # The error is that of the best deviate less the deviate of a fixed score near it.
    contrast = np.r_[gradient(youden_deviate, line), np.zeros(len(boundaries))]
    if np.isnan(contrast).any() or math.isnan(best):
        return {}
    contrast[2 + abs(boundaries - best).argmin()] = -1
    margin = sample.cutoff_z * math.sqrt(contrast @ fit.information.solve(contrast))
    z = best + margin * np.array([0, -1, 1])
    positives = sample.sizes @ ndtr([line[0] + line[1] * z, z])
    point, strict, lenient = sample.nearest(positives, np.ones(2))
    tp, fp = sample.curve
    # The point before may miss the target by less.
    if point and tp[point - 1] + fp[point - 1] + tp[point] + fp[point] > 2 * positives[0]:
        point -= 1
    return sample.observed(point, strict - 1, max(lenient, 2))
