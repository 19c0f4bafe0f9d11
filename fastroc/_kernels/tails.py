"""Logarithms of probabilities that would underflow."""

import math

from .jit import jit


@jit
def log_normal_tail(z: float) -> float:
    """log P(Z ≥ z) for a standard normal Z."""
    if z < 37.0:
        return math.log(math.erfc(z / math.sqrt(2.0)) / 2)
    inverse = 1 / (z * z)
    series = 1 - inverse * (1 - 3 * inverse * (1 - 5 * inverse * (1 - 7 * inverse)))
    return -z * z / 2 + math.log(series / (z * math.sqrt(2 * math.pi)))


@jit
def log_choose(total: float, chosen: float) -> float:
    if chosen == 0 or chosen == total:
        return 0.0
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
