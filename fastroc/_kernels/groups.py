"""Summarise every group's curve from one ranking, in time linear in the listed scores.

A group's curve turns only at the tie groups, here called levels, that hold its members. Between
them lie only controls, which make one flat step. The arguments are those of `design_sums`.
"""

import numpy as np

from .arrays import count_ahead
from .design_sums import Ranked, weight_of
from .jit import Array, jit, jit_inline, unsigned
from .moments import Summary, add_tie, clear_ties, summarise_placements
from .rank_test import NO_TEST, log_pvalue, log_pvalue_of_rare
from .ranking import OPENS_TIE
from .saddlepoint import saddlepoint
from .tie_groups import add_exactly

# The rows of the float workspace. The saddlepoint gets the last three.
_SEEN, _SHARES, _TP, _FP, _ENDS, _SADDLEPOINT = range(6)
FLOAT_ROWS = 8
# The rows of the integer workspace: by listed subject or level, and then by group.
_GROUP, _MEMBERS, _TIES, _POSITIONS, _NEXT, _FIRST, _ZEROS, _TWINS = range(8)
INTEGER_ROWS = 8
_MOST_IN_TWINS = 64


@jit
def _sort_into_groups(
    ranked: Ranked,
    marker: int,
    codes: Array,
    weights: Array | None,
    sizes: Array,
    totals: Array,
    pooled: bool,
    work: Array,
    floats: Array,
) -> tuple[int, int]:
    """List each group's levels and their weights, and the weight `seen` up to each level.

    That is everybody's if `pooled`, and otherwise the controls'. A sparse marker's zeros are listed
    once in every group. Returns the last level and theirs.
    """
    slots, marks, bounds = ranked
    start, zeros, stop, end = bounds[marker]
    groups, members, seen, shares = work[_GROUP], work[_MEMBERS], floats[_SEEN], floats[_SHARES]
    following, first, unlisted, left = work[_NEXT], work[_FIRST], work[_ZEROS], floats[_ENDS]
    controls = len(sizes) - 2
    for group in range(len(sizes)):
        following[group], left[group] = 0, totals[group]
    for position in range(start, stop):
        group = codes[slots[unsigned(position)]]
        groups[unsigned(position - start)] = group
        following[unsigned(group)] += 1
        if weights is not None:
            left[unsigned(group)] -= weights[slots[unsigned(position)]]
    first[0], all_zeros = 0, 0.0
    for group in range(len(sizes)):
        unlisted[group] = sizes[group] - following[group]
        first[group + 1] = first[group] + following[group] + (zeros >= 0)
        following[group] = first[group]
    for position in range(stop, end):
        unlisted[codes[slots[position]]] -= 1
    for group in range(len(sizes)):
        # Subtracting weights leaves rounding error where nobody is left.
        left[group] = (
            unlisted[group] if weights is None else max(left[group], 0) * (unlisted[group] > 0)
        )
        all_zeros += left[group] * (pooled or group == controls)

    seen[0], level, zero_level, total, lost = 0.0, 0, -1, 0.0, 0.0
    for begin, finish in ((start, max(start, zeros)), (max(start, zeros), stop)):
        for position in range(begin, finish):
            group = groups[unsigned(position - start)]
            place, weight = (
                following[unsigned(group)],
                weight_of(weights, slots[unsigned(position)]),
            )
            level += marks[unsigned(position)] // OPENS_TIE
            if weights is None:
                total += pooled | (group == controls)
            else:
                total, lost = add_exactly(total, lost, weight * (pooled | (group == controls)))
                shares[unsigned(place)] = weight
            seen[unsigned(level)], work[_POSITIONS, unsigned(level)] = total + lost, position
            members[unsigned(place)], following[unsigned(group)] = level, place + 1
        if zeros == finish and zero_level < 0:
            level = zero_level = level + 1
            total, lost = add_exactly(total, lost, all_zeros)
            seen[level], work[_POSITIONS, level] = total + lost, -1
            for group in range(len(sizes)):
                members[following[group]], shares[following[group]] = level, left[group]
                following[group] += 1
    return level, zero_level


@jit_inline
def _next_level(
    members: Array, shares: Array, weights: Array | None, index: int, zero_level: int
) -> tuple[int, float, int]:
    """A group's level at `index`, its weight there, and the index of its next level."""
    level, after, weight = members[unsigned(index)], index + 1, shares[unsigned(index)]
    while after < len(members) and members[unsigned(after)] == level:
        if weights is not None:
            weight += shares[unsigned(after)]
        after += 1
    return level, after - index if weights is None and level != zero_level else weight, after


