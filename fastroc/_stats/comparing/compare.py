"""Compare markers that were measured on the same subjects."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import gather_fields, start_threads
from fastroc._engine.designs import Design, design_of
from fastroc._engine.influences import Influences, auc_influences
from fastroc._engine.resampling import Resamples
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
from fastroc._input.reading import read_study
from fastroc._input.statistic import Range, Scale, StatisticName, read_statistic
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.result import describe

from . import venkatraman
from .comparison import Adjustment, Comparison, Method, Plan, read_plan
from .resampled import resampled_fields


@documented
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
    """Compare markers that were measured on the same subjects.

    A difference is first - second. Partial areas and points are compared by resampling.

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
    wanted = read_statistic(statistic, fpr_range, tpr_range, scale, at)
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
    return Comparison(**describe(study, plan.describe("Paired")), **fields)


def _resample(
    study: Study, design: Design, plan: Plan, rng: Seed, threads: Threads
) -> dict[str, Any]:
    """Resamples that the markers share serve as their influences."""
    drawn, statistic = Resamples(design.sampler(), plan.n_resamples, rng, threads), plan.statistic

    def measure(block: SortedBlock) -> dict[str, Array]:
        replicates = drawn.replicates(block.ranking, statistic)[0][:, 0]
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
