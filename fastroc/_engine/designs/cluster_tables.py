"""Bell and McCaffrey's (2002) correction and degrees of freedom, from the clusters' shares."""

from dataclasses import dataclass

import numpy as np

from fastroc._kernels.jit import Array


def correction(shares: Array) -> Array:
    """What restores a cluster's deviation from a mean that it has this share in; NaN for all."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(1 / np.sqrt(np.where(shares < 1 - 1e-12, 1 - shares, np.nan)))


def cluster_df(shares: Array) -> Array:
    """The degrees of freedom of a sum of means, from means × clusters × ... shares.

    It is (tr S)² / ΣS² for S = ΣMMᵀ, M = diag(correction) (diag(g) - g gᵀ). S is a diagonal d plus
    (s u - v) uᵀ - u vᵀ for each mean, with s = Σg², u = g × correction and v = g u.
    """

    def dot(first: Array, second: Array) -> Array:
        return np.asarray(np.einsum("k...,k...->...", first, second))

    u = shares * correction(shares)
    v, diagonal = shares * u, (u * u).sum(axis=0)
    left = [*((shares * shares).sum(axis=1, keepdims=True) * u - v), *-u]
    right = [*u, *v]
    pairs = list(zip(left, right, strict=True))
    trace = diagonal.sum(axis=0) + sum(dot(a, b) for a, b in pairs)
    squares = dot(diagonal, diagonal) + 2 * sum(dot(a * diagonal, b) for a, b in pairs)
    squares += sum(dot(a, c) * dot(b, d) for a, b in pairs for c, d in pairs)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.maximum(trace**2 / squares, 1.0))


@dataclass(frozen=True)
class ClusterTables:
    """What depends on the clusters' weights alone, for each marker or for all.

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
        """From markers × clusters × classes × groups weights."""
        both = weights.transpose(2, 1, 0, 3)
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = both / both.sum(axis=1, keepdims=True)
            counts = np.count_nonzero([*both, both.sum(axis=0)], axis=1)
            factors = np.array([[[1]], [[1]], [[2]]]) * counts / (counts - 1)
            units = 1 / (shares * shares).sum(axis=1)
        corrections = correction(shares)
        squares = [(a * a, b * b, a * b) for a, b in (both, both * corrections)]
        cells = np.concatenate([weights, corrections.transpose(2, 1, 0, 3)], axis=2)
        return cls(cells, np.sum(squares, axis=2), factors, units, cluster_df(shares))
