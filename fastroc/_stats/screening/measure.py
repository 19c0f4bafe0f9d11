"""What adds columns to a screen, and the AUC that every screen has."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fastroc._engine.blocks import NO_LIMITS
from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.designs import Design
from fastroc._engine.estimates import Estimates
from fastroc._engine.threads import Threads
from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.study import Study
from fastroc._stats.adjust import ADJUSTMENTS
from fastroc._stats.auc_ci import Inference

Fields = dict[str, Any]


class Run(NamedTuple):
    """One cohort's pass over `n_markers` that may share resamples."""

    design: Design
    n_markers: int
    rng: np.random.Generator
    threads: Threads


class Measure:
    """A measure reads corners alone unless it `reads_subjects`, or `reads_every_point`."""

    reads_subjects, reads_curves = False, True
    limits = NO_LIMITS

    @property
    def reads_every_point(self) -> bool:
        return False

    def describe(self, study: Study) -> str | None:
        """Its part of the method, having checked that it suits the study."""
        return None

    def started(self, run: Run) -> "Measure":
        return self

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        """This runs wherever the block is, so it keeps nothing."""
        raise NotImplementedError

    def gather(self, fields: Fields) -> None:
        """Take from a block's fields what is no column."""

    def finish(self, columns: Fields) -> None:
        """Complete the columns, once all markers are in."""


@dataclass
class Area(Measure):
    """The AUC with its interval and test, which every screen has."""

    inference: Inference
    adjust: str
    cohort: Cohort | None = None

    @property
    def reads_every_point(self) -> bool:
        return self.inference.pvalue_method == "exact"

    def describe(self, study: Study) -> str:
        if study.orient and self.inference.confidence.side:
            raise InputError(
                "direction",
                "is 'auto', which would double a one-sided test's errors",
                "leave out {alternative}, or give the directions",
            )
        return f"{self.inference.describe(study.cohort)}; {ADJUSTMENTS[self.adjust]} adjustment"

    def started(self, run: Run) -> "Area":
        return replace(self, cohort=run.design.cohort)

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        assert self.cohort is not None
        return self.counts(block, auc) | self.inference.measure(block, auc, self.cohort)

    def counts(self, block: CurveBlock, auc: Estimates) -> Fields:
        assert self.cohort is not None
        fields = dict(zip(("n_cases", "n_controls"), auc.counts.astype(np.int64), strict=True))
        return fields | ({"unadjusted_auc": block.unadjusted()} if self.cohort.is_adjusted else {})
