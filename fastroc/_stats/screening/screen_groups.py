"""Screen many markers for each of many groups."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from fastroc._engine.blocks import MAX_WIDTH, Columns, each_block, start_threads
from fastroc._engine.groups import GroupSweep
from fastroc._engine.precision import Precision
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.directions import directions
from fastroc._input.groups import Groups, read_groups
from fastroc._input.options import (
    Alternative,
    Confidence,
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
from fastroc._stats.auc_ci import CiMethod, Inference, PvalueMethod
from fastroc._stats.comparing.comparison import Adjustment
from fastroc._stats.cutoffs.rule import Costs, CriterionName, read_rule
from fastroc._stats.pvalues import variance_test
from fastroc._stats.result import PREVIEW_ROWS, describe, record

from .columns import Request, fields_from, read_request, screen_cohorts
from .screen import Screen

# Markers times groups in one block.
_TESTS_PER_BLOCK = 2**16
# Rows times groups whose cohorts are held at once, where each group needs its own ranking.
_ROWS_PER_PASS = 2**22
_MOST_PRINTED = 100


@record
class GroupScreen(Screen):
    """The fields of `Screen` as groups × markers arrays. A frame has a row for each of both."""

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
    """`screen` with each group as the cases, against the rest or against a `reference` group.

    p-values are adjusted within each group. One ranking serves all groups, unless there are
    weights, clusters or extra columns.
    """
    options = shared_options(locals())
    inference = Inference(ci_method, pvalue_method, Confidence.read(confidence_level, alternative))
    rule = read_rule(cutoff, "cutoff", locals())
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
    groups = read_groups(labels, X, options, "X", screening=True)
    study, base = groups.study, None if reference is None else groups.index("reference", reference)
    tested = [index for index in range(len(groups.labels)) if index != base]
    check_size(12 * len(tested) * len(study.markers), "the table", "pass fewer groups or markers")
    against = "the rest" if reference is None else repr(reference)
    about = describe(study, f"Each group against {against}: {request.describe(study)}")
    threads = start_threads(study)
    if study.cohort.is_plain and request.is_plain and pvalue_method != "exact":
        fields = _from_one_ranking(groups, tested, base, request, threads)
    else:
        tables = list(_group_by_group(groups, tested, base, request, generator(rng), threads))
        fields = {name: np.array([table[name] for table in tables]) for name in tables[0]}
    return GroupScreen(
        **(about | fields),
        **inference.confidence.fields(),
        group=groups.labels[tested],
        marker=study.markers.names,
        reference=reference,
    )


def _from_one_ranking(
    groups: Groups, tested: list[int], base: int | None, request: Request, threads: Threads
) -> dict[str, Any]:
    codes = np.argsort(tested if base is None else [*tested, base])[groups.codes]
    inference = request.inference
    sweep = GroupSweep(
        codes, base is not None, inference.confidence.side, inference.pvalue_method != "auto"
    )

    def measure(block: SortedBlock) -> tuple[slice, dict[str, Array], Array]:
        (summaries, log_p, rows), fields = sweep.summarise(block), {}
        if block.study.orient:
            wins, losses = summaries["wins"], summaries["losses"]
            fields["direction"] = directions(losses - wins)
            wins[:], losses[:] = np.maximum(wins, losses), np.minimum(wins, losses)
        precision = Precision.from_summaries(summaries)
        if inference.pvalue_method == "brunner-munzel":
            log_p = variance_test(precision, inference.confidence.side, guarded=False)
        return block.markers, fields | fields_from(precision, log_p, inference), rows

    widths = 1, min(MAX_WIDTH, _TESTS_PER_BLOCK // len(tested))
    columns = Columns(len(groups.study.markers))
    for measured in each_block(groups.study, threads, measure, widths):
        columns.fill(*measured)
    fields = {name: values.T for name, values in columns.items()}
    pvalues, corrected = fields["pvalue"], np.empty(fields["pvalue"].shape)

    def adjust(first: int) -> None:
        # Several groups share each cache line of the transposed table.
        for group, own in enumerate(pvalues[first : first + 16].copy(), first):
            corrected[group] = adjusted(own, request.adjust)

    threads.map(adjust, range(0, len(tested), 16))
    return fields | {"adjusted_pvalue": corrected}


def _group_by_group(
    groups: Groups,
    tested: list[int],
    base: int | None,
    request: Request,
    rng: np.random.Generator,
    threads: Threads,
) -> Iterator[dict[str, Array]]:
    step = max(1, _ROWS_PER_PASS // len(groups.codes))
    for first in range(0, len(tested), step):
        cohorts = [groups.contrast(group, base) for group in tested[first : first + step]]
        yield from screen_cohorts(groups.study, cohorts, request, rng, threads)
