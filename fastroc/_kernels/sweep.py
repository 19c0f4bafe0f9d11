"""The resampling sweep: one pass down a ranking scores `LANES` resamples.

`units` holds the tile row of each ranked subject, and `marks` its class and whether it opens a
tie group. `weights` holds each one's weight, or is None for a tile of plain bootstrap counts.
"""

from typing import Any

import numpy as np
from numba import extending, types

from .curves import cross_step, nudged, point_value, range_value
from .jit import Array, jit, jit_inline, unsigned
from .lanes import AHEAD, LANES, Lanes, any_lane, convert, load, prefetch, store, where
from .ranking import CASE, OPENS_TIE

# Subjects added up in 16-bit lanes at a time. Their counts would have to total over 361 to
# overflow, which a resample does with probability under 1e-140.
_CHUNK = 64

# The rows of a sweep's workspace: the counts before and after a chunk, and each lane's next limit.
_TP, _FP, _AREA, _NEXT_TP, _NEXT_FP, _TARGET, _LIMIT, _TOTAL = range(8)
WORKSPACE_ROWS = 8
# What a sweep records at each limit. AREA is twice the area under the curve so far, and POSITION
# is where in the ranking the step that crosses the limit starts.
TP, FP, AREA, POSITION = range(4)


def _weight(weights: Array | None, position: int) -> Any:
    """A subject's weight, whose type is also the type that its counts are added in."""
    return np.uint16(1) if weights is None else weights[position]


def _typed_weight(weights: Any, position: Any) -> Any:
    if weights == types.none:
        return lambda weights, position: np.uint16(1)
    return lambda weights, position: weights[unsigned(position)]


extending.overload(_weight, strict=False, jit_options={"forceinline": True})(_typed_weight)


@jit_inline
def _add_chunk(
    tile: Array,
    units: Array,
    marks: Array,
    weights: Array | None,
    start: int,
    stop: int,
    has_ties: bool,
) -> tuple[Lanes, Lanes, Lanes]:
    """The cases, the controls and twice the area within at most `_CHUNK` subjects."""
    cases = controls = pairs = tied_cases = tied_pairs = convert(0, _weight(weights, start))
    for position in range(start, stop):
        prefetch(tile, units[unsigned(min(position + AHEAD, len(units) - 1))])
        weight, mark = _weight(weights, position), marks[unsigned(position)]
        count = convert(load(tile, units[unsigned(position)], LANES), weight)
        # Multiplying by the marks avoids branches that no processor could predict.
        case_weight = weight * (mark & CASE)
        case_count, control_count = count * case_weight, count * (weight - case_weight)
        cases += case_count
        controls += control_count
        pairs += control_count * cases
        if has_ties:
            # Cases come first in a tie group, so its pairs were counted as won.
            tied_cases = tied_cases * (mark < OPENS_TIE) + case_count
            tied_pairs += control_count * tied_cases
    return convert(cases, 0.0), convert(controls, 0.0), convert(pairs + pairs - tied_pairs, 0.0)


@jit_inline
def _has_ties(marks: Array, start: int, stop: int) -> bool:
    common = np.uint8(OPENS_TIE)
    for position in range(start, stop):
        common &= marks[unsigned(position)]
    return not common


@jit
def add_up(
    tile: Array, units: Array, marks: Array, weights: Array | None, start: int, stop: int
) -> tuple[Lanes, Lanes]:
    """The cases and the controls among any number of subjects."""
    cases = controls = convert(0, 0.0)
    for first in range(start, stop, _CHUNK):
        added = _add_chunk(tile, units, marks, weights, first, min(first + _CHUNK, stop), False)
        cases += added[0]
        controls += added[1]
    return cases, controls


@jit
def class_totals(
    tile: Array, units: Array, marks: Array, weights: Array | None, out: Array
) -> None:
    """Write each lane's cases and controls to the two rows of `out`."""
    cases, controls = add_up(tile, units, marks, weights, 0, len(units))
    store(out, 0, cases)
    store(out, 1, controls)


@jit_inline
def _chunk_end(marks: Array, start: int, stop: int) -> int:
    """Where the last tie group that fits in a chunk ends, or else where the first one does."""
    end = min(start + _CHUNK, stop)
    while start < end < stop and not marks[unsigned(end)] & OPENS_TIE:
        end -= 1
    if end == start:
        end += _CHUNK
        while end < stop and not marks[unsigned(end)] & OPENS_TIE:
            end += 1
    return end


