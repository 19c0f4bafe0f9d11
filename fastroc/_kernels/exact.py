"""The exact permutation distribution of the Mann-Whitney statistic, ties included."""

import math

import numpy as np

from .jit import Array, jit, unsigned
from .tails import log_choose

# Partial draws that `count_tail` follows at once, and in all, before it gives up.
STATES = 256
_VISITS = 8 * STATES


@jit
def lower_tail(sizes: Array, chances: Array) -> float:
    """P(twice the pairs won by a random class ≤ a bound), over tie groups from lowest to highest.

    `chances`, all zero, has a row for each count from 0 to the class's size and a column for each
    doubled score up to the bound. It holds their joint law over the groups seen so far.
    """
    drawn, width = len(chances) - 1, chances.shape[1]
    left, seen = 0, 0
    for size in sizes:
        left += size
    chances[0, 0] = 1.0
    for size in sizes:
        for before in range(min(seen, drawn), max(0, drawn - left) - 1, -1):
            source, others = chances[before], seen - before
            reach, needed = min(width, 2 * before * others + 1), drawn - before
            for taken in range(min(size, needed), -1, -1):
                chance = 0.0
                if needed - taken <= left - size:
                    ways = log_choose(size, taken) + log_choose(left - size, needed - taken)
                    chance = math.exp(ways - log_choose(left, needed))
                if taken == 0:
                    for score in range(reach):
                        source[unsigned(score)] *= chance
                elif chance > 0:
                    target = chances[before + taken, taken * (2 * others + size - taken) :]
                    for score in range(min(reach, len(target))):
                        target[unsigned(score)] += chance * source[unsigned(score)]
        seen, left = seen + size, left - size
    tail = 0.0
    for chance in chances[drawn]:
        tail += chance
    return tail


@jit
def first_ranks(sizes: Array, ranks: Array, drawn: float) -> tuple[float, float, float]:
    """The sum of the first `drawn` ranks, with the size and use of the last tie group reached."""
    total = 0.0
    for group in range(len(sizes)):
        if drawn <= sizes[group]:
            return total + drawn * ranks[group], sizes[group], drawn
        total += sizes[group] * ranks[group]
        drawn -= sizes[group]
    return total, 0.0, 0.0


@jit
def count_tail(sizes: Array, ranks: Array, drawn: float, target: float, work: Array) -> float:
    """log P(a sum of `drawn` ranks > `target`), over tie groups by descending rank.

    It follows only the partial draws whose outcome is still open, which are few in the far tail
    or with few groups. NaN if they are too many. `work` is room for 6 * STATES numbers.
    """
    # A state is the draws left, the sum still needed, and the log of the ways to reach it.
    states, following = work[: 3 * STATES], work[3 * STATES :]
    states[0], states[1], states[2] = drawn, target, 0.0
    n_states, visits, log_ways, total = 1, 0, -np.inf, 0.0
    for size in sizes:
        total += size
    later = total
    for group in range(len(sizes)):
        later, n_following = later - sizes[group], 0
        for state in range(n_states):
            left, needed, ways = states[3 * state], states[3 * state + 1], states[3 * state + 2]
            for taken in range(int(min(left, sizes[group])), int(max(0, left - later)) - 1, -1):
                rest, still = left - taken, needed - taken * ranks[group]
                visits += 1
                if visits > _VISITS or n_following == STATES:
                    return np.nan
                if first_ranks(sizes[group + 1 :], ranks[group + 1 :], rest)[0] <= still:
                    break
                reached = ways + log_choose(sizes[group], taken)
                if first_ranks(sizes[::-1], ranks[::-1], rest)[0] > still:
                    log_ways = np.logaddexp(log_ways, reached + log_choose(later, rest))
                else:
                    at = 3 * n_following
                    following[at], following[at + 1], following[at + 2] = rest, still, reached
                    n_following += 1
        states, following, n_states = following, states, n_following
    return float(log_ways - log_choose(total, drawn))
