"""The C-index."""

import numpy as np

from fastroc._engine.blocks import Limits
from fastroc._engine.censoring import CensoringError, drawn_weights
from fastroc._engine.comparable import comparable_pairs
from fastroc._engine.curve_block import lazy
from fastroc._engine.resampling import Resamples
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._engine.timed_blocks import ConcordanceBlock
from fastroc._input.follow_up import FollowUp
from fastroc._input.options import Seed
from fastroc._input.statistic import Statistic
from fastroc._kernels.concordance import score_resamples
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES

from .cluster_tables import of_means
from .followed import Followed
from .independent import sum_by


class Concordance(Followed):
    """The events pass for cases, and the later subjects for controls."""

    coarseness = 0.0

    @property
    def shares(self) -> Array:
        return comparable_pairs(self.cohort).shares

    @lazy
    def _censoring(self) -> CensoringError | None:
        return CensoringError(self.cohort) if self.cohort.estimand.is_uno else None

    def by_slot(self, block: SortedBlock, out: Array) -> tuple[Array, Array]:
        assert isinstance(block, ConcordanceBlock)
        found = block.concordances(self._censoring, out)
        return found.value, found.untied

    def _of_strata(self, block: SortedBlock) -> tuple[Array, Array, Array]:
        assert isinstance(block, ConcordanceBlock)
        found = block.concordances(self._censoring)
        gaps = (found.value - found.of_strata[0])[self.cohort.stratum_of_slot]
        influences = found.influences + gaps * self.shares.sum(axis=0)
        if self._censoring is not None:
            self._censoring.add(2 * gaps * self.shares[:1], influences)
        return found.of_strata[0], comparable_pairs(self.cohort).weights, influences[0]

    @lazy
    def _per_subject(self) -> Array:
        return self.shares if self.cohort.copies is None else self.shares / self.cohort.copies

    @lazy
    def sizes(self) -> Array:
        """Two classes whose AUC would vary as much as this C-index does for a useless marker."""
        (first, both), (_, second) = self.shares @ self._per_subject.T
        inverses = np.array([first, second])
        return np.asarray(
            (first + second)
            / (first + second - 2 * both + first * second)
            / inverses
            * (1 + first * second / (first + second))
        )

    @lazy
    def row_sizes(self) -> Array:
        return self.sizes

    @lazy
    def _by_unit(self) -> Array:
        if self._columns is None:
            return self._per_subject
        return np.array([sum_by(self._columns, each, self.n_columns) for each in self.shares])

    @lazy
    def units(self) -> Array:
        if self._columns is None:
            return self.sizes
        return np.asarray(np.minimum(1 / np.square(self._by_unit).sum(axis=1), self.sizes))

    @lazy
    def _leverages(self) -> Array:
        return np.asarray(np.maximum(*self._by_unit))

    @lazy
    def _df(self) -> Array:
        """A useless marker's influences are in proportion to the differences of the shares."""
        squares = np.square(self._per_subject[0] - self._per_subject[1])
        totals = squares if self.cohort.copies is None else squares * self.cohort.copies
        df = totals.sum() ** 2 / (totals @ squares) - 1
        return np.array(
            [max(df if self._columns is None else min(df, of_means(*self._by_unit)[2]), 1)]
        )

    def resamples(
        self, count: int, rng: Seed, threads: Threads, stratified: bool = True
    ) -> Resamples:
        return ConcordanceResamples(self.cohort, self.sampler(stratified), count, rng, threads)


class ConcordanceResamples(Resamples):
    def __init__(
        self, cohort: FollowUp, sampler: Sampler, count: int, rng: Seed, threads: Threads
    ) -> None:
        super().__init__(sampler, count, rng, threads)
        self._cohort = cohort

    def share(self, n_markers: int, *, out_of_bag: bool = False) -> Limits:
        return super().share(n_markers, out_of_bag=out_of_bag) & Limits(memory=self.task_bytes)

    @property
    def task_bytes(self) -> int:
        return 36 * LANES * len(self._cohort)

    def of_block(
        self,
        block: SortedBlock,
        statistic: Statistic,
        markers: Array | None = None,
        *,
        out_of_bag: bool = False,
    ) -> Array:
        cohort, pairs, (slots, marks, bounds) = (
            self._cohort,
            comparable_pairs(self._cohort),
            block.segments.arrays,
        )
        if not statistic.is_full_area:
            cohort.require_classes(f"the {statistic}")
        some = np.arange(len(block)) if markers is None else markers
        ranked = slots, marks, bounds.reshape(len(block), -1)[some].reshape(-1, 4)
        levels, values = (
            pairs.subjects[:, 0].astype(np.intp),
            np.empty((self.n_tiles, len(some), LANES)),
        )
        scales = (pairs.scales / pairs.scales.max())[
            cohort.stratum_of_slot[: cohort.case_slots], None
        ]

        def fill(batch: range) -> None:
            tiles = self.left_out(batch, self.tiles(batch)) if out_of_bag else self.tiles(batch)
            room = self.threads.buffer("levels' sums", (3, int(pairs.tops.max()) + 1, LANES))
            for index, tile in zip(batch, tiles, strict=True):
                weights = drawn_weights(self.sampler, cohort, tile)
                as_events = weights[cohort.is_case] * scales
                if cohort.estimand.is_uno:
                    as_events *= cohort.inverse_survival(weights)[cohort.is_case] ** 2
                score_resamples(
                    ranked,
                    levels,
                    pairs.tops,
                    weights[cohort.order],
                    as_events,
                    room,
                    values[index],
                )

        if len(some):
            self.in_batches(fill, 8 * len(cohort) * len(some))
        return np.minimum(np.hstack(list(values))[:, None, : self.count], 1)
