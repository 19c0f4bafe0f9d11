"""Venkatraman's permutation tests of whether two ROC curves are the same.

Both work on levels: the tie groups of the two markers, merged in ascending order of a common
scale. `counts` is levels × (cases, controls), and a tie group is a straight step of its curve.
"""

import numpy as np

from .draws import State, uniform
from .jit import Array, jit, unsigned


@jit
def _cases_by_rank(counts: Array, level_rank: Array, state: State, out: Array) -> State:
    """The cases among the lowest 1, 2, ... subjects. A coin orders two levels of equal rank."""
    level, filled, below = 0, 0, 0.0
    while level < len(counts):
        twins, swapped = level + 1 < len(counts) and level_rank[level] == level_rank[level + 1], 0
        if twins:
            draw, state = uniform(state)
            swapped = int(draw < 0.5)
        for offset in range(1 + twins):
            cases = counts[level + (offset ^ swapped), 0]
            controls = counts[level + (offset ^ swapped), 1]
            for step in range(cases + controls):
                out[unsigned(filled + step)] = below + cases * (step + 1) / (cases + controls)
            filled, below = filled + cases + controls, below + cases
        level += 1 + twins
    return state


@jit
def paired(
    levels: Array,
    is_control: Array,
    level_rank: Array,
    exchange: bool,
    seeds: Array,
    counts: Array,
    curves: Array,
    out: Array,
) -> None:
    """Venkatraman and Begg's (1996) E for each seed, having `exchange`d subjects' two levels.

    `levels` and `curves` are 2 × subjects, and `counts` is room for two curves' counts.
    """
    for index in range(len(out)):
        state = seeds[index, 0], seeds[index, 1], seeds[index, 2], seeds[index, 3]
        counts[:] = 0
        for subject in range(len(is_control)):
            draw, state = uniform(state)
            swap, side = int(exchange and draw < 0.5), is_control[subject]
            counts[swap, levels[0, subject], side] += 1
            counts[1 - swap, levels[1, subject], side] += 1
        state = _cases_by_rank(counts[0], level_rank, state, curves[0])
        _cases_by_rank(counts[1], level_rank, state, curves[1])
        total = 0.0
        for rank in range(len(is_control)):
            total += abs(curves[0, rank] - curves[1, rank])
        out[index] = 2 * total


@jit
def _knots(counts: Array, share: float, out: Array) -> tuple[int, float]:
    """Write (pooled quantile, cases' part of it) at each knot of a curve.

    Returns the number of knots, and the quantile of the lowest subject.
    """
    n_cases, n_controls = counts[:, 0].sum(), counts[:, 1].sum()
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
            wanted = observed[0, :, side].sum()
            left = wanted + observed[1, :, side].sum()
            for level in range(counts.shape[1]):
                pooled, taken = observed[0, level, side] + observed[1, level, side], 0
                for _ in range(pooled):
                    draw, state = uniform(state)
                    taken += draw * left < wanted - taken
                    left -= 1
                counts[0, level, side], counts[1, level, side] = taken, pooled - taken
                wanted -= taken
        out[index] = distance(counts, share, knots)
