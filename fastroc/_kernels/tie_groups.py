"""Walk the tie groups of a ranking, for its curves and for its subjects' placements.

`marks` and `bounds` are as `ranking.unpack` writes them. `weights` is by position, or None.
`totals` holds the whole cohort's summed weights (first row) and subjects (second), by class.
"""

from .jit import Array, jit, jit_inline, unsigned
from .ranking import CASE, OPENS_TIE


@jit_inline
def _weigh(marks: Array, weights: Array | None, position: int) -> tuple[float, float]:
    """One subject's weight as a case and as a control."""
    weight = 1.0 if weights is None else weights[unsigned(position)]
    as_case = weight * (marks[unsigned(position)] & CASE)
    return as_case, weight - as_case


@jit
def _zero_group(
    marks: Array, weights: Array | None, start: int, end: int, totals: Array
) -> tuple[float, float]:
    """The weights of the cases and controls that a sparse marker does not list."""
    cases, controls, listed_cases = totals[0, 0], totals[0, 1], 0
    for position in range(start, end):
        as_case, as_control = _weigh(marks, weights, position)
        cases -= as_case
        controls -= as_control
        listed_cases += marks[unsigned(position)] & CASE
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
        tp[point] = fp[point] = cases = controls = 0.0
        last[point] = -1
        for first, finish in ((start, max(start, zeros)), (max(start, zeros), stop)):
            for position in range(first, finish):
                as_case, as_control = _weigh(marks, weights, position)
                cases += as_case
                controls += as_control
                point += marks[unsigned(position)] // OPENS_TIE
                tp[unsigned(point)], fp[unsigned(point)] = cases, controls
                last[unsigned(point)] = position
            if zeros == finish:
                as_case, as_control = _zero_group(marks, weights, start, end, totals)
                cases += as_case
                controls += as_control
                point += 1
                tp[point], fp[point], last[point], zeros = cases, controls, -1, -1
        point += 1
        spans[marker, 1] = point


@jit
def add_placements(
    marks: Array,
    weights: Array | None,
    bounds: Array,
    totals: Array,
    cells: Array,
    shared: bool,
    sums: Array,
    at_zero: Array,
) -> None:
    """Add each listed subject's weighted placement to its cell in markers × cells `sums`.

    A placement here is the weight of the other class that is ranked ahead, with ties at half.
    It is taken relative to `at_zero`, which gets the placements of a sparse marker's zeros.
    Subjects may have one of the `cells` in common only if `shared`, which is slower.
    """
    for marker in range(len(bounds)):
        position, zeros, stop, end = bounds[marker]
        out, case_origin, control_origin = sums[marker], 0.0, 0.0
        zero_cases = zero_controls = 0.0
        if zeros >= 0:
            zero_cases, zero_controls = _zero_group(marks, weights, position, end, totals)
            case_origin, control_origin = zero_controls / 2, zero_cases / 2
            for ahead in range(position, zeros):
                as_case, as_control = _weigh(marks, weights, ahead)
                case_origin += as_control
                control_origin += as_case
        at_zero[marker, 0], at_zero[marker, 1] = case_origin, control_origin
        cases, controls = -control_origin, -case_origin
        while position < stop:
            if position == zeros:
                cases += zero_cases
                controls += zero_controls
            tied_cases, tied_controls = _weigh(marks, weights, position)
            finish = position + 1
            while finish < stop and not marks[unsigned(finish)] & OPENS_TIE:
                as_case, as_control = _weigh(marks, weights, finish)
                tied_cases += as_case
                tied_controls += as_control
                finish += 1
            of_case, of_control = controls + tied_controls / 2, cases + tied_cases / 2
            while position < finish:
                as_case, as_control = _weigh(marks, weights, position)
                cell = cells[unsigned(position)]
                out[cell] = (
                    as_case * of_case + as_control * of_control + (out[cell] if shared else 0.0)
                )
                position += 1
            cases += tied_cases
            controls += tied_controls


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
