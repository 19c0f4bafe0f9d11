"""Score-type confidence limits, which stay sensible when counts are small."""

import math

from .jit import Array, jit, jit_inline


@jit_inline
def _lower_root(share: float, scale: float) -> float:
    """The t ≤ share at which (share - t)² = scale × t (1 - t)."""
    root = math.sqrt(scale * (share * (1 - share) + scale / 4))
    return share * share / (share + scale / 2 + root)


@jit
def wilson(share: float, size: float, z: float) -> tuple[float, float]:
    """Wilson's (1927) limits for a proportion."""
    return _lower_root(share, z * z / size), 1 - _lower_root(1 - share, z * z / size)


@jit_inline
def _newcombe_step(limit: float, auc: float, others: float, scale: float) -> float:
    """The variance is t (1 - t) times a factor that barely moves with t. Solve with that fixed."""
    both = (1 + 2 * limit * (1 - limit)) / ((2 - limit) * (1 + limit))
    return _lower_root(auc, scale * (1 + others * both))


@jit
def newcombe_lower(auc: Array, m: Array, n: Array, z: Array, out: Array) -> None:
    """Newcombe's (2006, method 5) lower limit for each AUC. The upper one is its mirror image."""
    # Three of Steffensen's steps reach rounding error, and a fixed number lets the loop vectorise.
    for step in range(3):
        for index in range(len(auc)):
            area, others = auc[index], (m[index] + n[index]) / 2 - 1
            scale, start = z[index] ** 2 / (m[index] * n[index]), out[index] if step else area
            once = _newcombe_step(start, area, others, scale)
            twice = _newcombe_step(once, area, others, scale)
            bend = twice - 2 * once + start
            out[index] = twice - (twice - once) ** 2 / bend if abs(bend) > 1e-14 else twice


@jit
def bounding_ranks(rate: float, size: float, z: float) -> tuple[float, float]:
    """The fractional ranks, from 0 to size + 1, of the subjects that bound a class's quantile."""
    count, spread = size * rate, z * math.sqrt(size * rate * (1 - rate))
    # Cornish and Fisher's binomial quantiles, which hold until they turn back near the ends.
    centre = count + 0.5 + (z * z - 1) * (1 - 2 * rate) / 6
    low = max(centre - spread, 0.0) if count > z * z / 4 else 0.0
    high = min(centre + spread, size + 1) if size - count > z * z / 4 else size + 1
    return low, high
