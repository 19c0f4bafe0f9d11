"""Screen many markers for each of many groups."""

import functools
import itertools
from collections.abc import Iterator
from typing import Literal

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._engine.contrast import Contrast
from fastroc._engine.designs import design_of
from fastroc._engine.group_block import GroupSweep
from fastroc._engine.threads import Threads
from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.columns import is_a
from fastroc._input.groups import Groups, read_groups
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
    flag,
    generator,
    shared_options,
)
from fastroc._input.outcomes import is_list
from fastroc._input.statistic import Range, Scale
from fastroc._stats.auc_ci import CiMethod, PvalueMethod
from fastroc._stats.comparing.comparison import Adjustment
from fastroc._stats.cutoffs.rule import Costs, CriterionName
from fastroc._stats.pvalues import rank_test_for
from fastroc._stats.result import describe

from .group_screen import CELLS_PER_PASS, GroupScreen, group_fields, screen_cohorts
from .measure import Area, Fields, Measure, Run
from .measures import describe_measures, read_measures
from .pairwise import PairScreener, pair_screeners, pairwise_fields
from .table import GroupScreener, fill_tables


@documented
def screen_groups(
    labels: Data,
    X: Data,
    /,
    *,
    reference: Labels = None,
    groups: Labels = None,
    pairwise: bool = False,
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
) -> GroupScreen:
    """`screen` with each group as the cases in turn, from one ranking of each marker.

    p-values are adjusted within each group.

    Parameters
    ----------
    reference : label or list, optional
        The groups that together serve as controls. By default, the rest do.
    groups : label or list, optional
        The groups to test. By default, all but the reference.
    pairwise : bool
        Adds summaries of each group's AUCs against each other group, or each of the reference.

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
    found = read_groups(labels, X, options, "X", screening=True)
    study, (tested, base) = found.study, _read_contrast(found, groups, reference)
    check_size(12 * len(tested) * len(study.markers), "the table", "pass fewer groups or markers")
    against = "the rest" if base is None else " and ".join(map(repr, found.labels[base]))
    method = f"Each group against {against}: {describe_measures([area, *others], study)}"
    if flag("pairwise", pairwise) and covariates is not None:
        raise InputError("pairwise", "needs one ranking for all pairs", "leave out {covariates}")
    pairs = pair_screeners(
        found, tested if pairwise else [], base or list(range(len(found.labels)))
    )

    threads, measures, source = start_threads(study), [area, *others], generator(rng)
    paired: list[tuple[PairScreener, Fields]] = []
    if _one_sweep_serves(study.cohort, others, area, len(tested)):
        tables: list[Fields] = []
        for screener in _sweeps(found, tested, base, area, others, source, threads):
            # The first pairs share this pass, which with few groups is the only one.
            along = [] if tables else list(itertools.islice(pairs, 1))
            table, *kept = fill_tables(study, [screener, *along], threads)
            tables, paired = [*tables, table], [*paired, *zip(along, kept, strict=True)]
    else:
        cohort_of = functools.partial(found.cohort_of, reference=base)
        tables = screen_cohorts(study, cohort_of, tested, measures, source, threads, overlap=True)
    fields = group_fields(tables, area.adjust, threads)
    if pairwise:
        turned = np.broadcast_to(fields.get("direction") == "lower", fields["auc"].shape)
        fields |= pairwise_fields(study, paired, pairs, turned, threads)
    return GroupScreen(
        **(describe(study, method) | fields),
        **area.inference.confidence.fields(),
        group=found.labels[tested],
        marker=study.markers.names,
        reference=found.labels[base].tolist() if is_list(reference) else reference,
        _groupby=labels if isinstance(labels, str) else getattr(labels, "name", None),
        _layer="raw" if is_a(X, "anndata", "Raw") else layer,
    )


def _read_contrast(
    found: Groups, groups: Labels, reference: Labels
) -> tuple[list[int], list[int] | None]:
    base = None if reference is None else found.indexes("reference", reference)
    rest = sorted(set(range(len(found.labels))).difference(base or ()))
    tested = rest if groups is None else found.indexes("groups", groups)
    if not tested or not set(tested) <= set(rest):
        raise InputError("reference", "holds a group that is to be tested, or all", "leave it out")
    return tested, base


def _one_sweep_serves(cohort: Cohort, others: list[Measure], area: Area, n_tested: int) -> bool:
    if any(each.reads_subjects or each.reads_every_point for each in (area, *others)):
        return False
    # The sweep's own curves know of no strata, nor of weights that follow the group.
    if (cohort.is_adjusted or cohort.has_donors) and any(each.reads_curves for each in others):
        return False
    is_small = cohort.n_strata * n_tested < CELLS_PER_PASS // 8
    return not cohort.is_adjusted or (cohort.is_exchangeable and is_small)


def _sweeps(
    groups: Groups,
    tested: list[int],
    base: list[int] | None,
    area: Area,
    others: list[Measure],
    rng: np.random.Generator,
    threads: Threads,
) -> Iterator[GroupScreener]:
    """A screener for each pass over the markers. A pass holds as many groups as memory allows."""
    cohort = groups.study.cohort
    test = rank_test_for(area.inference.pvalue_method, area.inference.confidence.side, cohort)
    step = max(
        1, CELLS_PER_PASS // (1 if cohort.cluster is None else 2 * cohort.clusters_by_kind[1][-1])
    )
    for first in range(0, len(tested), step):
        design = design_of(
            cohort, Contrast.of_groups(groups.codes, tested[first : first + step], base)
        )
        sweep = GroupSweep(design, test, keeps_curves=any(each.reads_curves for each in others))
        yield GroupScreener([area, *others], Run(design, 0, rng, threads), sweep)
