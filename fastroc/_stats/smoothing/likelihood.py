"""Dorfman and Alf's maximum likelihood for ordered categories.

The parameters are a, b and the normal deviate of each boundary between categories. A boundary
meets only its neighbours, so the information is tridiagonal with a border, and a step is linear in
the number of categories.
"""

import math
from typing import NamedTuple

import numpy as np

from fastroc._kernels.jit import Array

from .binormal import density
from .sample import NoFit

_MAX_STEPS = 200


class Information(NamedTuple):
    """The boundaries' Cholesky factor, their regression on (a, b), and the covariance of (a, b)."""

    factor: Array
    regression: Array
    covariance: Array

    def solve(self, vector: Array) -> Array:
        from scipy.linalg import cho_solve_banded

        line = self.covariance @ (vector[:2] - vector[2:] @ self.regression)
        boundaries = cho_solve_banded((self.factor, True), vector[2:], check_finite=False)
        return np.concatenate([line, boundaries - self.regression @ line])


class Maximum(NamedTuple):
    parameters: Array
    loglik: float
    information: Information


def maximise(counts: Array) -> Maximum:
    """Fit rows of cases and controls, whose categories run from the most suspicious."""
    _check_determined(counts)
    with np.errstate(all="ignore"):
        parameters = _start(counts)
        loglik = _loglik(counts, parameters)
        for _ in range(_MAX_STEPS):
            observed = _derivatives(counts, parameters, observed=True)
            found = observed or _derivatives(counts, parameters, observed=False)
            if found is None:
                break
            score, information = found
            step = information.solve(score)
            if observed and score @ step < 1e-13 + 1e-22 * counts.sum():
                return Maximum(parameters, loglik, information)
            for _ in range(40):
                trial = _loglik(counts, parameters + step)
                if trial >= loglik - 1e-12 * abs(loglik):
                    break
                step /= 2
            else:
                break
            parameters, loglik = parameters + step, trial
    raise NoFit("the likelihood's maximum was not found")


def _check_determined(counts: Array) -> None:
    """A level or upright line through the points is the limit of ever better fits."""
    totals = counts.cumsum(axis=1)
    for one, other in totals, totals[::-1]:
        if len(np.unique(other[(one > 0) & (one < one[-1])])) < 2:
            raise NoFit("degenerate: the classes overlap in too few scores to fix a and b")


def _start(counts: Array) -> Array:
    from scipy.special import ndtri

    shares = counts / counts.sum(axis=1, keepdims=True)
    both = shares.mean(axis=0)
    edges = both.cumsum()
    normal_scores = ndtri(edges - both / 2)
    means = shares @ normal_scores
    sds = np.sqrt(shares @ normal_scores**2 - means**2)
    line = (means[1] - means[0]) / sds[0], sds[1] / sds[0]
    return np.concatenate([line, (ndtri(edges[:-1]) - means[1]) / sds[1]])


def _cells(parameters: Array) -> tuple[Array, Array]:
    """Each class's deviates at the boundaries, and its probability in each category."""
    from scipy.special import ndtr

    z = parameters[2:]
    deviates = np.array([parameters[0] + parameters[1] * z, z])
    below = np.diff(ndtr(deviates), prepend=0, append=1)
    above = -np.diff(ndtr(-deviates), prepend=1, append=0)
    in_upper_tail = np.c_[[False, False], deviates > 0]
    return deviates, np.where(in_upper_tail, above, below)


def _loglik(counts: Array, parameters: Array) -> float:
    if parameters[1] <= 0 or not (np.diff(parameters[2:]) > 0).all():
        return -math.inf
    filled = counts > 0
    return float(counts[filled] @ np.log(_cells(parameters)[1][filled]))


def _derivatives(
    counts: Array, parameters: Array, *, observed: bool
) -> tuple[Array, Information] | None:
    """The score and the observed or else expected information, if that is positive definite.

    Far from the maximum the observed information may not be.
    """
    from scipy.linalg import cho_solve_banded, cholesky_banded

    b, z = parameters[1], parameters[2:]
    deviates, cells = _cells(parameters)
    cells = np.maximum(cells, 1e-300)
    heights, ratios = density(deviates), counts / cells
    weights = (ratios if observed else counts.sum(axis=1, keepdims=True)) / cells
    # Derivatives in each class's own deviates, and then the chain rule.
    slopes = -heights * np.diff(ratios)
    diagonal = heights**2 * (weights[:, :-1] + weights[:, 1:]) + observed * deviates * slopes
    beside = -heights[:, :-1] * heights[:, 1:] * weights[:, 1:-1]
    design = np.c_[np.ones(len(z)), z]
    product = diagonal[0, :, None] * design
    product[:-1] += beside[0, :, None] * design[1:]
    product[1:] += beside[0, :, None] * design[:-1]
    border = b * product
    border[:, 1] -= observed * slopes[0]
    scales = np.array([b * b, 1])
    try:
        factor = cholesky_banded([scales @ diagonal, np.r_[scales @ beside, 0]], lower=True)
        regression = cho_solve_banded((factor, True), border)
        root = np.linalg.inv(np.linalg.cholesky(design.T @ product - border.T @ regression))
    except (np.linalg.LinAlgError, ValueError):
        return None
    score = np.r_[slopes[0] @ design, b * slopes[0] + slopes[1]]
    return score, Information(factor, regression, root.T @ root)
