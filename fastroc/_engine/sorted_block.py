"""Some markers of a two-class study, sorted on demand."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.scores import Block
from fastroc._input.statistic import FULL_AREA, Statistic
from fastroc._input.study import Study
from fastroc._kernels import rank_test, saddlepoint
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import join_pieces
from fastroc._kernels.placements import DESCRIBED, write_influences

from .by_class import ByClass
from .curve_block import CurveBlock, RankTest, Result, lazy
from .curves import Curves, share_won
from .ranking import Ranking, rank_dense, rank_sparse
from .residuals import residuals
from .strata import average_curves, stratum_weights, weighted_mean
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

    def of_cohort(self, cohort: Cohort, *, shares_ranking: bool = True) -> "SortedBlock":
        """The same markers for some of these subjects, or with other classes."""
        parent = self if shares_ranking and cohort.covariates is None else None
        return replace(self, study=self.study.with_cohort(cohort), parent=parent)

    def some(self, markers: Array, cohort: Cohort) -> Self:
        scores = Block(self.scores.dense(cohort.n_rows)[:, markers])
        # The rows that these markers miss are no longer in the cohort.
        study = replace(self.study, cohort=cohort)
        return replace(self, study=study, scores=scores, signs=self.signs[markers], parent=None)

    def flipped(self, flip: Array) -> "SortedBlock":
        """The same markers with some in the other direction. This block is spent."""
        return replace(self, signs=np.where(flip, -self.signs, self.signs)) if flip.any() else self

    def rise(self, statistic: Statistic, steps: Array) -> Array:
        """How much a statistic rises as all cases' scores go from a step lower to a step higher."""
        with self.threads.apart():
            if statistic.is_full_area and self.cohort.weights is None:
                by_class = ByClass(self.values, self.cohort, self.signs, self.threads)
                up, down = (
                    self._mean_area(by_class, side * steps * self.signs) for side in (1, -1)
                )
                return (up - down)[:, None]
            return np.asarray(
                SortedBlock.read(self._shifted(steps), statistic)
                - SortedBlock.read(self._shifted(-steps), statistic)
            )

    def _shifted(self, shifts: Array) -> "SortedBlock":
        block, values = replace(self), self.threads.buffer("shifted", self.values.shape)
        np.multiply(self.cohort.is_case[:, None], shifts, out=values)
        vars(block)["values"] = np.add(values, self.values, out=values)
        return block

    def _mean_area(self, by_class: ByClass, shifts: Array | None = None) -> Array:
        areas, totals = self.run(lambda: by_class.areas(shifts))
        if areas.shape[1] == 1:
            return areas[:, 0]
        return weighted_mean(stratum_weights(totals, self.cohort), areas)

    @lazy
    def values(self) -> Any:
        return self.analysed_scores()

    def analysed_scores(self) -> Any:
        """What is ranked: the analysed rows' scores or residuals, or whole sparse columns."""
        if self.cohort.covariates is not None and self.cohort.source is not None:
            return residuals(self.study, self.scores)
        return self.scores.take_rows(self.cohort.rows).values

    @lazy
    def control_residuals(self) -> Array:
        """Markers × the controls' slots, with 0 where they are missing."""
        values = self.values[self.cohort.order[self.cohort.case_slots :]].T.copy()
        return np.asarray(np.nan_to_num(values, copy=False) if self.study.omit_missing else values)

    @lazy
    def ranking(self) -> Ranking:
        if (parent := self.parent) is not None:
            slots, reverse = self.cohort.slots_from(parent.cohort), self.signs != parent.signs
            return parent.ranking.restricted(slots, self.cohort, reverse, self.threads)
        rank = rank_dense if isinstance(values := self.values, np.ndarray) else rank_sparse
        ranking = self.run(lambda: rank(values, self.cohort, self.signs, self.threads))
        if ranking.has_missing():
            self.study.found_missing()
        return ranking

    @lazy
    def segments(self) -> Ranking:
        """The ranking within each stratum."""
        if self.cohort.stratum is None:
            return self.ranking
        return self.run(functools.partial(self.ranking.partitioned, self.cohort, self.threads))

    @lazy
    def _by_class(self) -> ByClass | None:
        if self.parent or "ranking" in vars(self) or self.cohort.weights is not None:
            return None
        if not isinstance(values := self.values, np.ndarray):
            return None
        by_class = self.run(lambda: ByClass(values, self.cohort, self.signs, self.threads))
        if by_class.has_missing():
            self.study.found_missing()
        return by_class

    @lazy
    def stratum_curves(self) -> Curves:
        if self._by_class is None:
            return self.run(functools.partial(self.segments.curves, self.cohort, self.threads))
        return self.run(self._by_class.curves)

    @lazy
    def stratum_weights(self) -> Array:
        return stratum_weights(self.stratum_totals, self.cohort)

    @lazy
    def stratum_totals(self) -> Array:
        if not self.study.omit_missing:
            return self.cohort.by_stratum(self.cohort.weights)[:, None]
        totals = self.stratum_curves.totals.reshape(len(self), -1, 2)
        return np.ascontiguousarray(totals.transpose(2, 0, 1))

    @lazy
    def curves(self) -> Curves:
        if self.cohort.stratum is None:
            return self.stratum_curves
        return self.run(
            lambda: average_curves(
                self.stratum_curves,
                np.broadcast_to(self.stratum_weights, (len(self), self.cohort.n_strata)),
            )
        )

    def read(self, statistic: Statistic) -> Array:
        is_stratified = self.cohort.stratum is not None
        if not statistic.is_area or (is_stratified and statistic.by_cases):
            return super().read(statistic)
        if statistic.is_full_area:
            areas = share_won(*self.measure(Curves.pairs).T)
        else:
            areas = self.measure(lambda curves: curves.partial_areas(statistic))
        if is_stratified:
            areas = weighted_mean(self.stratum_weights, areas.reshape(len(self), -1))
        return areas[:, None]

    def unadjusted(self) -> Array:
        cohort = self.cohort
        if cohort.covariates is None and len(cohort) == len(cohort.unadjusted) and self._by_class:
            return self._mean_area(self._by_class.pooled())
        with self.threads.apart():
            block = self.of_cohort(cohort.unadjusted, shares_ranking=False)
            return (
                block._mean_area(block._by_class)
                if block._by_class
                else block.read(FULL_AREA)[:, 0]
            )

    def place(
        self, out: Array, cells: Array | None, edges: Array, weights: Array | None, scales: Array
    ) -> Array:
        """`write_influences` into a cell for each slot, or else into the slots' `cells`."""
        ranking, described = self.segments, np.empty((len(self), len(scales), DESCRIBED))
        where = (
            ranking.slots if cells is None else ranking.by_position(cells, "cells", self.threads)
        )
        walk = ranking.walk(self.cohort, self.threads)
        write_influences(*walk, where, cells is not None, edges, weights, scales, out, described)
        return described

    @lazy
    def summaries(self) -> Array:
        def join(pieces: Array) -> Any:
            join_pieces(pieces)
            return pieces[0]

        by_class = self._by_class
        if by_class and (sets := by_class.matched_sets()) is not None:
            return sets
        if (
            by_class
            and len(self) > 1
            and not by_class.is_long
            and "stratum_curves" not in vars(self)
        ):
            return by_class.summaries()
        return self.measure(Curves.summaries, join)

    def measure(
        self, measure: Callable[[Curves], Array], join: Callable[[Array], Any] = np.add.reduce
    ) -> Array:
        if self._by_class is None or not self._by_class.is_long or "stratum_curves" in vars(self):
            return measure(self.stratum_curves)
        return np.array([join(pieces) for pieces in self._by_class.in_pieces(measure)])

    def log_pvalues(self, test: RankTest) -> Array:
        log_p, side = np.empty(len(self)), test[0]
        rank_test.log_pvalues(self.summaries, *test, log_p)
        # Each of the careful tails is compiled only when a marker needs it.
        if (
            len(left := self.summaries[log_p == np.inf])
            and (2 * left["mode"] >= left["cases"] + left["controls"]).any()
        ):
            rank_test.finish_rare(self.summaries, side, log_p)
        if len(left) and (log_p == np.inf).any():
            curves, (m, n) = self.curves, self.cohort.counts
            length = max(int(np.diff(curves.spans).max()), saddlepoint.WORK_LENGTH)
            work = self.threads.buffer("saddlepoint", (4, length))
            known = m + n, _untied_results(m, n, side)
            saddlepoint.finish_pvalues(
                curves.tp, curves.fp, curves.spans, self.summaries, side, *known, work, log_p
            )
        return log_p


@functools.lru_cache(maxsize=32)
def _untied_results(m: float, n: float, side: int) -> Array:
    return np.full(2 * int(m * n) + 2 if m * n < 2**16 else 0, np.inf)
