"""Screen many markers against one outcome."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._engine.designs import design_of
from fastroc._input.options import (
    MAX_ROWS,
    Alternative,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    generator,
    integer,
    shared_options,
)
from fastroc._input.reading import read_study
from fastroc._input.statistic import Range, Scale
from fastroc._kernels.jit import Array
from fastroc._stats.adjust import adjusted
from fastroc._stats.auc_ci import CiMethod, PvalueMethod
from fastroc._stats.comparing.comparison import Adjustment
from fastroc._stats.cutoffs.rule import Costs, CriterionName
from fastroc._stats.result import PREVIEW_ROWS, Result, Table, describe, record

from .measures import Run, describe_measures, read_measures
from .table import Screener, fill_tables


@documented
@record
class Screen(Result, Table):
    """The result of `screen`: a row for each marker, in input order.

    Columns that were not asked for are None.

    Attributes
    ----------
    fwer_pvalue : ndarray
        Family-wise p-values, from permutations.
    average_precision : ndarray
        Precision averaged over the cases.
    bootstrap_low, bootstrap_high : ndarray
        The AUC's bootstrap limits.
    sensitivity, specificity : ndarray
        The rates at the threshold.

    Examples
    --------
    {study}
    >>> fastroc.screen(y, X).top(2).marker
    array([0, 1])
    """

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

    def top(self, n: int = 10) -> Self:
        """The `n` markers with the highest AUCs, best first, and for each group if there are any.

        A marker comes last if missing values leave it under ten of a class, and under half as many
        as another marker has.
        """
        ranked = np.lexsort((-self.auc, self.scarce | np.isnan(self.auc)))
        order = ranked[..., : integer("n", n, 1, MAX_ROWS)]
        columns: dict[str, Any] = {
            name: np.take_along_axis(np.broadcast_to(array, self.auc.shape), order, -1)
            for name, array in self._by_marker().items()
        }
        return replace(self, **columns)

    def _by_marker(self) -> dict[str, Array]:
        return Table._columns(self)

    @property
    def scarce(self) -> Array:
        """Where missing values leave a class so few scores that a high AUC may well be luck."""
        counts = np.array([self.n_cases, self.n_controls])
        return is_scarce(counts, counts.max(axis=-1, keepdims=True))

    @property
    def n_reversed(self) -> int:
        """The significant markers that point the other way, and so come last."""
        significant = self.adjusted_pvalue <= 1 - self.confidence_level
        return int(np.count_nonzero(significant & (self.auc < 0.5)))

    def _preview(self) -> tuple[dict[str, Array], list[str]]:
        remarks = []
        if len(self.auc) > PREVIEW_ROWS:
            remarks.append(f"... the highest AUCs of {len(self.auc):,} rows in all")
            if count := self.n_reversed:
                remarks.append(f"{count:,} significant markers point the other way, and come last")
        return self.top(PREVIEW_ROWS)._columns(), remarks


def is_scarce(counts: Array, most: Array) -> Array:
    """Whether a class has under ten scores, and under half of the `most` that it could have."""
    return np.asarray(((counts < 10) & (2 * counts < most)).any(axis=0))


@documented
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
) -> Screen:
    """`auc_ci` for every marker, with p-values adjusted for their number.

    A range adds `partial_auc`, and `n_resamples` bootstrap limits from resamples that all markers
    share. With `nan_policy="omit"`, each marker drops its own missing scores.

    Returns
    -------
    Screen
        A row for each marker.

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
    run = Run(design_of(study.cohort), len(study.markers), generator(rng), threads)
    (fields,) = fill_tables(study, [Screener([area, *others], run)], threads)
    fields["adjusted_pvalue"] = adjusted(fields["pvalue"], area.adjust)
    return Screen(
        **(about | fields), **area.inference.confidence.fields(), marker=study.markers.names
    )
