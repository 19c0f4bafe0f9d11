"""Variances and covariances from rows of influences, a part of the columns at a time."""

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._kernels.products import add_products, add_squares

from .threads import LONG, Threads

# Up to this many rows are multiplied without BLAS.
_FEW_ROWS = 16
# Products in one call of BLAS, which Ctrl-C cannot interrupt.
_PRODUCTS_AT_ONCE = 2**34


def products(values: Array, parts: tuple[slice, ...], threads: Threads) -> Array:
    """Parts × rows × rows sums of products, which for influences add up to a covariance."""
    if len(values) > _FEW_ROWS:
        return threads.run(
            lambda: _with_blas(values, parts, threads), len(parts) * len(values) ** 2
        )

    def multiply(piece: tuple[int, slice]) -> Array:
        (part, columns), out = piece, np.zeros((len(parts), len(values), len(values)))
        add_products(values, columns.start, columns.stop, out[part])
        return out

    each = threads.map if values.size > 8 * LONG else map
    return np.asarray(sum(each(multiply, _pieces(parts, LONG))))


def _with_blas(values: Array, parts: tuple[slice, ...], threads: Threads) -> Array:
    out = np.empty((len(values), len(values)))
    sums = np.zeros((len(parts), *out.shape))
    for part, columns in threads.counted(_pieces(parts, _PRODUCTS_AT_ONCE // out.size + 1)):
        sums[part] += np.matmul(values[:, columns], values[:, columns].T, out=out)
    return sums


def _pieces(parts: tuple[slice, ...], step: int) -> list[tuple[int, slice]]:
    return [
        (index, slice(start, min(start + step, part.stop)))
        for index, part in enumerate(parts)
        for start in range(part.start, part.stop, step)
    ]


def sum_squares(values: Array, parts: tuple[slice, ...]) -> Array:
    sums = np.zeros((len(parts), len(values)))
    for part, out in zip(parts, sums, strict=True):
        add_squares(values, part.start, part.stop, out)
    return sums.T.copy()
