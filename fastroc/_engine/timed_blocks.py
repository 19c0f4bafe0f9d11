"""Blocks of markers whose outcome has follow-up."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from fastroc._input.follow_up import FollowUp
from fastroc._input.scores import Block
from fastroc._input.statistic import FULL_AREA, Statistic
from fastroc._input.study import Study
from fastroc._kernels.jit import Array

from .censoring import CensoringError
from .comparable import Concordances, comparable_pairs
from .curve_block import lazy
from .curves import Curves
from .residuals import incomplete
from .sorted_block import SortedBlock


class HorizonBlock(SortedBlock):
    """Those who lack a score also leave the estimate of the censoring."""

    def read(self, statistic: Statistic) -> Array:
        values = self.read_complete(statistic)
        for markers, cohort in (
            incomplete(self.cohort, self.scores) if self.study.omit_missing else ()
        ):
            with self.threads.apart():
                values[markers] = (
                    np.nan
                    if cohort is None
                    else self.some(markers, cohort).read_complete(statistic)
                )
        return values

    def read_complete(self, statistic: Statistic) -> Array:
        return super().read(statistic)

    @lazy
    def values(self) -> Any:
        if not self.study.omit_missing:
            # The censored are not ranked, so their missing scores would not come to light.
            missing, rows = self.scores.missing()[0], self.cohort.everyone.rows
            if len(missing) and (rows is None or np.isin(missing, rows).any()):
                self.study.found_missing()
        return self.analysed_scores()

    def unadjusted(self) -> Array:
        with self.threads.apart():
            return self.of_cohort(self.cohort.unadjusted, shares_ranking=False).read(FULL_AREA)[
                :, 0
            ]


class ConcordanceBlock(HorizonBlock):
    """Markers that have a C-index, and no curve."""

    @lazy
    def values(self) -> Any:
        return Block(self.scores.dense(self.cohort.n_rows)).take_rows(self.cohort.rows).values

    def concordances(
        self, censoring: CensoringError | None = None, out: Array | None = None
    ) -> Concordances:
        assert isinstance(self.cohort, FollowUp)
        return comparable_pairs(self.cohort).measure(
            self.segments.arrays, censoring, self.threads, out
        )

    def read_complete(self, statistic: Statistic) -> Array:
        if not statistic.is_full_area:
            self.cohort.require_classes(f"the {statistic}")
        return self.run(self.concordances).value[:, None]

    def acceleration(self) -> Array:
        influences, copies = self.concordances().influences, self.cohort.copies
        each = influences if copies is None else influences / copies
        squares = influences * each
        variance = squares.sum(axis=1)
        return np.asarray(
            np.einsum("ij,ij->i", squares, each)
            / (6 * np.where(variance > 1e-30, variance, np.inf) ** 1.5)
        )

    def measure(self, measure: Callable[[Curves], Array], join: Any = None) -> NoReturn:
        self.cohort.require_classes("a curve")
        raise AssertionError

    @lazy
    def stratum_curves(self) -> NoReturn:
        self.measure(Curves.pairs)


def block_type(study: Study) -> type[SortedBlock]:
    if not isinstance(study.cohort, FollowUp):
        return SortedBlock
    return HorizonBlock if study.cohort.has_classes else ConcordanceBlock
