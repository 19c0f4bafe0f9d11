"""Compare markers that were measured on the same subjects."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from fastroc._engine.blocks import gather_fields, start_threads
from fastroc._engine.deviations import Cells, all_deviations
from fastroc._engine.resampling import Resamples
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.options import (
    Alternative,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    check_size,
    shared_options,
)
from fastroc._input.statistic import Range, Scale, StatisticName, read_statistic
from fastroc._input.study import Study, read_study
from fastroc._kernels.jit import Array
from fastroc._stats.bootstrap_limits import bootstrap_df
from fastroc._stats.result import describe

from . import venkatraman
from .comparison import Adjustment, Comparison, Method, Plan, read_plan
from .contrasts import Estimates


def compare(
    y: Data,
    X: Data,
    /,
    statistic: StatisticName = "auc",
    *,
    at: float | None = None,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    method: Method = "auto",
    reference: Hashable = None,
    margin: float = 0,
    adjust: Adjustment = "holm",
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    rng: Seed = None,
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Compare the columns of samples × markers `X`: every pair, or each against a `reference`.

    For the AUC, "auto" refers DeLong's covariance to t and F distributions, which hold their size
    in small classes; "delong" gives pROC's z and χ². Partial areas and points are compared by
    "bootstrap". "venkatraman" tests whole curves by permutation.

    A difference is first - second. With `margin=d, alternative="greater"` the null is that the
    difference is at most -d, a test of non-inferiority. Intervals are not adjusted.
    """
    options = shared_options(locals())
    wanted = read_statistic(statistic, fpr_range, tpr_range, scale, at)
    study = read_study(y, X, options)
    plan = read_plan(
        "X",
        study.markers.names,
        wanted,
        method,
        reference,
        margin,
        adjust,
        n_resamples,
        confidence_level,
        alternative,
    )
    study = study.complete_rows()
    threads = start_threads(study)
    if plan.method == "venkatraman":
        fields = _permute(study, plan, rng, threads)
    elif plan.method == "bootstrap":
        fields = plan.test(_resample(study, plan, rng, threads))
    else:
        deviations = all_deviations(study, threads)
        sizes = np.full(len(deviations.auc), deviations.sizes.min())
        errors = deviations.values, deviations.strata, deviations.df[0]
        estimates = Estimates(wanted, deviations.auc, sizes, errors, plan.second[-1], threads)
        fields = plan.test(estimates, np.inf if plan.method == "delong" else None)
    return Comparison(**describe(study, plan.describe("Paired")), **fields)


def _resample(study: Study, plan: Plan, rng: Seed, threads: Threads) -> Estimates:
    """Errors from resamples that the markers share."""
    drawn = Resamples(Sampler.of(study.cohort), plan.n_resamples, rng, threads)

    def measure(block: SortedBlock) -> dict[str, Array]:
        replicates = drawn.replicates(block.ranking, plan.statistic)[0][:, 0]
        return {"replicates": replicates, "raw": block.estimate(plan.statistic)[:, 0]}

    fields = gather_fields(study, threads, measure, drawn.share(len(study.markers)))
    values, classes = fields["replicates"], Cells(study.cohort).sizes()
    values -= values[:, :1]
    values -= values.mean(axis=1, keepdims=True)
    values /= np.sqrt(plan.n_resamples - 1) if classes.min() > 1 else np.nan
    errors = values, (slice(0, plan.n_resamples),), bootstrap_df(plan.statistic, classes)
    sizes = np.full(len(values), classes.min())
    return Estimates(plan.statistic, fields["raw"], sizes, errors, plan.second[-1], threads)


def _permute(study: Study, plan: Plan, rng: Seed, threads: Threads) -> dict[str, Any]:
    venkatraman.check_permutable(study.cohort)
    m, n = map(int, study.cohort.counts)
    check_size(len(study.markers) * (m + n), "the markers' ranks", "pass fewer markers")

    def measure(block: SortedBlock) -> dict[str, Array]:
        return {
            "groups": venkatraman.tie_groups(block),
            "auc": block.estimate(plan.statistic)[:, 0],
        }

    fields = gather_fields(study, threads, measure)
    samples = [venkatraman.as_sample(groups, study.cohort) for groups in fields["groups"]]
    return venkatraman.permutation_fields(plan, samples, fields["auc"], True, rng, threads)
