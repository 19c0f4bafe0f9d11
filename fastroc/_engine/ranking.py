"""Sorting that keeps track of subjects, for weights, pairs, sparse markers and resampling."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.scores import SparseColumns
from fastroc._kernels import ranking as kernels
from fastroc._kernels.arrays import take
from fastroc._kernels.contrast import restrict
from fastroc._kernels.design_sums import Ranked, sum_present
from fastroc._kernels.gather import gather_sparse
from fastroc._kernels.jit import Array
from fastroc._kernels.strata import partition
from fastroc._kernels.tie_groups import trace_curves

from .by_class import gather_keys
from .curves import Curves
from .threads import LONG, Threads

# The name of the buffer that holds the sort keys.
KEYS = "ranking keys"
_LOW_WORD: Any = np.uint64(2**32 - 1)


@dataclass(frozen=True)
class Ranking:
    """Markers' subjects from most to least suspicious, laid out by `_kernels.ranking.unpack`.

    `key_at` gives the sort keys at positions, and 0 at position -1. If `by_stratum`, each marker
    has a row of `bounds` for each stratum.
    """

    slots: Array
    marks: Array
    bounds: Array
    key_at: Callable[[Array], Array] = np.zeros_like
    by_stratum: bool = False

    def __len__(self) -> int:
        return len(self.bounds)

    def has_missing(self) -> bool:
        return bool((self.bounds[:, 2] < self.bounds[:, 3]).any())

    @property
    def arrays(self) -> Ranked:
        return self.slots, self.marks, self.bounds

    def of(self, markers: slice | Array) -> "Ranking":
        return replace(self, bounds=self.bounds[markers])

    def sum_present(self, codes: Array, size: int, by_slot: Array | None) -> Array:
        """Markers × codes sums, of ones by default, over the slots that have a score."""
        out = np.zeros((len(self), size))
        sum_present(self.arrays, codes, by_slot, np.zeros(len(codes), bool), out)
        return out

    def restricted(
        self, new_slots: Array, cohort: Cohort, reverse: Array, threads: Threads
    ) -> "Ranking":
        """The ranking of a cohort drawn from this one's, with some markers turned round."""
        shape, bounds = self.slots.shape, np.empty_like(self.bounds)
        slots = threads.buffer("own slots", shape, np.uint32)
        marks = threads.buffer("own marks", shape, np.uint8)
        sources = threads.buffer("sources", shape, np.intp)
        sizes = cohort.case_slots, len(cohort)
        restrict(self.arrays, new_slots, *sizes, reverse, (slots, marks, bounds), sources)

        def key_at(positions: Array) -> Array:
            keys = self._key_from(sources, positions)
            return np.where(reverse[bounds[:, 0].searchsorted(positions, "right") - 1], -keys, keys)

        return Ranking(slots[: bounds[-1, 3]], marks[: bounds[-1, 3]], bounds, key_at)

    def partitioned(self, cohort: Cohort, threads: Threads) -> "Ranking":
        shape, stratum = self.slots.shape, cohort.stratum_of_slot
        slots = threads.buffer("strata's slots", shape, np.uint32)
        marks = threads.buffer("strata's marks", shape, np.uint8)
        sources = threads.buffer("strata's sources", shape, np.intp)
        sizes = cohort.stratum_sizes
        bounds, work = (
            np.empty(each, np.intp) for each in ((len(self) * len(sizes), 4), (len(sizes), 2))
        )
        partition(self.arrays, stratum, sizes, work, (slots, marks, bounds), sources)
        return Ranking(slots, marks, bounds, partial(self._key_from, sources), by_stratum=True)

    def _key_from(self, sources: Array, positions: Array) -> Array:
        return self.key_at(np.where(positions < 0, -1, sources[positions] if len(sources) else -1))

    def curves(self, cohort: Cohort, threads: Threads) -> Curves:
        shape = (len(self.slots) + 2 * len(self),)
        tp, fp = threads.buffer("curves tp", shape), threads.buffer("curves fp", shape)
        last = threads.buffer("curves last", shape, np.intp)
        spans = np.empty((len(self), 2), np.intp)
        trace_curves(*self.walk(cohort, threads), tp, fp, last, spans)
        weighted = cohort.weights is not None
        return Curves.whole(tp, fp, spans, lambda points: self.key_at(last[points]), weighted)

    def by_position(self, by_slot: Array, buffer: str, threads: Threads) -> Array:
        out = threads.buffer(buffer, self.slots.shape, by_slot.dtype)
        threads.map(lambda at: take(by_slot, self.slots[at], out[at]), threads.parts(len(out)))
        return out

    def walk(self, cohort: Cohort, threads: Threads) -> tuple[Array, Array | None, Array, Array]:
        """The leading arguments of the kernels in `_kernels.tie_groups`."""
        weights = cohort.weights
        if weights is not None:
            weights = self.by_position(weights, "weights", threads)
        return (
            self.marks,
            weights,
            self.bounds,
            cohort.stratum_totals if self.by_stratum else cohort.totals[None],
        )


