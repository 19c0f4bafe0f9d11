"""Score rankings on given subsets of the subjects, such as the training rows of folds."""

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.statistic import FULL_AREA
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES

from .designs.adjusted_resamples import AdjustedResamples
from .designs.layout import Layout
from .samplers import Sampler
from .sorted_block import SortedBlock
from .strata import stratum_weights
from .threads import Threads


class Subsets(AdjustedResamples):
    """A subset is a resample whose counts are 0 and 1. `masks` is subsets × analysed rows."""

    def __init__(self, cohort: Cohort, masks: Array, threads: Threads) -> None:
        size = len(cohort)
        sampler = Sampler(size, cohort.case_slots, np.array([0, size]), weights=cohort.weights)
        super().__init__(Layout(cohort), None, sampler, len(masks), 0, threads)
        lanes = np.ones((self.n_tiles * LANES, size), np.uint8)
        lanes[: len(masks)] = masks[:, cohort.order]
        self._given = lanes.reshape(-1, LANES, size).transpose(0, 2, 1).copy()

    def tiles(self, batch: range) -> Array:
        return self._given[batch.start : batch.stop]

    def _stratum_weights(self, tile: Array) -> Array:
        """Not even the numbers of cases outside a subset may bear on it."""
        cohort = self._layout.cohort
        weights = tile if cohort.weights is None else tile * cohort.weights[:, None]
        totals = np.add.reduceat(weights, cohort.edges[:, :-1].ravel(), dtype=np.float64)
        return stratum_weights(totals.reshape(2, -1, LANES).transpose(0, 2, 1), cohort).T.copy()

    def aucs(self, block: SortedBlock) -> Array:
        """Markers × subsets."""
        if block.cohort.stratum is None:
            return self.replicates(block.ranking, FULL_AREA)[0][:, 0]
        return self._mean_over_strata(block, FULL_AREA, np.arange(len(block)))[:, 0]
