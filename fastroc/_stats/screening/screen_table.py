"""The table of a screen."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from fastroc._docs import documented
from fastroc._input.options import MAX_ROWS, integer
from fastroc._kernels.jit import Array
from fastroc._stats.result import PREVIEW_ROWS, Result, Table, record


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
    df : ndarray
        With `donor`, the test's degrees of freedom.
    mean, mean_other, detected, detected_other : ndarray
        The mean score, and the share that is not zero, among cases and among controls.
    log2_fold_change : ndarray
        From the two means.

    Examples
    --------
    {study}
    >>> fastroc.screen(y, X).top(2).marker
    array([0, 1])
    """

    _last_columns = ("direction", "n_cases", "n_controls", "status", "unadjusted_auc")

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
    unadjusted_auc: Array | None = None
    df: Array | None = None
    mean: Array | None = None
    mean_other: Array | None = None
    detected: Array | None = None
    detected_other: Array | None = None
    log2_fold_change: Array | None = None

    def top(self, n: int = 10) -> Self:
        """The `n` markers with the highest AUCs, best first, and for each group if there are any.

        A marker comes last if missing values leave it under ten of a class, and under half as many
        as another marker has.
        """
        order = self.ranked()[..., : integer("n", n, 1, MAX_ROWS)]
        columns: dict[str, Any] = {
            name: np.take_along_axis(np.broadcast_to(array, self.auc.shape), order, -1)
            for name, array in self._by_marker().items()
        }
        return replace(self, **columns)

    def ranked(self) -> Array:
        """The markers' positions, in the order of `top`."""
        return np.lexsort((-self.auc, self.scarce | np.isnan(self.auc)))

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