@jit
def _trace_group(
    members: Array,
    shares: Array,
    weights: Array | None,
    zero_level: int,
    seen: Array,
    pooled: bool,
    tp: Array,
    fp: Array,
    out: Summary,
) -> int:
    """Write a point on both sides of each of a group's levels, and return the number of points.

    `out` gets the modes at those levels.
    """
    tp[0] = fp[0] = cases = total = lost = controls = case_mode = 0.0
    index, point, control_mode = 0, 0, 1.0 if weights is None else 0.0
    # Where the pool grows by the group's weight alone, subtraction may leave this much.
    noise = 0.0 if weights is None else 1e-15 * seen[-1] * pooled
    while index < len(members):
        level, weight, index = _next_level(members, shares, weights, index, zero_level)
        before = seen[unsigned(level - 1)] - pooled * cases
        before = before if before > controls + noise else controls
        tp[unsigned(point + 1)], fp[unsigned(point + 1)] = cases, before
        total, lost = (total + weight, 0.0) if weights is None else add_exactly(total, lost, weight)
        cases = total + lost
        controls = seen[unsigned(level)] - pooled * cases
        controls = controls if controls > before + noise else before
        tp[unsigned(point + 2)], fp[unsigned(point + 2)] = cases, controls
        case_mode, control_mode = max(case_mode, weight), max(control_mode, controls - before)
        point += 2
    last = seen[-1] - pooled * cases
    tp[point + 1], fp[point + 1] = cases, last if last > controls + noise else controls
    out.case_mode, out.control_mode = case_mode, control_mode
    return point + 2


@jit
def _add_ties(
    members: Array,
    tp: Array,
    fp: Array,
    seen: Array,
    ties: Array,
    pooled: bool,
    lone: float,
    out: Summary,
) -> None:
    """Count the `ties` that hold only controls. Unless `pooled`, add up all tie terms too."""
    index, point, total = 0, 0, tp[-1] + fp[-1]
    for level in ties:
        while index < len(members) and members[unsigned(index)] < level:
            index += 1
            point += 2 * (index == len(members) or members[index] != members[index - 1])
        if index == len(members) or members[unsigned(index)] != level:
            ahead, size = seen[unsigned(level - 1)], seen[level] - seen[unsigned(level - 1)]
            out.control_mode = max(out.control_mode, size)
            if not pooled:
                add_tie(out, ahead + tp[unsigned(point)], size, total)
    for point in range(1, 0 if pooled else len(tp) - 2, 2):
        ahead = tp[unsigned(point)] + fp[unsigned(point)]
        size = tp[unsigned(point + 1)] + fp[unsigned(point + 1)] - ahead
        if size > lone:
            add_tie(out, ahead, size, total)


@jit
def _ends_with_controls(members: Array, tp: Array, seen: Array, ends: Array) -> int:
    """Write the tie groups' ends for one group with the controls, and return their number."""
    ends[0], size, index, point = 0.0, 1, 0, 0
    for level in range(1, len(seen)):
        point += 2 * (index < len(members) and members[index] == level)
        while index < len(members) and members[index] == level:
            index += 1
        ends[size] = seen[level] + tp[point]
        size += ends[size] > ends[size - 1]
    return size