@jit_inline
def _record(
    work: Array,
    lane: int,
    before: tuple[float, float, float],
    after: tuple[float, float],
    position: int,
    limits: Array,
    by_cases: bool,
    out: Array,
) -> None:
    """Record each limit that one lane crosses in the step from `before` to `after`."""
    tp, fp, area = before
    while after[0 if by_cases else 1] > work[_TARGET, lane]:
        limit, total = int(work[_LIMIT, lane]), work[_TOTAL, lane]
        at_tp, at_fp = cross_step(tp, fp, after[0], after[1], limits[limit] * total, by_cases)
        out[limit, TP, lane], out[limit, FP, lane] = at_tp, at_fp
        out[limit, AREA, lane] = area + (at_fp - fp) * (tp + at_tp)
        out[limit, POSITION, lane] = position
        limit += 1
        work[_LIMIT, lane] = limit
        upcoming = limits[limit] if limit < len(limits) else np.inf
        work[_TARGET, lane] = nudged(upcoming, total, by_cases)


@jit
def _retrace(
    tile: Array,
    units: Array,
    marks: Array,
    weights: Array | None,
    start: int,
    stop: int,
    limits: Array,
    by_cases: bool,
    work: Array,
    out: Array,
) -> None:
    """Find where in a chunk each lane crossed its limits. An empty chunk means a single step."""
    for lane in range(LANES):
        reached = work[_NEXT_TP if by_cases else _NEXT_FP, lane]
        if not reached > work[_TARGET, lane]:
            continue
        tp, fp, area = work[_TP, lane], work[_FP, lane], work[_AREA, lane]
        next_tp, next_fp, opened = tp, fp, start
        for position in range(start, stop):
            if marks[unsigned(position)] & OPENS_TIE:
                if (next_tp if by_cases else next_fp) > work[_TARGET, lane]:
                    step = next_tp, next_fp
                    _record(work, lane, (tp, fp, area), step, opened, limits, by_cases, out)
                    if not reached > work[_TARGET, lane]:
                        break
                area += (next_fp - fp) * (tp + next_tp)
                tp, fp, opened = next_tp, next_fp, position
            count = float(tile[units[unsigned(position)], unsigned(lane)])
            count *= _weight(weights, position)
            case_count = count * (marks[unsigned(position)] & CASE)
            next_tp += case_count
            next_fp += count - case_count
        step = work[_NEXT_TP, lane], work[_NEXT_FP, lane]
        _record(work, lane, (tp, fp, area), step, opened, limits, by_cases, out)


@jit
def sweep(
    tile: Array,
    totals: Array,
    units: Array,
    marks: Array,
    weights: Array | None,
    bounds: Array,
    limits: Array | None,
    by_cases: bool,
    work: Array,
    out: Array,
) -> None:
    """Trace the curve of one marker in every lane.

    `totals` holds the cohort's `class_totals`, and then those of any subjects left out ahead of the
    ranking. `bounds` is the marker's row of a ranking's bounds.
    `out[k]` gets the point at the k-th of the ascending `limits`, which are false positive rates,
    or true positive rates if `by_cases`. `out[-1]` gets the end of the curve. Without limits,
    nothing that reads them is compiled.
    """
    start, zeros, stop, end = bounds[0], bounds[1], bounds[2], bounds[3]
    missing = add_up(tile, units, marks, weights, stop, end)
    cases, controls = load(totals, 0, LANES) - missing[0], load(totals, 1, LANES) - missing[1]
    if limits is not None:
        store(work, _TOTAL, where(by_cases, cases, controls))
        for lane in range(LANES):
            work[_LIMIT, lane] = 0
            work[_TARGET, lane] = nudged(limits[0], work[_TOTAL, lane], by_cases)

    tp, fp, area = load(totals, 2, LANES), load(totals, 3, LANES), convert(0, 0.0)
    while start < stop or start == zeros:
        if start == zeros:
            below = add_up(tile, units, marks, weights, start, stop)
            more_tp, more_fp = cases - tp - below[0], controls - fp - below[1]
            more_area, finish, traced, zeros = more_fp * more_tp, start, start, -1
        else:
            finish = traced = _chunk_end(marks, start, zeros if zeros > start else stop)
            chunk = tile, units, marks, weights, start, finish
            if finish - start > _CHUNK:
                more_tp, more_fp = add_up(*chunk)
                more_area, traced = more_fp * more_tp, start
            elif _has_ties(marks, start, finish):
                more_tp, more_fp, more_area = _add_chunk(*chunk, True)
            else:
                more_tp, more_fp, more_area = _add_chunk(*chunk, False)
        next_tp, next_fp = tp + more_tp, fp + more_fp
        if limits is not None and any_lane(
            where(by_cases, next_tp, next_fp) > load(work, _TARGET, LANES)
        ):
            for row, lanes in enumerate((tp, fp, area, next_tp, next_fp)):
                store(work, row, lanes)
            _retrace(tile, units, marks, weights, start, traced, limits, by_cases, work, out)
        area += more_fp * (tp + tp) + more_area
        tp, fp, start = next_tp, next_fp, finish

    for field, lanes in enumerate((tp, fp, area, convert(stop, 0.0))):
        store(out[-1], field, lanes)
    if limits is not None:
        for lane in range(LANES):
            for limit in range(int(work[_LIMIT, lane]), len(limits)):
                for field in range(4):
                    out[limit, field, lane] = out[-1, field, lane]


