"""Screen many markers for each of many groups."""

import functools
from collections.abc import Hashable, Iterator

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._engine.contrast import Contrast
from fastroc._engine.designs import design_of
from fastroc._engine.group_block import GroupSweep
from fastroc._engine.threads import Threads
from fastroc._input.cohort import Cohort
from fastroc._input.groups import Groups, read_groups
from fastroc._input.options import (
    Alternative,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    StrataWeights,
    check_size,
    generator,
    shared_options,
)
from fastroc._input.statistic import Range, Scale
from fastroc._stats.auc_ci import CiMethod, PvalueMethod
from fastroc._stats.comparing.comparison import Adjustment
from fastroc._stats.cutoffs.rule import Costs, CriterionName
from fastroc._stats.pvalues import rank_test_for
from fastroc._stats.result import describe

from .group_screen import CELLS_PER_PASS, GroupScreen, group_fields, screen_cohorts
from .measures import Area, Fields, Measure, Run, describe_measures, read_measures
from .table import GroupScreener, fill_tables


@documented
def screen_groups(
    labels: Data,
    X: Data,
    /,
    *,
    reference: Hashable = None,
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
    prevalence: float | None = None,
    costs: Costs = None,
    target: float | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    min_ppv: float | None = None,
    min_npv: float | None = None,
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    strata: Data = None,
    strata_weights: StrataWeights = None,
    covariates: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> GroupScreen:
    """`screen` with each group as the cases in turn, from one ranking of each marker.

    p-values are adjusted within each group.

    Parameters
    ----------
    reference : label, optional
        The group that serves as controls. By default, the rest do.

    Returns
    -------
    GroupScreen
        Groups × markers arrays.

    Examples
    --------
    {study}
    >>> fastroc.screen_groups(np.repeat(["a", "b", "c"], [80, 60, 60]), X).auc[0].round(2)
    array([0.83, 0.75, 0.56])
    """
    options = shared_options(locals())
    area, others = read_measures(locals())
    groups = read_groups(labels, X, options, "X", screening=True)
    study, base = groups.study, None if reference is None else groups.index("reference", reference)
    tested = [index for index in range(len(groups.labels)) if index != base]
    check_size(12 * len(tested) * len(study.markers), "the table", "pass fewer groups or markers")
    against = "the rest" if reference is None else repr(reference)
    method = f"Each group against {against}: {describe_measures([area, *others], study)}"
    threads, measures, source = start_threads(study), [area, *others], generator(rng)
    if _one_sweep_serves(study.cohort, measures, len(tested)):
        tables = list(_swept(groups, tested, base, area, others, source, threads))
    else:
        cohort_of = functools.partial(groups.cohort_of, reference=base)
        tables = screen_cohorts(study, cohort_of, tested, measures, source, threads, overlap=True)
    fields = group_fields(tables, area.adjust, threads)
    return GroupScreen(
        **(describe(study, method) | fields),
        **area.inference.confidence.fields(),
        group=groups.labels[tested],
        marker=study.markers.names,
        reference=reference,
    )


def _one_sweep_serves(cohort: Cohort, measures: list[Measure], n_tested: int) -> bool:
    if any(each.reads_subjects or each.reads_every_point for each in measures):
        return False
    is_small = cohort.n_strata * n_tested < CELLS_PER_PASS // 8
    return not cohort.is_adjusted or (cohort.is_exchangeable and len(measures) == 1 and is_small)


def _swept(
    groups: Groups,
    tested: list[int],
    base: int | None,
    area: Area,
    others: list[Measure],
    rng: np.random.Generator,
    threads: Threads,
) -> Iterator[Fields]:
    """The tables of each pass over the markers. A pass holds as many groups as memory allows."""
    cohort, measures = groups.study.cohort, [area, *others]
    test = rank_test_for(area.inference.pvalue_method, area.inference.confidence.side, cohort)
    step = max(
        1, CELLS_PER_PASS // (1 if cohort.cluster is None else 2 * cohort.clusters_by_kind[1][-1])
    )
    for first in range(0, len(tested), step):
        design = design_of(
            cohort, Contrast.of_groups(groups.codes, tested[first : first + step], base)
        )
        sweep = GroupSweep(design, test, keeps_curves=bool(others))
        screener = GroupScreener(measures, Run(design, 0, rng, threads), sweep)
        yield from fill_tables(groups.study, [screener], threads)
