"""Merge the sorted keys of cases and of controls into ROC curves.

A curve is three arrays with a point for the start and one for each tie group: `tp` and `fp`,
the cases and controls counted so far, and the group's `key`.
"""

from .arrays import count_ahead
from .curves import area_under
from .jit import Array, jit, jit_inline, unsigned
from .moments import summarise_curve

# From this size on, a tie group is quicker to skip than to merge key by key.
_LONG_TIE = 16


@jit_inline
def count_present(keys: Array) -> int:
    """How many of the sorted keys are not NaN, which sorts last."""
    count = len(keys)
    while count and keys[count - 1] != keys[count - 1]:
        count -= 1
    return count


@jit_inline
def present_classes(row: Array, edges: Array, stratum: int) -> tuple[Array, Array]:
    cases = row[edges[0, stratum] : edges[0, stratum + 1]]
    controls = row[edges[1, stratum] : edges[1, stratum + 1]]
    return cases[: count_present(cases)], controls[: count_present(controls)]


@jit
def cases_among_first(cases: Array, controls: Array, count: int) -> int:
    """How many of the first `count` merged keys are cases. Cases go first in a tie."""
    low, high = max(0, count - len(controls)), min(count, len(cases))
    while low < high:
        middle = (low + high) >> 1
        if cases[unsigned(middle)] <= controls[unsigned(count - middle - 1)]:
            low = middle + 1
        else:
            high = middle
    return low


@jit_inline
def _take(cases: Array, controls: Array, position: int, taken: int, tp: Array, key: Array) -> int:
    """Emit the key at one merged position, given the cases `taken` before it, without a branch."""
    case, control = cases[unsigned(taken)], controls[unsigned(position - taken)]
    taken += int(case <= control)
    tp[unsigned(position)] = taken
    key[unsigned(position)] = case if case <= control else control
    return taken


@jit
def _interleave(cases: Array, controls: Array, tp: Array, key: Array) -> None:
    """Fill in the key and the cases so far at each merged position."""
    # One class runs out first. Until then, no step needs to look for the end of either.
    contested = 0
    if len(cases) and len(controls):
        if cases[-1] <= controls[-1]:
            contested = len(cases) + count_ahead(controls, cases[-1], False)
        else:
            contested = len(controls) + count_ahead(cases, controls[-1], True)
    # Each step waits for the load that the step before chose, so run six merges side by side.
    part = contested // 6
    a, b = 0, cases_among_first(cases, controls, part)
    c = cases_among_first(cases, controls, 2 * part)
    d = cases_among_first(cases, controls, 3 * part)
    e = cases_among_first(cases, controls, 4 * part)
    f = cases_among_first(cases, controls, 5 * part)
    for position in range(part):
        a = _take(cases, controls, position, a, tp, key)
        b = _take(cases, controls, position + part, b, tp, key)
        c = _take(cases, controls, position + 2 * part, c, tp, key)
        d = _take(cases, controls, position + 3 * part, d, tp, key)
        e = _take(cases, controls, position + 4 * part, e, tp, key)
        f = _take(cases, controls, position + 5 * part, f, tp, key)
    taken = f
    for position in range(6 * part, contested):
        taken = _take(cases, controls, position, taken, tp, key)
    cases_remain = taken < len(cases)
    rest = cases[taken:] if cases_remain else controls[contested - taken :]
    for index in range(len(rest)):
        tp[unsigned(contested + index)] = taken + cases_remain * (index + 1)
        key[unsigned(contested + index)] = rest[unsigned(index)]


