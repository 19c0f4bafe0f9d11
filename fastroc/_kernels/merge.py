"""Merge the sorted keys of cases and of controls into ROC curves.

A curve is three arrays with a point for the start and one for each tie group: `tp` and `fp`,
the cases and controls counted so far, and the group's `key`.
"""

import numpy as np

from .jit import Array, jit, jit_inline, unsigned


@jit_inline
def count_present(keys: Array) -> int:
    """How many of the sorted keys are not NaN, which sorts last."""
    count = len(keys)
    while count and keys[count - 1] != keys[count - 1]:
        count -= 1
    return count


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
            contested = len(cases) + np.searchsorted(controls, cases[-1], side="left")
        else:
            contested = len(controls) + np.searchsorted(cases, controls[-1], side="right")
    # Each step waits for the load that the step before chose, so run four merges side by side.
    quarter = contested // 4
    first = 0
    second = cases_among_first(cases, controls, quarter)
    third = cases_among_first(cases, controls, 2 * quarter)
    fourth = cases_among_first(cases, controls, 3 * quarter)
    for position in range(quarter):
        first = _take(cases, controls, position, first, tp, key)
        second = _take(cases, controls, position + quarter, second, tp, key)
        third = _take(cases, controls, position + 2 * quarter, third, tp, key)
        fourth = _take(cases, controls, position + 3 * quarter, fourth, tp, key)
    for position in range(4 * quarter, contested):
        fourth = _take(cases, controls, position, fourth, tp, key)

    cases_remain = fourth < len(cases)
    rest = cases[fourth:] if cases_remain else controls[contested - fourth :]
    for index in range(len(rest)):
        tp[unsigned(contested + index)] = fourth + cases_remain * (index + 1)
        key[unsigned(contested + index)] = rest[unsigned(index)]


@jit
def merge(
    cases: Array, controls: Array, tp0: float, fp0: float, tp: Array, fp: Array, key: Array
) -> int:
    """Write the points that follow (`tp0`, `fp0`), one a tie group, and return their number."""
    size = len(cases) + len(controls)
    if size == 0:
        return 0
    some, others = cases if len(cases) else controls, controls if len(controls) else cases
    if some[0] == some[-1] == others[0] == others[-1]:
        tp[0], fp[0], key[0] = tp0 + len(cases), fp0 + len(controls), some[0]
        return 1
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
def merge_rows(keys: Array, n_cases: int, tp: Array, fp: Array, key: Array, spans: Array) -> None:
    """Write the curve of each row of class-sorted `keys`, and its (start, stop) in `spans`."""
    start = 0
    for marker in range(len(keys)):
        cases, controls = keys[marker, :n_cases], keys[marker, n_cases:]
        cases, controls = cases[: count_present(cases)], controls[: count_present(controls)]
        tp[start] = fp[start] = 0.0
        after = start + 1
        stop = after + merge(cases, controls, 0.0, 0.0, tp[after:], fp[after:], key[after:])
        spans[marker, 0], spans[marker, 1] = start, stop
        start = stop


@jit
def key_at(cases: Array, controls: Array, positions: Array, out: Array) -> None:
    """The merged key at each position."""
    for index, position in enumerate(positions):
        taken = cases_among_first(cases, controls, position + 1)
        is_case = taken > cases_among_first(cases, controls, position)
        out[index] = cases[taken - 1] if is_case else controls[position - taken]
