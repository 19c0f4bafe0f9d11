"""The variance that an AUC, or a difference of two, will have with m cases and n controls."""

import functools
import math
from statistics import NormalDist
from typing import Any

import numpy as np

from fastroc._stats.intervals import hanley_mcneil_variance

VARIANCES = {
    "binormal": "the binormal variance",
    "hanley-mcneil": "Hanley and McNeil's variance",
    "obuchowski": "Obuchowski's variance",
}

_probit = NormalDist().inv_cdf


@functools.lru_cache(maxsize=256)
def _win_covariance(first: float, second: float, correlation: float) -> float:
    """Φ₂(h, k; ρ) - Φ(h) Φ(k) at the probits of two AUCs, by Sheppard's integral over arcsin ρ."""
    from scipy import integrate

    h, k = _probit(first), _probit(second)

    def density(angle: float) -> float:
        return math.exp(-(((h - k) / math.cos(angle)) ** 2) / 2 - h * k / (1 + math.sin(angle)))

    return float(integrate.quad(density, 0, math.asin(correlation), epsabs=0)[0]) / (2 * math.pi)


def binormal_covariance(
    first: float, second: float, correlation: tuple[float, float], m: Any, n: Any
) -> Any:
    """The exact covariance of two AUCs of normal scores that spread equally in both classes."""
    cases, controls = correlation
    both, case, control = (
        _win_covariance(first, second, shared / 2) for shared in (cases + controls, cases, controls)
    )
    return (both + (n - 1) * case + (m - 1) * control) / (m * n)


def auc_variance(model: str, auc: float, m: Any, n: Any) -> Any:
    if model == "hanley-mcneil":
        return hanley_mcneil_variance(np.asarray(auc), m, n)
    if model == "obuchowski":
        # Obuchowski (1994), whose rounded constants are part of the method as it is cited.
        square = (1.414 * _probit(auc)) ** 2
        return 0.0099 * math.exp(-square / 2) * ((5 * square + 8) / m + (square + 8) / n)
    return binormal_covariance(auc, auc, (1, 1), m, n)


def difference_variance(
    model: str, aucs: tuple[float, ...], correlation: tuple[float, float] | None, m: Any, n: Any
) -> Any:
    """Every model takes the correlation between the two areas from the binormal one."""
    first, second = (auc_variance(model, auc, m, n) for auc in aucs)
    if correlation is None:
        return first + second
    one, other = (auc_variance("binormal", auc, m, n) for auc in aucs)
    covariance = binormal_covariance(aucs[0], aucs[1], correlation, m, n)
    between = covariance / np.sqrt(one * other)
    # Rounding must not take the variance of near twins to zero or below.
    return np.maximum(first + second - 2 * between * np.sqrt(first * second), 1e-15 * first)
