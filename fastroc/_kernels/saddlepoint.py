"""Skovgaard's (1987) double saddlepoint for the tail of a rank sum.

`ends` holds 0 and then the subjects counted up to the end of each tie group, in rank order.
"""

import math

import numpy as np

from .exact import STATES, count_tail, first_ranks
from .jit import Array, jit
from .moments import Summary
from .rank_test import from_tail, observed_tail, permutation_variance, shrinkage
from .tails import log_choose, log_normal_tail

# Neighbouring ranks are pooled while they span under this share of their distance from the ends.
_POOLING = 1 / 12
# A tie group with this share of the subjects makes the distribution lumpy, so counting is tried.
_LUMPY = 0.1
# The shortest rows that `work` may have.
WORK_LENGTH = 6 * STATES


@jit
def _pool(
    ends: Array, reverse: bool, drawn: float, sizes: Array, ranks: Array
) -> tuple[int, float]:
    """List tie groups by descending centred rank, pooling those that no tilt tells apart.

    Returns their number, and the least step between midranks.
    """
    total, count, start, end, step = ends[-1], 0, 0.0, 0.0, np.inf
    for group in range(1, len(ends)):
        previous, end = end, total - ends[-1 - group] if reverse else ends[group]
        if group + 1 < len(ends):
            further = total - ends[-2 - group] if reverse else ends[group + 1]
            step = min(step, (further - previous) / 2)
            if further - start <= _POOLING * (min(start, total - further) - drawn):
                continue
        sizes[count], ranks[count] = end - start, (total - start - end) / 2
        count, start = count + 1, end
    return count, step


@jit
def cumulants(
    sizes: Array, ranks: Array, intercept: float, tilt: float
) -> tuple[float, float, float, float, float, float]:
    """Σ size × log(1 + exp(intercept + tilt × rank)), with its gradient and Hessian."""
    value = count = total = h00 = h01 = h11 = 0.0
    for group in range(len(sizes)):
        size, rank = sizes[group], ranks[group]
        logit = intercept + tilt * rank
        odds = math.exp(-abs(logit))
        chance, variance = (1.0 if logit > 0 else odds) / (1 + odds), odds / (1 + odds) ** 2
        value += size * (max(logit, 0.0) + math.log1p(odds))
        count += size * chance
        total += size * chance * rank
        h00 += size * variance
        h01 += size * variance * rank
        h11 += size * variance * rank * rank
    return value, count, total, h00, h01, h11


@jit
def _solve(
    sizes: Array, ranks: Array, drawn: float, share: float, target: float
) -> tuple[float, float, float]:
    """The deviance, tilt and Hessian determinant at the saddlepoint, by damped Newton steps."""
    intercept, tilt = math.log(share / (1 - share)), 0.0
    value, count, total, h00, h01, h11 = cumulants(sizes, ranks, intercept, tilt)
    lowest = null = value - intercept * drawn
    for _ in range(200):
        determinant = h00 * h11 - h01 * h01
        move0 = (h11 * (drawn - count) - h01 * (target - total)) / determinant
        move1 = (h00 * (target - total) - h01 * (drawn - count)) / determinant
        if not move0 * (drawn - count) + move1 * (target - total) > 1e-10 + 1e-13 * abs(null):
            break
        for _ in range(60):
            value, count, total, h00, h01, h11 = cumulants(
                sizes, ranks, intercept + move0, tilt + move1
            )
            value -= (intercept + move0) * drawn + (tilt + move1) * target
            # A step that saturates all but one group would leave no curvature to steer by.
            if value <= lowest and h00 * h11 - h01 * h01 > 1e-3 * determinant:
                break
            move0, move1 = move0 / 2, move1 / 2
        intercept, tilt, lowest = intercept + move0, tilt + move1, value
    return 2 * (null - lowest), tilt, h00 * h11 - h01 * h01


@jit
def _shrunk(summary: Summary, excess: float) -> float:
    """Whole pairs are taken off, so that the statistic stays on its lattice."""
    lost = excess * (1 - shrinkage(summary, permutation_variance(summary)))
    return float(excess - min(np.rint(lost), np.floor(excess)))


@jit
def saddlepoint(ends: Array, summary: Summary, side: int, work: Array) -> float:
    """log p of the Mann-Whitney test. `work` has three rows, each with room for the tie groups."""
    sizes, ranks = work[0], work[1]
    total, drawn = ends[-1], min(summary.cases, summary.controls)
    excess, sign, inclusive = observed_tail(summary, side)
    excess = _shrunk(summary, excess)
    count, step = _pool(ends, (sign > 0) != (drawn == summary.cases), drawn, sizes, ranks)
    sizes, ranks = sizes[:count], ranks[:count]
    largest, last_size, last_used = first_ranks(sizes, ranks, drawn)
    log_edge = log_choose(last_size, last_used) - log_choose(total, drawn)
    if excess > largest - step / 2:
        return from_tail(log_edge if inclusive else -np.inf, inclusive, side)
    if summary.mode >= _LUMPY * total:
        counted = count_tail(sizes, ranks, drawn, excess - (0.25 if inclusive else -0.25), work[2])
        if counted == counted:
            return from_tail(max(counted, log_edge), inclusive, side)

    target, share = excess - (step / 2 if inclusive else -step / 2), drawn / total
    z = target / math.sqrt(permutation_variance(summary))
    # Near the mean the formula is 0 / 0, and the normal tail does as well.
    if z > 0.1:
        deviance, tilt, determinant = _solve(
            sizes, ranks, drawn, share, min(target, largest - step / 2)
        )
        root = math.sqrt(deviance)
        wald = (
            2 * math.sinh(tilt * step / 2) / step * math.sqrt(determinant / (drawn * (1 - share)))
        )
        z = root + math.log(wald / root) / root if wald > 0 else root
    return from_tail(max(log_normal_tail(z), log_edge), inclusive, side)


@jit
def finish_pvalues(
    tp: Array,
    fp: Array,
    spans: Array,
    summaries: Array,
    side: int,
    n_subjects: float,
    untied: Array,
    work: Array,
    out: Array,
) -> None:
    """Replace each +inf that `log_pvalues` left. `work` has four rows as long as any curve.

    Untied markers that all `n_subjects` have share one null distribution, so `untied` remembers
    their results by the statistic, as far as it reaches. It holds +inf for those not yet known.
    """
    for curve in range(len(spans)):
        if out[curve] != np.inf:
            continue
        start, summary = spans[curve, 0], summaries[curve]
        excess, sign, _ = observed_tail(summary, side)
        known = int(2 * _shrunk(summary, excess)) * 2 + (sign > 0)
        ends = work[0, : spans[curve, 1] - start]
        shared = len(ends) - 1 == n_subjects and known < len(untied)
        if shared and untied[known] != np.inf:
            out[curve] = untied[known]
            continue
        for point in range(len(ends)):
            ends[point] = tp[start + point] + fp[start + point]
        out[curve] = saddlepoint(ends, summaries[curve], side, work[1:])
        if shared:
            untied[known] = out[curve]
