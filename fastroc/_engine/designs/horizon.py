"""Two classes at a time, weighted for the censoring before it."""

import numpy as np

from fastroc._engine.censoring import CensoredSampler, CensoringError
from fastroc._engine.curve_block import lazy
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._kernels.jit import Array

from .followed import Followed
from .independent import describe, sum_by
from .layout import Layout


class Horizon(Followed):
    _is_scaled = True

    @lazy
    def _censoring(self) -> CensoringError:
        # A lone stratum's error is read from its estimate, which holds that of the censoring.
        return CensoringError(self.cohort, self.layout.is_lone)

    def by_slot(self, block: SortedBlock, out: Array) -> tuple[Array, Array]:
        weighted = block.threads.buffer("weighted influences", (len(block), len(self.cohort)))
        placed = super().by_slot(block, weighted)
        self._censoring.joined(weighted, out)
        return placed

    def _correct(self, by_slot: Array) -> None:
        """That waits until the censoring's error has joined."""

    @lazy
    def _slots(self) -> Array:
        """Each slot's place among everyone's."""
        return self.cohort.everyone.slots[self.cohort.rows_of_slots]

    @lazy
    def shares(self) -> Array:
        shares, is_control = (
            np.zeros((2, len(self.cohort.everyone))),
            self._slots >= self.cohort.case_slots,
        )
        shares[1 * is_control, self._slots] = self.layout.shares
        return shares

    @lazy
    def _leverages(self) -> Array:
        everyone, own = self.cohort.everyone, self.layout.leverages
        if everyone.cluster is None:
            return sum_by(self._slots, own, len(everyone))
        clusters, shares = everyone.clusters_by_kind[0][self._slots], self.layout.shares
        sums = [sum_by(clusters, each, self.n_columns) for each in (own * shares, shares)]
        return np.asarray(sums[0] / np.where(sums[1] > 0, sums[1], 1))

    def _of_strata(self, block: SortedBlock) -> tuple[Array, Array, Array]:
        influences = np.empty((1, len(self.cohort.everyone)))
        self.by_slot(block, influences)
        return describe(block.summaries)[0], self.layout.weights, influences[0]

    def sampler(self, stratified: bool = True) -> Sampler:
        return CensoredSampler.around(Layout(self.cohort.everyone).sampler(stratified), self.cohort)
