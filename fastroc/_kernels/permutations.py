"""Rank sums under permuted outcomes, `LANES` permutations at a time.

A tile has one 64-bit word for each unit, whose bits say in which lanes the unit is a case.
"""

import numpy as np

from .draws import uniform
from .jit import Array, jit, unsigned
from .lanes import LANES, any_lane, convert, load, split_bits, store, where
from .ranking import OPENS_TIE


@jit
def draw_labels(sizes: Array, n_cases: Array, seeds: Array, tiles: Array) -> None:
    """In each lane of the zeroed `tiles`, make cases of a random few of each stratum's units."""
    for index in range(len(tiles)):
        state, start = (seeds[index, 0], seeds[index, 1], seeds[index, 2], seeds[index, 3]), 0
        for stratum, size in enumerate(sizes):
            tile, start = tiles[index, start:], start + size
            for lane in range(LANES):
                # Floyd's algorithm draws a subset with one random number for each member.
                bit = unsigned(1) << unsigned(lane)
                for last in range(size - n_cases[stratum], size):
                    draw, state = uniform(state)
                    unit = int(draw * (last + 1))
                    unit += (last - unit) * (tile[unsigned(unit)] & bit != 0)
                    tile[unsigned(unit)] |= bit


@jit
def centred_ranks(marks: Array, bounds: Array, sizes: Array, ranks: Array, at_zero: Array) -> None:
    """Twice each listed subject's centred midrank, less that of its marker's zeros, `at_zero`.

    A missing score gets the centre. `sizes` are the subjects of each stratum in turn.
    """
    for marker in range(len(bounds)):
        (start, zeros, stop, end), n_subjects = bounds[marker], sizes[marker % len(sizes)]
        present, unlisted = n_subjects - (end - stop), n_subjects - (end - start)
        at_zero[marker] = present - 2 * (zeros - start) - unlisted if zeros >= 0 else 0
        position = start
        while position < stop:
            finish = position + 1
            while finish < stop and not marks[unsigned(finish)] & OPENS_TIE:
                finish += 1
            ahead = position - start + (unlisted if 0 <= zeros <= position else 0)
            ranks[position:finish] = present - 2 * ahead - (finish - position) - at_zero[marker]
            position = finish
        ranks[stop:end] = -at_zero[marker]


@jit
def _statistics(
    tile: Array, units: Array, ranks: Array, shift: float, scale: float, either: bool, out: Array
) -> None:
    """Write one marker's standardised rank sum in each lane, in size if `either` side counts."""
    total = convert(0, ranks.dtype.type(0))
    for position in range(len(units)):
        is_case = split_bits(tile[units[unsigned(position)]])
        total = where(is_case, total + ranks[unsigned(position)], total)
    statistic = (convert(total, 0.0) + shift) * scale
    zero = convert(0, 0.0)
    store(out, 0, where(statistic > zero, statistic, zero - statistic if either else zero))


@jit
def observed_statistics(
    tile: Array,
    units: Array,
    ranks: Array,
    spans: Array,
    shifts: Array,
    scales: Array,
    either: bool,
    lanes: Array,
    out: Array,
) -> None:
    """Each marker's statistic under the labels in the tile's first lane."""
    for marker in range(len(spans)):
        own = slice(spans[marker, 0], spans[marker, 1])
        _statistics(tile, units[own], ranks[own], shifts[marker], scales[marker], either, lanes)
        out[marker] = lanes[0]


@jit
def beaten_ranges(
    tiles: Array,
    units: Array,
    ranks: Array,
    spans: Array,
    shifts: Array,
    scales: Array,
    either: bool,
    observed: Array,
    weakest_first: Array,
    work: Array,
    permutations: Array,
    ranges: Array,
) -> int:
    """List the ranges of observed statistics that each permutation beats, and return their number.

    In Westfall and Young's step-down, a marker with observed statistic t and permuted statistic T
    beats every marker whose observed statistic is from t to T. Ranges that overlap are joined.
    """
    permuted, low, high, count = work[0], work[1], work[2], 0
    for index in range(len(tiles)):
        low[:], high[:] = 0.0, -1.0
        for step in range(len(weakest_first) + 1):
            marker = weakest_first[min(step, len(weakest_first) - 1)]
            own = observed[marker] if step < len(weakest_first) else np.float32(np.inf)
            if any_lane(convert(own, own) > load(high, 0, LANES)):
                for lane in range(LANES):
                    if own > high[lane]:
                        if high[lane] >= low[lane]:
                            permutations[count] = index * LANES + lane
                            ranges[0, count], ranges[1, count] = low[lane], high[lane]
                            count += 1
                        low[lane] = own
            if step < len(weakest_first):
                span = slice(spans[marker, 0], spans[marker, 1])
                _statistics(
                    tiles[index],
                    units[span],
                    ranks[span],
                    shifts[marker],
                    scales[marker],
                    either,
                    permuted,
                )
                now, so_far = load(permuted, 0, LANES), load(high, 0, LANES)
                store(high, 0, where(now > so_far, now, so_far))
    return count
