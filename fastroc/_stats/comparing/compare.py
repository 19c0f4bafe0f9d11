"""Compare markers that were measured on the same subjects."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import gather_fields, start_threads
from fastroc._engine.designs import Design, design_of
from fastroc._engine.influences import Influences, auc_influences
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.options import (
    Alternative,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    StrataWeights,
    Watch,
    check_size,
    shared_options,
)
from fastroc._input.reading import read_marker, read_study
from fastroc._input.statistic import Range, Scale, StatisticName, read_statistic
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.auc import unadjusted
from fastroc._stats.result import describe

from . import venkatraman
from .at_thresholds import read_table_measure, threshold_fields
from .compare_independent import compare_subgroups
from .comparison import Adjustment, Comparison, Method, Plan, read_plan
from .resampled import resampled_fields


@documented
def compare(
    y: Data,
    X: Data,
    /,
    statistic: StatisticName | Literal["ppv", "npv"] = "auc",
    *,
    at: float | None = None,
    threshold: Any = None,
    by: Data = None,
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
    donor: Data = None,
    strata: Data = None,
    strata_weights: StrataWeights = None,
    covariates: Data = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Comparison:
    """Compare markers that were measured on the same subjects.

    A difference is first - second. Partial areas and points are compared by resampling.

    Parameters
    ----------
    statistic : {"auc", "sensitivity", "specificity", "ppv", "npv"}
        What to compare. A range makes the AUC partial, and the others need `at` or `threshold`.
    threshold : list or dict, optional
        A fixed threshold for each marker, for Tango's or Kosinski's score test and interval.
    by : array-like, optional
        Compare one marker between these subgroups instead.

    Returns
    -------
    Comparison
        A table of pairs, and a joint test.

    Examples
    --------
    {study}
    >>> fastroc.compare(y, X, reference=0).pairs.difference.round(2)
    array([-0.08, -0.28])
    """
    options = shared_options(locals())
    if threshold is not None or (isinstance(statistic, str) and statistic in ("ppv", "npv")):
        measure, study = read_table_measure(locals()), read_study(y, X, options)
        plan, study = read_plan("X", study.markers.names, measure, locals()), study.complete_rows()
        about = describe(study, plan.describe("Paired", measure.test))
        return Comparison(**about, **threshold_fields(study, plan, threshold))
    wanted = read_statistic(statistic, fpr_range, tpr_range, scale, at)
    if by is not None:
        return compare_subgroups(read_marker(y, X, options), wanted, locals())
    study = read_study(y, X, options)
    plan = read_plan("X", study.markers.names, wanted, locals())
    study = study.complete_rows()
    threads, design = start_threads(study), design_of(study.cohort)
    if plan.method == "venkatraman":
        fields = _permute(study, plan, rng, threads)
    elif plan.is_resampled:
        fields = _resample(study, design, plan, rng, threads)
    else:
        fields = plan.test(auc_influences(study, design, threads), threads)
    return Comparison(**describe(study, plan.describe("Paired")), **fields, **unadjusted(study))


def _resample(
    study: Study, design: Design, plan: Plan, rng: Seed, threads: Threads
) -> dict[str, Any]:
    """Resamples that the markers share serve as their influences."""
    drawn, statistic = design.resamples(plan.n_resamples, rng, threads), plan.statistic

    def measure(block: SortedBlock) -> dict[str, Array]:
        replicates = drawn.of_block(block, statistic)[:, 0]
        return resampled_fields(block, design, plan, replicates)

    fields = gather_fields(study, threads, measure, drawn.share(len(study.markers)))
    values, parts = fields["errors"], (slice(0, plan.n_resamples),)
    influences = Influences(fields["raw"], values, parts, fields["df"][:1], fields["sizes"].T)
    return plan.test(influences, threads, np.moveaxis(fields["pulls"], 0, 2))


def _permute(study: Study, plan: Plan, rng: Seed, threads: Threads) -> dict[str, Any]:
    venkatraman.check_permutable(study.cohort)
    m, n = map(int, study.cohort.counts)
    check_size(len(study.markers) * (m + n), "the markers' ranks", "pass fewer markers")

    def measure(block: SortedBlock) -> dict[str, Array]:
        return {
            "groups": venkatraman.tie_groups(block),
            "auc": block.read(plan.statistic)[:, 0],
        }

    fields = gather_fields(study, threads, measure)
    samples = [venkatraman.as_sample(groups, study.cohort) for groups in fields["groups"]]
    return venkatraman.permutation_fields(plan, samples, fields["auc"], True, rng, threads)
