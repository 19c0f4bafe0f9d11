"""Screen many markers for each of many groups."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._engine.contrast import Contrast
from fastroc._engine.designs import design_of
from fastroc._engine.group_block import GroupSweep
from fastroc._engine.threads import Threads
from fastroc._input.groups import Groups, read_groups
from fastroc._input.options import (
    Alternative,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    check_size,
    generator,
    shared_options,
)
from fastroc._input.statistic import Range, Scale
from fastroc._kernels.jit import Array
from fastroc._stats.adjust import adjusted
from fastroc._stats.auc_ci import CiMethod, PvalueMethod
from fastroc._stats.comparing.comparison import Adjustment
from fastroc._stats.cutoffs.rule import Costs, CriterionName
from fastroc._stats.pvalues import rank_test_for
from fastroc._stats.result import PREVIEW_ROWS, describe, record

from .measures import Area, Measure, Run, describe_measures, read_measures
from .screen import Screen
from .table import GroupScreener, Screener, fill_tables

# Rows or clusters, times groups, whose tables are held at once.
_CELLS_PER_PASS = 2**22
_MOST_PRINTED = 100


@documented
@record
class GroupScreen(Screen):
    """The fields of `Screen` as groups × markers arrays. A frame has a row for each of both.

    Attributes
    ----------
    group : ndarray
        The groups' labels.
    reference
        The group that they were compared with, if not the rest.

    Examples
    --------
    {study}
    >>> fastroc.screen_groups(np.where(y, "ill", "well"), X).top(1).marker.ravel()
    array([0, 2])
    """

    group: Array
    reference: Any = None

    def _by_marker(self) -> dict[str, Array]:
        return {name: array for name, array in super()._by_marker().items() if name != "group"}

    def _columns(self) -> dict[str, Array]:
        columns = {"group": self.group[:, None]} | self._by_marker()
        shape = self.auc.shape
        return {name: np.broadcast_to(array, shape).ravel() for name, array in columns.items()}

    def _preview(self) -> tuple[dict[str, Array], list[str]]:
        top = self.top(max(1, 2 * PREVIEW_ROWS // len(self.group)))
        shown = {name: array[:_MOST_PRINTED] for name, array in top._columns().items()}
        remark = f"... each group's highest AUCs, of {self.auc.size:,} rows in all"
        return shown, [remark] * (len(shown["auc"]) < self.auc.size)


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
    threads, tables = start_threads(study), []
    for screeners in _passes(groups, tested, base, area, others, generator(rng), threads):
        tables += fill_tables(study, screeners, threads)
    fields: dict[str, Any] = {
        name: _by_group([table[name] for table in tables]) for name in tables[0]
    }
    fields["adjusted_pvalue"] = _adjusted_within(fields["pvalue"], area.adjust, threads)
    return GroupScreen(
        **(describe(study, method) | fields),
        **area.inference.confidence.fields(),
        group=groups.labels[tested],
        marker=study.markers.names,
        reference=reference,
    )


def _passes(
    groups: Groups,
    tested: list[int],
    base: int | None,
    area: Area,
    others: list[Measure],
    rng: np.random.Generator,
    threads: Threads,
) -> Iterator[list[Screener]]:
    """The screeners of each pass over the markers. A pass holds as many groups as memory allows."""
    cohort, measures = groups.study.cohort, [area, *others]
    if any(each.reads_subjects or each.reads_every_point for each in measures):
        step = max(1, _CELLS_PER_PASS // len(cohort))
        for first in range(0, len(tested), step):
            designs = (
                design_of(groups.cohort_of(each, base)) for each in tested[first : first + step]
            )
            # Resamples that were kept for reuse could fill the memory.
            yield [Screener(measures, Run(design, 0, rng, threads)) for design in designs]
        return
    test = rank_test_for(area.inference.pvalue_method, area.inference.confidence.side, cohort)
    step = max(
        1, _CELLS_PER_PASS // (1 if cohort.cluster is None else 2 * cohort.clusters_by_kind[1][-1])
    )
    for first in range(0, len(tested), step):
        design = design_of(
            cohort, Contrast.of_groups(groups.codes, tested[first : first + step], base)
        )
        sweep = GroupSweep(design, test, keeps_curves=bool(others))
        yield [GroupScreener(measures, Run(design, 0, rng, threads), sweep)]


def _by_group(columns: list[Array]) -> Array:
    """Columns of one group each, or markers × groups tables, as one groups × markers table."""
    return (
        np.atleast_2d(columns[0].T)
        if len(columns) == 1
        else np.vstack([each.T for each in columns])
    )


def _adjusted_within(pvalues: Array, method: str, threads: Threads) -> Array:
    out = np.empty(pvalues.shape)

    def adjust(first: int) -> None:
        # Several groups share each cache line of the transposed table.
        for group, own in enumerate(pvalues[first : first + 16].copy(), first):
            out[group] = adjusted(own, method)

    threads.map(adjust, range(0, len(out), 16))
    return out
