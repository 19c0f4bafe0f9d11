"""Exact multinomial resamples, `LANES` at a time.

Independent Poisson counts are multinomial given their total. So counts with a mean just under 1,
brought to the stratum's size by adding or undoing uniform draws, are exactly a bootstrap resample.
"""

import math
from typing import Any

import numpy as np

from .jit import Array, jit, jit_inline, unsigned
from .lanes import LANES, convert, load, split_bits, store, where

# Generators that run side by side. Each 64-bit output feeds four lanes.
STREAMS = 16
# Counts up to this come from 16 random bits; `_correct` supplies all that those cannot.
_TABULATED = 6
_LEVELS = 1 << 16
# How far under the stratum's size the Poisson total aims, in standard deviations.
_SHORTFALL = 1.6
# Rows whose tabulated counts a 16-bit total can hold.
_RUN = 8192

State = tuple[Any, Any, Any, Any]


@jit_inline
def sfc64(state: State) -> tuple[Any, State]:
    """One step of Doty-Humphrey's SFC64 generator, on words or on lanes of words."""
    a, b, c, counter = state
    output = a + b + counter
    rotated = (c << unsigned(24)) | (c >> unsigned(40))
    return output, (
        b ^ (b >> unsigned(11)),
        c + (c << unsigned(3)),
        rotated + output,
        counter + unsigned(1),
    )


@jit_inline
def uniform(state: State) -> tuple[float, State]:
    """A draw from [0, 1)."""
    word, state = sfc64(state)
    return np.int64(word >> unsigned(11)) * 2.0**-53, state


@jit
def _tabulated(mean: float, count: int) -> int:
    """How many of the 16-bit levels give this positive count: its probability, rounded down."""
    if count > _TABULATED:
        return 0
    return int(_LEVELS * _poisson(mean, count))


@jit
def _poisson(mean: float, count: int) -> float:
    probability = math.exp(-mean)
    for factor in range(1, count + 1):
        probability *= mean / factor
    return probability


@jit
def _last_level(mean: float, count: int) -> int:
    """The highest level that gives at most `count`."""
    level = _LEVELS - 1
    for larger in range(count + 1, _TABULATED + 1):
        level -= _tabulated(mean, larger)
    return level


@jit
def _fill(tile: Array, mean: float, streams: Array, totals: Array) -> None:
    """Fill the tile from the rounded Poisson table, and `totals` with each lane's sum."""
    levels = (
        _last_level(mean, 0),
        _last_level(mean, 1),
        _last_level(mean, 2),
        _last_level(mean, 3),
        _last_level(mean, 4),
        _last_level(mean, 5),
    )
    state = (
        load(streams, 0, STREAMS),
        load(streams, 1, STREAMS),
        load(streams, 2, STREAMS),
        load(streams, 3, STREAMS),
    )
    total = convert(0, totals[0])
    for first in range(0, len(tile), _RUN):
        subtotal = convert(0, np.uint16(0))
        for row in range(first, min(first + _RUN, len(tile))):
            words, state = sfc64(state)
            level = split_bits(words)
            count = convert(0, np.uint16(0))
            for index in range(_TABULATED):
                count = where(level > levels[index], convert(index + 1, np.uint16(0)), count)
            store(tile, row, count)
            subtotal += count
        total += subtotal
    store(totals, 0, total)
    for index in range(4):
        store(streams, index, state[index])


@jit
def _correct(tile: Array, mean: float, state: State, totals: Array) -> tuple[State, int]:
    """Redraw about one count in 3,000 from what the table left out, which makes all Poisson.

    Also returns a bound on the counts.
    """
    kept = _poisson(mean, 0) * _LEVELS / (_last_level(mean, 0) + 1)
    if kept >= 1.0:
        return state, _TABULATED
    cell, most = -1.0, _TABULATED
    while True:
        draw, state = uniform(state)
        cell += 1.0 + np.floor(math.log(1.0 - draw) / math.log(kept))
        if cell >= tile.size:
            return state, most
        draw, state = uniform(state)
        remaining, probability, count = draw * (1.0 - kept), math.exp(-mean), 0
        while remaining >= 0.0 and probability > 1e-20:
            count += 1
            probability *= mean / count
            tabulated = int(_LEVELS * probability) if count <= _TABULATED else 0
            remaining -= probability - kept * tabulated / _LEVELS
        row, lane = divmod(int(cell), LANES)
        totals[lane] += count - np.int64(tile[row, lane])
        tile[row, lane], most = count, max(most, count)


@jit
def draw_tile(strata: Array, draws: Array, seed: Array, totals: Array, tile: Array) -> None:
    """Fill the units × lanes `tile` with strata × lanes `draws` between the bounds in `strata`.

    There must be about as many draws as units. `seed`, of 4 * STREAMS + 4 random words, moves
    on. `totals` is room for `LANES` integers.
    """
    state = seed[-4], seed[-3], seed[-2], seed[-1]
    for stratum in range(len(strata) - 1):
        counts, wanted = tile[strata[stratum] : strata[stratum + 1]], draws[stratum]
        size = len(counts)
        if size == 0:
            continue
        mean = max(0.0, min(min(wanted) / size, 1.0) - _SHORTFALL / math.sqrt(size))
        _fill(counts, mean, seed, totals)
        state, most = _correct(counts, mean, state, totals)
        for lane in range(LANES):
            missing = wanted[lane] - totals[lane]
            for _ in range(missing):
                draw, state = uniform(state)
                counts[unsigned(int(draw * size)), unsigned(lane)] += 1
            while missing < 0:
                # Each unit has `most` places, of which its draws fill the first.
                draw, state = uniform(state)
                unit = unsigned(int(draw * size))
                draw, state = uniform(state)
                undone = draw * most < counts[unit, unsigned(lane)]
                counts[unit, unsigned(lane)] -= undone
                missing += undone
    seed[-4], seed[-3], seed[-2], seed[-1] = state


@jit
def add_copies(subjects: Array, copies: Array, tile: Array) -> None:
    """Give each row of `tile` the summed counts of the next `copies[row]` rows of `subjects`."""
    subject = 0
    for row in range(len(tile)):
        total = convert(0, np.uint32(0))
        for _ in range(copies[row]):
            total += load(subjects, subject, LANES)
            subject += 1
        store(tile, row, total)


@jit
def add_few_copies(subjects: Array, copies: Array, tile: Array) -> None:
    """`add_copies` for sums that fit a byte, without a branch on their unpredictable lengths.

    They are differences of running totals, which overwrite `subjects` and may wrap around.
    """
    total = before = convert(0, np.uint8(0))
    for subject in range(len(subjects)):
        total += load(subjects, subject, LANES)
        store(subjects, subject, total)
    last = -1
    for row in range(len(tile)):
        last += copies[row]
        total = load(subjects, last, LANES)
        store(tile, row, total - before)
        before = total
