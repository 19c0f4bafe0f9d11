"""Copy scores into sortable rows of keys, cases first.

A key is a score times its marker's sign, chosen so that ascending keys run from the most to the
least suspicious score. Adding zero turns -0.0 into 0.0.
"""

from .jit import Array, jit, unsigned
from .lanes import prefetch

# Rows copied for all columns at a time, so that their cache lines stay loaded meanwhile.
_STRIP = 32


@jit
def gather(
    scores: Array, is_case: Array, signs: Array, case_slot: int, control_slot: int, keys: Array
) -> None:
    """Copy rows × markers `scores` to markers × slots `keys`, each class from its given slot."""
    n_rows, n_markers = scores.shape
    strip = _STRIP if abs(scores.strides[0]) > abs(scores.strides[1]) and n_markers > 1 else n_rows
    next_case, next_control = case_slot, control_slot
    # The processor does not fetch ahead across such gaps, so ask for the next strip's lines.
    far_apart = abs(scores.strides[0]) > 256
    for first in range(0, n_rows, strip):
        for marker in range(n_markers):
            column, out, sign = scores[:, marker], keys[marker], signs[marker]
            next_case, next_control = case_slot, control_slot
            fetches = far_apart and (marker % 8 == 0 or marker == n_markers - 1)
            for row in range(first, min(first + strip, n_rows)):
                if fetches:
                    prefetch(column, row + _STRIP)
                case = int(is_case[unsigned(row)])
                slot = next_control + case * (next_case - next_control)
                out[unsigned(slot)] = column[unsigned(row)] * sign + 0.0
                next_case += case
                next_control += 1 - case
        case_slot, control_slot = next_case, next_control


@jit
def gather_sparse(
    data: Array,
    rows: Array,
    pointers: Array,
    slot_of_row: Array,
    n_cases: int,
    signs: Array,
    keys: Array,
    slots: Array,
    offsets: Array,
) -> None:
    """Copy the non-zero entries of CSC columns end to end, each with its subject's slot.

    Rows that are left out of the analysis have a negative slot.
    """
    offsets[0] = 0
    for marker in range(len(pointers) - 1):
        first, last = pointers[marker], pointers[marker + 1]
        cases = 0
        for entry in range(first, last if n_cases else first):
            slot = slot_of_row[unsigned(rows[unsigned(entry)])]
            cases += (slot >= 0) & (slot < n_cases) & (data[unsigned(entry)] != 0)
        next_case, next_control, sign = offsets[marker], offsets[marker] + cases, signs[marker]
        for entry in range(first, last):
            slot, score = slot_of_row[unsigned(rows[unsigned(entry)])], data[unsigned(entry)]
            if slot >= 0 and score != 0:
                case = int(slot < n_cases)
                place = unsigned(next_control + case * (next_case - next_control))
                keys[place], slots[place] = score * sign, slot
                next_case += case
                next_control += 1 - case
        offsets[marker + 1] = next_control


@jit
def number_clusters(
    cluster: Array, is_case: Array, n_cases: int, numbers: Array, bounds: Array, of_slot: Array
) -> None:
    """Number the clusters by kind: cases alone, both, controls alone. `numbers` starts as zeros."""
    for row in range(len(cluster)):
        numbers[unsigned(cluster[row])] |= 2 - is_case[row]
    n_alone = n_mixed = 0
    for kind in numbers:
        n_alone, n_mixed = n_alone + (kind == 1), n_mixed + (kind == 3)
    bounds[0], bounds[1], bounds[2], bounds[3] = 0, 0, n_alone, n_alone + n_mixed
    for index, kind in enumerate(numbers):
        place = (0, 1, 3, 2)[kind]
        numbers[index] = bounds[place]
        bounds[place] += kind > 0
    next_case, next_control = 0, n_cases
    for row in range(len(cluster)):
        case = int(is_case[row])
        slot = next_control + case * (next_case - next_control)
        of_slot[unsigned(slot)] = numbers[unsigned(cluster[row])]
        next_case, next_control = next_case + case, next_control + 1 - case
