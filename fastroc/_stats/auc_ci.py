"""One AUC with its standard error, interval and test."""

import math
from dataclasses import dataclass, fields
from typing import Literal, TypeAlias, cast

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import sort_markers
from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.designs import design_of
from fastroc._engine.estimates import Estimates
from fastroc._input.cohort import Cohort
from fastroc._input.options import (
    Alternative,
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    StrataWeights,
    Watch,
    choice,
    plain,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._input.study import Study
from fastroc._input.survival import Survival
from fastroc._kernels.jit import Array

from .auc import unadjusted_one
from .intervals import CI_METHODS, auc_limits
from .pvalues import log_pvalues, read_pvalue_method
from .result import EstimateTable, Result, Table, describe, first_reason, record
from .strata import Strata, strata_fields

CiMethod: TypeAlias = Literal["auto", "wald", "logit", "newcombe", "hanley-mcneil"]
PvalueMethod: TypeAlias = Literal["auto", "asymptotic", "exact", "brunner-munzel"]

TOO_FEW = "no variance: a class has only one subject or cluster"
_REASONS = (
    "no cases or no controls have a score",
    TOO_FEW,
    "constant",
    "no test: the variance is zero",
)


@documented
@record
class AucInterval(Result, EstimateTable):
    """The result of `auc_ci`.

    Attributes
    ----------
    strata : Strata
        Each stratum's AUC and interval.
    heterogeneity_pvalue : float
        The test that those AUCs are equal, among strata with two or more of each class.

    Examples
    --------
    {study}
    >>> fastroc.auc_ci(y, X[:, 2]).to_dict()["status"]
    'ok'
    """

    _not_columns = ("strata",)

    estimate: float
    se: float
    low: float
    high: float
    pvalue: float
    log10_pvalue: float
    status: str
    confidence_level: float
    alternative: str
    unadjusted_auc: float | None = None
    heterogeneity_pvalue: float | None = None
    strata: Strata | None = None


@documented
@record
class AucOverTime(Result, Table):
    """The result of `auc_ci` for several horizons: a row for each, with its own interval.

    Examples
    --------
    {follow_up}
    >>> fastroc.auc_ci(outcome.at([0.5, 1, 2]), x).n_cases
    array([ 82, 111, 134])
    """

    _last_columns = ("n_cases", "n_controls", "n_censored", "n_competing", "status")

    estimate: Array
    se: Array
    low: Array
    high: Array
    pvalue: Array
    log10_pvalue: Array
    status: Array
    confidence_level: float
    alternative: str
    unadjusted_auc: Array | None = None


@dataclass(frozen=True)
class Inference:
    """The options of `auc_ci`, which screens share."""

    ci_method: str
    pvalue_method: str
    confidence: Confidence

    def describe(self, cohort: Cohort) -> str:
        interval = CI_METHODS[choice("ci_method", self.ci_method, CI_METHODS)]
        test = read_pvalue_method(self.pvalue_method, cohort)
        side = f" ({self.confidence.alternative})" if self.confidence.side else ""
        return f"AUC with {self.confidence} ({interval}); {test}{side}"

    def measure(
        self, block: CurveBlock | None, estimates: Estimates, cohort: Cohort
    ) -> dict[str, Array]:
        """Only rank tests need the block."""
        se, (low, high) = auc_limits(estimates, self.ci_method, self.confidence)
        log_p = log_pvalues(block, estimates, cohort, self.pvalue_method, self.confidence.side)
        reasons = np.isnan(estimates.value), np.isnan(se), estimates.is_constant, np.isnan(log_p)
        return {
            "auc": estimates.value,
            "se": se,
            "low": low,
            "high": high,
            "pvalue": np.exp(log_p),
            "log10_pvalue": log_p / math.log(10),
            "status": first_reason(dict(zip(_REASONS, reasons, strict=True))),
        }


@documented
def auc_ci(
    y: Data,
    x: Data,
    /,
    *,
    ci_method: CiMethod = "auto",
    pvalue_method: PvalueMethod = "auto",
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    donor: Data = None,
    strata: Data = None,
    strata_weights: StrataWeights = None,
    covariates: Data = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> AucInterval:
    """The AUC of one marker, with its confidence interval and a test of no discrimination.

    Returns
    -------
    AucInterval
        The estimate, limits and p-value, or for a list of horizons an `AucOverTime`.

    Examples
    --------
    {study}
    >>> result = fastroc.auc_ci(y, X[:, 0])
    >>> print(f"{result.estimate:.2f}, {result.low:.2f} to {result.high:.2f}")
    0.83, 0.77 to 0.88
    """
    options = shared_options(locals())
    inference = Inference(ci_method, pvalue_method, Confidence.read(confidence_level, alternative))
    if isinstance(y, Survival) and isinstance(y.horizon, list):
        studies = (read_marker(y.at(each, cause=y.cause), x, options) for each in y.horizon)
        return cast(AucInterval, _over_time([_interval(study, inference) for study in studies]))
    return _interval(read_marker(y, x, options), inference)


def _over_time(results: list[AucInterval]) -> AucOverTime:
    first, counts = results[0], AucOverTime._last_columns
    known = {field.name: getattr(first, field.name) for field in fields(AucOverTime)}
    for name in (
        "horizon",
        "estimate",
        "se",
        "low",
        "high",
        "pvalue",
        "log10_pvalue",
        "unadjusted_auc",
        *counts,
    ):
        if known[name] is not None:
            known[name] = np.array(
                [getattr(each, name) for each in results], object if name == "status" else None
            )
    known["method"] = first.method.replace(f"at time {first.horizon:g}", "at each horizon")
    known["estimand"] = "AUC over time"
    return AucOverTime(**known)


def _interval(study: Study, inference: Inference) -> AucInterval:
    method = inference.describe(study.cohort)
    block = sort_markers(study)
    estimates = block.run(lambda: design_of(study.cohort).estimate(block))
    measured = inference.measure(block, estimates, study.cohort)
    row = {name: plain(values[0]) for name, values in measured.items()}
    row |= strata_fields(block, row["auc"], inference.confidence) | unadjusted_one(study)
    return AucInterval(
        **describe(study, method), **inference.confidence.fields(), estimate=row.pop("auc"), **row
    )
