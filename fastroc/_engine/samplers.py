"""Ways to resample a cohort. Each fills the same tile: a count for each unit and lane."""

from dataclasses import dataclass

import numpy as np

from .._input.cohort import Cohort
from .._input.statistic import Statistic
from .._kernels.draws import add_copies, draw_tile
from .._kernels.jit import Array
from .._kernels.lanes import LANES
from .._kernels.ranking import CASE, OPENS_TIE
from .._kernels.tie_groups import list_subjects
from .deviations import cluster_units
from .ranking import Ranking
from .sorted_block import SortedBlock
from .threads import Threads

# One binomial draw for a row of many subjects costs about as much as this many single draws.
_SUBJECTS_PER_BINOMIAL = 300
_MOST_LISTED = 2**22
# A row of up to this many subjects is drawn more than 255 times with probability under 1e-110.
_COPIES_IN_A_BYTE = 40


@dataclass(frozen=True)
class Sampler:
    """Draws units with replacement within `strata`. A unit stands for `copies` subjects, or one.

    Each of the `n_slots` takes the count of its unit, times its weight. `weights` is None only
    where units are single subjects, whose counts the sweep can add in narrow integers.
    """

    n_slots: int
    case_slots: int
    strata: Array
    unit_of_slot: Array | None = None
    copies: Array | None = None
    weights: Array | None = None

    @classmethod
    def of(cls, cohort: Cohort, stratified: bool = True) -> "Sampler":
        units, strata = None, np.array([0, cohort.case_slots, len(cohort)])
        copies, weights = cohort.copies, cohort.by_slot(cohort.sample_weight)
        if cohort.cluster is not None:
            (units, strata), copies, weights = cluster_units(cohort), None, cohort.weights
        if weights is None and not cohort.is_plain:
            # Counts that fit a byte can be added in 32 bits, twice as fast as in floats.
            weights = np.ones(len(cohort), np.uint32 if _fit_a_byte(copies) else np.float64)
        copies = None if copies is None else copies.astype(np.int64)
        return cls(
            len(cohort),
            cohort.case_slots,
            strata if stratified else strata[[0, -1]],
            units,
            copies,
            weights,
        )

    @property
    def n_units(self) -> int:
        return int(self.strata[-1])

    @property
    def dtype(self) -> type:
        return np.uint8 if _fit_a_byte(self.copies) else np.float64

    def leave_out(self, seed: Array, drawn: Array, tile: Array) -> None:
        """Fill the tile with the counts of the subjects who were not `drawn`."""
        if self.copies is None:
            np.equal(drawn, 0, out=tile.view(bool))
            return
        # A row's draws are not told apart, so each of its subjects escapes them by chance.
        copies = self.copies[:, None]
        escaped = np.random.default_rng(seed[:4]).binomial(copies, (1 - 1 / copies) ** drawn)
        tile[:] = np.clip(escaped, copies - drawn, copies - (drawn > 0))

    def draw(self, seed: Array, tile: Array, threads: Threads) -> None:
        totals = np.empty(LANES, np.int64)
        if self.copies is None:
            draw_tile(self.strata, seed.copy(), totals, tile)
            return
        strata = np.cumsum([0, *np.add.reduceat(self.copies, self.strata[:-1])])
        if _worth_listing(strata[-1], self.n_units, self.n_units):
            subjects = threads.buffer("subjects", (strata[-1], LANES), np.uint8)
            draw_tile(strata, seed.copy(), totals, subjects)
            add_copies(subjects, self.copies, tile)
            return
        rng = np.random.default_rng(seed[-4:])
        for start, stop, size in zip(self.strata, self.strata[1:], np.diff(strata), strict=False):
            tile[start:stop] = rng.multinomial(size, self.copies[start:stop] / size, LANES).T


def _fit_a_byte(copies: Array | None) -> bool:
    return copies is None or bool(copies.max() <= _COPIES_IN_A_BYTE)


def _worth_listing(subjects: int, counts: int, rows: int) -> bool:
    """Whether drawing each subject beats drawing `counts` binomials, in memory fit for `rows`."""
    return subjects <= min(_SUBJECTS_PER_BINOMIAL * counts, max(_MOST_LISTED, 4 * rows))


def sample_one_marker(
    block: SortedBlock, statistic: Statistic, stratified: bool
) -> tuple[Sampler, Ranking]:
    """A sampler and ranking for a marker that is paired with no other.

    Its subjects need no identity, so they are listed in rank order, which the sweep reads fastest.
    Where steps of the curve hold many subjects, each class of each step is drawn as one count.
    """
    if block.cohort.has_design:
        return Sampler.of(block.cohort, stratified), block.ranking
    tp, fp = block.curves[0]
    if statistic.is_area:
        # An area does not change when consecutive steps of one class become one step.
        turns = np.ones(len(tp), bool)
        turns[1:-1] = (tp[2:] > tp[:-2]) & (fp[2:] > fp[:-2])
        if np.count_nonzero(turns) * _SUBJECTS_PER_BINOMIAL < tp[-1] + fp[-1]:
            tp, fp = tp[turns], fp[turns]

    size, n_cases, copies = int(tp[-1] + fp[-1]), int(tp[-1]), None
    if _worth_listing(size, len(tp), len(block.cohort)):
        slots, marks = np.empty(size, np.uint32), np.empty(size, np.uint8)
        list_subjects(tp, fp, slots, marks)
    else:
        counts = np.diff([tp, fp]).astype(np.int64)
        steps, classes = np.nonzero(counts.T)
        slots = (np.cumsum(counts > 0).reshape(counts.shape) - 1)[classes, steps].astype(np.uint32)
        marks = (CASE * (classes == 0) + OPENS_TIE * (np.diff(steps, prepend=-1) > 0)).astype(
            np.uint8
        )
        size, n_cases, copies = len(slots), int(np.count_nonzero(counts[0])), counts[counts > 0]
    strata = np.array([0, n_cases, size] if stratified else [0, size])
    sampler = Sampler(
        size, n_cases, strata, None, copies, None if copies is None else np.ones(size)
    )
    return sampler, Ranking(slots, marks, np.array([[0, -1, size, size]]))