@jit_inline
def _read_lanes(
    found: Array, limits: Array | None, by_cases: bool, is_area: bool, out: Array, first: int
) -> None:
    """Write what a sweep `found` to statistics × resamples `out`, from its `first` column."""
    cases, controls = found[-1, TP], found[-1, FP]
    if limits is None:
        pairs = load(cases, 0, LANES) * load(controls, 0, LANES)
        store(out[0, first:], 0, load(found[-1], AREA, LANES) / (pairs + pairs))
    elif not is_area:
        for limit in range(len(found) - 1):
            for lane in range(LANES):
                tp, fp = found[limit, TP, lane], found[limit, FP, lane]
                out[limit, first + lane] = point_value(
                    tp, fp, cases[lane], controls[lane], by_cases
                )
    else:
        for lane in range(LANES):
            area = (found[1, AREA, lane] - found[0, AREA, lane]) / 2
            low = found[0, TP, lane], found[0, FP, lane]
            high = found[1, TP, lane], found[1, FP, lane]
            out[0, first + lane] = range_value(
                area, low, high, cases[lane], controls[lane], by_cases
            )


@jit
def score_tiles(
    tiles: Array,
    totals: Array,
    units: Array,
    marks: Array,
    weights: Array | None,
    bounds: Array,
    limits: Array | None,
    by_cases: bool,
    work: Array,
    found: Array,
    values: Array,
    positions: Array,
) -> None:
    """Fill markers × statistics × resamples `values` from a stack of tiles.

    If `positions` is empty the statistic is the area, between two `limits` or whole without any.
    Otherwise there is one statistic for each limit, its point, which gets its position too.
    """
    for marker in range(len(bounds)):
        for index in range(len(tiles)):
            tile, total, own = tiles[index], totals[index], bounds[marker]
            sweep(tile, total, units, marks, weights, own, limits, by_cases, work, found)
            _read_lanes(found, limits, by_cases, not positions.size, values[marker], index * LANES)
            for limit in range(positions.shape[1]):
                for lane in range(LANES):
                    positions[marker, limit, index * LANES + lane] = found[limit, POSITION, lane]


@jit
def score_strata(
    tile: Array,
    everyone: tuple[Array, Array, Array | None],
    edges: Array,
    units: Array,
    marks: Array,
    weights: Array | None,
    bounds: Array,
    per_weight: Array,
    by_lane: Array,
    limits: Array | None,
    is_area: bool,
    room: Array,
    found: Array,
    sums: Array,
) -> None:
    """Add each stratum's statistics, and then 1, to markers × (statistics + 1) × lanes `sums`.

    They are multiplied by its resampled weight and by strata × markers `per_weight`, or else by
    its row of `by_lane`. `everyone` lists the subjects by slot, and `room` has four rows and one
    for each statistic to spare.
    """
    work, totals = room[:WORKSPACE_ROWS], room[WORKSPACE_ROWS : WORKSPACE_ROWS + 4]
    values, zero = room[WORKSPACE_ROWS + 4 :], convert(0, 0.0)
    totals[:] = 0.0
    for stratum in range(len(bounds)):
        has_totals = False
        for marker in range(bounds.shape[1]):
            own = bounds[stratum, marker]
            if not has_totals and (limits is not None or own[1] >= 0):
                for side in range(2):
                    start, stop = edges[side, stratum], edges[side, stratum + 1]
                    added = add_up(tile, everyone[0], everyone[1], everyone[2], start, stop)
                    store(totals, side, added[0] + added[1])
                has_totals = True
            if not per_weight[stratum, marker] > 0:
                continue
            sweep(tile, totals, units, marks, weights, own, limits, False, work, found)
            _read_lanes(found, limits, False, is_area, values, 0)
            cases, controls = load(found[-1], TP, LANES), load(found[-1], FP, LANES)
            has_both, out = cases * controls > zero, sums[marker]
            weight = (
                load(by_lane, stratum, LANES)
                if len(by_lane)
                else (cases + controls) * per_weight[stratum, marker]
            )
            weight = where(has_both, weight, zero)
            for row in range(len(values)):
                value = where(has_both, load(values, row, LANES), zero)
                store(out, row, load(out, row, LANES) + weight * value)
            store(out, len(values), load(out, len(values), LANES) + weight)


@jit
def weigh_tiles(tiles: Array, values: Array, out: Array) -> None:
    """Fill rows × resamples `out` with the sums of rows × units `values`, times their counts."""
    for index in range(len(tiles)):
        for row in range(len(values)):
            total = convert(0, 0.0)
            for unit in range(values.shape[1]):
                total += convert(load(tiles[index], unit, LANES), 0.0) * values[row, unsigned(unit)]
            store(out[row, index * LANES :], 0, total)
