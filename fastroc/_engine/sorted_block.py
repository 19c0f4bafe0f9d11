"""Some markers of a two-class study, sorted on demand."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.scores import Block
from fastroc._input.study import Study
from fastroc._kernels import rank_test, saddlepoint
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import join_pieces

from .by_class import ByClass
from .curve_block import CurveBlock, RankTest, Result, lazy
from .curves import Curves
from .ranking import Ranking, rank_dense, rank_sparse
from .threads import Threads


@dataclass
class SortedBlock(CurveBlock):
    """A curve for each marker, sorted when first needed and in the cheapest way that serves.

    A block with a `parent`, which ranks more subjects, derives its ranking from that one's.
    """

    study: Study
    markers: slice
    scores: Block
    signs: Array
    threads: Threads
    parent: "SortedBlock | None" = None

    @property
    def cohort(self) -> Cohort:
        return self.study.cohort

    def run(self, task: Callable[[], Result]) -> Result:
        """`Threads.run` for a pass over a marker. Blocks of many are short, or on workers."""
        return self.threads.run(task, len(self.cohort))

    def of_cohort(self, cohort: Cohort) -> "SortedBlock":
        """The same markers for some of these subjects, or with other classes."""
        return replace(self, study=self.study.with_cohort(cohort), parent=self)

    def flipped(self, flip: Array) -> "SortedBlock":
        """The same markers with some in the other direction. This block is spent."""
        return replace(self, signs=np.where(flip, -self.signs, self.signs)) if flip.any() else self

    @lazy
    def ranking(self) -> Ranking:
        if (parent := self.parent) is not None:
            slots, reverse = self.cohort.slots_from(parent.cohort), self.signs != parent.signs
            return parent.ranking.restricted(slots, self.cohort, reverse, self.threads)
        cohort, values = self.cohort, self.scores.take_rows(self.cohort.rows).values
        rank = rank_sparse if self.scores.is_sparse else rank_dense
        ranking = self.run(lambda: rank(values, cohort, self.signs, self.threads))
        if ranking.has_missing():
            self.study.found_missing()
        return ranking

    @lazy
    def _by_class(self) -> ByClass | None:
        if (
            self.scores.is_sparse
            or not self.cohort.is_plain
            or self.parent
            or "ranking" in vars(self)
        ):
            return None
        values = self.scores.take_rows(self.cohort.rows).values
        by_class = self.run(lambda: ByClass(values, self.cohort, self.signs, self.threads))
        if by_class.has_missing():
            self.study.found_missing()
        return by_class

    @lazy
    def curves(self) -> Curves:
        if self._by_class is None:
            return self.run(functools.partial(self.ranking.curves, self.cohort, self.threads))
        return self.run(self._by_class.curves)

    @lazy
    def summaries(self) -> Array:
        def join(pieces: Array) -> Any:
            join_pieces(pieces)
            return pieces[0]

        return self.measure(Curves.summaries, join)

    def measure(
        self, measure: Callable[[Curves], Array], join: Callable[[Array], Any] = np.add.reduce
    ) -> Array:
        if self._by_class is None or not self._by_class.is_long or "curves" in vars(self):
            return measure(self.curves)
        return np.array([join(pieces) for pieces in self._by_class.in_pieces(measure)])

    def log_pvalues(self, test: RankTest) -> Array:
        log_p, side = np.empty(len(self)), test[0]
        rank_test.log_pvalues(self.summaries, *test, log_p)
        if (log_p == np.inf).any():
            curves, (m, n) = self.curves, self.cohort.counts
            length = max(int(np.diff(curves.spans).max()), saddlepoint.WORK_LENGTH)
            work = self.threads.buffer("saddlepoint", (4, length))
            known = m + n, _untied_results(m, n, side)
            saddlepoint.finish_pvalues(
                curves.tp, curves.fp, curves.spans, self.summaries, side, *known, work, log_p
            )
        return log_p


@functools.lru_cache(maxsize=4)
def _untied_results(m: float, n: float, side: int) -> Array:
    return np.full(2 * int(m * n) + 2 if m * n < 2**17 else 0, np.inf)
