"""What the default interval and comparison ask of a small study, beyond the textbook test."""

from typing import Any

import numpy as np

from fastroc._engine.estimates import misranked
from fastroc._input.options import Confidence
from fastroc._kernels.moments import FEW
from fastroc._stats.comparing.differences import VERY_FEW
from fastroc._stats.intervals import hanley_mcneil_variance

from .variance import auc_variance


def interval_reach(auc: float, null: float, z: float, m: Any, n: Any) -> Any:
    """How far from `null`, towards `auc`, an estimate must lie for its interval to exclude it."""
    from scipy import special

    side, origin = np.sign(auc - null), special.logit(null)
    at_null, at_auc = (
        z * np.sqrt(auc_variance("binormal", area, m, n)) / (area * (1 - area))
        for area in (null, auc)
    )
    # The logit margin is taken at the estimate. Let it run straight from the null to `auc`.
    gap = abs(special.logit(auc) - origin)
    share = at_null / np.maximum(gap + at_null - at_auc, at_null)
    logit = abs(special.expit(origin + side * (at_null + share * (at_auc - at_null))) - null)

    # Newcombe's variance is Hanley and McNeil's with the mean size of the classes on top.
    mean = (m + n) / 2
    newcombe = z * np.sqrt(hanley_mcneil_variance(np.asarray(null), mean, mean) * mean**2 / (m * n))
    is_widened = misranked(null + side * newcombe, np.minimum(m, n)) < FEW
    return np.maximum(logit, newcombe * is_widened)


def difference_floor(
    aucs: tuple[float, float], confidence: Confidence, m: Any, n: Any
) -> tuple[Any, Any]:
    """The chance that a comparison floors its variance, and the least difference it then finds."""
    from scipy import special

    best, size = max(max(auc, 1 - auc) for auc in aucs), np.minimum(m, n)
    spread = np.sqrt(auc_variance("binormal", best, m, n))
    chance = special.ndtr((VERY_FEW / size - (1 - best)) / spread)
    return chance, special.stdtrit(np.maximum(size - 1, 1), confidence.tail) ** 2 / (2 * size)
