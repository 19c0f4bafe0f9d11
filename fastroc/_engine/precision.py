"""AUCs with their variances, and the counts that say how far to trust those."""

from dataclasses import dataclass

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import FEW

from .covariance import satterthwaite
from .curves import share_won
from .deviations import Cells, block_deviations
from .sorted_block import SortedBlock

# Weights leave rounding error where a variance is zero.
_ROUNDING = 1e-30


@dataclass(frozen=True)
class Precision:
    """One row for each marker. Arrays with a second axis hold cases and then controls.

    `sizes` are the effective numbers of independent units, and `subjects` of rows.
    """

    summaries: Array
    auc: Array
    parts: Array
    parts_df: Array
    sizes: Array
    subjects: Array
    counts: Array

    @classmethod
    def from_summaries(cls, summaries: Array) -> "Precision":
        """For independent subjects of equal weight."""
        sizes = both_classes(summaries, "cases", "controls")
        with np.errstate(invalid="ignore", divide="ignore"):
            spreads = both_classes(summaries, "case_spread", "control_spread")
            parts = spreads / (sizes * (sizes - 1) * sizes[:, ::-1] ** 2)
        auc = share_won(summaries["wins"], summaries["losses"])
        return cls(summaries, auc, parts, sizes - 1, sizes, sizes, sizes)

    @property
    def variance(self) -> Array:
        return np.asarray(sum(self.parts.T))

    @property
    def df(self) -> Array:
        return satterthwaite(self.parts, self.parts_df)

    @property
    def smaller(self) -> Array:
        return np.asarray(np.minimum(*self.sizes.T))

    @property
    def is_constant(self) -> Array:
        summaries = self.summaries
        return np.asarray(
            summaries["mode"] >= (summaries["cases"] + summaries["controls"]) * (1 - 1e-15)
        )

    @property
    def is_thin(self) -> Array:
        """Whether few subjects of a class lie outside its largest tie group."""
        modes = both_classes(self.summaries, "case_mode", "control_mode")
        totals = both_classes(self.summaries, "cases", "controls")
        with np.errstate(invalid="ignore"):
            outside = (totals - modes) * (self.subjects / totals)
        return np.asarray(np.minimum(*outside.T) < FEW)

    @property
    def is_doubtful(self) -> Array:
        """Whether too few subjects inform the variance for it to be taken at its word."""
        return np.asarray(
            (misranked(self.auc, self.smaller) < FEW) | self.is_thin | (self.variance == 0)
        )


def misranked(share: Array, size: Array) -> Array:
    """How many subjects' worth a share is away from 0 or 1."""
    return np.asarray(size * np.minimum(share, 1 - share))


def both_classes(summaries: Array, of_cases: str, of_controls: str) -> Array:
    return np.array([summaries[of_cases], summaries[of_controls]]).T


def measure_precision(block: SortedBlock, cells: Cells | None) -> Precision:
    """`cells` is None unless the cohort has sampling weights or clusters."""
    summaries, cohort = block.summaries, block.cohort
    if cells is None:
        return Precision.from_summaries(summaries)
    values = block.threads.buffer("deviations", (len(block), cells.size))
    deviations = block.run(lambda: block_deviations(block, cells, values))
    parts = deviations.variances()
    parts[parts < _ROUNDING] = 0
    sizes = subjects = np.broadcast_to(deviations.sizes, (len(block), 2)).copy()
    if cohort.cluster is not None:
        subjects = block.effective_counts
    counts = block.counts
    auc = share_won(summaries["wins"], summaries["losses"])
    return Precision(
        summaries, auc, parts, np.broadcast_to(deviations.df, parts.shape), sizes, subjects, counts
    )


def design_cells(cohort: Cohort) -> Cells | None:
    return Cells(cohort) if cohort.has_design else None
