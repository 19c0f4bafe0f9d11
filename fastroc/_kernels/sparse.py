"""Check and transpose compressed sparse matrices."""

import numpy as np

from .arrays import count_ahead
from .jit import Array, jit, unsigned
from .lanes import prefetch

CANONICAL, UNORDERED, INVALID = range(3)
_LINE = 16


@jit
def check_indices(indices: Array, pointers: Array, limit: int) -> int:
    """Whether each run of indices ascends strictly, merely lies under `limit`, or does not."""
    unordered = invalid = False
    for run in range(len(pointers) - 1):
        own = indices[pointers[run] : pointers[run + 1]]
        for entry in range(len(own)):
            invalid |= unsigned(np.int64(own[unsigned(entry)])) >= unsigned(limit)
        for entry in range(len(own) - 1):
            unordered |= own[unsigned(entry)] >= own[unsigned(entry + 1)]
    return INVALID if invalid else UNORDERED if unordered else CANONICAL


@jit
def count_columns(indices: Array, counts: Array) -> None:
    for entry in range(len(indices)):
        counts[unsigned(indices[unsigned(entry)])] += 1


@jit
def transpose_columns(
    data: Array,
    indices: Array,
    pointers: Array,
    ordered: bool,
    first: int,
    places: Array,
    values: Array,
    rows: Array,
) -> None:
    """Copy the CSR columns from `first` on to CSC, each from its entry of `places`."""
    for row in range(len(pointers) - 1):
        start, stop = np.int64(pointers[row]), np.int64(pointers[row + 1])
        if ordered:
            start += count_ahead(indices[start:stop], first, False)
        for entry in range(start, stop):
            column = unsigned(np.int64(indices[unsigned(entry)]) - first)
            if column < unsigned(len(places)):
                place = unsigned(places[column])
                values[place], rows[place] = data[unsigned(entry)], row
                places[column] += 1
                # There are too many columns for the processor to see each one's stream.
                prefetch(values, place + unsigned(_LINE))
                prefetch(rows, place + unsigned(_LINE))
            elif ordered:
                break
