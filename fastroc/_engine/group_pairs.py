"""The AUC of each tested group against each group, from one ranking."""

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._kernels.design_sums import count_pair_wins
from fastroc._kernels.jit import Array

from .contrast import Contrast
from .curve_block import lazy
from .designs.independent import sum_by
from .sorted_block import SortedBlock
from .strata import stratum_weights


class GroupPairs:
    """`groups` gives each slot's. Donors count equally within each group."""

    def __init__(self, cohort: Cohort, groups: Array, tested: list[int]) -> None:
        self._cohort, self._groups, self._tested = cohort, groups, tested
        self._contrast, self._n_groups = Contrast.of_groups(groups, tested, None), groups.max() + 1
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
        by_code, totals, scales = self._complete
        if ranking.has_missing():
            by_code, totals, scales = self._tables(
                ranking.sum_present(self._cells, size, self._weights)
            )
        if self._cohort.stratum is not None:
            ranking = block.segments
        out = np.zeros((len(ranking) // self._cohort.n_strata, *scales.shape[1:]))
        subjects = self._contrast.codes, self._weights, self._groups
        room = np.empty((4, by_code.shape[1])), np.zeros((2, self._n_groups + 1), np.int32)
        sums = np.zeros((self._n_groups, 2, len(self._tested)))
        block.run(
            lambda: count_pair_wins(
                ranking.arrays, *subjects, by_code, totals, scales, *room, sums, out
            )
        )
        return np.clip(out, 0, 1, out=out)

    @lazy
    def _complete(self) -> tuple[Array, Array, Array]:
        return self._tables(
            sum_by(self._cells, self._weights, self._cohort.n_strata * self._n_groups)
        )

    def _tables(self, weights: Array) -> tuple[Array, Array, Array]:
        """For each stratum: the weights by code and by group, and what each pair won counts for."""
        totals = weights.reshape(-1, self._n_groups)
        tested = totals[:, self._tested]
        rest = np.delete(totals, self._tested, axis=1).sum(axis=1)
        both = np.array(np.broadcast_arrays(tested[:, None], totals[..., None]))
        both = np.moveaxis(both.reshape(2, -1, self._cohort.n_strata, *both.shape[2:]), 2, -1)
        pairs = both[0] * both[1]
        scales = stratum_weights(both, self._cohort) / np.where(pairs > 0, pairs, 1)
        scales = np.ascontiguousarray(np.moveaxis(scales, -1, 1)).reshape(
            len(totals), *both.shape[2:4]
        )
        return np.column_stack([tested, rest, 0 * rest]), totals, scales
