"""Screen many markers against one outcome."""

from typing import Unpack

from fastroc._engine.blocks import start_threads
from fastroc._input.options import Alternative, Confidence, Data, Seed, generator
from fastroc._input.statistic import Range, Scale
from fastroc._input.study import read_study
from fastroc._kernels.jit import Array
from fastroc._stats.auc_ci import CiMethod, Inference, PvalueMethod
from fastroc._stats.comparing.comparison import Adjustment
from fastroc._stats.cutoffs.rule import CriterionName, CutoffOptions, read_rule
from fastroc._stats.result import Result, Table, describe, record

from .columns import read_request, screen_cohorts


@record
class Screen(Result, Table):
    """A row for each marker, in input order. `status` is "ok", or says what is amiss."""

    _last_columns = ("direction", "n_cases", "n_controls", "status")

    marker: Array
    auc: Array
    se: Array
    low: Array
    high: Array
    pvalue: Array
    log10_pvalue: Array
    adjusted_pvalue: Array
    fwer_pvalue: Array | None = None
    average_precision: Array | None = None
    bootstrap_low: Array | None = None
    bootstrap_high: Array | None = None
    partial_auc: Array | None = None
    partial_low: Array | None = None
    partial_high: Array | None = None
    threshold: Array | None = None
    sensitivity: Array | None = None
    specificity: Array | None = None
    status: Array
    confidence_level: float
    alternative: str


def screen(
    y: Data,
    X: Data,
    /,
    *,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    average_precision: bool = False,
    cutoff: CriterionName | None = None,
    n_resamples: int = 0,
    n_permutations: int = 0,
    adjust: Adjustment = "bh",
    ci_method: CiMethod = "auto",
    pvalue_method: PvalueMethod = "auto",
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    rng: Seed = None,
    **options: Unpack[CutoffOptions],
) -> Screen:
    """`auc_ci` for every column of samples × markers `X`, with p-values adjusted for their number.

    A range adds `partial_auc`. `n_resamples` adds bootstrap limits, from resamples that all
    markers share. `n_permutations` adds family-wise p-values that respect the markers' correlation.
    `direction="auto"` orients each marker so that its AUC is at least one half.
    `cutoff`, a criterion as in `fastroc.cutoff`, adds each marker's threshold and its two rates.
    With `nan_policy="omit"`, each marker drops its own missing scores.
    """
    inference = Inference(ci_method, pvalue_method, Confidence.read(confidence_level, alternative))
    rule, shared = read_rule(cutoff, "cutoff", options)
    request = read_request(
        inference,
        rule,
        fpr_range,
        tpr_range,
        scale,
        average_precision,
        n_resamples,
        n_permutations,
        adjust,
    )
    study = read_study(y, X, shared, screening=True)
    about = describe(study, request.describe(study))
    (fields,) = screen_cohorts(study, [study.cohort], request, generator(rng), start_threads(study))
    return Screen(**(about | fields), **inference.confidence.fields(), marker=study.markers.names)
