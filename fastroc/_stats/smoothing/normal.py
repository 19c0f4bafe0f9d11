"""The binormal curve from the means and SDs of the scores, or of a power of them."""

import math

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array

from .binormal import binormal_fields, gradient, youden_deviate
from .sample import Fields, NoFit, Sample, cutoff_fields, mean_and_variance, spread_on_grid

_SHAPIRO_MOST = 5000
_GRID = 2**14


def fit_normal(sample: Sample, transform: str | None) -> tuple[str, Fields]:
    scores, counts = sample.scores("normal"), sample.counts()
    least = min(scores[0], scores[-1])
    if transform and (least < 0 or (least == 0 and transform != "sqrt")):
        raise InputError(
            "x",
            f"holds {least:g}, which a {transform} transform cannot take",
            "shift the scores above zero, or set {model} to 'semiparametric'",
        )
    if np.count_nonzero(counts, axis=1).min() < 2:
        raise NoFit("degenerate: a class has a single score")
    values = scores if transform is None else (np.sqrt if transform == "sqrt" else np.log)(scores)
    # Centring the logs makes Box-Cox free of units, and cancels its Jacobian.
    centre = mean_and_variance(values, counts.sum(axis=0))[0] if transform == "box-cox" else 0.0
    power, power_variance, drift = 0.0, 0.0, np.zeros(3)

    def line_of(moments: Array) -> Array:
        return np.asarray(np.r_[sample.sign * (moments[2] - moments[0]), moments[3]] / moments[1])

    def cutoff_of(moments: Array) -> float:
        return float(moments[2] + sample.sign * moments[3] * youden_deviate(line_of(moments)))

    if transform == "box-cox":
        logs, weights = _condensed(values - centre, counts)
        power, power_variance, step = _best_power(logs, weights)
        values = _box_cox(values - centre, power)
    moments = _moments(values, counts)
    line, cutoff, (m, n) = line_of(moments), cutoff_of(moments), sample.sizes
    if transform == "box-cox":
        # How a, b and the cut-off move with the power, all on the scale of the fitted one.
        ends = []
        for near in power - step, power + step:
            shifted = _moments(_box_cox(logs, near), weights)
            log_cutoff = _log_from_box_cox(np.array(cutoff_of(shifted)), near)
            ends.append(np.r_[line_of(shifted), _box_cox(log_cutoff, power)])
        drift = (ends[1] - ends[0]) / (2 * step)
    (a, b), best = line, youden_deviate(line)
    # Slopes in each class's mean and SD, in units of that SD.
    slopes = np.array([[-sample.sign, -a, sample.sign * b, 0], [0, -b, 0, b]])
    through_line = sample.sign * gradient(youden_deviate, line) @ slopes
    slopes = np.vstack(
        [slopes, moments[3] * (through_line + np.array([0, 0, 1, sample.sign * best]))]
    )
    variances = 1 / np.array([m, 2 * (m - 1), n, 2 * (n - 1)])
    covariance = slopes * variances @ slopes.T + power_variance * np.outer(drift, drift)
    cutoffs = cutoff + sample.cutoff_z * math.sqrt(covariance[2, 2]) * np.array([-1, 1])
    cutoffs = np.r_[cutoff, cutoffs]
    if transform == "sqrt":
        cutoffs = np.maximum(cutoffs, 0) ** 2
    elif transform:
        with np.errstate(over="ignore"):
            cutoffs = np.exp(_log_from_box_cox(cutoffs, power) + centre)
    pvalues = [math.nan]
    if not sample.block.cohort.has_design:
        pvalues = [_normality(values, counts[k], *moments[2 * k : 2 * k + 2]) for k in (0, 1)]
    fields = binormal_fields(
        sample, line, covariance[:2, :2], float(1 - (1 - np.min(pvalues)) ** 2)
    )
    fields |= cutoff_fields(*cutoffs.tolist())
    if transform == "box-cox":
        fields["power"] = power
    return f" after a {transform} transform" if transform else "", fields


def _moments(values: Array, counts: Array) -> Array:
    """The mean and SD of the cases, and then of the controls."""
    moments = np.array([mean_and_variance(values, row) for row in counts]).ravel()
    if not (moments[1::2] > 0).all():
        raise NoFit("degenerate: a class has no spread")
    moments[1::2] **= 0.5
    return moments


def _box_cox(logs: Array, power: float) -> Array:
    return np.expm1(power * logs) / power if power else logs


def _log_from_box_cox(values: Array, power: float) -> Array:
    with np.errstate(divide="ignore"):
        return np.log1p(np.maximum(power * values, -1)) / power if power else values


def _condensed(logs: Array, counts: Array) -> tuple[Array, Array]:
    """Few enough values to search over powers quickly."""
    if len(logs) <= _GRID or logs[0] == logs[-1]:
        return logs, counts
    grid, step = np.linspace(logs[0], logs[-1], _GRID, retstep=True)
    weights = spread_on_grid((logs - logs[0]) / step, counts, _GRID + 1)
    return grid, weights[:, :-1]


def _best_power(logs: Array, counts: Array) -> tuple[float, float, float]:
    """The likeliest power for both classes, its variance, and a step to differentiate by."""
    from scipy.optimize import minimize_scalar

    sizes = counts.sum(axis=1)

    def loss(power: float) -> float:
        return float(sizes @ np.log(_moments(_box_cox(logs, power), counts)[1::2]))

    loss(0.0)
    # Beyond this the transform rounds distinct scores together.
    most = 20 / abs(logs).max()
    step = most * 1e-4
    found = minimize_scalar(loss, bounds=(-most, most), options={"xatol": most * 1e-9})
    power = float(found.x)
    curvature = (loss(power - step) - 2 * found.fun + loss(power + step)) / step**2
    if abs(power) > most - step or not curvature > 0:
        raise NoFit("the likelihood has no maximum in the Box-Cox power")
    return power, float(1 / curvature), float(step)


def _normality(values: Array, counts: Array, mean: float, sd: float) -> float:
    """The p-value of Shapiro and Wilk's test, or for a large class of Jarque and Bera's."""
    size, z = counts.sum(), (values - mean) / sd
    if size < 3:
        return math.nan
    if size <= _SHAPIRO_MOST:
        from scipy.stats import shapiro

        return float(shapiro(np.repeat(z, counts.astype(np.intp))).pvalue)
    squares = z * z
    skew, kurtosis = (np.einsum("i,i,i", counts, squares, other) / size for other in (z, squares))
    return math.exp(-size * (skew**2 + (kurtosis - 3) ** 2 / 4) / 12)
