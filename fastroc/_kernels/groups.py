"""Summarise every group's curve from one ranking, in time linear in the listed scores.

A group's curve turns only at the tie groups, here called levels, that hold its members. Between
them lie only controls, which make one flat step.
"""

import numpy as np

from .jit import Array, jit, jit_inline, unsigned
from .moments import FEW, Summary, add_tie, clear_ties, summarise_placements
from .rank_test import log_pvalue
from .ranking import OPENS_TIE
from .saddlepoint import saddlepoint

# The rows of the float workspace. The saddlepoint gets the last three.
_SEEN, _TP, _FP, _ENDS, _SADDLEPOINT = range(5)
FLOAT_ROWS = 7
# The rows of the integer workspace: by listed subject or level, and then by group.
_GROUP, _MEMBERS, _TIES, _NEXT, _FIRST, _ZEROS, _TWINS = range(7)
INTEGER_ROWS = 7
_MOST_IN_TWINS = 64


@jit
def _sort_into_groups(
    slots: Array,
    marks: Array,
    bounds: Array,
    group_of_slot: Array,
    sizes: Array,
    reference: int,
    seen: Array,
    work: Array,
) -> tuple[int, int]:
    """List each group's levels, and the subjects `seen` up to each: all, or the reference's.

    A sparse marker's zeros are listed once in every group. Returns the last level and theirs.
    """
    start, zeros, stop, end = bounds
    groups, members = work[_GROUP], work[_MEMBERS]
    following, first, unlisted = work[_NEXT], work[_FIRST], work[_ZEROS]
    following[: len(sizes)] = 0
    for position in range(start, stop):
        group = group_of_slot[slots[unsigned(position)]]
        groups[unsigned(position - start)] = group
        following[unsigned(group)] += 1
    first[0], all_zeros = 0, 0
    for group in range(len(sizes)):
        unlisted[group] = sizes[group] - following[group]
        first[group + 1] = first[group] + following[group] + (zeros >= 0)
        following[group] = first[group]
    for position in range(stop, end):
        unlisted[group_of_slot[slots[position]]] -= 1
    for group in range(len(sizes)):
        all_zeros += unlisted[group] * (reference < 0 or group == reference)

    seen[0], level, zero_level, count = 0.0, 0, -1, 0
    for begin, finish in ((start, max(start, zeros)), (max(start, zeros), stop)):
        for position in range(begin, finish):
            group = groups[unsigned(position - start)]
            level += marks[unsigned(position)] // OPENS_TIE
            count += (reference < 0) | (group == reference)
            seen[unsigned(level)] = count
            members[unsigned(following[unsigned(group)])] = level
            following[unsigned(group)] += 1
        if zeros == finish and zero_level < 0:
            level = zero_level = level + 1
            count += all_zeros
            seen[level] = count
            for group in range(len(sizes)):
                members[following[group]] = level
                following[group] += 1
    return level, zero_level


@jit_inline
def _next_level(members: Array, index: int, zero_level: int, n_zeros: int) -> tuple[int, int, int]:
    """A group's level at `index`, its members there, and the index of its next level."""
    level, after = members[unsigned(index)], index + 1
    while after < len(members) and members[unsigned(after)] == level:
        after += 1
    return level, n_zeros if level == zero_level else after - index, after


@jit
def _trace_group(
    members: Array,
    zero_level: int,
    n_zeros: int,
    seen: Array,
    pooled: bool,
    tp: Array,
    fp: Array,
    out: Summary,
) -> int:
    """Write a point on both sides of each of a group's levels, and return the number of points.

    `seen` counts the group's own members too if `pooled`. `out` gets the modes at those levels.
    """
    tp[0] = fp[0] = 0.0
    index, point, cases, case_mode, control_mode = 0, 0, 0, 0, 1.0
    while index < len(members):
        level, count, index = _next_level(members, index, zero_level, n_zeros)
        before = seen[unsigned(level - 1)] - pooled * cases
        after = seen[unsigned(level)] - pooled * (cases + count)
        tp[unsigned(point + 1)], fp[unsigned(point + 1)] = cases, before
        cases += count
        tp[unsigned(point + 2)], fp[unsigned(point + 2)] = cases, after
        case_mode, control_mode = max(case_mode, count), max(control_mode, after - before)
        point += 2
    tp[point + 1], fp[point + 1] = cases, seen[-1] - pooled * cases
    out.case_mode, out.control_mode = case_mode, control_mode
    return point + 2


@jit
def _add_ties(tp: Array, fp: Array, seen: Array, ties: Array, pooled: bool, out: Summary) -> None:
    """Count the `ties` that hold only controls. Unless `pooled`, add up all tie terms too."""
    point, last, total = 0, len(tp) - 2, tp[-1] + fp[-1]
    for level in ties:
        ahead, size = seen[unsigned(level - 1)], seen[unsigned(level)] - seen[unsigned(level - 1)]
        while point < last and fp[unsigned(point + 2)] + pooled * tp[unsigned(point + 2)] <= ahead:
            point += 2
        if point == last or fp[unsigned(point + 1)] + pooled * tp[unsigned(point + 1)] > ahead:
            out.control_mode = max(out.control_mode, size)
            if not pooled:
                add_tie(out, ahead + tp[unsigned(point)], size, total)
    for point in range(1, 0 if pooled else last, 2):
        ahead = tp[unsigned(point)] + fp[unsigned(point)]
        size = tp[unsigned(point + 1)] + fp[unsigned(point + 1)] - ahead
        if size > 1:
            add_tie(out, ahead, size, total)