def rank_dense(scores: Array, cohort: Cohort, signs: Array, threads: Threads) -> Ranking:
    keys = threads.buffer(KEYS, scores.shape[::-1])
    gather_keys(scores, cohort, signs, keys, threads)
    return _rank(keys.ravel(), None, np.arange(len(keys) + 1) * len(cohort), cohort, threads)


def rank_sparse(scores: SparseColumns, cohort: Cohort, signs: Array, threads: Threads) -> Ranking:
    """Rank the non-zero scores. Zeros stay one unlisted tie group."""
    keys = threads.buffer(KEYS, scores.data.shape)
    slots = threads.buffer("key slots", keys.shape, np.uint32)
    offsets = np.empty_like(scores.indptr)
    gather_sparse(*scores, cohort.slot_of_row, cohort.case_slots, signs, keys, slots, offsets)
    return _rank(keys[: offsets[-1]], slots, offsets, cohort, threads)


def _rank(
    keys: Array, key_slots: Array | None, offsets: Array, cohort: Cohort, threads: Threads
) -> Ranking:
    slots = threads.buffer("slots", keys.shape, np.uint32)
    marks = threads.buffer("marks", keys.shape, np.uint8)
    bounds, sizes = np.empty((len(offsets) - 1, 4), np.intp), (cohort.case_slots, len(cohort))
    # Long markers take turns, so that each stays in cache from its packing to its unpacking.
    step = 1 if key_slots is None and len(cohort) > LONG else len(bounds)
    for first in range(0, len(bounds), step):
        own, some = slice(offsets[first], offsets[first + step]), bounds[first : first + step]
        cuts = offsets[: step + 1]
        packed, mask = _sort_packed(keys[own], cuts, marks[own], threads)
        kernels.unpack(
            keys[own], packed, cuts, mask, key_slots, *sizes, slots[own], marks[own], some
        )
        if first:
            some += np.where(some < 0, 0, own.start)

    def key_at(positions: Array) -> Array:
        found, listed = np.zeros(positions.shape), positions >= 0
        positions = positions[listed]
        starts = offsets[offsets.searchsorted(positions, "right") - 1]
        indexes = slots[positions] if key_slots is None else packed[positions] & mask
        found[listed] = keys[starts + indexes.astype(np.intp)]
        return found

    return Ranking(slots, marks, bounds, key_at)


def _sort_packed(keys: Array, offsets: Array, marks: Array, threads: Threads) -> tuple[Array, Any]:
    """Each marker's packed keys in order, and the mask of their indexes. Ties get `marks`."""
    longest = int((offsets[1:] - offsets[:-1]).max())
    mask: Any = np.uint64((1 << longest.bit_length()) - 1)
    bits, packed = keys.view(np.uint64), threads.buffer("packed", keys.shape, np.uint64)
    exact = kernels.pack(bits, offsets, mask, packed)
    if 0 < longest <= LONG and len(keys) == longest * (len(offsets) - 1):
        packed.reshape(-1, longest).sort()
    else:
        threads.sort([packed[start:stop] for start, stop in itertools.pairwise(offsets.tolist())])
    runs = threads.buffer("runs", (len(keys) // kernels.SHORT_RUN + 1, 2), np.intp)
    n_runs = kernels.find_ties(bits, packed, offsets, mask, exact, marks, runs)
    for start, stop in runs[:n_runs].tolist():
        packed[start:stop].sort()
        kernels.mark_ties(packed[start:stop], _LOW_WORD, marks[start:stop])
    return packed, mask
