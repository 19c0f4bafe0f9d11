"""The simplest design, from which the others derive."""

import numpy as np

from fastroc._engine.contrast import Contrast
from fastroc._engine.curve_block import CurveBlock, lazy
from fastroc._engine.curves import share_won
from fastroc._engine.estimates import Estimates, satterthwaite
from fastroc._engine.influences import Cells, Influences
from fastroc._engine.ranking import KEYS, Ranking
from fastroc._engine.resampling import Resamples
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.cohort import Cohort
from fastroc._input.options import Seed
from fastroc._kernels.arrays import add_up_by
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import describe_curves
from fastroc._kernels.placements import MODES, PAIRS, SPREADS

# Weights leave rounding error where placements do not vary.
ROUNDING = 1e-26


class Design:
    """Independent subjects, equally likely to be sampled. A row may stand for several."""

    def __init__(self, cohort: Cohort, contrast: Contrast | None = None) -> None:
        self.cohort, self._contrast = cohort, contrast
        self._sums: dict[int, Array] = {}

    @lazy
    def contrast(self) -> Contrast:
        return self._contrast or Contrast.of_classes(self.cohort)

    def estimate(self, block: CurveBlock) -> Estimates:
        """The AUC of each of the block's curves, with DeLong's variance."""
        value, tied, counts, spreads, untied = describe(block.summaries)
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = spreads / (counts - 1)
        variance, df = parts[0] + parts[1], satterthwaite(parts, counts - 1)
        return Estimates(
            value, variance, np.sqrt(variance), df, counts, counts, counts, tied, untied
        )

    @lazy
    def row_sizes(self) -> Array:
        """What the cases and the controls would be worth as independent subjects."""
        return np.asarray(self.class_sums(1) ** 2 / self.class_sums(2))[:, 0]

    @lazy
    def units(self) -> Array:
        """The cohort's cases and controls, as in `Estimates`."""
        return self.row_sizes

    @lazy
    def cells(self) -> Cells:
        cohort = self.cohort
        return Cells(len(cohort), cohort.case_slots, None, cohort.weights, cohort.counts)

    @property
    def n_columns(self) -> int:
        return self.cells.size

    def place(self, block: SortedBlock, out: Array) -> tuple[Array, Array]:
        """Write DeLong's deviations. Returns the AUCs, and the spreads that `influences` takes."""
        cells = self.cells
        # A case lowers the AUC by the controls ahead of it, and a control raises it likewise.
        scales = np.array([[-1, 1]]) / self.cohort.totals[0].prod()
        if cells.counts is not None:
            scales *= np.sqrt(cells.counts / np.where(cells.counts > 1, cells.counts - 1, np.nan))
        edges = np.array([[0, cells.case_cells], [cells.case_cells, cells.size]])
        # The keys are spent by the time that their influences overwrite them.
        with block.threads.lending(KEYS, out):
            placed = block.place(out, cells.of_slot, edges, cells.weights, scales)[:, 0].T
        return share_won(placed[PAIRS + 1], placed[PAIRS]), placed[SPREADS:MODES]

    def influences(self, auc: Array, values: Array, spreads: Array) -> Influences:
        """From markers × `cells` deviations, which this may overwrite, and rows' `spreads`."""
        cohort = self.cohort
        if cohort.copies is not None:
            values /= np.sqrt(cohort.copies)
        sizes, df = self._sizes_and_df([self.class_sums(power) for power in (1, 2, 4)])
        parts = slice(0, cohort.case_slots), slice(cohort.case_slots, len(cohort))
        return Influences(auc, values, parts, df[:, 0], np.tile(sizes, len(auc)))

    def sampler(self, stratified: bool = True) -> Sampler:
        cohort = self.cohort
        bounds = np.array([0, cohort.case_slots, len(cohort)] if stratified else [0, len(cohort)])
        weights = cohort.by_slot(cohort.sample_weight)
        return Sampler.of_rows(len(cohort), cohort.case_slots, bounds, cohort.copies, weights)

    def resamples(
        self, count: int, rng: Seed, threads: Threads, stratified: bool = True
    ) -> Resamples:
        return Resamples(self.sampler(stratified), count, rng, threads)

    def code_sums(self, power: int, ranking: Ranking | None = None) -> Array:
        """Markers × codes sums of the subjects' sampling weights to a power.

        There is one row for all markers, unless the `ranking` has missing scores.
        """
        codes, size = self.contrast.codes, self.contrast.n_codes
        if ranking is not None and ranking.has_missing():
            return ranking.sum_present(codes, size, self._powers(power))
        if power not in self._sums and self._contrast is None:
            self._sums[power] = np.append(self.cohort.class_sums(self._powers(power)), 0)[None]
        elif power not in self._sums:
            self._sums[power] = sum_by(codes, self._powers(power), size)[None]
        return self._sums[power]

    def class_sums(self, power: int, block: CurveBlock | None = None) -> Array:
        """Likewise by class and curve."""
        if block is None and self._contrast is None:
            return self.cohort.class_sums(self._powers(power))[:, None]
        sums = self.contrast.by_class(self.code_sums(power, block.ranking if block else None))
        return by_curve(sums.transpose(1, 0, 2), len(block.ranking) if block else 1)

    def _powers(self, power: int) -> Array | None:
        cohort = self.cohort
        if cohort.sample_weight is None or not power:
            return cohort.copies
        if power == 1:
            return cohort.weights
        return self._squares if power == 2 else self._per_copy(self._squares * self._squares)

    @lazy
    def _squares(self) -> Array:
        return self._per_copy(np.square(self.cohort.weights))  # type: ignore[arg-type]

    def _per_copy(self, squares: Array) -> Array:
        """The squares of rows' totals, as the sums of their subjects' squares."""
        return squares if self.cohort.copies is None else squares / self.cohort.copies

    @staticmethod
    def _sizes_and_df(sums: list[Array]) -> tuple[Array, Array]:
        """Kish's effective numbers, and the degrees of freedom of each class's variance."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return sums[0] * (sums[0] / sums[1]), np.fmax(sums[1] * (sums[1] / sums[2]) - 1, 1.0)

    def _means(self, summaries: Array) -> Array:
        """The `means` of the kernels in `design_sums`."""
        with np.errstate(invalid="ignore", divide="ignore"):
            means = (
                summaries["losses"] / summaries["cases"],
                summaries["wins"] / summaries["controls"],
            )
        return np.stack([each.reshape(-1, self.contrast.n_tested) for each in means], axis=1)


def sum_by(codes: Array, values: Array | None, size: int) -> Array:
    """The sum of the values, or the count, for each code."""
    out = np.zeros(size)
    add_up_by(codes, values, out)
    return out


def describe(summaries: Array) -> tuple[Array, ...]:
    out = np.empty((8, len(summaries)))
    describe_curves(summaries, out)
    return out[0], out[1], out[2:4], out[4:6], out[6:]


def by_curve(values: Array, n_markers: int | None = None) -> Array:
    """Rows of markers × groups as rows of curves. One marker may stand for `n_markers`."""
    shape = len(values), n_markers or values.shape[1], values.shape[2]
    return np.broadcast_to(values, shape).reshape(len(values), -1)