@jit
def _list_ties(
    seen: Array, lone: float, notable: float, zero_level: int, ties: Array, out: Summary
) -> int:
    """Sum the ties among those `seen`. List and count the levels that hold a `notable` weight.

    Every group has the level of the zeros among its own, so that one needs no listing.
    """
    count = 0
    clear_ties(out)
    for level in range(1, len(seen)):
        size = seen[unsigned(level)] - seen[unsigned(level - 1)]
        if size > lone:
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
def _keep_curve(
    members: Array, tp: Array, fp: Array, seen: Array, positions: Array, turn: bool, out: Ranked
) -> int:
    """Copy a curve without its empty steps, with the position of each step's score, and count it.

    The outermost controls get steps of their own, since a cut-off may lie at either.
    """
    (kept_tp, kept_fp, kept_at), size, index = out, 1, 0
    first, last = count_ahead(seen, 0.0, True), count_ahead(seen, seen[-1], False)
    kept_tp[0] = kept_fp[0] = 0.0
    for point in range(1, len(tp)):
        level = last
        if point % 2 == 0:
            level = members[index]
            while index < len(members) and members[index] == level:
                index += 1
        if tp[point] == tp[point - 1] and fp[point] == fp[point - 1]:
            continue
        # A pooled level that the group does not hold adds to `seen` what it adds to the controls.
        if point % 2 and size == 1 and seen[first] < fp[point]:
            kept_tp[size], kept_fp[size], kept_at[size] = 0.0, seen[first], positions[first]
            size += 1
        elif point % 2 and size == 1:
            level = first
        before_last = fp[point] - (seen[last] - seen[last - 1])
        is_end = tp[point] == tp[-1] and fp[point] == fp[-1]
        if point % 2 and is_end and before_last > kept_fp[size - 1]:
            kept_tp[size], kept_fp[size], kept_at[size] = tp[point], before_last, positions[last]
            size += 1
        kept_tp[size], kept_fp[size], kept_at[size] = tp[point], fp[point], positions[level]
        size += 1
    for point in range((size + 1) // 2 if turn else 0):
        other = size - 1 - point
        kept_tp[point], kept_tp[other] = tp[-1] - kept_tp[other], tp[-1] - kept_tp[point]
        kept_fp[point], kept_fp[other] = fp[-1] - kept_fp[other], fp[-1] - kept_fp[point]
        if point < other:
            kept_at[point + 1], kept_at[other] = kept_at[other], kept_at[point + 1]
    return size


@jit
def summarise_groups(
    ranked: Ranked,
    codes: Array,
    weights: Array | None,
    all_sizes: Array,
    totals: Array,
    pooled: bool,
    test: tuple[int, int],
    shares_twins: bool,
    orient: bool,
    integers: Array,
    floats: Array,
    summaries: Array,
    log_p: Array,
    rows: Array,
    curves: Ranked | None,
    spans: Array,
) -> int:
    """List each tested group's results, and count them.

    Markers × groups `rows` gets the place of each result in the list. Equal ones may share it.
    `all_sizes` and `totals` are by code, for each stratum or marker in turn.
    `summaries` has one entry to spare.
    `curves`, if wanted, get (tp, fp, position), and with `orient` lie above the diagonal.
    """
    shared, count, kept, lone = summaries[-1], 0, 0, 1.0 if weights is None else 0.0
    for marker in range(len(rows)):
        own_totals, sizes = totals[marker % len(totals)], all_sizes[marker % len(all_sizes)]
        arguments = ranked, marker, codes, weights, sizes, own_totals, pooled
        last, zero_level = _sort_into_groups(*arguments, integers, floats)
        seen = floats[_SEEN, : last + 1]
        # But for a rank test against a reference, a tie matters only with half of the controls.
        notable = (seen[-1] - pooled * max(own_totals[:-2])) / 2 * (pooled or test[1] == NO_TEST)
        ties = integers[_TIES]
        ties = ties[: _list_ties(seen, lone, notable, zero_level, ties, shared)]
        integers[_TWINS, : 2 * len(sizes)] = -1

        for group in range(rows.shape[1]):
            twin = _earlier_twin(group, sizes, integers) if shares_twins else -1
            rows[marker, group] = count if twin < 0 else rows[marker, twin]
            if twin >= 0:
                continue
            out, own = summaries[count], slice(integers[_FIRST, group], integers[_FIRST, group + 1])
            members, shares = integers[_MEMBERS, own], floats[_SHARES, own]
            if pooled:
                summaries[count] = shared
            else:
                clear_ties(out)
            tp, fp = floats[_TP], floats[_FP]
            points = _trace_group(members, shares, weights, zero_level, seen, pooled, tp, fp, out)
            tp, fp = tp[:points], fp[:points]
            summarise_placements(tp, fp, out)
            _add_ties(members, tp, fp, seen, ties, pooled, lone, out)
            log_p[count] = log_pvalue(out, *test)
            if log_p[count] == np.inf:
                log_p[count] = log_pvalue_of_rare(out, test[0])
            if log_p[count] == np.inf:
                ends = floats[_ENDS]
                ends = seen if pooled else ends[: _ends_with_controls(members, tp, seen, ends)]
                log_p[count] = saddlepoint(ends, out, test[0], floats[_SADDLEPOINT:])
            if curves is not None:
                room, turn = (
                    (curves[0][kept:], curves[1][kept:], curves[2][kept:]),
                    out.wins < out.losses,
                )
                size = _keep_curve(
                    members, tp, fp, seen, integers[_POSITIONS], orient and turn, room
                )
                spans[count, 0], spans[count, 1], kept = kept, kept + size, kept + size
            count += 1
    return count
