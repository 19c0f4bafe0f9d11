"""Ways to resample a cohort. Each fills the same tile: a count for each unit and lane."""

from dataclasses import dataclass

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.statistic import Statistic
from fastroc._kernels.draws import add_copies, draw_tile
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES
from fastroc._kernels.ranking import CASE, OPENS_TIE
from fastroc._kernels.tie_groups import list_subjects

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
    Each stratum may have further subjects, `unlisted`, who take part in the draw but get no row.
    """

    n_slots: int
    case_slots: int
    strata: Array
    unit_of_slot: Array | None = None
    copies: Array | None = None
    weights: Array | None = None
    unlisted: Array | None = None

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
    def stratum_sizes(self) -> Array:
        return np.asarray(np.diff(self.strata) + (0 if self.unlisted is None else self.unlisted))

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
        if self.copies is None:
            _draw_subjects(self.strata, self.unlisted, seed, tile)
            return
        strata = np.cumsum([0, *np.add.reduceat(self.copies, self.strata[:-1])])
        if _worth_listing(strata[-1], self.n_units, self.n_units):
            subjects = threads.buffer("subjects", (strata[-1], LANES), np.uint8)
            _draw_subjects(strata, None, seed, subjects)
            add_copies(subjects, self.copies, tile)
            return
        rng = np.random.default_rng(seed[-4:])
        for start, stop, size in zip(self.strata, self.strata[1:], np.diff(strata), strict=False):
            tile[start:stop] = rng.multinomial(size, self.copies[start:stop] / size, LANES).T


def _draw_subjects(strata: Array, unlisted: Array | None, seed: Array, tile: Array) -> None:
    draws = (strata[1:] - strata[:-1])[:, None].repeat(LANES, axis=1)
    if unlisted is not None:
        sizes = draws + unlisted[:, None]
        draws = np.random.default_rng(seed[-4:]).binomial(sizes, draws / sizes)
    draw_tile(strata, draws, seed.copy(), np.empty(LANES, np.int64), tile)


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

    if _worth_listing(int(tp[-1] + fp[-1]), len(tp), len(block.cohort)):
        return _sample_subjects(tp, fp, statistic, stratified)

    counts = np.diff([tp, fp]).astype(np.int64)
    steps, classes = np.nonzero(counts.T)
    slots = (np.cumsum(counts > 0).reshape(counts.shape) - 1)[classes, steps].astype(np.uint32)
    marks = CASE * (classes == 0) + OPENS_TIE * (np.diff(steps, prepend=-1) > 0)
    size, n_cases = len(slots), int(np.count_nonzero(counts[0]))
    strata = np.array([0, n_cases, size] if stratified else [0, size])
    sampler = Sampler(size, n_cases, strata, copies=counts[counts > 0], weights=np.ones(size))
    return sampler, Ranking(slots, marks.astype(np.uint8), np.array([[0, -1, size, size]]))


def _sample_subjects(
    tp: Array, fp: Array, statistic: Statistic, stratified: bool
) -> tuple[Sampler, Ranking]:
    """A partial area leaves the longer end of the curve unlisted, as if it were one tie group."""
    totals, first, last = np.array([tp[-1], fp[-1]], np.int64), 0, len(tp) - 1
    if stratified and statistic.is_area and not statistic.is_full_area:
        along = tp if statistic.by_cases else fp
        # By Hoeffding's inequality, a resample's limit strays this far with chance under 1e-20.
        reach = along[-1] * statistic.limits + np.array([-5, 5]) * np.sqrt(along[-1])
        before = max(along.searchsorted(reach[0]) - 1, 0)
        after = min(along.searchsorted(reach[1]), last)
        skips_start = tp[before] + fp[before] > totals.sum() - tp[after] - fp[after]
        first, last = (before, last) if skips_start else (first, after)
    tp, fp = tp[first : last + 1], fp[first : last + 1]
    if first:
        tp, fp = tp - tp[0], fp - fp[0]
    size, n_cases = int(tp[-1] + fp[-1]), int(tp[-1])
    slots, marks = np.empty(size, np.uint32), np.empty(size, np.uint8)
    list_subjects(tp, fp, slots, marks)
    unlisted, zeros = None, -1
    if size < totals.sum():
        unlisted, zeros = totals - [n_cases, size - n_cases], 0 if first else size
    strata = np.array([0, n_cases, size] if stratified else [0, size])
    return Sampler(size, n_cases, strata, unlisted=unlisted), Ranking(
        slots, marks, np.array([[0, zeros, size, size]])
    )
