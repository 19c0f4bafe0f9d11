"""The AUC of each tested group against each group, from one ranking."""

from functools import partial

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._kernels.group_pairs import WIDTH, count_pair_wins
from fastroc._kernels.jit import Array

from .curve_block import lazy
from .designs.independent import sum_by
from .sorted_block import SortedBlock
from .strata import stratum_weights


class GroupPairs:
    """`groups` gives each slot's. Donors count equally within each group."""

    def __init__(self, cohort: Cohort, groups: Array, tested: list[int]) -> None:
        self._cohort, self._groups, self._tested = cohort, groups.astype(np.uint32), tested
        self._n_groups = int(groups.max()) + 1
        self._weights = cohort.weights
        if cohort.has_donors:
            self._weights = cohort.by_slot(
                cohort.equal_donors(groups) * (1 if cohort.frequency is None else cohort.frequency)
            )
        self._cells = cohort.stratum_of_slot * self._n_groups + groups
        self.size = int(cohort.n_strata * self._n_groups * len(tested))

    def areas(self, block: SortedBlock, markers: slice = slice(None)) -> Array:
        """Markers × groups × tested groups, NaN where a pair shares no stratum."""
        ranking, size = block.ranking.of(markers), self._cohort.n_strata * self._n_groups
        totals, scales = self._complete
        if ranking.has_missing():
            totals, scales = self._tables(ranking.sum_present(self._cells, size, self._weights))
        if self._cohort.stratum is not None:
            ranking = block.segments
        out = np.zeros((len(ranking) // self._cohort.n_strata, *scales.shape[1:]))
        room = np.empty(self._n_groups), np.empty((self._n_groups, WIDTH))
        for first in range(0, len(self._tested), WIDTH):
            some, is_tested = self._tested[first : first + WIDTH], np.zeros((self._n_groups, WIDTH))
            is_tested[some, np.arange(len(some))] = 1
            subjects = self._groups, self._weights, is_tested
            block.run(
                partial(
                    count_pair_wins, ranking.arrays, *subjects, totals, scales, first, *room, out
                )
            )
        return np.clip(out, 0, 1, out=out)

    @lazy
    def _complete(self) -> tuple[Array, Array]:
        return self._tables(
            sum_by(self._cells, self._weights, self._cohort.n_strata * self._n_groups)
        )

    def _tables(self, weights: Array) -> tuple[Array, Array]:
        """For each stratum: the groups' weights, and what each pair won counts for."""
        totals = weights.reshape(-1, self._n_groups)
        tested = totals[:, self._tested]
        both = np.array(np.broadcast_arrays(tested[:, None], totals[..., None]))
        both = np.moveaxis(both.reshape(2, -1, self._cohort.n_strata, *both.shape[2:]), 2, -1)
        pairs = both[0] * both[1]
        scales = stratum_weights(both, self._cohort) / np.where(pairs > 0, pairs, 1)
        scales = np.ascontiguousarray(np.moveaxis(scales, -1, 1)).reshape(
            len(totals), *both.shape[2:4]
        )
        return totals, scales
