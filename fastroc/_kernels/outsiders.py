"""The tail of a rank sum where most subjects share one score, as zeros do in sparse data.

How many of a class lie above and below that tie group is hypergeometric, and holds the skewness
and the lumps. Given those counts, what remains is two rank sums that are nearly normal.
"""

import math

import numpy as np

from .jit import jit, jit_inline
from .moments import Summary
from .tails import log_choose

# A rank sum of fewer subjects than this is not trusted to be normal beyond `_TRUSTED_Z`.
_FEW = 30
_TRUSTED_Z = 2.5
# Nor is one whose variance is under this many squared steps, unless the tie group dwarfs them.
_LUMPY = 25
# The most counts below the tie group to sum over. With more, the lumps blur.
_MOST_BELOW = 60
# A term this small beside the sum so far ends it.
_NEGLIGIBLE = 1e-10


@jit_inline
def _conditional(needed: float, reach: float, variance: float, step: float) -> tuple[float, float]:
    """P(a centred rank sum ≥ needed), and its z. A negative `step` excludes equality."""
    if variance <= 0:
        return 1.0 if needed < math.copysign(0.25, step) else 0.0, 0.0
    if abs(needed) > reach:
        return 1.0 if needed < 0 else 0.0, 0.0
    z = (needed - step / 2) / math.sqrt(variance)
    return 1.0 if z < -6.5 else math.erfc(z / math.sqrt(2.0)) / 2, z


@jit
def _sum_over_above(
    above: float,
    mode: float,
    drawn: float,
    needed: float,
    below: tuple[float, float],
    untied: float,
    step: float,
) -> tuple[float, bool]:
    """The log tail, for `drawn` subjects among those above the tie group or in it.

    `below` is the reach and the variance of the rank sum below the group. Also returns whether
    the largest term is doubtful.
    """
    gain = (above + mode) / 2
    fewest, most = max(0.0, drawn - mode), min(drawn, above)
    centre = min(max(np.rint(needed / gain), np.rint(drawn * above / (above + mode)), fewest), most)
    # Chances are relative to the centre's, which is near the largest term.
    peak, terms, doubtful = 0.0, 0.0, False
    for direction in (1.0, -1.0):
        count, chance = centre, 1.0
        while True:
            if count != centre or direction > 0:
                pairs = count * (above - count)
                variance = below[1] + pairs * (above + 1) * untied / 12
                tail, z = _conditional(needed - count * gain, below[0] + pairs / 2, variance, step)
                terms += chance * tail
                if chance * tail > peak:
                    # With no further term to outweigh it, even a near tail has to be right.
                    far, peak = z > (1.0 if count == most else _TRUSTED_Z), chance * tail
                    is_lumpy = 0 < variance < _LUMPY * step * step and z > -1 and 4 * above > gain
                    doubtful = is_lumpy or (far and min(count, above - count) < _FEW)
                elif count != centre and not chance * tail > _NEGLIGIBLE * terms:
                    break
            if not fewest <= count + direction <= most:
                break
            lower = min(count, count + direction)
            up, down = (above - lower) * (drawn - lower), (lower + 1) * (mode - drawn + lower + 1)
            chance *= up / down if direction > 0 else down / up
            count += direction
    ways = log_choose(above, centre) + log_choose(mode, drawn - centre)
    return ways + math.log(terms), doubtful


@jit
def tail_given_outsiders(summary: Summary, excess: float, sign: float, inclusive: bool) -> float:
    """log P(sign × statistic ≥ excess), or NaN where this method would not be accurate."""
    total, mode = summary.cases + summary.controls, summary.mode
    ahead, behind = summary.mode_start, total - mode - summary.mode_start
    # Turn the ranks so that the larger side is above, and follow the class whose sum is then large.
    above, below = max(ahead, behind), min(ahead, behind)
    drawn = summary.cases if (ahead >= behind) == (sign > 0) else summary.controls
    fewest, most = max(0.0, drawn - mode - above), min(drawn, below)
    if 2 * mode < total or most - fewest > _MOST_BELOW:
        return np.nan
    cubes = above * (above**2 - 1) + below * (below**2 - 1)
    untied = max(1 - summary.ties0 / cubes, 0.0) if cubes else 0.0
    step = max(1.0, min(above / 2, math.sqrt(summary.ties0 / (above + below) + 1)))
    step = step if inclusive else -step

    tail, peak, doubtful = -np.inf, -np.inf, False
    for whole in range(int(fewest), int(most) + 1):
        count = float(whole)
        needed = excess - drawn * (below - above) / 2 + count * (below + mode) / 2
        pairs = count * (below - count)
        noise = pairs / 2, pairs * (below + 1) * untied / 12
        term, doubt = _sum_over_above(above, mode, drawn - count, needed, noise, untied, step)
        term += log_choose(below, count)
        if term > peak:
            peak, doubtful = term, doubt
        tail = term if whole == fewest else np.logaddexp(tail, term)
    tail -= log_choose(total, drawn)
    # Far enough out, the terms leave the range of a float.
    return tail if not doubtful and tail < 1.0 and (tail > -np.inf or not inclusive) else np.nan
