"""What depends on the clusters' weights alone."""

from dataclasses import dataclass

import numpy as np

from fastroc._kernels import cluster_tables as kernels
from fastroc._kernels.jit import Array


@dataclass(frozen=True)
class ClusterTables:
    """Tables for each marker, or for all.

    `cells` is markers × clusters × (case weight, control weight, and their corrections) × groups.
    The others end in markers × groups. `squares` are the sums of `cluster_squares` for deviations
    of 1, and `factors` Obuchowski's (1997) for Σa², Σb² and Σab.
    """

    cells: Array
    squares: Array
    factors: Array
    units: Array
    df: Array

    @classmethod
    def of(cls, weights: Array) -> "ClusterTables":
        """From markers × clusters × classes × groups weights. One class makes a single mean."""
        n_markers, n_clusters, n_classes, n_groups = weights.shape
        cells = np.zeros((n_markers, n_clusters, 4, n_groups))
        cells[:, :, :n_classes] = weights
        out = np.zeros((kernels.N_ROWS, n_markers, n_groups))
        kernels.tabulate(cells, out)
        squares, counts, units, (df,) = np.split(out, [kernels.COUNTS, kernels.UNITS, kernels.DF])
        with np.errstate(invalid="ignore", divide="ignore"):
            factors = np.array([[[1]], [[1]], [[2]]]) * counts / (counts - 1)
        return cls(cells, squares.reshape(2, 3, *df.shape), factors, units, df)


def of_means(*weights: Array) -> tuple[Array, Array, float]:
    """For the sum of one or two means: their clusters' corrections, their units, and the df."""
    tables = ClusterTables.of(np.column_stack(weights)[None, :, :, None])
    return tables.cells[0, :, 2:, 0].T, tables.units[:, 0, 0], tables.df.item()
