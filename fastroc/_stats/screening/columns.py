"""Fill in a screen's table, a block of markers at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._engine.blocks import MAX_WIDTH, Columns, each_block
from fastroc._engine.curves import Curves
from fastroc._engine.permutations import Permutations, StepDown
from fastroc._engine.precision import Precision, design_cells, measure_precision
from fastroc._engine.resampling import Resamples
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.cohort import Cohort
from fastroc._input.directions import directions
from fastroc._input.options import choice, flag, resamples
from fastroc._input.statistic import FULL_AREA, Statistic, read_area
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import SUMMARY
from fastroc._stats.adjust import ADJUSTMENTS, adjusted
from fastroc._stats.auc_ci import Inference
from fastroc._stats.bootstrap_limits import bootstrap_limits, describe_method
from fastroc._stats.cutoffs.rule import Rule
from fastroc._stats.cutoffs.search import block_cutoffs
from fastroc._stats.pvalues import log_pvalues
from fastroc._stats.result import OK

_MARKERS_AT_ONCE = 2**12


@dataclass(frozen=True)
class Request:
    """The checked options of a screen. `partial` is None unless a range was given."""

    inference: Inference
    rule: Rule | None
    partial: Statistic | None
    average_precision: bool
    n_resamples: int
    n_permutations: int
    adjust: str

    @property
    def is_plain(self) -> bool:
        return not (
            self.rule
            or self.partial
            or self.average_precision
            or self.n_resamples
            or self.n_permutations
        )

    def describe(self, study: Study) -> str:
        if study.orient and self.inference.confidence.side:
            raise ValueError(
                "`direction` is 'auto', which would double a one-sided test's errors; "
                "leave out `alternative`, or give the directions"
            )
        parts = [self.inference.describe(study.cohort), f"{ADJUSTMENTS[self.adjust]} adjustment"]
        if self.partial is not None:
            parts.append(str(self.partial))
        if self.rule is not None:
            self.rule.check(study.cohort)
            parts.append(f"cut-offs by {self.rule}")
        if self.n_resamples:
            limits = describe_method("auto", FULL_AREA)
            parts.append(f"{self.n_resamples:,} stratified bootstrap resamples ({limits})")
        if self.n_permutations:
            parts.append(f"Westfall-Young step-down with {self.n_permutations:,} permutations")
        return "; ".join(parts)


def read_request(
    inference: Inference,
    rule: Rule | None,
    fpr_range: object,
    tpr_range: object,
    scale: object,
    average_precision: object,
    n_resamples: object,
    n_permutations: object,
    adjust: object,
) -> Request:
    area = read_area(fpr_range, tpr_range, scale)
    return Request(
        inference,
        rule,
        None if fpr_range is None and tpr_range is None else area,
        flag("average_precision", average_precision),
        resamples("n_resamples", n_resamples, optional=True),
        resamples("n_permutations", n_permutations, optional=True),
        choice("adjust", adjust, ADJUSTMENTS),
    )


def fields_from(precision: Precision, log_p: Array, inference: Inference) -> dict[str, Array]:
    n_cases, n_controls = np.ascontiguousarray(precision.counts.T, np.int64)
    return inference.fields(precision, log_p) | {"n_cases": n_cases, "n_controls": n_controls}


class _Screener:
    """Measures blocks for one cohort. It goes wherever the blocks are, so it gathers nothing."""

    def __init__(
        self,
        cohort: Cohort,
        n_markers: int,
        request: Request,
        rng: np.random.Generator,
        threads: Threads,
    ) -> None:
        self.cohort, self.request, self.cells = cohort, request, design_cells(cohort)
        self.widths, self.drawn, self.shuffled = (1, MAX_WIDTH), None, None
        if request.n_resamples:
            self.drawn = Resamples(Sampler.of(cohort), request.n_resamples, rng, threads)
            self.widths = self.drawn.share(n_markers)
        if request.n_permutations:
            side = request.inference.confidence.side
            self.shuffled = Permutations(cohort, request.n_permutations, side, rng, threads)

    def measure(self, block: SortedBlock) -> tuple[dict[str, Array], Array | None]:
        """What needs the block's scores, and what its permutations beat."""
        request, inference, fields, beaten = self.request, self.request.inference, {}, None
        if block.study.orient:
            block = block.flipped(block.estimate(FULL_AREA)[:, 0] < 0.5)
            fields["direction"] = directions(block.signs)
        if self.shuffled:
            fields["observed"], beaten = self.shuffled.beaten(block)
        ranking = block.ranking if self.drawn else None
        precision = measure_precision(block, self.cells)
        fields |= vars(precision)
        fields["log_p"] = log_pvalues(
            block, precision, inference.pvalue_method, inference.confidence.side
        )
        if request.average_precision:
            fields["average_precision"] = block.measure(Curves.average_precisions)
        if request.rule is not None:
            fields |= block_cutoffs(block, request.rule)
        areas = {"bootstrap": (FULL_AREA, precision.auc)}
        if request.partial is not None:
            raw = block.estimate(request.partial)[:, 0]
            areas["partial"] = (request.partial, raw)
            fields["partial_auc"] = request.partial.scaled(raw)
        if self.drawn and ranking:
            for name, (area, raw) in areas.items():
                replicates = self.drawn.replicates(ranking, area)[0][:, 0]
                limits = bootstrap_limits(
                    block.curves, precision, area, raw, replicates, "auto", inference.confidence
                )
                fields[f"{name}_low"], fields[f"{name}_high"] = area.scaled(limits)
        return fields, beaten


