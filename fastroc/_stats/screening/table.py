"""Fill in a screen's table, a block of markers at a time."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from fastroc._engine.blocks import BLOCK_SIZE, Columns, Limits, each_block
from fastroc._engine.group_block import GroupBlock, GroupSweep
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.directions import directions
from fastroc._input.statistic import FULL_AREA
from fastroc._input.study import Study
from fastroc._kernels.jit import Array

from .measure import Fields, Measure, Run

# Markers times groups in one block.
_TESTS_PER_BLOCK = 2**16
# A block's fields and, if curves are shared, each marker's and group's place in them.
Measured = tuple[Fields, Array | None]


class Measuring(Protocol):
    limits: Limits

    @property
    def measures(self) -> Sequence[Measure]: ...

    def measure(self, block: SortedBlock) -> Measured: ...


class Screener:
    """Measures blocks for one cohort. Cohorts that `overlap` with others share their ranking."""

    def __init__(self, measures: list[Measure], run: Run, overlap: bool = True) -> None:
        self._overlap = overlap
        self.design, self.measures = run.design, [measure.started(run) for measure in measures]
        self.limits: Limits = functools.reduce(
            operator.and_, (each.limits for each in self.measures)
        )

    def measure(self, block: SortedBlock) -> Measured:
        if block.cohort is not self.design.cohort:
            block = block.of_cohort(self.design.cohort, shares_ranking=self._overlap)
        fields = {}
        if block.study.orient:
            block = block.flipped(block.read(FULL_AREA)[:, 0] < 0.5)
            fields["direction"] = directions(block.signs)
        if any(measure.reads_subjects for measure in self.measures):
            # The curves then come from the ranking, rather than from a sort of their own.
            _ = block.ranking
        if (
            block.cohort.has_classes
            and len(block) > 1
            and any(each.reads_curves for each in self.measures[1:])
        ):
            _ = block.stratum_curves
        auc = block.run(lambda: self.design.estimate(block))
        for measure in self.measures:
            fields |= measure.measure(block, auc)
        return fields, None


class GroupScreener(Screener):
    """Measures blocks for all the tested groups of a design at once."""

    def __init__(self, measures: list[Measure], run: Run, sweep: GroupSweep) -> None:
        super().__init__(measures, run)
        self._sweep = sweep
        cohort = run.design.cohort
        layers = (
            int(cohort.clusters_by_kind[1][-1]) // 2 + 1 if cohort.has_donors else cohort.n_strata
        )
        tests = run.design.contrast.n_tested * layers
        self.limits &= Limits(most=_TESTS_PER_BLOCK // tests, bytes_per_score=128)

    def measure(self, block: SortedBlock) -> Measured:
        groups, fields = GroupBlock(block, self._sweep), {}
        auc = self.design.estimate(groups)
        if block.study.orient:
            auc = replace(auc, value=np.where(groups.turned, 1 - auc.value, auc.value))
            fields["direction"] = directions(groups.signs)
        for measure in self.measures:
            fields |= measure.measure(groups, auc)
        return fields, groups.rows


def fill_tables(study: Study, screeners: Sequence[Measuring], threads: Threads) -> list[Fields]:
    """Each screener's columns, from one pass over the markers."""
    tables = [Columns(len(study.markers)) for _ in screeners]
    tasks: list[Callable[[SortedBlock], Measured]] = [each.measure for each in screeners]

    def measure(block: SortedBlock) -> tuple[slice, list[Measured]]:
        return block.markers, [task(block) for task in tasks]

    limits = screeners[0].limits & Limits(most=min(each.limits.most for each in screeners))
    if study.cohort.subgroup is not None:
        # Each subgroup takes a part of the rows, so blocks can be wider.
        limits &= Limits(least=min(len(screeners), 8) * BLOCK_SIZE // len(study.cohort))
    for markers, results in each_block(study, threads, measure, limits):
        for screener, table, (fields, rows) in zip(screeners, tables, results, strict=True):
            for each in screener.measures:
                each.gather(fields)
            table.fill(markers, fields, rows)
    for screener, table in zip(screeners, tables, strict=True):
        for each in screener.measures:
            each.finish(table)
    return list(tables)
