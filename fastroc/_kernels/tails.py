"""Logarithms of probabilities that would underflow."""

import math

import numpy as np

from .jit import jit

_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(256)])


@jit
def log_normal_tail(z: float) -> float:
    """log P(Z ≥ z) for a standard normal Z."""
    if z < 37.0:
        return math.log(math.erfc(z / math.sqrt(2.0)) / 2)
    inverse = 1 / (z * z)
    series = 1 - inverse * (1 - 3 * inverse * (1 - 5 * inverse * (1 - 7 * inverse)))
    return -z * z / 2 + math.log(series / (z * math.sqrt(2 * math.pi)))


@jit
def _log_factorial(count: float) -> float:
    """By Stirling's series. C's lgamma is slower, and its global sign makes threads take turns."""
    if count < len(_LOG_FACTORIALS):
        return float(_LOG_FACTORIALS[int(count)])
    inverse = 1 / count
    series = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    return (count + 0.5) * math.log(count) - count + math.log(2 * math.pi) / 2 + series


@jit
def log_choose(total: float, chosen: float) -> float:
    if chosen == 0 or chosen == total:
        return 0.0
    return (
        _log_factorial(float(total))
        - _log_factorial(float(chosen))
        - _log_factorial(float(total - chosen))
    )
