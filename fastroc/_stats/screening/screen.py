"""Screen many markers against one outcome."""

from typing import Literal

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._engine.designs import design_of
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
    generator,
    shared_options,
)
from fastroc._input.reading import read_study
from fastroc._input.statistic import Range, Scale
from fastroc._stats.adjust import adjusted
from fastroc._stats.auc_ci import CiMethod, PvalueMethod
from fastroc._stats.comparing.comparison import Adjustment
from fastroc._stats.cutoffs.rule import Costs, CriterionName
from fastroc._stats.result import describe

from .group_screen import GroupScreen, group_fields, screen_cohorts
from .measure import Run
from .measures import describe_measures, read_measures
from .screen_table import Screen
from .table import Screener, fill_tables


@documented
def screen(
    y: Data,
    X: Data,
    /,
    *,
    by: Data = None,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    average_precision: bool = False,
    effects: bool | Literal["log1p", "linear", "log2"] = False,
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
    donor: Data = None,
    strata: Data = None,
    strata_weights: StrataWeights = None,
    covariates: Data = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Screen:
    """`auc_ci` for every marker, with p-values adjusted for their number.

    A range adds `partial_auc`, and `n_resamples` bootstrap limits from resamples that all markers
    share. With `nan_policy="omit"`, each marker drops its own missing scores.

    Parameters
    ----------
    by : array-like, optional
        Screen within each of these subgroups, and adjust p-values within each.

    Returns
    -------
    Screen
        A row for each marker, or with `by` a `GroupScreen`.

    Examples
    --------
    {study}
    >>> fastroc.screen(y, X).adjusted_pvalue < 0.05
    array([ True,  True, False])
    """
    options = shared_options(locals())
    area, others = read_measures(locals())
    study = read_study(y, X, options, screening=True)
    about, threads = (
        describe(study, describe_measures([area, *others], study)),
        start_threads(study),
    )
    about |= area.inference.confidence.fields() | {"marker": study.markers.names}
    if (labels := study.cohort.subgroup_labels) is not None:
        check_size(12 * len(labels) * len(study.markers), "the table", "pass fewer subgroups")
        each = study.cohort.in_subgroup, list(range(len(labels))), [area, *others]
        tables = screen_cohorts(study, *each, generator(rng), threads, overlap=False)
        about["method"] = f"Within each subgroup: {about['method']}"
        return GroupScreen(**(about | group_fields(tables, area.adjust, threads)), group=labels)
    run = Run(design_of(study.cohort), len(study.markers), generator(rng), threads)
    (fields,) = fill_tables(study, [Screener([area, *others], run)], threads)
    fields["adjusted_pvalue"] = adjusted(fields["pvalue"], area.adjust)
    return Screen(**(about | fields))
