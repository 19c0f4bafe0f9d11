"""Placements where each donor counts equally within each class.

A subject's weight as a control then depends on which group is tested, so every count is a vector
over the tested groups. The arguments are those of `design_sums`.
"""

from .design_sums import Ranked, tie_end, weight_of
from .jit import Array, jit, jit_inline, unsigned


@jit_inline
def _move(
    code: int, weight: float, as_control: float, scales: Array, pooled: bool, ahead: Array
) -> None:
    """Count some of a donor's subjects as ahead: the cases in row 0, and the controls in row 1."""
    n_tested = ahead.shape[1]
    for group in range(n_tested):
        ahead[1, unsigned(group)] += as_control * scales[1, unsigned(group)]
    own, as_case = unsigned(min(code, n_tested - 1)), weight * (code < n_tested)
    ahead[0, own] += as_case * scales[0, own]
    ahead[1, own] -= as_case * pooled * scales[1, own]


@jit_inline
def _place(
    code: int, weight: float, as_control: float, pooled: bool, ahead: Array, out: Array
) -> None:
    n_tested = ahead.shape[1]
    for group in range(n_tested):
        out[1, unsigned(group)] += as_control * ahead[0, unsigned(group)]
    own, as_case = unsigned(min(code, n_tested - 1)), weight * (code < n_tested)
    out[0, own] += as_case * ahead[1, own]
    out[1, own] -= as_case * pooled * ahead[0, own]


@jit
def _pass_zeros(unlisted: Array, pooled: bool, scales: Array, ahead: Array, out: Array) -> None:
    """`unlisted` is donors × codes, and is overwritten."""
    n_tested = ahead.shape[1]
    for donor in range(len(unlisted)):
        for group in range(n_tested if pooled else 0):
            unlisted[donor, n_tested] += unlisted[donor, group]
    for half in range(2):
        for donor in range(len(unlisted)):
            for group in range(n_tested):
                cases = unlisted[donor, group]
                ahead[0, group] += cases * scales[donor, 0, group] / 2
                controls = unlisted[donor, n_tested] - pooled * cases
                ahead[1, group] += controls * scales[donor, 1, group] / 2
        for donor in range(0 if half else len(unlisted)):
            for group in range(n_tested):
                cases = unlisted[donor, group]
                out[donor, 0, group] += cases * ahead[1, group]
                out[donor, 1, group] += (unlisted[donor, n_tested] - pooled * cases) * ahead[
                    0, group
                ]


@jit
def place_donors(
    ranked: Ranked,
    codes: Array,
    weights: Array | None,
    donors: Array,
    totals: Array,
    pooled: bool,
    scales: Array,
    unlisted: Array,
    ahead: Array,
    out: Array,
) -> None:
    """Add to markers × donors × classes × groups `out` the share of the other class ahead of each.

    `totals` is donors × codes, and `scales` what each unit of weight counts for, shaped as `out`.
    Both are for each marker, or for all.
    """
    (slots, marks, bounds), n_tested = ranked, ahead.shape[1]
    for marker in range(len(bounds)):
        (position, zeros, stop, _), sums = bounds[marker], out[marker]
        own_totals, own_scales = totals[marker % len(totals)], scales[marker % len(scales)]
        ahead[:] = 0.0
        for donor in range(len(unlisted) if zeros >= 0 else 0):
            for code in range(unlisted.shape[1]):
                unlisted[donor, code] = own_totals[donor, code]
        for listed in range(position, stop if zeros >= 0 else position):
            slot = slots[unsigned(listed)]
            unlisted[donors[slot], codes[slot]] -= weight_of(weights, slot)
        while position < stop or position == zeros:
            if position == zeros:
                _pass_zeros(unlisted, pooled, own_scales, ahead, sums)
                zeros = -1
                continue
            first, position = position, tie_end(marks, position, stop)
            for step in range(3):
                for member in range(first, position):
                    slot = slots[unsigned(member)]
                    code, donor, weight = codes[slot], donors[slot], weight_of(weights, slot)
                    as_control = weight * ((code == n_tested) | (pooled & (code < n_tested)))
                    if step == 1:
                        _place(code, weight, as_control, pooled, ahead, sums[donor])
                    else:
                        _move(code, weight / 2, as_control / 2, own_scales[donor], pooled, ahead)
