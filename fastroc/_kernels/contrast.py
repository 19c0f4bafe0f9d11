"""Derive one contrast's ranking from a ranking of everybody, without sorting again."""

from .design_sums import Ranked, tie_end
from .jit import Array, jit, unsigned
from .ranking import OPENS_TIE


@jit
def restrict(
    ranked: Ranked,
    new_slots: Array,
    n_cases: int,
    n_subjects: int,
    reverse: Array,
    out: Ranked,
    sources: Array,
) -> None:
    """Keep the subjects whose new slot is not negative, with cases first in each tie group.

    Markers are turned round where `reverse`. `sources` gets each subject's earlier position.
    """
    (slots, marks, bounds), (own_slots, own_marks, own_bounds), size = ranked, out, 0
    for marker in range(len(bounds)):
        start, zeros, stop, end = bounds[marker]
        own_bounds[marker, 0] = own_zeros = size
        position = stop if reverse[marker] else start
        while position > start if reverse[marker] else position < stop:
            if reverse[marker]:
                first, last = position - 1, position
                while not marks[unsigned(first)] & OPENS_TIE:
                    first -= 1
                position = first
            else:
                first, last = position, tie_end(marks, position, stop)
                position = last
            opens = OPENS_TIE
            for is_case in range(1, -1, -1):
                for member in range(first, last):
                    slot = new_slots[slots[unsigned(member)]]
                    if slot >= 0 and (slot < n_cases) == is_case:
                        own_slots[size], own_marks[size], sources[size] = (
                            slot,
                            opens | is_case,
                            member,
                        )
                        size, opens = size + 1, 0
            own_zeros = size if (first < zeros) != reverse[marker] else own_zeros
        own_bounds[marker, 2] = size
        for member in range(stop, end):
            slot = new_slots[slots[member]]
            if slot >= 0:
                own_slots[size], own_marks[size], sources[size] = slot, slot < n_cases, member
                size += 1
        own_bounds[marker, 1] = own_zeros if size - own_bounds[marker, 0] < n_subjects else -1
        own_bounds[marker, 3] = size
