"""Clusters."""

from typing import Any

import numpy as np

from fastroc._engine.curve_block import CurveBlock, lazy
from fastroc._engine.estimates import Estimates, satterthwaite, shortfall
from fastroc._engine.influences import Cells, Influences
from fastroc._engine.ranking import Ranking
from fastroc._engine.samplers import Sampler
from fastroc._kernels import design_sums
from fastroc._kernels.jit import Array

from .cluster_tables import ClusterTables, of_means
from .independent import ROUNDING, Design, by_curve, describe, sum_by

# Clusters times groups whose tables are made at once, for markers with missing scores.
_CELLS_AT_ONCE = 2**17


class Clustered(Design):
    """Rows that share subjects, donors or sites, with or without sampling weights."""

    def estimate(self, block: CurveBlock) -> Estimates:
        ranking = block.ranking
        value, tied, totals, spreads, untied = describe(block.summaries)
        means = self._means(block.summaries)
        step = (
            max(1, _CELLS_AT_ONCE // self._tables.cells[0].size)
            if ranking.has_missing()
            else len(means)
        )
        some = [slice(first, first + step) for first in range(0, len(means), step)]
        measured = [self._measure(ranking.of(each), means[each], block) for each in some]
        corrected, reported, df, *units = np.hstack(measured)
        counts, *powers = (self.class_sums(power, block) for power in (0, 1, 2))
        with np.errstate(invalid="ignore", divide="ignore"):
            rows = powers[0] * (powers[0] / powers[1])
            unclustered, pairs = sum(spreads / (rows - 1)), (totals[0] * totals[1]) ** 2
            # Deviations that cancel within every cluster leave only rounding error.
            varies = (sum(spreads) > ROUNDING) & ~(corrected < 1e-12 * unclustered * pairs)
            variance = np.maximum(corrected, 0) / pairs * varies
            se = np.sqrt(np.maximum(reported, 0) / pairs * varies + 0 * variance)
        sizes = effective_sizes(rows, np.array(units), variance, unclustered)
        extra_df = shortfall(df, df_if_independent(sizes))
        return Estimates(
            value, variance, se, df, counts, sizes, np.array(units), tied, untied, extra_df
        )

    def _measure(self, ranking: Ranking, means: Array, block: CurveBlock) -> Array:
        """For each curve: both variances times the squared pairs, the df, and the two `units`."""
        contrast, size, tables = self.contrast, self._n_clusters, self._tables
        if ranking.has_missing():
            weights = ranking.sum_present(
                self._cell_of_slot, size * contrast.n_codes, self.cohort.weights
            )
            tables = self._tables_of(weights)
        offsets, out = np.empty(means.shape), np.zeros((len(means), 4, contrast.n_tested))
        design_sums.cluster_squares(
            ranking.arrays,
            contrast.codes,
            self.cohort.weights,
            self._clusters[0],
            self.code_sums(1, ranking),
            contrast.pooled,
            means,
            tables.cells,
            np.empty((4, contrast.n_codes)),
            block.threads.zeros("touched", (2, size + 1), np.int32),
            block.threads.zeros("cluster sums", (size, 2, contrast.n_tested)),
            offsets,
            out,
        )
        (a, b), out = offsets.transpose(1, 0, 2), out.transpose(1, 0, 2)
        plain, corrected = tables.squares * [a * a, b * b, -a * b]
        with np.errstate(invalid="ignore"):
            reported = (tables.factors * (out[:3] + plain)).sum(axis=0)
        variance = out[3] + corrected[0] + corrected[1] + 2 * corrected[2]
        return by_curve(np.array(np.broadcast_arrays(variance, reported, tables.df, *tables.units)))

    @lazy
    def units(self) -> Array:
        return self._tables.units[:, 0, 0]

    @lazy
    def cells(self) -> Cells:
        """The clusters that hold cases, and then those that hold controls."""
        (cluster, bounds), cohort = self._clusters, self.cohort
        n_cases, shift = int(bounds[2]), int(bounds[2] - bounds[1])
        of_slot, size = cluster.copy(), int(bounds[3]) + shift
        of_slot[cohort.case_slots :] += shift
        return Cells(size, n_cases, of_slot, sum_by(of_slot, cohort.weights, size), None)

    def influences(self, auc: Array, values: Array, spreads: Array) -> Influences:
        bounds, cells = self._clusters[1], self.cells
        weights, (_, first, n_cases, size) = cells.weights, bounds
        assert weights is not None
        by_class, corrected = np.zeros((2, size)), np.zeros((len(auc), size))
        by_class[0, :n_cases], by_class[1, first:] = weights[:n_cases], weights[n_cases:]
        corrections, units, whole_df = of_means(*by_class)
        np.multiply(values[:, :n_cases], corrections[0, :n_cases], out=corrected[:, :n_cases])
        corrected[:, first:] += values[:, n_cases:] * corrections[1, first:]
        parts: tuple[slice, ...]
        parts, df = (slice(0, size),), np.array([whole_df])
        if first == n_cases:
            parts = slice(0, first), slice(first, size)
            df = np.array([of_means(weights[each])[2] for each in parts])
        rows = self.class_sums(1) ** 2 / self.class_sums(2)
        variance = np.einsum("ij,ij->i", corrected, corrected)
        sizes = effective_sizes(
            rows, units[:, None], variance * (variance > ROUNDING), sum(spreads / (rows - 1))
        )
        reported = _obuchowski(values[:, :n_cases], values[:, n_cases:], n_cases - first)
        return Influences(auc, corrected, parts, df, sizes, reported)

    def sampler(self, stratified: bool = True) -> Sampler:
        (cluster, bounds), cohort = self._clusters, self.cohort
        weights = np.ones(len(cohort), np.uint32) if cohort.weights is None else cohort.weights
        bounds = bounds if stratified else bounds[[0, -1]]
        return Sampler(len(cohort), cohort.case_slots, bounds, cluster, None, weights)

    @lazy
    def _clusters(self) -> tuple[Array, Array]:
        return self.cohort.clusters_by_kind

    @property
    def _n_clusters(self) -> int:
        return int(self._clusters[1][-1])

    @lazy
    def _cell_of_slot(self) -> Array:
        return np.asarray(
            self._clusters[0].astype(np.intp) * self.contrast.n_codes + self.contrast.codes
        )

    @lazy
    def _tables(self) -> ClusterTables:
        size = self._n_clusters * self.contrast.n_codes
        return self._tables_of(sum_by(self._cell_of_slot, self.cohort.weights, size))

    def _tables_of(self, weights: Array) -> ClusterTables:
        by_code = weights.reshape(-1, self._n_clusters, self.contrast.n_codes)
        return ClusterTables.of(self.contrast.by_class(by_code))


def effective_sizes(rows: Array, units: Array, variance: Array, unclustered: Any) -> Array:
    """Each class's rows over the design effect, and at least its `units`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(
            np.fmax(rows * np.where(variance > 0, np.minimum(unclustered / variance, 1), 0), units)
        )


def df_if_independent(sizes: Array) -> Array:
    with np.errstate(divide="ignore"):
        return satterthwaite(1 / sizes, np.fmax(sizes - 1, 1.0))


def _obuchowski(cases: Array, controls: Array, n_mixed: int) -> Array:
    """Rows whose products are c1 Σaa + c0 Σbb + c Σ(ab + ba), for his three factors c.

    That is c Σ(a + b)(a + b) + (c1 - c) Σaa + (c0 - c) Σbb.
    """
    counts = cases.shape[1], controls.shape[1], cases.shape[1] + controls.shape[1] - n_mixed
    c1, c0, c = (count / (count - 1) for count in counts)
    (alone, a), (b, others) = (
        np.split(cases, [counts[0] - n_mixed], 1),
        np.split(controls, [n_mixed], 1),
    )
    terms = (c1, alone), (c0, others), (c, a + b), (c1 - c, a), (c0 - c, b)
    kept = [(factor, values) for factor, values in terms if factor > 0]
    rows, start = np.hstack([values for _, values in kept]), 0
    for factor, values in kept:
        rows[:, start : (start := start + values.shape[1])] *= factor**0.5
    return rows
