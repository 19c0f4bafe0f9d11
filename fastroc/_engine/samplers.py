"""Ways to resample a cohort. Each fills the same tile: a count for each unit and lane."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastroc._kernels.draws import add_copies, add_few_copies, draw_tile
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES

from .threads import Threads

# One binomial draw for a row of many subjects costs about as much as this many single draws.
SUBJECTS_PER_BINOMIAL = 300
_MOST_LISTED = 2**22
# A row of up to this many subjects is drawn more than 255 times with probability under 1e-110.
_COPIES_IN_A_BYTE = 40


@dataclass(frozen=True)
class Sampler:
    """Draws units with replacement within `strata`. A unit stands for `copies` subjects, or one.

    Each of the `n_slots` takes the count of its unit, times its weight. `weights` is None only
    where units are single subjects, whose counts the sweep can add in narrow integers.
    Each stratum may have `unlisted` subjects, who take part in the draw but get no row. Those
    ahead of the ranking are counted in its first row, and those behind in its second.
    """

    n_slots: int
    case_slots: int
    strata: Array
    unit_of_slot: Array | None = None
    copies: Array | None = None
    weights: Array | None = None
    unlisted: Array | None = None

    @classmethod
    def of_rows(
        cls, size: int, n_cases: int, strata: Array, copies: Array | None, weights: Array | None
    ) -> "Sampler":
        if copies is None:
            return cls(size, n_cases, strata, weights=weights)
        if weights is None:
            # Counts that fit a byte can be added in 32 bits, twice as fast as in floats.
            weights = np.ones(size, np.uint32 if _fit_a_byte(copies) else np.float64)
        return cls(size, n_cases, strata, None, copies.astype(np.int64), weights)

    @property
    def n_units(self) -> int:
        return int(self.strata[-1])

    @property
    def keeps_classes(self) -> bool:
        """Whether every resample's classes have the `stratum_sizes`."""
        return self.weights is None and self.strata[1:4].tolist() == [self.case_slots, self.n_slots]

    @property
    def stratum_sizes(self) -> Array:
        return np.asarray(
            np.diff(self.strata) + (0 if self.unlisted is None else self.unlisted.sum(axis=0))
        )

    @cached_property
    def cost(self) -> int:
        """The work of drawing a tile, in single subjects."""
        if self.copies is None:
            return self.n_units
        return min(int(self.copies.sum()), SUBJECTS_PER_BINOMIAL * self.n_units)

    @property
    def scratch_bytes(self) -> int:
        """The most memory that drawing a tile takes, besides the tile."""
        if self.copies is None:
            return 0
        listed = min(self.cost, max(_MOST_LISTED, 4 * self.n_units))
        return LANES * max(listed, 8 * self.n_units * (listed < self.cost))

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

    def deal(self, seed: Array) -> Array:
        """The strata × lanes draws that fall ahead of the listed subjects, and those among them.

        A tile's seed always gives the same, so its counts and its totals agree.
        """
        sizes, shares = self._shares
        draws = np.random.default_rng(seed[:4]).multinomial(sizes, shares, (len(sizes), LANES))
        return np.ascontiguousarray(draws.transpose(2, 0, 1)[:2])

    @cached_property
    def _shares(self) -> tuple[Array, Array]:
        assert self.unlisted is not None
        parts = np.array([self.unlisted[0], np.diff(self.strata), self.unlisted[1]]).T[:, None]
        return parts.sum(axis=2), parts / parts.sum(axis=2, keepdims=True)

    def draw(self, seed: Array, tile: Array, threads: Threads) -> None:
        seed = seed.copy()
        if self.copies is None:
            if self.unlisted is None:
                draws = (self.strata[1:] - self.strata[:-1])[:, None].repeat(LANES, axis=1)
            else:
                draws = self.deal(seed)[1]
            _draw_subjects(self.strata, draws, seed, tile)
            return
        rng = np.random.default_rng(seed[-4:])
        add = add_few_copies if tile.itemsize == 1 else add_copies
        for start, stop in itertools.pairwise(self.strata):
            copies, counts = self.copies[start:stop], tile[start:stop]
            size = int(copies.sum())
            if worth_listing(size, len(copies), self.n_units):
                subjects = threads.buffer("subjects", (size, LANES), np.uint8)
                _draw_subjects(np.array([0, size]), np.full((1, LANES), size), seed, subjects)
                add(subjects, copies, counts)
            else:
                counts[:] = rng.multinomial(size, copies / size, LANES).T


def _draw_subjects(strata: Array, draws: Array, seed: Array, tile: Array) -> None:
    draw_tile(strata, draws, seed, np.empty(LANES, np.int64), tile)


def _fit_a_byte(copies: Array | None) -> bool:
    return copies is None or bool(copies.max() <= _COPIES_IN_A_BYTE)


def worth_listing(subjects: int, counts: int, rows: int) -> bool:
    """Whether drawing each subject beats drawing `counts` binomials, in memory fit for `rows`."""
    return subjects <= min(SUBJECTS_PER_BINOMIAL * counts, max(_MOST_LISTED, 4 * rows))
