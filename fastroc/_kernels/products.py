"""Sums of products of a few long rows, for which BLAS is slow and leaves its threads spinning."""

from .jit import Array, jit, jit_sums, unsigned

# Columns of every row that stay in cache while all pairs of rows are multiplied.
_STRIP = 1024


@jit_sums
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[unsigned(index)] * right[unsigned(index)]
    return total


@jit
def add_products(values: Array, start: int, stop: int, out: Array) -> None:
    """Add `values[:, start:stop]` times its transpose to `out`."""
    for first in range(start, stop, _STRIP):
        last = min(first + _STRIP, stop)
        for row in range(len(values)):
            for other in range(row + 1):
                out[row, other] += _dot(values[row, first:last], values[other, first:last])
                out[other, row] = out[row, other]


@jit
def add_squares(values: Array, start: int, stop: int, out: Array) -> None:
    """Sum each row's squares between two columns, in an order that other rows cannot change."""
    for row in range(len(values)):
        out[row] += _dot(values[row, start:stop], values[row, start:stop])
