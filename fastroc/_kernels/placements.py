"""Each subject's placement: the weight of the other class ranked ahead of it, with ties at half.

The ranking's arguments are those of `tie_groups`.
"""

from .arrays import sum_of
from .jit import Array, jit, unsigned
from .lanes import AHEAD, prefetch
from .ranking import OPENS_TIE
from .tie_groups import weigh, zero_group

# What `write_influences` tells of a curve. By class: the summed placements, and their variance.
# Then the weights of the largest tie groups: of all, of cases and of controls.
PAIRS, SPREADS, MODES, DESCRIBED = 0, 2, 4, 7


@jit
def _add_placements(
    marks: Array,
    weights: Array | None,
    bounds: Array,
    totals: Array,
    cells: Array,
    shared: bool,
    out: Array,
    described: Array,
) -> tuple[float, float]:
    """Add each listed subject's weighted placement to its cell of `out`.

    They are taken relative to those of a sparse marker's zeros, which are returned by class.
    Subjects may share `cells` only if `shared`, which is slower.
    """
    position, zeros, stop, end = bounds
    case_origin = control_origin = zero_cases = zero_controls = 0.0
    case_squares = control_squares = 0.0
    if zeros >= 0:
        zero_cases, zero_controls = zero_group(marks, weights, position, end, totals)
        case_origin, control_origin = zero_controls / 2, zero_cases / 2
        for ahead in range(position, zeros):
            as_case, as_control = weigh(marks, weights, ahead)
            case_origin += as_control
            control_origin += as_case
    mode, case_mode, control_mode = zero_cases + zero_controls, zero_cases, zero_controls
    cases, controls = -control_origin, -case_origin
    while position < stop:
        if position == zeros:
            cases += zero_cases
            controls += zero_controls
        tied_cases, tied_controls = weigh(marks, weights, position)
        finish = position + 1
        while finish < stop and not marks[unsigned(finish)] & OPENS_TIE:
            as_case, as_control = weigh(marks, weights, finish)
            tied_cases += as_case
            tied_controls += as_control
            finish += 1
        of_case, of_control = controls + tied_controls / 2, cases + tied_cases / 2
        case_squares += tied_cases * of_case * of_case
        control_squares += tied_controls * of_control * of_control
        mode = max(mode, tied_cases + tied_controls)
        case_mode, control_mode = max(case_mode, tied_cases), max(control_mode, tied_controls)
        while position < finish:
            prefetch(out, cells[unsigned(min(position + AHEAD, stop - 1))])
            as_case, as_control = weigh(marks, weights, position)
            cell = cells[unsigned(position)]
            out[cell] = as_case * of_case + as_control * of_control + (out[cell] if shared else 0.0)
            position += 1
        cases += tied_cases
        controls += tied_controls
    for index, value in enumerate((case_squares, control_squares, mode, case_mode, control_mode)):
        described[SPREADS + index] = value
    return case_origin, control_origin


@jit
def write_influences(
    marks: Array,
    weights: Array | None,
    bounds: Array,
    totals: Array,
    cells: Array,
    shared: bool,
    edges: Array,
    cell_weights: Array | None,
    scales: Array,
    values: Array,
    described: Array,
) -> None:
    """Fill markers × cells `values` with placements less their class's mean, times its scale.

    `edges` bound each class's cells in each stratum, and `scales` is strata × classes.
    """
    for marker in range(len(values)):
        out = values[marker]
        out[:] = 0.0
        for stratum in range(len(totals)):
            own, sizes = described[marker, stratum], totals[stratum, 0]
            walk = marks, weights, bounds[marker * len(totals) + stratum], totals[stratum]
            origins = _add_placements(*walk, cells, shared, out, own)
            for side in range(2):
                start, stop = edges[side, stratum], edges[side, stratum + 1]
                placed, size, scale = sum_of(out[start:stop]), sizes[side], scales[stratum, side]
                own[PAIRS + side], mean = max(placed + size * origins[side], 0.0), placed / size
                own[SPREADS + side] = (own[SPREADS + side] / size - mean**2) / sizes[1 - side] ** 2
                for cell in range(start, stop):
                    weight = 1.0 if cell_weights is None else cell_weights[unsigned(cell)]
                    out[unsigned(cell)] = (out[unsigned(cell)] - mean * weight) * scale
