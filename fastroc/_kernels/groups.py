"""Summarise every group's curve from one ranking, in time linear in the listed scores.

A group's curve turns only at the tie groups, here called levels, that hold its members. Between
them lie only controls, which make one flat step.
"""

import numpy as np

from .jit import Array, jit, jit_inline, unsigned
from .moments import Summary, add_tie, clear_ties, summarise_placements
from .rank_test import log_pvalue
from .ranking import OPENS_TIE
from .saddlepoint import saddlepoint

# The rows of the float workspace. The saddlepoint gets the last three.
_SEEN, _TP, _FP, _ENDS, _SADDLEPOINT = range(5)
FLOAT_ROWS = 7
# The rows of the integer workspace: by listed subject or level, and then by group.
_GROUP, _MEMBERS, _TIES, _NEXT, _FIRST, _ZEROS, _UNLISTED = range(7)
INTEGER_ROWS = 7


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
def _summarise_group(
    members: Array,
    zero_level: int,
    n_zeros: int,
    seen: Array,
    ties: Array,
    pooled: bool,
    tp: Array,
    fp: Array,
    out: Summary,
) -> None:
    """`seen` counts the group's own members too if `pooled`. Otherwise ties are summed here.

    `ties` lists the levels with enough controls to matter, and ends in one past the last.
    """
    total = seen[-1] + (0 if pooled else len(members) + (n_zeros - 1) * (zero_level >= 0))
    tp[0] = fp[0] = cases = case_mode = 0.0
    index, point, tie, control_mode = 0, 0, 0, 1.0
    while True:
        level, count = len(seen), 0
        if index < len(members):
            level, count, index = _next_level(members, index, zero_level, n_zeros)
        while ties[unsigned(tie)] < level:
            ahead, size = seen[ties[tie] - 1], seen[ties[tie]] - seen[ties[tie] - 1]
            control_mode, tie = max(control_mode, size), tie + 1
            if not pooled:
                add_tie(out, ahead + cases, size, total)
        if level == len(seen):
            break
        tie += ties[unsigned(tie)] == level
        before = seen[unsigned(level - 1)] - pooled * cases
        after = seen[unsigned(level)] - pooled * (cases + count)
        if not pooled and count + after - before > 1:
            add_tie(out, before + cases, count + after - before, total)
        tp[unsigned(point + 1)], fp[unsigned(point + 1)] = cases, before
        cases += count
        tp[unsigned(point + 2)], fp[unsigned(point + 2)] = cases, after
        case_mode, control_mode = max(case_mode, count), max(control_mode, after - before)
        point += 2
    tp[point + 1], fp[point + 1] = cases, total - cases
    summarise_placements(tp[: point + 2], fp[: point + 2], out)
    out.case_mode, out.control_mode = case_mode, control_mode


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
def summarise_groups(
    slots: Array,
    marks: Array,
    bounds: Array,
    group_of_slot: Array,
    sizes: Array,
    size_class: Array,
    reference: int,
    side: int,
    always_normal: bool,
    integers: Array,
    floats: Array,
    summaries: Array,
    log_p: Array,
) -> None:
    """Fill markers × groups results, against the rest or else the last group, the `reference`."""
    pooled, ties, largest = reference < 0, integers[_TIES], max(sizes)
    for marker in range(len(bounds)):
        arguments = slots, marks, bounds[marker], group_of_slot, sizes, reference
        last, zero_level = _sort_into_groups(*arguments, floats[_SEEN], integers)
        seen, shared = floats[_SEEN, : last + 1], summaries[marker, 0]
        # Against the rest, a tie of controls matters only if it holds all but a few of them.
        notable, n_ties = seen[-1] - largest - 5 if pooled else 0.0, 0
        clear_ties(shared)
        for level in range(1, last + 1):
            size = seen[unsigned(level)] - seen[unsigned(level - 1)]
            if size > 1:
                ties[n_ties] = level
                n_ties += size >= notable
                add_tie(shared, seen[level - 1], size, seen[-1])
        ties[n_ties] = last + 1

        integers[_UNLISTED, : len(sizes)] = -1
        for group in range(summaries.shape[1]):
            out, n_zeros = summaries[marker, group], integers[_ZEROS, group]
            members = integers[_MEMBERS, integers[_FIRST, group] : integers[_FIRST, group + 1]]
            if zero_level >= 0 and len(members) == 1 and n_zeros == sizes[group]:
                # Small groups often have only zeros, and then the same result for the same size.
                twin = integers[_UNLISTED, size_class[group]]
                integers[_UNLISTED, size_class[group]] = group
                if twin >= 0:
                    summaries[marker, group] = summaries[marker, twin]
                    log_p[marker, group] = log_p[marker, twin]
                    continue
            if pooled:
                summaries[marker, group] = shared
            else:
                clear_ties(out)
            _summarise_group(
                members, zero_level, n_zeros, seen, ties, pooled, floats[_TP], floats[_FP], out
            )
            log_p[marker, group] = log_pvalue(out, side, always_normal)
            if log_p[marker, group] == np.inf:
                ends = (
                    seen
                    if pooled
                    else floats[
                        _ENDS,
                        : _ends_with_reference(members, zero_level, n_zeros, seen, floats[_ENDS]),
                    ]
                )
                log_p[marker, group] = saddlepoint(ends, out, side, floats[_SADDLEPOINT:])