@jit
def _ends_with_reference(
    members: Array, zero_level: int, n_zeros: int, seen: Array, ends: Array
) -> int:
    """Write the tie groups' ends for one group with the reference, and return their number."""
    ends[0], size, index, cases = 0.0, 1, 0, 0
    for level in range(1, len(seen)):
        if index < len(members) and members[index] == level:
            _, count, index = _next_level(members, index, zero_level, n_zeros)
            cases += count
        ends[size] = seen[level] + cases
        size += ends[size] > ends[size - 1]
    return size


@jit
def _list_ties(seen: Array, notable: float, zero_level: int, ties: Array, out: Summary) -> int:
    """Sum the ties among those `seen`. List and count the levels that hold a `notable` number.

    Every group has the level of the zeros among its own, so that one needs no listing.
    """
    count = 0
    clear_ties(out)
    for level in range(1, len(seen)):
        size = seen[unsigned(level)] - seen[unsigned(level - 1)]
        if size > 1:
            ties[count] = level
            count += size >= notable and level != zero_level
            add_tie(out, seen[level - 1], size, seen[-1])
    return count


@jit
def _earlier_twin(group: int, sizes: Array, work: Array) -> int:
    """An earlier group of the same size with the same levels, or else -1.

    Small groups often have one. `_TWINS` is a hash table in which a newcomer evicts any other.
    """
    members, first, zeros = work[_MEMBERS], work[_FIRST], work[_ZEROS]
    own = members[first[group] : first[group + 1]]
    if len(own) > _MOST_IN_TWINS:
        return -1
    code = unsigned(sizes[group])
    for level in own:
        code = code * unsigned(1_000_003) + unsigned(level)
    place = ((code * unsigned(0x9E3779B97F4A7C15)) >> unsigned(32)) * unsigned(2 * len(sizes))
    twin, work[_TWINS, place >> unsigned(32)] = work[_TWINS, place >> unsigned(32)], group
    if twin < 0 or sizes[twin] != sizes[group] or zeros[twin] != zeros[group]:
        return -1
    other = members[first[twin] : first[twin + 1]]
    same = len(other) == len(own)
    for index in range(len(own) * same):
        same &= own[index] == other[index]
    return int(twin) if same else -1


@jit
def summarise_groups(
    slots: Array,
    marks: Array,
    bounds: Array,
    group_of_slot: Array,
    sizes: Array,
    reference: int,
    side: int,
    always_normal: bool,
    integers: Array,
    floats: Array,
    summaries: Array,
    log_p: Array,
    rows: Array,
) -> int:
    """List results against the rest or else the last group, the `reference`, and count them.

    Markers × groups `rows` gets the place of each result in the list. Equal ones may share it.
    `summaries` has one entry to spare.
    """
    pooled, largest, shared, count = reference < 0, max(sizes), summaries[-1], 0
    for marker in range(len(bounds)):
        arguments = slots, marks, bounds[marker], group_of_slot, sizes, reference
        last, zero_level = _sort_into_groups(*arguments, floats[_SEEN], integers)
        seen = floats[_SEEN, : last + 1]
        # Against the rest, a tie of controls matters only if it holds all but a few of them.
        notable = seen[-1] - largest - FEW if pooled else 0.0
        ties = integers[_TIES, : _list_ties(seen, notable, zero_level, integers[_TIES], shared)]
        integers[_TWINS, : 2 * len(sizes)] = -1

        for group in range(rows.shape[1]):
            twin = _earlier_twin(group, sizes, integers)
            rows[marker, group] = count if twin < 0 else rows[marker, twin]
            if twin >= 0:
                continue
            out, n_zeros = summaries[count], integers[_ZEROS, group]
            members = integers[_MEMBERS, integers[_FIRST, group] : integers[_FIRST, group + 1]]
            own = members, zero_level, n_zeros, seen
            if pooled:
                summaries[count] = shared
            else:
                clear_ties(out)
            points = _trace_group(*own, pooled, floats[_TP], floats[_FP], out)
            tp, fp = floats[_TP, :points], floats[_FP, :points]
            summarise_placements(tp, fp, out)
            _add_ties(tp, fp, seen, ties, pooled, out)
            log_p[count] = log_pvalue(out, side, always_normal)
            if log_p[count] == np.inf:
                ends = (
                    seen if pooled else floats[_ENDS, : _ends_with_reference(*own, floats[_ENDS])]
                )
                log_p[count] = saddlepoint(ends, out, side, floats[_SADDLEPOINT:])
            count += 1
    return count
