"""Sorting that keeps track of subjects, for weights, pairs, sparse markers and resampling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.scores import SparseColumns
from fastroc._kernels import ranking as kernels
from fastroc._kernels.gather import gather_sparse
from fastroc._kernels.jit import Array
from fastroc._kernels.tie_groups import trace_curves

from .by_class import LONG, gather_keys
from .curves import Curves
from .threads import Threads

_LOW_WORD = np.uint64(2**32 - 1)


@dataclass(frozen=True)
class Ranking:
    """Markers' subjects from most to least suspicious, laid out by `_kernels.ranking.unpack`.

    `key_at` gives the sort keys at positions, and 0 at position -1.
    """

    slots: Array
    marks: Array
    bounds: Array
    key_at: Callable[[Array], Array] = np.zeros_like

    def __len__(self) -> int:
        return len(self.bounds)

    def has_missing(self) -> bool:
        return bool((self.bounds[:, 2] < self.bounds[:, 3]).any())

    def missing(self) -> tuple[Array, Array]:
        """The marker and the slot of each missing score."""
        counts = self.bounds[:, 3] - self.bounds[:, 2]
        markers = np.repeat(np.arange(len(self)), counts)
        positions = np.arange(len(markers)) + (self.bounds[:, 3] - np.cumsum(counts))[markers]
        return markers, self.slots[positions]

    def curves(self, cohort: Cohort, threads: Threads) -> Curves:
        shape = (len(self.slots) + 2 * len(self),)
        tp, fp = threads.buffer("curves tp", shape), threads.buffer("curves fp", shape)
        last = threads.buffer("curves last", shape, np.intp)
        spans = np.empty((len(self), 2), np.intp)
        trace_curves(*self.walk(cohort), tp, fp, last, spans)
        weighted = cohort.weights is not None
        return Curves.whole(tp, fp, spans, lambda points: self.key_at(last[points]), weighted)

    def by_position(self, by_slot: Array | None) -> Array | None:
        return None if by_slot is None else by_slot.take(self.slots)

    def walk(self, cohort: Cohort) -> tuple[Array, Array | None, Array, Array]:
        """The leading arguments of the kernels in `_kernels.tie_groups`."""
        return self.marks, self.by_position(cohort.weights), self.bounds, cohort.totals


def rank_dense(scores: Array, cohort: Cohort, signs: Array, threads: Threads) -> Ranking:
    keys = threads.buffer("ranking keys", scores.shape[::-1])
    gather_keys(scores, cohort, signs, keys, threads)
    offsets = np.arange(len(keys) + 1) * len(cohort)
    return _rank(keys.ravel(), None, offsets, cohort.case_slots, len(cohort), threads)


def rank_sparse(scores: SparseColumns, cohort: Cohort, signs: Array, threads: Threads) -> Ranking:
    """Rank the non-zero scores. Zeros stay one unlisted tie group."""
    keys = threads.buffer("ranking keys", scores.data.shape)
    slots = threads.buffer("key slots", keys.shape, np.uint32)
    offsets = np.empty_like(scores.indptr)
    gather_sparse(*scores, cohort.slot_of_row, cohort.case_slots, signs, keys, slots, offsets)
    return _rank(keys[: offsets[-1]], slots, offsets, cohort.case_slots, len(cohort), threads)


def _rank(
    keys: Array,
    key_slots: Array | None,
    offsets: Array,
    n_cases: int,
    n_subjects: int,
    threads: Threads,
) -> Ranking:
    longest = int((offsets[1:] - offsets[:-1]).max())
    mask: Any = np.uint64((1 << longest.bit_length()) - 1)
    bits, packed = keys.view(np.uint64), threads.buffer("packed", keys.shape, np.uint64)
    exact = kernels.pack(bits, offsets, mask, packed)
    if key_slots is None and longest <= LONG:
        packed.reshape(-1, longest).sort()
    else:
        columns = [
            packed[start:stop]
            for start, stop in zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True)
        ]
        if longest > LONG:
            threads.sort(columns)
        else:
            for column in columns:
                column.sort()

    marks = threads.buffer("marks", keys.shape, np.uint8)
    runs = threads.buffer("runs", (len(keys) // kernels.SHORT_RUN + 1, 2), np.intp)
    for start, stop in runs[
        : kernels.find_ties(bits, packed, offsets, mask, exact, marks, runs)
    ].tolist():
        packed[start:stop].sort()
        kernels.mark_ties(packed[start:stop], _LOW_WORD, marks[start:stop])  # type: ignore[arg-type]

    slots = threads.buffer("slots", keys.shape, np.uint32)
    bounds = np.empty((len(offsets) - 1, 4), np.intp)
    kernels.unpack(
        keys, packed, offsets, mask, key_slots, n_cases, n_subjects, slots, marks, bounds
    )

    def key_at(positions: Array) -> Array:
        found, listed = np.zeros(positions.shape), positions >= 0
        positions = positions[listed]
        starts = offsets[offsets.searchsorted(positions, "right") - 1]
        found[listed] = keys[starts + (packed[positions] & mask).astype(np.intp)]
        return found

    return Ranking(slots, marks, bounds, key_at)
