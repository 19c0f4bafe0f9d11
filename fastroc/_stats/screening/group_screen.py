"""The table of a screen with a part for each group or subgroup."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.designs import design_of
from fastroc._engine.threads import Threads
from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.adjust import adjusted
from fastroc._stats.result import PREVIEW_ROWS, record

from .for_scanpy import scanpy_record
from .measure import Fields, Measure, Run
from .screen_table import Screen
from .table import Screener, fill_tables

# Rows or clusters, times groups, whose tables are held at once.
CELLS_PER_PASS = 2**22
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
        The group or groups that they were compared with, if not the rest.
    min_auc, mean_auc, max_auc : ndarray
        With `pairwise`, over the AUCs against each other group.
    min_rank : ndarray
        The marker's best rank by AUC in any of those comparisons. Ties go by position.
    closest_group : ndarray
        The group that gives `min_auc`.

    Examples
    --------
    {study}
    >>> fastroc.screen_groups(np.where(y, "ill", "well"), X).top(1).marker.ravel()
    array([0, 2])
    """

    group: Array
    reference: Any = None
    min_auc: Array | None = None
    mean_auc: Array | None = None
    max_auc: Array | None = None
    min_rank: Array | None = None
    closest_group: Array | None = None
    # The names of the labels and of the layer, where they had any.
    _groupby: Any = None
    _layer: str | None = None

    def to_scanpy(
        self, adata: Any, key: str = "rank_genes_groups", *, groupby: str | None = None
    ) -> None:
        """Fill `adata.uns[key]`, for scanpy's plots and `rank_genes_groups_df`.

        The scores are the AUCs. Fold changes are NaN unless the screen had `effects`. `groupby`
        names the column of labels, if the screen did not.
        """
        adata.uns[key] = scanpy_record(self, adata, groupby or self._groupby, self._layer)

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


def screen_cohorts(
    study: Study,
    cohort_of: Callable[[int], Cohort],
    indexes: list[int],
    measures: list[Measure],
    rng: np.random.Generator,
    threads: Threads,
    *,
    overlap: bool,
) -> list[Fields]:
    """A table for each cohort. One that cannot be analysed has NaN, and `status` says why."""
    tables: dict[int, Fields] = {}
    failed: dict[int, tuple[Array, InputError]] = {}
    step = max(1, CELLS_PER_PASS // len(study.cohort)) if overlap else len(indexes)
    for first in range(0, len(indexes), step):
        screeners = {}
        for index in indexes[first : first + step]:
            cohort = cohort_of(index)
            try:
                design = design_of(cohort.arranged())
            except InputError as error:
                failed[index] = cohort.counts, error
                continue
            # Resamples that were kept for reuse could fill the memory.
            screeners[index] = Screener(measures, Run(design, 0, rng, threads), overlap)
        if screeners:
            filled = fill_tables(study, list(screeners.values()), threads)
            tables |= zip(screeners, filled, strict=True)
    if not tables:
        raise failed[indexes[0]][1]
    like = next(iter(tables.values()))
    return [tables.get(index) or _blank(like, *failed[index]) for index in indexes]


def _blank(like: Fields, counts: Array, error: InputError) -> Fields:
    known = {"n_cases": counts[0], "n_controls": counts[1], "direction": "higher"}
    known["status"] = (
        f"{'the outcome' if error.argument == 'y' else error.argument} {error.finding}"
    )
    return {name: np.full_like(values, known.get(name, np.nan)) for name, values in like.items()}


def group_fields(tables: list[Fields], adjust: str, threads: Threads) -> dict[str, Any]:
    """Groups × markers arrays, with p-values adjusted within each group."""
    fields = {name: _by_group([table[name] for table in tables]) for name in tables[0]}
    return fields | {"adjusted_pvalue": _adjusted_within(fields["pvalue"], adjust, threads)}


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
