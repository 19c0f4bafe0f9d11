"""Variances and covariances from rows of deviations, a stratum of columns at a time."""

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._kernels.products import add_products, add_squares

from .threads import LONG, Threads

# Up to this many rows are multiplied without BLAS.
_FEW_ROWS = 16
# Products in one call of BLAS, which Ctrl-C cannot interrupt.
_PRODUCTS_AT_ONCE = 2**34


def products(values: Array, strata: tuple[slice, ...], threads: Threads) -> Array:
    """Strata × rows × rows sums of products, which for deviations are the parts of a covariance."""
    n_rows = len(values)
    step = LONG if n_rows <= _FEW_ROWS else _PRODUCTS_AT_ONCE // n_rows**2 + 1
    pieces = [
        (stratum, slice(start, min(start + step, part.stop)))
        for stratum, part in enumerate(strata)
        for start in range(part.start, part.stop, step)
    ]

    def multiply(piece: tuple[int, slice]) -> Array:
        columns = piece[1]
        if n_rows > _FEW_ROWS:
            some, out = values[:, columns], threads.buffer("products", (n_rows, n_rows))
            return threads.run(lambda: np.matmul(some, some.T, out=out), out.size)
        out = np.zeros((n_rows, n_rows))
        add_products(values, columns.start, columns.stop, out)
        return out

    # BLAS has threads of its own.
    each = threads.map if n_rows <= _FEW_ROWS and values.size > 8 * LONG else map
    sums = np.zeros((len(strata), n_rows, n_rows))
    for (stratum, _), part in zip(pieces, each(multiply, pieces), strict=True):
        sums[stratum] += part
    return sums


def sum_squares(values: Array, strata: tuple[slice, ...]) -> Array:
    sums = np.zeros((len(strata), len(values)))
    for part, out in zip(strata, sums, strict=True):
        add_squares(values, part.start, part.stop, out)
    return sums.T.copy()


def satterthwaite(variances: Array, df: Array) -> Array:
    """The degrees of freedom of sums of variances. Where all are zero, the fewest."""
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = variances / variances.sum(axis=-1, keepdims=True)
        combined = 1 / (shares**2 / df).sum(axis=-1)
    return np.asarray(np.where(variances.sum(axis=-1) == 0, df.min(axis=-1), combined))
