"""Loops in place of NumPy's functions.

Numba's own `searchsorted` and `sum` import SciPy in every new process, even from the cache.
"""

from typing import Any

from .jit import Array, jit, jit_inline, jit_sums, unsigned
from .lanes import AHEAD, prefetch


@jit_inline
def count_ahead(ascending: Array, value: float, with_ties: bool) -> int:
    """How many entries are less than `value`, or `with_ties` at most that."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        entry = ascending[unsigned(middle)]
        if entry < value or (with_ties and entry == value):
            low = middle + 1
        else:
            high = middle
    return low


@jit_sums
def sum_of(values: Array) -> Any:
    total = values.dtype.type(0)
    for index in range(len(values)):
        total += values[unsigned(index)]
    return total


@jit
def take(values: Array, indexes: Array, out: Array) -> None:
    """Like `numpy.take`, which would first widen and check the indexes."""
    for position in range(len(indexes)):
        prefetch(values, indexes[unsigned(min(position + AHEAD, len(indexes) - 1))])
        out[unsigned(position)] = values[indexes[unsigned(position)]]


@jit
def add_up_by(codes: Array, values: Array | None, out: Array) -> None:
    """Like `numpy.bincount`, into `out`, which would first widen and check the codes."""
    for index in range(len(codes)):
        prefetch(out, codes[unsigned(min(index + AHEAD, len(codes) - 1))])
        out[codes[unsigned(index)]] += 1.0 if values is None else values[unsigned(index)]


@jit
def add_rows_by(codes: Array, values: Array, out: Array) -> None:
    for row in range(len(values)):
        add_up_by(codes, values[row], out[row])
