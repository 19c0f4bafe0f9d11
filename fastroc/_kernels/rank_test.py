"""The Mann-Whitney test from a curve's summary, with a tail that suits its null distribution.

The statistic is the excess of pairs won by cases over half of all pairs. `side` is 1 to test for
an AUC above one half, -1 below, and 0 for either.
"""

import math

import numpy as np

from .jit import Array, jit, jit_inline
from .moments import Summary, tie_terms
from .outsiders import tail_given_outsiders
from .tails import log_normal_tail

# The normal tail is trusted while the null's skewness is under this...
_SKEWNESS = 0.1
# ...and Edgeworth's next terms put log p off by less than this, at z or at `_FAR_Z` if nearer.
_LOG_ERROR = 0.2
_FAR_Z = 4.0
# Markers with a few values are held to that at any z. This is about one over their number.
_FEW_VALUES = 0.2
# The tail to take. The careful one also allows for unequal spreads.
CAREFUL, NORMAL, NO_TEST = range(3)


@jit_inline
def rank_variance(summary: Summary) -> float:
    """The variance of the pooled midranks."""
    total, mode = summary.cases + summary.controls, summary.mode
    cubes = (total - mode) * (total * total + total * mode + mode * mode - 1) - summary.ties0
    return float(cubes / (12 * total))


@jit_inline
def is_near_normal(skewness: float, kurtosis: float, z: float, step: float) -> bool:
    """Whether the normal tail at z is close, if the statistic moves by uncorrected steps."""
    error = abs(skewness) * z**3 / 6 + abs(kurtosis) * z**4 / 24 + step / 2 * (z + 1)
    return abs(skewness) <= _SKEWNESS and error <= _LOG_ERROR


@jit
def _normal_is_accurate(summary: Summary, variance: float, z: float) -> bool:
    m, n = summary.cases, summary.controls
    total, second = m + n, rank_variance(summary)
    if total < 4:
        return False
    _, mode1, mode2 = tie_terms(summary.mode_start, summary.mode, total)
    third = -(summary.ties1 + mode1) / (4 * total)
    fourth = (total**2 - 1) * (3 * total**2 - 7) / 240 - (summary.ties2 + mode2) / (2 * total)
    # Moments of a sum drawn without replacement.
    scale = m * n / ((total - 1) * (total - 2))
    skewness = abs(scale * (n - m) * third) / (variance * math.sqrt(variance))
    bracket = (total * (total + 1) - 6 * m * n) * fourth + 3 * total * (m - 1) * (n - 1) * second**2
    kurtosis = abs(scale * bracket / ((total - 3) * variance**2) - 3)
    # Ties can cancel the kurtosis but not the later terms, so count at least that of untied ranks.
    kurtosis = max(kurtosis, 1.2 * (1 / m + 1 / n - 1 / total))
    # The statistic moves in steps: across the largest tie group, and between a few other scores.
    rest = total - summary.mode
    coarseness = math.sqrt(summary.ties0 / (rest**3 - rest)) if rest > 1 else 1.0
    step = max(summary.mode, total * min(2 * coarseness, 1.0)) / 2
    far = abs(z) if coarseness > _FEW_VALUES else min(abs(z), _FAR_Z)
    return is_near_normal(skewness, kurtosis, far, (step - 1) / math.sqrt(variance))


@jit_inline
def shrinkage(summary: Summary, variance: float) -> float:
    """What scales the statistic to DeLong's variance, if that exceeds the permutation `variance`.

    Where one score holds half of the subjects, a shift alone makes their spreads unequal.
    """
    m, n = summary.cases, summary.controls
    if min(m, n) < 2 or 2 * summary.mode >= m + n:
        return 1.0
    own = summary.case_spread * m / (m - 1) + summary.control_spread * n / (n - 1)
    return math.sqrt(variance / max(variance, own))


@jit_inline
def permutation_variance(summary: Summary) -> float:
    m, n = summary.cases, summary.controls
    return float(m * n * rank_variance(summary) / (m + n - 1))


@jit_inline
def observed_tail(summary: Summary, side: int) -> tuple[float, float, bool]:
    """The statistic's size and sign, and whether the tail on that side includes it."""
    excess = (summary.wins - summary.losses) / 2
    sign = 1.0 if excess > 0 or (excess == 0 and side >= 0) else -1.0
    return abs(excess), sign, side * sign >= 0


@jit_inline
def from_tail(log_tail: float, inclusive: bool, side: int) -> float:
    """log p from the tail on the observed side: doubled, as it is, or its complement."""
    if side == 0:
        log_tail += math.log(2.0)
    if log_tail > 0.0:
        log_tail = 0.0
    return log_tail if inclusive else math.log1p(-math.exp(log_tail))


@jit
def log_pvalue(summary: Summary, side: int, tail: int) -> float:
    """log p, or +inf where the normal tail will not do. NaN without both classes."""
    m, n = summary.cases, summary.controls
    total = m + n
    if m == 0 or n == 0 or tail == NO_TEST:
        return np.nan
    if summary.mode == total:
        return 0.0
    variance = permutation_variance(summary)
    excess, _, inclusive = observed_tail(summary, side)
    z = (excess - (0.5 if inclusive else -0.5)) / math.sqrt(variance)
    z *= shrinkage(summary, variance) if tail == CAREFUL else 1.0
    if tail == NORMAL or _normal_is_accurate(summary, variance, z):
        return from_tail(log_normal_tail(z), True, side) if inclusive else log_normal_tail(-z)
    return np.inf


@jit
def log_pvalue_of_rare(summary: Summary, side: int) -> float:
    """log p where most subjects share a score, or +inf where it takes a saddlepoint."""
    excess, sign, inclusive = observed_tail(summary, side)
    log_tail = tail_given_outsiders(summary, excess, sign, inclusive)
    return from_tail(log_tail, inclusive, side) if log_tail == log_tail else np.inf


@jit
def log_pvalues(summaries: Array, side: int, tail: int, out: Array) -> None:
    for index in range(len(summaries)):
        out[index] = log_pvalue(summaries[index], side, tail)


@jit
def finish_rare(summaries: Array, side: int, out: Array) -> None:
    for index in range(len(summaries)):
        if out[index] == np.inf:
            out[index] = log_pvalue_of_rare(summaries[index], side)
