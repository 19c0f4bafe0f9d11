"""Walk the tie groups of a ranking, for its curves.

`marks` and `bounds` are as `ranking.unpack` writes them. `weights` is by position, or None.
`totals` holds the summed weights (first row) and the subjects (second), by class: of the whole
cohort, or of each stratum in turn.
"""

from .jit import Array, jit, jit_inline, unsigned
from .ranking import CASE, OPENS_TIE


@jit_inline
def weigh(marks: Array, weights: Array | None, position: int) -> tuple[float, float]:
    """One subject's weight as a case and as a control."""
    weight = 1.0 if weights is None else weights[unsigned(position)]
    as_case = weight * (marks[unsigned(position)] & CASE)
    return as_case, weight - as_case


@jit_inline
def add_exactly(total: float, lost: float, weight: float) -> tuple[float, float]:
    """A running sum and what rounding has taken from it. Together they do not drift."""
    after = total + weight
    return after, lost + (weight - (after - total))


@jit
def zero_group(
    marks: Array, weights: Array | None, start: int, end: int, totals: Array
) -> tuple[float, float]:
    """The weights of the cases and controls that a sparse marker does not list."""
    cases, controls, listed_cases = totals[0, 0], totals[0, 1], 0
    lost_cases = lost_controls = 0.0
    for position in range(start, end):
        as_case, as_control = weigh(marks, weights, position)
        cases, lost_cases = add_exactly(cases, lost_cases, -as_case)
        controls, lost_controls = add_exactly(controls, lost_controls, -as_control)
        listed_cases += marks[unsigned(position)] & CASE
    if weights is not None:
        cases, controls = cases + lost_cases, controls + lost_controls
    # Subtracting weights leaves rounding error where nobody is left.
    return (
        max(cases, 0.0) if listed_cases < totals[1, 0] else 0.0,
        max(controls, 0.0) if end - start - listed_cases < totals[1, 1] else 0.0,
    )


@jit
def trace_curves(
    marks: Array,
    weights: Array | None,
    bounds: Array,
    totals: Array,
    tp: Array,
    fp: Array,
    last: Array,
    spans: Array,
) -> None:
    """Write each marker's curve, and the `last` position of each point's tie group (-1: zeros)."""
    point = 0
    for marker in range(len(bounds)):
        start, zeros, stop, end = bounds[marker]
        spans[marker, 0] = point
        tp[point] = fp[point] = cases = controls = lost_cases = lost_controls = 0.0
        last[point] = -1
        for first, finish in ((start, max(start, zeros)), (max(start, zeros), stop)):
            for position in range(first, finish):
                as_case, as_control = weigh(marks, weights, position)
                if weights is None:
                    cases, controls = cases + as_case, controls + as_control
                else:
                    cases, lost_cases = add_exactly(cases, lost_cases, as_case)
                    controls, lost_controls = add_exactly(controls, lost_controls, as_control)
                point += marks[unsigned(position)] // OPENS_TIE
                tp[unsigned(point)] = cases + lost_cases
                fp[unsigned(point)] = controls + lost_controls
                last[unsigned(point)] = position
            if zeros == finish:
                as_case, as_control = zero_group(
                    marks, weights, start, end, totals[marker % len(totals)]
                )
                cases += as_case
                controls += as_control
                point += 1
                tp[point], fp[point] = cases + lost_cases, controls + lost_controls
                last[point] = zeros = -1
        point += 1
        spans[marker, 1] = point


@jit
def list_subjects(tp: Array, fp: Array, slots: Array, marks: Array) -> None:
    """Rank the subjects of one curve of counts, giving each class its slots in rank order."""
    n_cases, cases, controls = int(tp[-1]), 0, 0
    for point in range(1, len(tp)):
        opens, size = OPENS_TIE, int(tp[point] + fp[point])
        while cases + controls < size:
            is_case = int(cases < tp[point])
            position = unsigned(cases + controls)
            slots[position] = is_case * cases + (1 - is_case) * (n_cases + controls)
            marks[position] = opens | is_case
            opens, cases, controls = 0, cases + is_case, controls + 1 - is_case
