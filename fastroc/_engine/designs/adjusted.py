"""Strata and covariates, with any weights and clusters."""

from dataclasses import fields, replace

import numpy as np

from fastroc._engine.covariance import sum_squares
from fastroc._engine.curve_block import CurveBlock, lazy
from fastroc._engine.curves import share_won
from fastroc._engine.estimates import Estimates, satterthwaite, shortfall
from fastroc._engine.influences import Influences
from fastroc._engine.resampling import Resamples
from fastroc._engine.residuals import incomplete
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.strata import coarseness, pooled_df, pooled_sizes
from fastroc._engine.threads import Threads
from fastroc._input.options import Seed
from fastroc._input.statistic import FULL_AREA
from fastroc._kernels.arrays import add_rows_by
from fastroc._kernels.jit import Array
from fastroc._kernels.placements import MODES, PAIRS

from .adjusted_resamples import AdjustedResamples
from .cluster_tables import of_means
from .clustered import df_if_independent, effective_sizes
from .fit_error import FitError
from .independent import ROUNDING, Design, sum_by
from .layout import Layout


class Adjusted(Design):
    """Each row's influence is written out, so that other errors can join it before squaring."""

    @lazy
    def layout(self) -> Layout:
        return Layout(self.cohort)

    @lazy
    def fit_error(self) -> FitError | None:
        return None if self.cohort.covariates is None else FitError(self.cohort, self.layout)

    def estimate(self, block: CurveBlock) -> Estimates:
        assert isinstance(block, SortedBlock)
        estimates = self._of_complete(block)
        # Whoever lacks a score also leaves the fit and the weights.
        patterns = incomplete(self.cohort, block.scores) if block.study.omit_missing else ()
        for markers, cohort in patterns:
            with block.threads.apart():
                own = cohort and type(self)(cohort)._of_complete(block.some(markers, cohort))
            for field in fields(estimates):
                if (values := getattr(estimates, field.name)) is not None:
                    values[..., markers] = getattr(own, field.name, np.nan)
            estimates.counts[:, markers] = 0 if own is None else own.counts
        return estimates

    def _of_complete(self, block: SortedBlock) -> Estimates:
        values = block.threads.buffer("influences", (len(block), self.n_columns))
        value, described = self.place(block, values)
        parts, reported = self._variances(values)
        parts[:, parts.sum(axis=0) < ROUNDING] = 0
        variance, df = parts.sum(axis=0), satterthwaite(parts, self._df[:, None])
        se = np.sqrt(variance if reported is None else reported * np.sign(variance))
        sizes = self._effective_sizes(variance, described)
        counts, units = (np.tile(each[:, None], len(block)) for each in (self.counts, self.units))
        known = Estimates(value, variance, se, df, counts, sizes, units, *self._ties(described))
        return replace(
            known,
            extra_df=self._extra_df(df, sizes),
            coarseness=np.full(len(block), self.coarseness),
        )

    def _variances(self, values: Array) -> tuple[Array, Array | None]:
        """The parts of the variance, and the one to report if that differs."""
        return sum_squares(values, self._parts).T, None

    def _extra_df(self, df: Array, sizes: Array) -> Array | None:
        return None if self.cohort.cluster is None else shortfall(df, df_if_independent(sizes))

    @staticmethod
    def _ties(described: Array) -> tuple[Array, Array]:
        return 1 - described[1], described[2:]

    @property
    def counts(self) -> Array:
        return self.cohort.reported_counts

    @property
    def coarseness(self) -> float:
        return float(coarseness(self.layout.weights, self.layout.sizes[1]))

    @lazy
    def units(self) -> Array:
        return np.minimum(pooled_sizes(self.layout.weights, self.layout.units), self.sizes)

    @lazy
    def sizes(self) -> Array:
        sizes = pooled_sizes(self.layout.weights, self.layout.sizes)
        if (fit := self.fit_error) is not None:
            sizes[1] = max(sizes[1] / (fit.inflation + fit.excess), 1)
        return sizes

    @lazy
    def _columns(self) -> Array | None:
        """The column that each slot is added to, where slots share one."""
        cohort = self.cohort.everyone
        if cohort.cluster is not None:
            return cohort.clusters_by_kind[0]
        if self.fit_error is None or not self.layout.is_lone.any():
            return None
        stratum = cohort.stratum_of_slot
        own = np.arange(len(stratum))
        return np.where(self.layout.is_lone[stratum], cohort.edges[0, stratum], own)

    @property
    def n_columns(self) -> int:
        cohort = self.cohort.everyone
        return len(cohort) if cohort.cluster is None else int(cohort.clusters_by_kind[1][-1])

    def place(self, block: SortedBlock, out: Array) -> tuple[Array, Array]:
        """The rows of the second result: the variance without clusters, and the `untied` shares."""
        columns, everyone = self._columns, self.cohort.everyone
        by_slot = out
        if columns is not None:
            by_slot = block.threads.buffer("slots' influences", (len(block), len(everyone)))
        value, untied = self.by_slot(block, by_slot)
        unclustered = np.zeros(len(block))
        if columns is not None:
            out[:] = 0
            add_rows_by(columns, by_slot, out)
            copies = 1 if everyone.copies is None else everyone.copies
            unclustered = np.einsum("ij,ij->i", by_slot, by_slot / copies)
        return value, np.vstack([unclustered, untied])

    def by_slot(self, block: SortedBlock, out: Array) -> tuple[Array, Array]:
        """The AUCs, and the shares outside the largest tie: of all, of cases and of controls."""
        layout, cohort = self.layout, self.cohort
        weights, totals = layout.weights, layout.totals
        scales = np.outer(weights * ~layout.is_lone / totals.prod(axis=0), [-1, 1])
        placed = block.place(out, None, cohort.edges, cohort.weights, scales)
        areas = share_won(placed[..., PAIRS + 1], placed[..., PAIRS])
        value = np.minimum(areas @ weights, 1)
        if self.fit_error is not None:
            self.fit_error.add(block, self.fit_error.slopes(block, FULL_AREA)[:, 0], out)
            out[:, cohort.case_slots :] *= self.fit_error.inflation
        self._correct(out)
        if layout.is_lone.any():
            # Where a class has one unit, only other strata can tell how its own might vary.
            lone = weights[layout.is_lone]
            with np.errstate(invalid="ignore", divide="ignore"):
                deviations = (areas[:, layout.is_lone] - value[:, None]) * lone / np.sqrt(1 - lone)
            out[:, layout.lone_slots] += deviations
        untied = 1 - placed[..., MODES:] / np.vstack([totals.sum(axis=0), totals]).T
        untied[:, layout.is_lone, 1:] = untied[:, layout.is_lone, :1]
        return value, (weights @ untied).T

    def _correct(self, by_slot: Array) -> None:
        by_slot *= self.layout.corrections

    def by_cluster(self, block: SortedBlock, size: int) -> Array:
        """One marker's influences, in the order of the clusters' own codes."""
        cohort, values, out = self.cohort.everyone, np.empty((1, self.n_columns)), np.zeros(size)
        auc, described = self.place(block, values)
        assert cohort.cluster is not None
        out[cohort.cluster[cohort.order]] = self.influences(auc, values, described).values[
            0, self._columns
        ]
        return out

    def influences(self, auc: Array, values: Array, spreads: Array) -> Influences:
        sizes = self._effective_sizes(np.einsum("ij,ij->i", values, values), spreads)
        return Influences(auc, values, self._parts, self._df, sizes)

    def _effective_sizes(self, variance: Array, spreads: Array) -> Array:
        sizes = np.tile(self.sizes[:, None], len(variance))
        if self.cohort.cluster is None:
            return sizes
        return effective_sizes(
            sizes, self.units[:, None], variance * (variance > ROUNDING), spreads[0]
        )

    @property
    def _parts(self) -> tuple[slice, ...]:
        n_cases, size = self.cohort.case_slots, self.n_columns
        return (
            (slice(0, size),) if len(self._df) == 1 else (slice(0, n_cases), slice(n_cases, size))
        )

    @lazy
    def _df(self) -> Array:
        layout, cohort = self.layout, self.cohort
        df = pooled_df(layout.weights, layout.units, layout.is_lone)
        if self.fit_error is not None:
            df[1] = max(df[1] - cohort.regression.centred.shape[1], 1)
        if cohort.cluster is None:
            return df
        classes = slice(0, cohort.case_slots), slice(cohort.case_slots, None)
        columns, bounds = cohort.clusters_by_kind
        shares = (sum_by(columns[at], layout.shares[at], bounds[-1]) for at in classes)
        within = satterthwaite(1 / self.units, df)
        return np.array([min(of_means(*shares)[2], within)])

    def sampler(self, stratified: bool = True) -> Sampler:
        return self.layout.sampler(stratified)

    def resamples(
        self, count: int, rng: Seed, threads: Threads, stratified: bool = True
    ) -> Resamples:
        return AdjustedResamples(
            self.layout, self.fit_error, self.sampler(stratified), count, rng, threads
        )
