"""Venkatraman's permutation tests of whether two ROC curves are the same.

The unpaired one works on levels: the tie groups of the two samples, merged in ascending order of a
common scale. `counts` is levels × (cases, controls). A tie group is a straight step of its curve.
"""

import numpy as np

from .arrays import sum_of
from .draws import sfc64, uniform
from .jit import Array, jit, jit_inline, unsigned


@jit_inline
def _bit(words: Array, index: int) -> int:
    return int(np.int64(words[unsigned(index >> 6)] >> unsigned(index & 63)) & 1)


@jit
def paired(
    subjects: Array, n_cases: int, seeds: Array, coins: Array, classes: Array, out: Array
) -> None:
    """Venkatraman and Begg's (1996) E for each seed, having exchanged ranks within subjects.

    `subjects` lists them by rank for each of two untied markers, and numbers the cases first.
    `coins` is room for two bits, and `classes` for two bytes, for each.
    """
    size = subjects.shape[1]
    for index in range(len(out)):
        state = seeds[index, 0], seeds[index, 1], seeds[index, 2], seeds[index, 3]
        for word in range(len(coins)):
            coins[word], state = sfc64(state)
        in_second = 0
        for rank in range(size):
            # A coin orders the two scores of a rank, in case they end up on the same curve.
            leader = _bit(coins, size + rank)
            for turn in range(2):
                marker = leader ^ turn
                subject = int(subjects[unsigned(marker), unsigned(rank)])
                curve, in_first = marker ^ _bit(coins, subject), 2 * rank + turn - in_second
                classes[unsigned(in_first + curve * (size + in_second - in_first))] = (
                    subject < n_cases
                )
                in_second += curve
        gap = total = 0
        for rank in range(size):
            gap += classes[unsigned(rank)] - classes[unsigned(size + rank)]
            total += abs(gap)
        out[index] = 2 * total


@jit
def _knots(counts: Array, share: float, out: Array) -> tuple[int, float]:
    """Write (pooled quantile, cases' part of it) at each knot of a curve.

    Returns the number of knots, and the quantile of the lowest subject.
    """
    n_cases, n_controls = sum_of(counts[:, 0]), sum_of(counts[:, 1])
    cases = controls = 0
    size, first = 1, 0.0
    out[0, 0] = out[0, 1] = 0.0
    for level in range(len(counts)):
        cases += counts[level, 0]
        controls += counts[level, 1]
        out[size, 1] = share * (cases / n_cases)
        out[size, 0] = out[size, 1] + (1 - share) * (controls / n_controls)
        if size == 1 and cases + controls:
            first = out[1, 0] / (cases + controls)
        size += counts[level, 0] + counts[level, 1] > 0
    return size, first


@jit
def _height(knots: Array, index: int, at: float) -> float:
    part = (at - knots[index - 1, 0]) / (knots[index, 0] - knots[index - 1, 0])
    return float(knots[index - 1, 1] + part * (knots[index, 1] - knots[index - 1, 1]))


@jit
def distance(counts: Array, share: float, knots: Array) -> float:
    """Venkatraman's (2000) E for two samples, whose pooled `share` of cases weights the errors."""
    first, second = knots[0], knots[1]
    n_first, at = _knots(counts[0], share, first)
    n_second, other = _knots(counts[1], share, second)
    i, j, at, total, gap = 1, 1, max(at, other), 0.0, np.nan
    while i < n_first and j < n_second:
        following = min(first[i, 0], second[j, 0])
        if following >= at:
            if gap != gap:
                gap = abs(_height(first, i, at) - _height(second, j, at))
            next_gap = abs(_height(first, i, following) - _height(second, j, following))
            total += (gap + next_gap) * (following - at)
            at, gap = following, next_gap
        i, j = i + (first[i, 0] == following), j + (second[j, 0] == following)
    return total


@jit
def unpaired(
    observed: Array, share: float, seeds: Array, counts: Array, knots: Array, out: Array
) -> None:
    """`distance` for each seed, having dealt each class's subjects to the two samples anew."""
    for index in range(len(out)):
        state = seeds[index, 0], seeds[index, 1], seeds[index, 2], seeds[index, 3]
        for side in range(2):
            wanted = sum_of(observed[0, :, side])
            left = wanted + sum_of(observed[1, :, side])
            for level in range(counts.shape[1]):
                pooled, taken = observed[0, level, side] + observed[1, level, side], 0
                for _ in range(pooled):
                    draw, state = uniform(state)
                    taken += draw * left < wanted - taken
                    left -= 1
                counts[0, level, side], counts[1, level, side] = taken, pooled - taken
                wanted -= taken
        out[index] = distance(counts, share, knots)
