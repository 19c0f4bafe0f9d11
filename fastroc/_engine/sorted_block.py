"""Some markers of a study, sorted on demand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.scores import Block
from fastroc._input.statistic import Statistic
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import join_pieces

from .by_class import ByClass
from .curves import Curves, read_points, share_won
from .ranking import Ranking, rank_dense, rank_sparse
from .threads import Threads

Result = TypeVar("Result")


class lazy(Generic[Result]):
    """Like `functools.cached_property`, which before Python 3.12 lets one thread in at a time."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: Any = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


@dataclass
class SortedBlock:
    """Some markers of a study, sorted when first needed and in the cheapest way that serves.

    Its arrays lie in the thread's buffers, so they last until the thread sorts another block.
    """

    study: Study
    markers: slice
    scores: Block
    signs: Array
    threads: Threads

    @property
    def cohort(self) -> Cohort:
        return self.study.cohort

    def __len__(self) -> int:
        return len(self.signs)

    def run(self, task: Callable[[], Result]) -> Result:
        """`Threads.run` for a pass over a marker. Blocks of many are short, or on workers."""
        return self.threads.run(task, len(self.cohort))

    def with_cohort(self, cohort: Cohort) -> "SortedBlock":
        """The same markers for other subjects of the input. This block is spent."""
        return (
            self if cohort is self.cohort else replace(self, study=self.study.with_cohort(cohort))
        )

    def flipped(self, flip: Array) -> "SortedBlock":
        """The same markers with some in the other direction. This block is spent."""
        return replace(self, signs=np.where(flip, -self.signs, self.signs)) if flip.any() else self

    @lazy
    def ranking(self) -> Ranking:
        cohort, values = self.cohort, self.scores.take_rows(self.cohort.rows).values
        rank = rank_sparse if self.scores.is_sparse else rank_dense
        ranking = self.run(lambda: rank(values, cohort, self.signs, self.threads))
        if ranking.has_missing():
            self.study.found_missing()
        return ranking

    @lazy
    def _by_class(self) -> ByClass | None:
        if self.scores.is_sparse or not self.cohort.is_plain or "ranking" in vars(self):
            return None
        values = self.scores.take_rows(self.cohort.rows).values
        by_class = self.run(lambda: ByClass(values, self.cohort, self.signs, self.threads))
        if by_class.has_missing():
            self.study.found_missing()
        return by_class

    @lazy
    def curves(self) -> Curves:
        if self._by_class is None:
            return self.run(partial(self.ranking.curves, self.cohort, self.threads))
        return self.run(self._by_class.curves)

    @lazy
    def summaries(self) -> Array:
        def join(pieces: Array) -> Any:
            join_pieces(pieces)
            return pieces[0]

        return self.measure(Curves.summaries, join)

    @lazy
    def counts(self) -> Array:
        """Markers × classes numbers of subjects that have a score."""
        weighted = self.cohort.sample_weight is not None
        return self._sums(self.cohort.copies) if weighted else self.curves.totals

    @lazy
    def effective_counts(self) -> Array:
        """Like `counts`, but Kish's effective numbers."""
        cohort = self.cohort
        if cohort.weights is None or cohort.sample_weight is None:
            return self.counts
        with np.errstate(invalid="ignore"):
            squares = self._sums(cohort.weights * cohort.by_slot(cohort.sample_weight))
            return np.asarray(self.curves.totals**2 / squares)

    def _sums(self, by_slot: Array | None) -> Array:
        """Markers × classes sums over the slots that have a score."""
        cohort, sums = self.cohort, np.tile(self.cohort.class_sums(by_slot), (len(self), 1))
        markers, slots = self.ranking.missing()
        for marker in np.unique(markers):
            present = np.ones(len(cohort)) if by_slot is None else by_slot.copy()
            present[slots[markers == marker]] = 0
            sums[marker] = cohort.class_sums(present)
        return sums

    def measure(
        self, measure: Callable[[Curves], Array], join: Callable[[Array], Any] = np.add.reduce
    ) -> Array:
        """A measure of each curve. For a long one it is taken in pieces, which `join` combines."""
        if self._by_class is None or not self._by_class.is_long or "curves" in vars(self):
            return measure(self.curves)
        return np.array([join(pieces) for pieces in self._by_class.in_pieces(measure)])

    def estimate(self, statistic: Statistic) -> Array:
        """Markers × statistics raw values."""
        if statistic.is_full_area:
            return share_won(*self.measure(Curves.pairs).T)[:, None]
        if statistic.is_area:
            return self.measure(lambda curves: curves.partial_areas(statistic))[:, None]
        return np.array([read_points(*self.curves[at], statistic)[0] for at in range(len(self))])

    def thresholds(self, markers: Any, points: Array | None = None) -> Array:
        """The scores at points of the curves of one or several markers, or at all points of one.

        Point 0 lies beyond every score.
        """
        curves, signs = self.curves, self.signs[markers].astype(np.float64)
        starts = curves.spans[markers, 0]
        if points is None:
            scores, first = np.zeros(curves.spans[markers, 1] - starts), np.array([0])
            np.multiply(
                curves.key_at(slice(starts + 1, starts + len(scores))), signs, out=scores[1:]
            )
        else:
            scores = curves.key_at(starts + np.maximum(points, 1)) * signs
            first = np.flatnonzero(points == 0)
        scores += 0.0
        markers = np.broadcast_to(markers, scores.shape)
        beyond = -np.inf * self.signs[markers[first]]
        taken = curves.key_at(curves.spans[markers[first], 0] + 1) == -np.inf
        if self.scores.levels:
            ranks, scores = scores, scores.astype(object)
            for marker, levels in self.scores.levels.items():
                scores[markers == marker] = levels[ranks[markers == marker].astype(np.intp)]
        scores[first] = np.where(taken, np.nan, beyond)
        return np.asarray(scores)
