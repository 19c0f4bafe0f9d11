"""The fastest way to sort: each class by value, forgetting which subject had which score."""

import copy
import itertools
from collections.abc import Callable

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._kernels import merge
from fastroc._kernels.gather import gather
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import SUMMARY, summarise_ties
from fastroc._kernels.strata import sort_short, summarise_sets

from .curves import Curves, share_won
from .threads import LONG, Threads

# A long marker is merged in pieces of this many keys.
_PIECE = 2**16
# Up to this many keys are sorted faster than NumPy can be asked to.
_SHORT = 12


def gather_keys(scores: Array, cohort: Cohort, signs: Array, keys: Array, threads: Threads) -> None:
    """Fill markers × slots `keys` from rows × markers `scores`."""
    parts, is_case = threads.parts(len(cohort)), cohort.is_case
    counts = (int(np.count_nonzero(is_case[rows])) for rows in parts[:-1])

    def copy(task: tuple[slice, int]) -> None:
        rows, cases_before = task
        control_slot = cohort.case_slots + rows.start - cases_before
        gather(scores[rows], is_case[rows], signs, cases_before, control_slot, keys)

    threads.map(copy, list(zip(parts, itertools.accumulate(counts, initial=0), strict=True)))


class ByClass:
    """Dense markers of an unweighted cohort, with each class of each stratum sorted apart."""

    def __init__(self, scores: Array, cohort: Cohort, signs: Array, threads: Threads) -> None:
        self._threads, self._n_cases, self._edges = threads, cohort.case_slots, cohort.edges
        narrow = np.can_cast(scores.dtype, np.float32)
        self._keys = keys = threads.buffer(
            "keys", scores.shape[::-1], np.float32 if narrow else np.float64
        )
        gather_keys(scores, cohort, signs, keys, threads)
        self.is_long = len(cohort) > LONG and cohort.stratum is None
        self._sort()

    def _sort(self) -> None:
        keys, parts = self._keys, self._edges[:, :2].tolist()
        if self._edges.shape[1] > 2:
            edges = np.append(self._edges[0, :-1], self._edges[1])
            sort_short(keys, edges, _SHORT)
            parts = np.column_stack([edges[:-1], edges[1:]])[np.diff(edges) > _SHORT].tolist()
        if keys.shape[1] > LONG:
            self._threads.sort([row[start:stop] for row in keys for start, stop in parts])
        else:
            for start, stop in parts:
                keys[:, start:stop].sort()

    def areas(self, shifts: Array | None = None) -> tuple[Array, Array]:
        """Markers × strata AUCs, with `shifts` added to the cases' keys, and the classes' sizes."""
        out = np.empty((3, len(self._keys), self._edges.shape[1] - 1))
        shape, buffer = (2, self._keys.shape[1] + 1), self._threads.buffer
        room = buffer("one curve", shape), buffer("one curve's keys", shape, self._keys.dtype)
        merge.count_wins(
            self._keys,
            self._edges,
            np.zeros(out.shape[1]) if shifts is None else shifts,
            *room,
            out,
        )
        return share_won(out[2], out[0] * out[1] - out[2]), out[:2]

    def matched_sets(self) -> Array | None:
        """The summaries, if every stratum has one case and no score is missing."""
        if not 1 < self._n_cases == self._edges.shape[1] - 1 or self.has_missing():
            return None
        out = self._threads.buffer("sets", (len(self._keys), self._n_cases), SUMMARY)
        summarise_sets(self._keys, self._edges, out)
        return out.ravel()

    def pooled(self) -> "ByClass":
        """The same keys sorted again without their strata."""
        other = copy.copy(self)
        other._keys, other._edges = (
            self._threads.buffer("pooled", self._keys.shape, self._keys.dtype),
            self._edges[:, [0, -1]].copy(),
        )
        other._keys[:] = self._keys
        other._sort()
        return other

    def has_missing(self) -> bool:
        many = 16 * self._edges.shape[1] > self._keys.shape[1] or self._keys.size < _PIECE // 16
        return bool(
            np.isnan(self._keys.max() if many else self._keys[:, self._edges[:, 1:] - 1]).any()
        )

    def summaries(self) -> Array:
        """Faster than those of the `curves`, where these are not wanted."""
        tp, fp, key, spans = self._room_for_curves()
        out = np.empty(len(spans), SUMMARY)
        if merge.merge_rows(self._keys, self._edges, tp, fp, key, spans, out):
            summarise_ties(
                tp, fp, spans, np.column_stack([out["cases"], out["controls"]]), False, out
            )
        return out

    def _room_for_curves(self) -> tuple[Array, Array, Array, Array]:
        count = len(self._keys) * (self._edges.shape[1] - 1)
        return *self._room("curves", self._keys.size + count), np.empty((count, 2), np.intp)

    def curves(self) -> Curves:
        """The whole curve of every marker and stratum."""
        tp, fp, key, spans = self._room_for_curves()
        if not self.is_long or len(self._keys) > 1 or self._threads.available == 1:
            merge.merge_rows(self._keys, self._edges, tp, fp, key, spans, np.empty(0, SUMMARY))
            return Curves.whole(tp, fp, spans, key.__getitem__)

        cases, controls, cuts = self._cut(0)

        def write(cut: tuple[int, int, int, int]) -> slice:
            first = 1 + cut[0] + cut[1]
            return slice(
                first, first + _merge(cases, controls, cut, tp[first:], fp[first:], key[first:])
            )

        tp[0] = fp[0] = 0
        stop = 1
        for written in self._threads.map(write, cuts):
            start, stop = stop, stop + written.stop - written.start
            if start < written.start:
                tp[start:stop] = tp[written]
                fp[start:stop] = fp[written]
                key[start:stop] = key[written]
        spans[0] = 0, stop
        return Curves.whole(tp, fp, spans, key.__getitem__)

    def in_pieces(self, measure: Callable[[Curves], Array]) -> list[Array]:
        """For each marker, the measures of its curve's pieces. No whole curve is stored."""

        def measure_marker(marker: int) -> Array:
            cases, controls, cuts = self._cut(marker)
            totals = np.array([[len(cases), len(controls)]], np.float64)

            def measure_piece(cut: tuple[int, int, int, int]) -> Array:
                tp, fp, key = self._room("piece", _PIECE + 1)
                tp[0], fp[0] = cut[:2]
                stop = 1 + _merge(cases, controls, cut, tp[1:], fp[1:], key[1:])
                return measure(Curves(tp, fp, np.array([[0, stop]]), totals, key.__getitem__))

            return np.concatenate(self._threads.map(measure_piece, cuts))

        return [measure_marker(marker) for marker in range(len(self._keys))]

    def _room(self, name: str, size: int) -> tuple[Array, Array, Array]:
        buffer = self._threads.buffer
        key = buffer(f"{name} key", (size,), self._keys.dtype)
        return buffer(f"{name} tp", (size,)), buffer(f"{name} fp", (size,)), key

    def _cut(self, marker: int) -> tuple[Array, Array, list[tuple[int, int, int, int]]]:
        """A marker's keys, and the cases and controls before and after each of its pieces.

        Cuts fall on both sides of every `_PIECE`-th key's tie group, so a longer piece is one tie.
        """
        classes = self._keys[marker, : self._n_cases], self._keys[marker, self._n_cases :]
        cases, controls = (keys[: merge.count_present(keys)] for keys in classes)
        positions = np.arange(_PIECE, len(cases) + len(controls), _PIECE)
        pivots = np.empty(len(positions), cases.dtype)
        merge.key_at(cases, controls, positions, pivots)
        before, after = (
            np.column_stack([cases.searchsorted(pivots, side), controls.searchsorted(pivots, side)])
            for side in ("left", "right")
        )
        tied = (after - before).sum(axis=1) > 1
        edges = {(0, 0), *map(tuple, before.tolist()), *map(tuple, after[tied].tolist())}
        end = len(cases), len(controls)
        starts = sorted(edges - {end}) or [end]
        return cases, controls, [(*a, *b) for a, b in itertools.pairwise([*starts, end])]


def _merge(cases: Array, controls: Array, cut: tuple[int, int, int, int], *out: Array) -> int:
    own = cases[cut[0] : cut[2]], controls[cut[1] : cut[3]]
    return merge.merge(*own, float(cut[0]), float(cut[1]), *out)