@jit_inline
def _in_long_ties(keys: Array) -> int:
    """About how many of the sorted keys lie in long tie groups, judged at a few places."""
    places, found = min(len(keys) // _LONG_TIE, 16), 0
    step = len(keys) // max(places, 1)
    for place in range(places):
        found += keys[unsigned(place * step)] == keys[unsigned(place * step + _LONG_TIE - 1)]
    return len(keys) * found // max(places, 1)


@jit_inline
def _tie_end(keys: Array, start: int, value: float) -> int:
    """Where the keys from `start` on stop being `value`, found in doubling steps."""
    step = 1
    while start + step <= len(keys) and keys[unsigned(start + step - 1)] == value:
        start, step = start + step, 2 * step
    while step > 1:
        step //= 2
        last = min(start + step, len(keys)) - 1
        start += (last + 1 - start) * (keys[unsigned(last)] == value)
    return start


@jit
def _merge_long_ties(
    cases: Array, controls: Array, tp0: float, fp0: float, tp: Array, fp: Array, key: Array
) -> int:
    """`merge` in a time that depends on the tie groups, and hardly on their sizes."""
    taken = others = points = 0
    while taken < len(cases) or others < len(controls):
        value = cases[taken] if taken < len(cases) else controls[others]
        if others < len(controls):
            value = min(value, controls[others])
        taken, others = _tie_end(cases, taken, value), _tie_end(controls, others, value)
        tp[points], fp[points], key[points] = tp0 + taken, fp0 + others, value
        points += 1
    return points


@jit
def merge(
    cases: Array, controls: Array, tp0: float, fp0: float, tp: Array, fp: Array, key: Array
) -> int:
    """Write the points that follow (`tp0`, `fp0`), one a tie group, and return their number."""
    size = len(cases) + len(controls)
    if size == 0 or 8 * (_in_long_ties(cases) + _in_long_ties(controls)) > 7 * size:
        return _merge_long_ties(cases, controls, tp0, fp0, tp, fp, key)
    _interleave(cases, controls, tp, key)
    repeats = 0
    for position in range(size - 1):
        repeats += key[unsigned(position)] == key[unsigned(position + 1)]
    if repeats == 0:
        for position in range(size):
            fp[unsigned(position)] = fp0 + (position + 1) - tp[unsigned(position)]
            tp[unsigned(position)] += tp0
        return size
    points = 0
    for position in range(size):
        taken, value = tp[unsigned(position)], key[unsigned(position)]
        ends_group = value != key[unsigned(min(position + 1, size - 1))]
        tp[unsigned(points)] = tp0 + taken
        fp[unsigned(points)] = fp0 + (position + 1) - taken
        key[unsigned(points)] = value
        points += ends_group
    return points + 1


@jit
def merge_rows(
    keys: Array, edges: Array, tp: Array, fp: Array, key: Array, spans: Array, summaries: Array
) -> bool:
    """Write the curve of each row and stratum of sorted `keys`, and its `spans`.

    If there are `summaries` to fill, only curves with ties are kept, and the others share their
    room, which thus stays in the cache. Returns whether any is kept.
    """
    start = curve = 0
    for row in keys:
        for stratum in range(edges.shape[1] - 1):
            cases, controls = present_classes(row, edges, stratum)
            tp[start] = fp[start] = 0.0
            after = start + 1
            stop = after + merge(cases, controls, 0.0, 0.0, tp[after:], fp[after:], key[after:])
            spans[curve, 0], spans[curve, 1] = start, stop
            if not len(summaries) or summarise_curve(
                tp[start:stop], fp[start:stop], summaries[curve]
            ):
                start = stop
            curve += 1
    return start > 0


@jit
def key_at(cases: Array, controls: Array, positions: Array, out: Array) -> None:
    """The merged key at each position."""
    for index, position in enumerate(positions):
        taken = cases_among_first(cases, controls, position + 1)
        is_case = taken > cases_among_first(cases, controls, position)
        out[index] = cases[taken - 1] if is_case else controls[position - taken]


@jit
def count_wins(
    keys: Array, edges: Array, shifts: Array, work: Array, key: Array, out: Array
) -> None:
    """For each row and stratum of sorted `keys`: its cases, controls, and pairs that cases win.

    Each row's shift is added to its cases. The two rows of `work` and of `key` outnumber a row.
    """
    tp, fp = work[0], work[1]
    tp[0] = fp[0] = 0.0
    for marker in range(len(keys)):
        for stratum in range(edges.shape[1] - 1):
            cases, controls = present_classes(keys[marker], edges, stratum)
            shifted = key[1, : len(cases)]
            for index in range(len(cases)):
                shifted[unsigned(index)] = cases[unsigned(index)] + shifts[marker]
            stop = 1 + merge(shifted, controls, 0.0, 0.0, tp[1:], fp[1:], key[0])
            out[0, marker, stratum], out[1, marker, stratum] = len(cases), len(controls)
            out[2, marker, stratum] = area_under(fp[:stop], tp[:stop])
