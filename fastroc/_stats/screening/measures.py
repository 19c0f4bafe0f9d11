"""A screen's optional columns, and the measures that its arguments ask for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastroc._engine.blocks import NO_LIMITS, Limits
from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.curves import Curves
from fastroc._engine.estimates import Estimates
from fastroc._engine.permutations import Permutations, StepDown
from fastroc._errors import InputError
from fastroc._input.annotated import log_base
from fastroc._input.options import Confidence, choice, flag, resamples
from fastroc._input.statistic import FULL_AREA, Statistic, read_area
from fastroc._input.study import Study
from fastroc._stats.adjust import ADJUSTMENTS
from fastroc._stats.auc_ci import Inference
from fastroc._stats.bootstrap_limits import bootstrap_limits, describe_method
from fastroc._stats.cutoffs.rule import Rule, read_rule
from fastroc._stats.cutoffs.search import block_cutoffs
from fastroc._stats.result import OK

from .effects import SCALES, Effects
from .measure import Area, Fields, Measure, Run
from .moderation import ModeratedArea


@dataclass
class PartialArea(Measure):
    area: Statistic

    def describe(self, study: Study) -> str:
        return str(self.area)

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        return {"partial_auc": self.area.scaled(block.read(self.area)[:, 0])}


class AveragePrecision(Measure):
    def describe(self, study: Study) -> None:
        _refuse_strata("average_precision", study)

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        return {"average_precision": block.measure(Curves.average_precisions)}


@dataclass
class Cutoffs(Measure):
    rule: Rule
    limits = Limits(bytes_per_score=96)

    @property
    def reads_every_point(self) -> bool:
        return not self.rule.corners_suffice

    def describe(self, study: Study) -> str:
        _refuse_strata("cutoff", study)
        self.rule.check(study.cohort)
        return f"cut-offs by {self.rule}"

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        return block_cutoffs(block, self.rule, auc.counts)

    def finish(self, columns: Fields) -> None:
        unmet = np.isnan(columns["sensitivity"])
        unmet[unmet] = columns["status"][unmet] == OK
        columns["status"][unmet] = "no threshold meets the constraints"


@dataclass
class BootstrapLimits(Measure):
    """`areas` are named by the start of their columns."""

    areas: dict[str, Statistic]
    count: int
    confidence: Confidence
    drawn: Any = None
    limits: Limits = NO_LIMITS
    reads_subjects = True

    def describe(self, study: Study) -> str:
        return (
            f"{self.count:,} stratified bootstrap resamples ({describe_method('auto', FULL_AREA)})"
        )

    def started(self, run: Run) -> "BootstrapLimits":
        drawn = run.design.resamples(self.count, run.rng, run.threads)
        return replace(self, drawn=drawn, limits=drawn.share(run.n_markers))

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        fields = {}
        for name, area in self.areas.items():
            values = auc.value if area.is_full_area else block.read(area)[:, 0]
            replicates = self.drawn.of_block(block, area)[:, 0]
            limits = bootstrap_limits(block, auc, area, values, replicates, "auto", self.confidence)
            fields[f"{name}_low"], fields[f"{name}_high"] = area.scaled(limits)
        return fields


@dataclass
class FamilyWise(Measure):
    count: int
    side: int
    shuffled: Any = None
    step_down: Any = None
    limits: Limits = NO_LIMITS
    reads_subjects = True

    def describe(self, study: Study) -> str:
        return f"Westfall-Young step-down with {self.count:,} permutations"

    def started(self, run: Run) -> "FamilyWise":
        shuffled = Permutations(run.design.cohort, self.count, self.side, run.rng, run.threads)
        return replace(
            self, shuffled=shuffled, step_down=StepDown(self.count), limits=shuffled.limits
        )

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        return dict(zip(("observed", "beaten"), self.shuffled.beaten(block), strict=True))

    def gather(self, fields: Fields) -> None:
        self.step_down.add(fields.pop("beaten"))

    def finish(self, columns: Fields) -> None:
        pvalues = self.step_down.pvalues(columns.pop("observed"))
        columns["fwer_pvalue"] = np.where(np.isnan(columns["auc"]), np.nan, pvalues)


def _refuse_strata(argument: str, study: Study) -> None:
    if study.cohort.stratum is not None:
        raise InputError(
            argument, "needs one threshold for all strata", "use {by} for each stratum's own"
        )


def read_measures(given: Mapping[str, Any]) -> tuple[Area, list[Measure]]:
    """The measures that a screen's arguments ask for: the AUC, and the others."""
    confidence = Confidence.read(given["confidence_level"], given["alternative"])
    inference = Inference(given["ci_method"], given["pvalue_method"], confidence)
    area, areas = (
        read_area(given["fpr_range"], given["tpr_range"], given["scale"]),
        {"bootstrap": FULL_AREA},
    )
    others: list[Measure] = []
    if given["fpr_range"] is not None or given["tpr_range"] is not None:
        others.append(PartialArea(area))
        areas["partial"] = area
    if flag("average_precision", given["average_precision"]):
        others.append(AveragePrecision())
    if rule := read_rule(given["cutoff"], "cutoff", given):
        others.append(Cutoffs(rule))
    if count := resamples("n_resamples", given["n_resamples"], optional=True):
        others.append(BootstrapLimits(areas, count, confidence))
    if count := resamples("n_permutations", given["n_permutations"], optional=True):
        others.append(FamilyWise(count, confidence.side))
    if (scale := given["effects"]) is not False:
        scale = "log1p" if scale is True else choice("effects", scale, SCALES)
        is_ours = given["total_counts"] is not None
        others.append(Effects("log1p") if is_ours else Effects(scale, log_base(given["X"])))
    kind = Area if given["donor"] is None else ModeratedArea
    return kind(inference, choice("adjust", given["adjust"], ADJUSTMENTS)), others


def describe_measures(measures: list[Measure], study: Study) -> str:
    return "; ".join(filter(None, (measure.describe(study) for measure in measures)))
