"""Donors: clusters that count equally within each class."""

from typing import NamedTuple

import numpy as np

from fastroc._engine.curve_block import CurveBlock, lazy
from fastroc._engine.estimates import Estimates, shortfall
from fastroc._engine.ranking import Ranking
from fastroc._kernels.donors import place_donors
from fastroc._kernels.jit import Array

from .cluster_tables import ClusterTables
from .clustered import Clustered, df_if_independent, effective_sizes
from .independent import ROUNDING, by_curve, describe, sum_by


class _Weights(NamedTuple):
    """For each marker, or for all: donors × codes `totals`, and the kernel's `scales`."""

    totals: Array
    scales: Array
    tables: ClusterTables
    rows: Array


class Donors(Clustered):
    """The weights follow the contrast and the missing scores, so they are made here."""

    def estimate(self, block: CurveBlock) -> Estimates:
        ranking, contrast, base = block.ranking, self.contrast, self.cohort.source or self.cohort
        totals, scales, tables, rows = self._weigh(ranking) if ranking.has_missing() else self._all
        placed = np.zeros((len(ranking), *scales.shape[1:]))
        room = np.empty(totals.shape[1:]), np.empty(scales.shape[2:])
        subjects = contrast.codes, base.weights, self._clusters[0]
        place_donors(ranking.arrays, *subjects, totals, contrast.pooled, scales, *room, placed)
        placed *= scales
        with np.errstate(invalid="ignore", divide="ignore"):
            losses, wins = placed.sum(axis=1).transpose(1, 0, 2)
            value = np.clip(wins / (wins + losses), 0, 1)
            shares, corrections = np.split(tables.cells.transpose(2, 0, 1, 3), 2)
            a = shares[0] * (1 - value[:, None]) - placed[:, :, 0]
            b = placed[:, :, 1] - shares[1] * value[:, None]
            corrected = a * corrections[0] + b * corrections[1]
            pairs = (corrected, corrected), (a, a), (b, b), (a, b)
            variance, *plain = (np.einsum("mdg,mdg->mg", *pair) for pair in pairs)
            reported = (tables.factors * plain).sum(axis=0) + 0 * variance
            known = np.broadcast_arrays(value, variance, reported, tables.df, *tables.units, *rows)
            value, variance, reported, df, *sizes = by_curve(np.array(known))
            _, tied, _, spreads, untied = describe(block.summaries_with(base))
            (units, rows), varies = np.split(np.array(sizes), 2), ~(variance < ROUNDING)
            se, variance = np.sqrt(np.maximum(reported, 0) * varies), variance * varies
            effective = effective_sizes(rows, units, variance, sum(spreads / (rows - 1)))
        counts, extra_df = self.class_sums(0, block), shortfall(df, df_if_independent(effective))
        return Estimates(value, variance, se, df, counts, effective, units, tied, untied, extra_df)

    @lazy
    def _all(self) -> _Weights:
        return self._weigh(None)

    def _weigh(self, ranking: Ranking | None) -> _Weights:
        base, shape = self.cohort.source or self.cohort, (self._n_clusters, self.contrast.n_codes)

        def sums(values: Array | None) -> Array:
            if ranking is None:
                return sum_by(self._cell_of_slot, values, shape[0] * shape[1]).reshape(1, *shape)
            return ranking.sum_present(self._cell_of_slot, shape[0] * shape[1], values).reshape(
                -1, *shape
            )

        squares = (
            None
            if base.weights is None
            else base.weights**2 / (1 if base.copies is None else base.copies)
        )
        by_class = self.contrast.by_class(totals := sums(base.weights))
        is_present = by_class > 0
        shares = is_present / np.maximum(is_present.sum(axis=1, keepdims=True), 1)
        scales = shares / np.where(is_present, by_class, 1)
        with np.errstate(divide="ignore"):
            rows = 1 / (scales**2 * self.contrast.by_class(sums(squares))).sum(axis=1)
        return _Weights(totals, scales, ClusterTables.of(shares), rows.transpose(1, 0, 2))
