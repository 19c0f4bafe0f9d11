"""Outcomes with follow-up: what a horizon and a C-index share."""

from dataclasses import replace

import numpy as np

from fastroc._engine.curve_block import lazy
from fastroc._engine.estimates import Estimates
from fastroc._engine.influences import Influences
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.follow_up import FollowUp
from fastroc._kernels.jit import Array

from .adjusted import Adjusted
from .independent import sum_by


class Followed(Adjusted):
    """`by_slot` gives everyone's plain influences, which are the ones that other tools report.

    Intervals and tests allow for each unit's leverage as well.
    """

    cohort: FollowUp
    # Whether the reported variance is multiplied by n / (n - 1).
    _is_scaled = False

    @property
    def shares(self) -> Array:
        """Everyone's share of the pairs, by slot: as the case, and as the control."""
        raise NotImplementedError

    @property
    def _leverages(self) -> Array:
        """For each column, the part of its own variance that its influence does not show."""
        raise NotImplementedError

    def _of_strata(self, block: SortedBlock) -> tuple[Array, Array, Array]:
        """One marker's estimate in each stratum, their weights, and the weighted influences."""
        raise NotImplementedError

    @lazy
    def _factors(self) -> Array:
        """What the columns' squares are multiplied by: for inference, and to be reported."""
        everyone, size, factors = (
            self.cohort.everyone,
            float(self.n_columns),
            np.empty((2, self.n_columns)),
        )
        np.subtract(1, self._leverages, out=factors[0])
        factors[0, factors[0] < 1e-9] = np.nan
        factors[1] = 1 - self._is_scaled / (
            everyone.counts.sum() if everyone.cluster is None else size
        )
        if everyone.cluster is None and everyone.copies is not None:
            factors *= everyone.copies
        return np.asarray(np.reciprocal(factors, out=factors))

    def _variances(self, values: Array) -> tuple[Array, Array]:
        squares, (corrected, reported) = np.square(values, out=values), self._factors
        parts = [np.einsum("ij,j->i", squares[:, at], corrected[at]) for at in self._parts]
        return np.array(parts), np.einsum("ij,j->i", squares, reported)

    def influences(self, auc: Array, values: Array, spreads: Array) -> Influences:
        corrected, reported = np.sqrt(self._factors)
        reported = values * reported
        values *= corrected
        return replace(super().influences(auc, values, spreads), reported=reported)

    def _extra_df(self, df: Array, sizes: Array) -> Array:
        return df

    def estimate_strata(self, block: SortedBlock) -> tuple[Estimates, Array]:
        """One marker's estimate in each stratum, and their weights."""
        everyone, (value, weights, influences) = self.cohort.everyone, self._of_strata(block)
        stratum, size = everyone.stratum_of_slot, len(weights)
        rows, copies = np.vstack([influences, self.shares]) / weights[stratum], everyone.copies
        counts = self.cohort.by_stratum(self.cohort.copies)
        if everyone.cluster is not None:
            cells, cell = np.unique(
                everyone.clusters_by_kind[0] * np.intp(size) + stratum, return_inverse=True
            )
            rows, stratum, copies = (
                np.array([sum_by(cell, row, len(cells)) for row in rows]),
                cells % size,
                None,
            )
        squares = np.array(
            [sum_by(stratum, row**2 / (1 if copies is None else copies), size) for row in rows]
        )
        sizes, n_units = 1 / squares[1:], sum_by(stratum, copies, size)
        df = np.where((fewest := sizes.min(axis=0)) > 1 + 1e-9, fewest - 1, np.nan)
        se = np.sqrt(squares[0] * n_units / np.maximum(n_units - self._is_scaled, 1) + 0 * df)
        untied = np.ones(sizes.shape)
        known = value, squares[0] * (df + 1) / df, se, df, counts, sizes, sizes, 0 * df, untied
        return Estimates(*known, np.maximum(df, 1)), weights
