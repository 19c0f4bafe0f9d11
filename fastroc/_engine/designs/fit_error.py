"""What the error of the covariates' coefficients adds to a statistic of the residuals."""

import numpy as np

from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.cohort import Cohort
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array

from .layout import Layout

# The most that cases are shifted to find a slope, in the controls' standard deviations.
_MOST_SHIFT = 0.3


class FitError:
    """An error in the coefficients shifts the cases, by their covariates' gap to the controls."""

    def __init__(self, cohort: Cohort, layout: Layout) -> None:
        fit, n_cases = cohort.regression, cohort.case_slots
        self._cases, controls = n_cases, cohort.order[n_cases:]
        gap = np.where(np.arange(len(cohort)) < n_cases, 1, -1) * layout.shares
        # How far the cases fall for each unit of a control's residual.
        self._levers = fit.projection[controls] @ (gap @ fit.centred[cohort.order])
        spare = cohort.counts[1] - fit.strata.max() - 1
        # The fit draws the controls' residuals in, and most of all those with the longest levers.
        self.inflation = spare / (spare - fit.centred.shape[1])
        copies = 1 if cohort.copies is None else cohort.copies[n_cases:]
        self._factors = layout.shares[n_cases:], self._levers**2 / copies
        # The variance of the shift, as a share of that of the controls' median.
        self.excess = cohort.counts[1] * self._factors[1].sum() / (np.pi / 2)

    def slopes(self, block: SortedBlock, statistic: Statistic) -> Array:
        """Markers × statistics changes for each unit by which all cases rise.

        The span is two standard errors of the shift itself. Where most scores tie, a wider one
        would miss how much a small error reorders them.
        """
        squares = np.square(block.control_residuals)
        spread, error = (np.einsum("ij,j->i", squares, each) for each in self._factors)
        step = np.minimum(_MOST_SHIFT * np.sqrt(spread), 2 * np.sqrt(error))
        rise = block.rise(statistic, step)
        return np.asarray(rise / np.where(step > 0, 2 * step, np.inf)[:, None])

    def add(self, block: SortedBlock, slopes: Array, out: Array) -> None:
        """Add to markers × slots influences."""
        out[:, self._cases :] -= np.outer(slopes, self._levers) * block.control_residuals
