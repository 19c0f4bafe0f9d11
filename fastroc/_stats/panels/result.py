"""The result of `panel`, which can score a new cohort."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._errors import InputError
from fastroc._input.annotated import resolve_annotations
from fastroc._input.cohort import Cohort, read_weights
from fastroc._input.columns import check_aligned, frame_columns, frame_names, is_frame
from fastroc._input.covariates import read_covariates
from fastroc._input.markers import as_names, read_markers
from fastroc._input.options import Data, listing
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.cutoffs.evaluate import Estimate
from fastroc._stats.result import Result, Table, record

from .baseline import Coding, encoded
from .models import predicted
from .selection import fetch_columns

_LONG = "scores", "fold_scores", "folds", "fold_auc", "fpr", "tpr"


@documented
@record
class Panel(Result, Table):
    """The result of `panel`. Its table has a row for each marker.

    Attributes
    ----------
    auc : float
        The mean of the folds' AUCs. The final model, which has more data, tends to do better.
    apparent_auc : float
        The final model's AUC on the subjects that made it, which is too high.
    pvalue : float
        With `n_permutations`: the share of shuffled outcomes that do as well.
    baseline_auc, added_auc
        With `baseline`: its own cross-validated AUC, and an `Estimate` of what the markers add.
    selection_rate : ndarray
        Each marker's share of the folds that chose it.
    selected, size
        The final model's markers, best first, and their number.
    coefficients, intercept
        A linear model's, by name, for the scores in their own units.
    sizes, size_auc : ndarray
        With a list of sizes: each one's cross-validated AUC. The highest of these is too high.
    fold_auc : ndarray
        Each fold's AUC.
    scores, fold_scores, folds : ndarray
        Each row's mean out-of-fold score, and rows × repeats of scores and of folds' numbers. Rows
        that were not tested have NaN and -1.
    fpr, tpr : ndarray
        The mean curve over the folds.
    n_imputed : int
        The missing values among the predictors that any fold chose.

    Examples
    --------
    {study}
    >>> result = fastroc.panel(y, X, size=2, rng=1)
    >>> result.predict(X[:3]).round(1)
    array([0.8, 0.7, 1. ])
    """

    _not_columns = (*_LONG, "selected", "sizes", "size_auc")

    auc: float
    se: float
    low: float
    high: float
    apparent_auc: float
    pvalue: float | None = None
    baseline_auc: float | None = None
    added_auc: Estimate | None = None
    marker: Array
    selection_rate: Array
    selected: Array
    size: int
    coefficients: dict[Any, float] | None = None
    intercept: float | None = None
    sizes: Array | None = None
    size_auc: Array | None = None
    fold_auc: Array
    scores: Array
    fold_scores: Array
    folds: Array
    fpr: Array
    tpr: Array
    n_imputed: int | None = None
    confidence_level: float
    _model: Any
    _positions: Array
    _coding: Coding
    _depth: float | None
    _layer: str | None

    @property
    def model(self) -> Any:
        """The estimator, fitted to everyone's `selected` markers and then their baseline."""
        return self._model

    def predict(self, X: Data, baseline: Data = None, *, total_counts: Data = None) -> Array:
        """Each subject's score under the final model: by default, the chance of being a case.

        Named columns are matched by name, and others by position. `baseline` and `total_counts`
        are needed if the panel had them.
        """
        given = {"X": X, "baseline": baseline, "total_counts": total_counts}
        for name, is_needed in (
            ("baseline", bool(self._coding)),
            ("total_counts", self._depth is not None),
        ):
            if is_needed == (given[name] is None):
                raise InputError(
                    name,
                    f"{'was' if is_needed else 'was not'} part of the panel",
                    "pass what `panel` had",
                )
        if 0 in (shape := getattr(X, "shape", None) or np.shape(X)) or (
            len(shape) < 2 and len(self.marker) > 1
        ):
            raise InputError(
                "X",
                f"has shape {shape}",
                "pass a table with a row for each subject, even if there is one",
            )
        check_aligned(given)
        given, names = resolve_annotations(
            given, "X", self._layer if hasattr(X, "layers") else None
        )
        if is_frame(X):
            # Its other columns may hold anything.
            markers = read_markers(
                frame_columns(X, self._find(as_names(frame_names(X))).tolist()), "X"
            )
            positions = np.arange(self.size)
        else:
            markers = read_markers(given["X"], "X")
            positions = self._find(markers.names if names is None else as_names(names))
        cohort, signs = (
            Cohort(markers.n_rows, np.zeros(markers.n_rows, bool), None),
            np.ones(len(markers)),
        )
        study = Study(cohort, markers, "X", signs, False, True, None, False, depth=self._depth)
        if total_counts is not None:
            study = replace(study, total_counts=read_weights(given["total_counts"], "total_counts"))
        wanted, order = np.unique(positions, return_inverse=True)
        known = read_covariates(given["baseline"], None, "baseline") if self._coding else {}
        parts = {
            "X": fetch_columns(study, wanted, start_threads(study))[:, order],
            "baseline": encoded(known, self._coding, markers.n_rows),
        }
        for name, values in parts.items() if self.n_imputed is None else ():
            if len(missing := np.flatnonzero(np.isnan(values).any(axis=1))):
                remedy = "fill it in, or make the panel with {omit_missing}, which imputes"
                raise InputError(
                    name,
                    f"has a missing value in row {missing[0]}",
                    remedy,
                    place=f"row {missing[0]}",
                )
        return predicted(self._model, np.hstack(list(parts.values())))

    def _find(self, names: Array) -> Array:
        if names.dtype != object or self.marker.dtype != object:
            if len(names) != len(self.marker):
                remedy = "pass the same columns in the same order, or name them in both"
                raise InputError(
                    "X",
                    f"has {len(names):,} columns, and the panel had {len(self.marker):,}",
                    remedy,
                )
            return self._positions
        found = [np.flatnonzero([name == each for name in names]) for each in self.selected]
        if unclear := [
            name for name, places in zip(self.selected, found, strict=True) if len(places) != 1
        ]:
            raise InputError(
                "X",
                f"lacks or repeats {listing(unclear)}",
                "pass one column for each selected marker",
            )
        return np.concatenate(found)

    def _exported_columns(self) -> dict[str, Any]:
        """The estimates, which a printout gives once, stand in every row of a frame."""
        terms, size = self.coefficients or {}, len(self.marker)
        once = {
            name: getattr(self, name)
            for name in (
                "auc",
                "se",
                "low",
                "high",
                "apparent_auc",
                "pvalue",
                "baseline_auc",
                "intercept",
            )
        }
        if self.added_auc is not None:
            once |= dict(
                zip(
                    ("added_auc", "added_low", "added_high"),
                    self.added_auc.to_dict().values(),
                    strict=True,
                )
            )
        own = {
            "selected": np.isin(np.arange(size), self._positions),
            "coefficient": np.array([terms.get(name, np.nan) for name in self.marker.tolist()]),
        }
        return (
            super()._exported_columns()
            | own
            | {name: np.full(size, value) for name, value in once.items() if value is not None}
        )

    def _order(self) -> Array:
        return np.argsort(-self.selection_rate, kind="stable")

    def _shown(self) -> Any:
        return (item for item in super()._shown() if item[0] not in _LONG)
