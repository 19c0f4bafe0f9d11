"""Westfall and Young's (1993) step-down maxT, in one pass over the markers in any order."""

import numpy as np

from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.options import Seed, check_size, generator
from fastroc._kernels import permutations as kernels
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES

from .blocks import Limits
from .sorted_block import SortedBlock
from .strata import stratum_weights
from .threads import Threads

# Ranks added in one task, over all its tiles.
_TASK_SIZE = 2**22
# Up to this many subjects, any sum of doubled ranks fits 32 bits.
_NARROW = 2**15 - 1


class Permutations:
    """Shuffles of the outcomes among subjects or clusters, within strata, that markers share."""

    def __init__(self, cohort: Cohort, count: int, side: int, rng: Seed, threads: Threads) -> None:
        self.count, self._side, self._unit_of_slot = count, side, None
        self._n_cases, self._n_units, self._strata = (
            cohort.case_slots,
            len(cohort),
            cohort.stratum_of_slot,
        )
        if cohort.weights is not None or cohort.covariates is not None or not cohort.has_classes:
            raise InputError(
                "n_permutations",
                "is not available with sampling weights, frequencies, donors, covariates or times",
                "set {adjust} to 'holm', or repeat each row by its frequency",
            )
        if cohort.cluster is not None:
            self._unit_of_slot, kinds = cohort.clusters_by_kind
            self._n_cases, self._n_units = int(kinds[1]), int(kinds[3])
            self._strata = np.zeros(self._n_units, np.intp)
            self._strata[self._unit_of_slot] = cohort.stratum_of_slot
            if (
                kinds[1] < kinds[2]
                or (self._strata[self._unit_of_slot] != cohort.stratum_of_slot).any()
            ):
                raise InputError(
                    "n_permutations",
                    "shuffles whole clusters, but some cluster holds both cases and controls, or "
                    "crosses strata",
                    "set {adjust} to 'holm'",
                )
        self._sizes, self._cases = map(np.bincount, (self._strata, self._strata[: self._n_cases]))
        n_tiles = -(-count // LANES)
        check_size(n_tiles * self._n_units, "the permutations", "lower {n_permutations}")
        seeds = generator(rng).integers(2**64, size=(n_tiles, 4), dtype=np.uint64)
        self._tiles = tiles = np.zeros((n_tiles, self._n_units), np.uint64)
        threads.map(
            lambda some: kernels.draw_labels(self._sizes, self._cases, seeds[some], tiles[some]),
            self._batches(LANES * self._n_cases),
        )
        if cohort.n_strata > 1:
            tiles[:, np.argsort(self._strata, kind="stable")] = tiles.copy()
        totals = cohort.by_stratum(None)
        self._weights = stratum_weights(totals, cohort) / totals.prod(axis=0)
        self._variances = (
            self._cases * (self._sizes - self._cases) / (self._sizes * (self._sizes - 1))
        )

    @property
    def limits(self) -> Limits:
        """Clusters' rank sums are dense, however sparse the markers."""
        return (
            Limits()
            if self._unit_of_slot is None
            else Limits(most=max(1, _TASK_SIZE // self._n_units))
        )

    def _batches(self, cost: int) -> list[slice]:
        step = max(1, _TASK_SIZE // max(cost, 1))
        return [slice(start, start + step) for start in range(0, len(self._tiles), step)]

    def beaten(self, block: SortedBlock) -> tuple[Array, Array]:
        """The block's observed statistics, and the ranges of them that permutations beat.

        A range is two integers: the permutation's number above the bits of a float32 statistic.
        """
        sums = self._rank_sums(block)
        observed, truth = np.empty(len(block), np.float32), np.arange(self._n_units) < self._n_cases
        kernels.observed_statistics(
            truth.astype(np.uint64), *sums, np.empty(LANES, np.float32), observed
        )
        order = np.argsort(observed)

        def find(some: slice) -> Array:
            tiles, work = self._tiles[some], np.empty((3, LANES), np.float32)
            numbers = np.empty(len(tiles) * LANES * len(block), np.int64)
            ranges = np.empty((2, len(numbers)), np.float32)
            count = kernels.beaten_ranges(tiles, *sums, observed, order, work, numbers, ranges)
            numbers = numbers[:count] + some.start * LANES
            return np.asarray(((numbers << 32) | _bits(ranges[:, :count]))[:, numbers < self.count])

        return observed, np.hstack(
            block.threads.map(find, self._batches(len(sums[0]) + LANES * len(block)))
        )

    def _rank_sums(self, block: SortedBlock) -> tuple[Array, Array, Array, Array, Array, bool]:
        """The units, ranks, spans, shifts, scales and sidedness that define each statistic."""
        ranking, cohort, n_units = block.segments, block.cohort, self._n_units
        is_narrow = len(cohort) <= _NARROW and cohort.n_strata == 1
        units, ranks = ranking.slots, np.empty(len(ranking.slots), np.int32 if is_narrow else float)
        at_zero, bounds = np.empty((len(block), cohort.n_strata)), ranking.bounds
        kernels.centred_ranks(ranking.marks, bounds, cohort.stratum_sizes, ranks, at_zero.ravel())
        spans = bounds.reshape(len(block), -1)[:, [0, -1]].copy()
        markers = np.repeat(np.arange(len(block)), spans[:, 1] - spans[:, 0])
        if cohort.n_strata > 1:
            ranks *= self._weights[cohort.stratum_of_slot[units]]
            at_zero *= self._weights
        if self._unit_of_slot is not None:
            cells = np.bincount(
                markers * n_units + self._unit_of_slot[units], ranks, len(block) * n_units
            )
            ranks = cells + (at_zero[:, self._strata] * np.bincount(self._unit_of_slot)).ravel()
            markers, units = np.divmod(np.arange(len(cells)), n_units)
            units, at_zero = units.astype(np.uint32), 0 * at_zero
            spans = np.arange(len(block))[:, None] * n_units + [0, n_units]
        # The ranks sum to zero once the zeros' is added back, which gives their sum of squares.
        variances, squares = self._variances / self._variances[0], np.square(ranks, dtype=float)
        if cohort.n_strata > 1:
            squares *= variances[self._strata[units]]
        squares = np.bincount(markers, squares, len(block)) - at_zero**2 @ (self._sizes * variances)
        scales = np.divide(
            self._side or 1, np.sqrt(squares), out=np.zeros(len(block)), where=squares > 0
        )
        return units, ranks, spans, at_zero @ self._cases, scales, not self._side


class StepDown:
    """Gathers what `Permutations.beaten` finds, into family-wise p-values."""

    def __init__(self, count: int) -> None:
        self._count, self._ranges, self._size = count, [np.empty((2, 0), np.int64)], 0

    def add(self, ranges: Array) -> None:
        self._ranges.append(ranges)
        self._size += ranges.shape[1]
        if self._size > 2**20 + self._ranges[0].shape[1]:
            self._join()

    def _join(self) -> Array:
        starts, ends = np.sort(np.hstack(self._ranges))
        gaps = np.flatnonzero(starts[1:] > ends[:-1])
        joined = np.array([np.r_[starts[:1], starts[gaps + 1]], np.r_[ends[gaps], ends[-1:]]])
        self._ranges, self._size = [joined], 0
        return joined

    def pvalues(self, observed: Array) -> Array:
        starts, ends = np.sort(self._join() & (2**32 - 1))
        order = np.argsort(-observed)
        keys, beaten = _bits(observed[order]), np.empty(len(observed))
        beaten[order] = np.maximum.accumulate(
            starts.searchsorted(keys, "right") - ends.searchsorted(keys)
        )
        return (1 + beaten) / (1 + self._count)


def _bits(statistics: Array) -> Array:
    """Integers in the order of these float32 values, none of which is negative."""
    return np.abs(statistics).view(np.int32).astype(np.int64)
