"""Residuals of many markers from one linear model.

Rows that are alike must stay tied, which a matrix library's varying order of sums does not promise.
"""

import math

import numpy as np

from .jit import Array, jit, unsigned


@jit
def residualise(
    values: Array,
    centred: Array,
    projection: Array,
    shares: Array,
    strata: Array,
    means: Array,
    work: Array,
) -> None:
    """Take from rows × markers `values` their fit on the `centred` covariates, and their `means`.

    The coefficients are `projection`ᵀ values, and a stratum's mean is by its rows' `shares`.
    `means` (strata × markers) and `work` (covariates + 1 × markers) start as zeros.
    """
    n_rows, n_markers = values.shape
    size, grid = centred.shape[1], work[-1]
    for row in range(n_rows):
        if shares[row]:
            own, mean, share = values[row], means[strata[row]], shares[row]
            for marker in range(n_markers):
                mean[unsigned(marker)] += share * own[unsigned(marker)]
                grid[unsigned(marker)] = max(grid[unsigned(marker)], abs(own[unsigned(marker)]))
            for column in range(size):
                slope, factor = work[column], projection[row, column]
                for marker in range(n_markers):
                    slope[unsigned(marker)] += factor * own[unsigned(marker)]
    for marker in range(n_markers):
        # Rounding to a grid keeps the error of an exact fit from passing for a ranking.
        grid[marker] = 2.0 ** (np.floor(math.log2(grid[marker])) - 42) if grid[marker] else 0.0
    for row in range(n_rows):
        own, mean = values[row], means[strata[row]]
        for column in range(size):
            slope, factor = work[column], centred[row, column]
            for marker in range(n_markers):
                own[unsigned(marker)] -= factor * slope[unsigned(marker)]
        for marker in range(n_markers):
            value, step = own[unsigned(marker)] - mean[unsigned(marker)], grid[unsigned(marker)]
            own[unsigned(marker)] = np.rint(value / step) * step if step else value
