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
    if len(values) > _FEW_ROWS:
        return threads.run(
            lambda: _with_blas(values, strata, threads), len(strata) * len(values) ** 2
        )

    def multiply(piece: tuple[int, slice]) -> Array:
        (stratum, columns), out = piece, np.zeros((len(strata), len(values), len(values)))
        add_products(values, columns.start, columns.stop, out[stratum])
        return out

    each = threads.map if values.size > 8 * LONG else map
    return np.asarray(sum(each(multiply, _pieces(strata, LONG))))


def _with_blas(values: Array, strata: tuple[slice, ...], threads: Threads) -> Array:
    out = np.empty((len(values), len(values)))
    sums = np.zeros((len(strata), *out.shape))
    for stratum, columns in threads.counted(_pieces(strata, _PRODUCTS_AT_ONCE // out.size + 1)):
        sums[stratum] += np.matmul(values[:, columns], values[:, columns].T, out=out)
    return sums


def _pieces(strata: tuple[slice, ...], step: int) -> list[tuple[int, slice]]:
    return [
        (stratum, slice(start, min(start + step, part.stop)))
        for stratum, part in enumerate(strata)
        for start in range(part.start, part.stop, step)
    ]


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