def screen_cohorts(
    study: Study,
    cohorts: list[Cohort],
    request: Request,
    rng: np.random.Generator,
    threads: Threads,
) -> list[dict[str, Any]]:
    """A screen's columns for the study's own cohort, or for several drawn from it, in one pass."""
    n_markers = len(study.markers)
    # Only a lone cohort keeps its resamples for reuse, since many could fill the memory.
    reuses = n_markers if len(cohorts) == 1 else 0
    screeners = [_Screener(each, reuses, request, rng, threads) for each in cohorts]

    def measure(block: SortedBlock) -> list[tuple[dict[str, Array], Array | None]]:
        return [each.measure(block.with_cohort(each.cohort)) for each in screeners]

    tables = [_Table(n_markers, request) for _ in cohorts]
    for results in each_block(study, threads, measure, screeners[0].widths):
        for table, result in zip(tables, results, strict=True):
            table.add(*result)
    return [table.finish() for table in tables]


class _Table:
    """Turns measured blocks into a screen's columns, many at a time, which NumPy does faster."""

    def __init__(self, n_markers: int, request: Request) -> None:
        self._request, self._step_down = request, StepDown(request.n_permutations)
        self._columns, self._done, self._measured = Columns(n_markers), 0, 0
        self._pending: list[dict[str, Array]] = []

    def add(self, measured: dict[str, Array], beaten: Array | None) -> None:
        self._pending.append(measured)
        self._measured += len(measured["auc"])
        if beaten is not None:
            self._step_down.add(beaten)
        if self._measured - self._done >= _MARKERS_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        blocks, self._pending = self._pending, []
        # Joining records as bytes skips NumPy's slow comparison of their fields.
        summaries = np.concatenate([block.pop("summaries").view(np.uint8) for block in blocks])
        measured = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        measured["summaries"] = summaries.view(SUMMARY)
        precision = Precision(
            **{name: measured.pop(name) for name in Precision.__dataclass_fields__}
        )
        fields = fields_from(precision, measured.pop("log_p"), self._request.inference)
        self._columns.fill(slice(self._done, self._measured), fields | measured)
        self._done = self._measured

    def finish(self) -> dict[str, Any]:
        if self._pending:
            self._flush()
        fields, request = self._columns, self._request
        fields["adjusted_pvalue"] = adjusted(fields["pvalue"], request.adjust)
        if request.n_permutations:
            fwer = self._step_down.pvalues(fields.pop("observed"))
            fields["fwer_pvalue"] = np.where(np.isnan(fields["auc"]), np.nan, fwer)
        if request.rule is not None:
            unmet = np.isnan(fields["sensitivity"]) & (fields["status"] == OK)
            fields["status"][unmet] = "no threshold meets the constraints"
        return fields
