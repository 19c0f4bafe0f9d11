"""Fill in a screen's table, a block of markers at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.blocks import MAX_WIDTH, SortedBlock, gather_fields
from .._engine.deviations import Cells
from .._engine.precision import Precision, design_cells, measure_precision
from .._engine.resampling import Resamples
from .._engine.samplers import Sampler
from .._engine.threads import Threads
from .._input.options import Seed, choice, resamples
from .._input.statistic import FULL_AREA, Statistic, read_statistic
from .._input.study import Study
from .._kernels.jit import Array
from .adjust import ADJUSTMENTS, adjusted
from .auc_ci import Inference
from .bootstrap_limits import bootstrap_limits, describe_method
from .pvalues import log_pvalues
from .result import directions


@dataclass(frozen=True)
class Request:
    """The checked options of a screen. `partial` is None unless a range was given."""

    inference: Inference
    partial: Statistic | None
    n_resamples: int
    adjust: str

    def describe(self, study: Study) -> str:
        if study.orient and self.inference.confidence.side:
            raise ValueError(
                "`direction` is 'auto', which would double a one-sided test's errors; "
                "leave out `alternative`, or give the directions"
            )
        parts = [self.inference.describe(study.cohort), f"{ADJUSTMENTS[self.adjust]} adjustment"]
        if self.partial is not None:
            parts.append(str(self.partial))
        if self.n_resamples:
            limits = describe_method("auto", FULL_AREA)
            parts.append(f"{self.n_resamples:,} stratified bootstrap resamples ({limits})")
        return "; ".join(parts)


def read_request(
    inference: Inference,
    fpr_range: object,
    tpr_range: object,
    scale: object,
    n_resamples: object,
    adjust: object,
) -> Request:
    area = read_statistic("auc", fpr_range, tpr_range, scale)
    return Request(
        inference,
        None if fpr_range is None and tpr_range is None else area,
        resamples("n_resamples", n_resamples, optional=True),
        choice("adjust", adjust, ADJUSTMENTS),
    )


def screen_study(study: Study, request: Request, rng: Seed, threads: Threads) -> dict[str, Any]:
    """The columns of a screen."""
    cells, drawn = design_cells(study.cohort), None
    if request.n_resamples:
        drawn = Resamples(Sampler.of(study.cohort), request.n_resamples, rng, threads)
    widths = drawn.share(len(study.markers)) if drawn else (1, MAX_WIDTH)
    measured = gather_fields(
        study, threads, lambda block: _measure(block, request, cells, drawn), widths
    )
    return finish_table(measured, request)


def _measure(
    block: SortedBlock, request: Request, cells: Cells | None, drawn: Resamples | None
) -> dict[str, Array]:
    """What needs the block's scores. `finish_table` does the rest for all markers at once."""
    inference, fields = request.inference, {}
    if block.study.orient:
        block = block.flipped(block.estimate(FULL_AREA)[:, 0] < 0.5)
        fields["direction"] = directions(block.signs)
    ranking = block.ranking if drawn else None
    precision = measure_precision(block, cells)
    fields |= vars(precision)
    fields["log_p"] = log_pvalues(
        block, precision, inference.pvalue_method, inference.confidence.side
    )
    areas = {"bootstrap": (FULL_AREA, precision.auc)}
    if request.partial is not None:
        raw = block.estimate(request.partial)[:, 0]
        areas["partial"] = (request.partial, raw)
        fields["partial_auc"] = request.partial.scaled(raw)
    if drawn and ranking:
        for name, (area, raw) in areas.items():
            replicates = drawn.replicates(ranking, area)[0][:, 0]
            limits = bootstrap_limits(
                block.curves, precision, area, raw, replicates, "auto", inference.confidence
            )
            fields[f"{name}_low"], fields[f"{name}_high"] = area.scaled(limits)
    return fields


def finish_table(measured: dict[str, Array], request: Request) -> dict[str, Array]:
    precision = Precision(**{name: measured.pop(name) for name in Precision.__dataclass_fields__})
    fields = request.inference.fields(precision, measured.pop("log_p"))
    fields["n_cases"], fields["n_controls"] = np.ascontiguousarray(precision.counts.T, np.int64)
    fields["adjusted_pvalue"] = adjusted(fields["pvalue"], request.adjust)
    return fields | measured
