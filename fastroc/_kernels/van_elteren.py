"""Van Elteren's (1960) test, of a weighted mean of the strata's AUCs against one half.

A rare marker's null distribution is skewed and lumpy. Its careful tail is a saddlepoint for the
subjects above, in and below each stratum's largest tie group, with a fixed number of cases.
The rest of the variance, which is within those three levels, is taken to be normal.
"""

import math

import numpy as np

from .jit import Array, jit
from .moments import Summary
from .rank_test import CAREFUL, from_tail, is_near_normal, permutation_variance
from .saddlepoint import cumulants
from .tails import log_normal_tail

# A tie group with a smaller share of its stratum leaves the statistic close to normal.
_LUMPY = 0.25
# A lumpy stratum's row of the workspace: its three levels' subjects, and what a case there adds.
_SIZES, _STEPS, _CASES, _TOTAL, _INTERCEPT, COLUMNS = 0, 3, 6, 7, 8, 9


@jit
def _list_levels(summary: Summary, scale: float, out: Array) -> tuple[float, float, float]:
    """Also returns the levels' cumulants, as if each subject were a case by independent chance."""
    total, mode, ahead = summary.cases + summary.controls, summary.mode, summary.mode_start
    behind, share = total - mode - ahead, summary.cases / total
    second = third = fourth = 0.0
    for level, (size, rank) in enumerate(
        ((ahead, total - ahead), (mode, behind - ahead), (behind, behind - total))
    ):
        out[_SIZES + level], out[_STEPS + level] = size, (step := rank * scale / 2)
        own = size * share * (1 - share) * step * step * total / (total - 1)
        second, third = second + own, third + own * (1 - 2 * share) * step
        fourth += own * (1 - 6 * share * (1 - share)) * step * step
    out[_CASES], out[_TOTAL], out[_INTERCEPT] = summary.cases, total, math.log(share / (1 - share))
    return second, third, fourth


@jit
def _tilted(row: Array, tilt: float) -> tuple[float, float, float]:
    """A stratum's cumulant function and two derivatives, profiled over the number of its cases.

    Stretching it by N / (N - 1) makes its variance exact, and all of it for a matched pair.
    """
    cases, total, stretch = row[_CASES], row[_TOTAL], row[_TOTAL] / (row[_TOTAL] - 1)
    for _ in range(100):
        intercept = row[_INTERCEPT]
        value, count, slope, h00, h01, h11 = cumulants(
            row[_SIZES:_STEPS], row[_STEPS:_CASES], intercept, tilt * stretch
        )
        if abs(count - cases) < 1e-10 * cases:
            break
        row[_INTERCEPT] += min(max((cases - count) / h00, -1.5), 1.5)
    null = -total * math.log(1 - cases / total) - cases * math.log(cases / (total - cases))
    return (value - intercept * cases - null) / stretch, slope, (h11 - h01 * h01 / h00) * stretch


@jit
def _saddlepoint(rows: Array, sign: float, normal: float, target: float, tilt: float) -> float:
    """Barndorff-Nielsen's deviate for `sign` × statistic ≥ `target`, by Newton's method."""
    low, high, value, bend = 0.0, np.inf, 0.0, 1.0
    for _ in range(100):
        value, slope, bend = normal * tilt * tilt / 2, normal * tilt, normal
        for row in rows:
            own = _tilted(row, sign * tilt)
            value, slope, bend = value + own[0], slope + sign * own[1], bend + own[2]
        if abs(slope - target) < 1e-7 * target:
            break
        low, high = (tilt, high) if slope < target else (low, tilt)
        tilt = min(tilt + (target - slope) / bend, 2 * tilt)
        tilt = tilt if low < tilt < high else (low + high) / 2
    root = math.sqrt(2 * (tilt * target - value))
    return root + math.log(tilt * math.sqrt(bend) / root) / root


@jit
def _log_pvalue(
    summaries: Array, weights: Array, spread: float, side: int, tail: int, work: Array
) -> float:
    excess = variance = stride = second = third = fourth = 0.0
    count = 0
    for stratum in range(len(weights)):
        if not weights[stratum] > 0:
            continue
        summary = summaries[stratum]
        scale = weights[stratum] / (summary.cases * summary.controls)
        total = summary.cases + summary.controls
        if summary.mode < total:
            own = permutation_variance(summary) * scale * scale
            excess, variance = excess + (summary.wins - summary.losses) / 2 * scale, variance + own
            is_lumpy = tail == CAREFUL and summary.mode > max(_LUMPY * total, 1)
            stride += own * scale * (max(summary.mode / 2, 1) if not is_lumpy else total / 2)
            if is_lumpy:
                more = _list_levels(summary, scale, work[count])
                second, third, fourth = second + more[0], third + more[1], fourth + more[2]
                count += 1
    if variance == 0:
        return 0.0
    sign = float(side) if side else 1.0 if excess >= 0 else -1.0
    target, stride = sign * excess, stride / variance
    if tail != CAREFUL:
        return from_tail(log_normal_tail(target / math.sqrt(variance)), True, side)

    target = (target - stride / 2) * math.sqrt(variance / max(variance, spread))
    z = target / math.sqrt(variance)
    if z > 0.5 and not is_near_normal(third / variance**1.5, fourth / variance**2, z, 0.0):
        normal = max(variance - second, 1e-6 * variance)
        careful = _saddlepoint(work[:count], sign, normal, target, target / variance)
        z = careful if math.isfinite(careful) else z
    return from_tail(log_normal_tail(z), True, side)


@jit
def log_pvalues(
    summaries: Array, weights: Array, spreads: Array, side: int, tail: int, work: Array, out: Array
) -> None:
    """For curves × strata. The careful test's variance is at least each curve's of the `spreads`.

    `work` is strata × `COLUMNS`.
    """
    for curve in range(len(out)):
        own = weights[curve % len(weights)]
        out[curve] = _log_pvalue(summaries[curve], own, spreads[curve], side, tail, work)
