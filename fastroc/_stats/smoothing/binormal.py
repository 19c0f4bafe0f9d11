"""The curve TPR = Φ(a + b z) at FPR = Φ(z), and what follows from estimates of a and b."""

import math
from collections.abc import Callable

import numpy as np

from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array

from .sample import Fields, Sample

_FPR = np.union1d(np.geomspace(1e-6, 2e-3, 20), np.arange(501) / 500)
_NORMALITY_LEVEL = 0.05
_EDGE = 1e-15


def gradient(function: Callable[[Array], float], at: Array) -> Array:
    """Slopes in a and b, by steps that keep b positive."""
    steps = np.diag([1e-5 * max(abs(at[0]), 1), 1e-5 * at[1]])
    return np.array([(function(at + h) - function(at - h)) / (2 * h.sum()) for h in steps])


def density(z: Array) -> Array:
    return np.asarray(np.exp(-z * z / 2) / math.sqrt(2 * math.pi))


def youden_deviate(line: Array) -> float:
    """The z at which the slope falls through 1. NaN if the curve never rises above chance."""
    a, b = line
    divisor = a * b + math.sqrt(a * a + 2 * (b * b - 1) * math.log(b))
    return float((2 * math.log(b) - a * a) / divisor) if divisor > 1e-9 else math.nan


def binormal_fields(sample: Sample, line: Array, covariance: Array, normality: float) -> Fields:
    """Everything but the cut-off. Intervals are the delta method's, on the probit scale."""
    from scipy.special import ndtr, ndtri

    def interval(probit: Callable[[Array], float]) -> tuple[Array, float]:
        centre, slopes = probit(line), gradient(probit, line)
        se = math.sqrt(slopes @ covariance @ slopes)
        values = ndtr(centre + sample.area_z * se * np.array([0, -1, 1]))
        # Rounding must not close the interval of an area at the edge of its range.
        values[1], values[2] = min(values[1], 1 - _EDGE), max(values[2], _EDGE)
        return values, se * sample.area_effect**0.5 * float(density(np.array(centre)))

    (a, b), area, best = line.tolist(), sample.area, youden_deviate(line)
    areas, se = interval(lambda line: line[0] / math.hypot(1, line[1]))
    fields: Fields = dict(zip(("auc", "low", "high"), areas.tolist(), strict=True))
    if not area.is_full_area:
        shares = interval(lambda line: _partial_probit(line, area))[0]
        fields["partial"] = shares * area.most
    return fields | {
        "fpr": _FPR.copy(),
        "tpr": ndtr(a + b * ndtri(_FPR)),
        "se": se,
        "a": a,
        "b": b,
        "se_a": math.sqrt(covariance[0, 0] * sample.area_effect),
        "se_b": math.sqrt(covariance[1, 1] * sample.area_effect),
        "crossing_fpr": math.nan if b == 1 else float(ndtr(a / (1 - b))),
        "normality_pvalue": normality,
        "normality_holds": None if math.isnan(normality) else normality >= _NORMALITY_LEVEL,
        "sensitivity": float(ndtr(a + b * best)),
        "specificity": float(ndtr(-best)),
    }


def _partial_probit(line: Array, area: Statistic) -> float:
    """The probit of the curve's mean height over the range."""
    from scipy.integrate import quad
    from scipy.special import ndtr, ndtri

    a, b = (line[0] / line[1], -1 / line[1]) if area.by_cases else line
    low, high = np.clip(ndtri(area.range), -12, 12)

    def integral(side: int) -> float:
        def height(z: float) -> float:
            return float(ndtr(side * (a + b * z))) * math.exp(-z * z / 2)

        return float(quad(height, low, high, epsabs=0, epsrel=1e-10, full_output=True)[0])

    # The smaller side keeps its digits when the curve is close to an edge.
    under, over = integral(1), integral(-1)
    return math.copysign(
        ndtri(max(min(under, over), 1e-300) / max(under + over, 2e-300)), under - over
    )
