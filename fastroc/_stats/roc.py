"""The empirical ROC curve."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import sort_markers
from fastroc._engine.curves import read_points
from fastroc._engine.designs import design_of
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import LONG
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    StrataWeights,
    Watch,
    rates,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._input.statistic import read_statistic
from fastroc._kernels.jit import Array

from .auc import unadjusted_one
from .cutoffs.counts import MEASURES, Counts, read_prevalence
from .intervals import auc_limits
from .result import Result, Table, describe, record
from .strata import StratumPoints, stratum_points


@documented
@record
class Measures(Result, Table):
    """A row for each threshold of a curve. A measure is NaN where it is undefined.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.roc([0, 1, 0, 1], [1, 2, 3, 4]).measures().youden
    array([0. , 0.5, 0. , 0.5, 0. ])
    """

    threshold: Array
    tp: Array
    fp: Array
    tn: Array
    fn: Array
    sensitivity: Array
    specificity: Array
    ppv: Array
    npv: Array
    lr_positive: Array
    lr_negative: Array
    accuracy: Array
    odds_ratio: Array
    youden: Array
    nnm: Array
    prevalence: float


@documented
@record
class Roc(Result, Table):
    """A point for each observed score, after a first point at which nobody is positive.

    Attributes
    ----------
    thresholds : ndarray
        A subject is positive at or above one, or at or below for `direction="lower"`.
    se, low, high : float
        The AUC's standard error and 95% limits, as from `auc_ci`.
    strata : StratumPoints
        Each stratum's curve. The mean curve's own thresholds are NaN, and with covariates all
        thresholds are residuals.

    Examples
    --------
    {study}
    >>> round(fastroc.roc(y, X[:, 0]).sensitivity_at(0.9), 2)
    0.56
    """

    thresholds: Array
    tp: Array
    fp: Array
    tpr: Array
    fpr: Array
    auc: float
    se: float
    low: float
    high: float
    confidence_level: float
    unadjusted_auc: float | None = None
    strata: StratumPoints | None = None

    def sensitivity_at(self, specificity: Any) -> Any:
        """Interpolated along ties. A step that is hit exactly gives its better end."""
        return self._read("sensitivity", rates("specificity", specificity))

    def specificity_at(self, sensitivity: Any) -> Any:
        """Interpolated along ties. A step that is hit exactly gives its better end."""
        return self._read("specificity", rates("sensitivity", sensitivity))

    def measures(self, prevalence: float | None = None) -> Measures:
        """Every measure of `evaluate` at every threshold."""
        tp, fp = np.asarray(self.tp, np.float64), np.asarray(self.fp, np.float64)
        counts = Counts(tp, fp, tp[-1], fp[-1], read_prevalence(prevalence))
        with np.errstate(invalid="ignore", divide="ignore"):
            values = {name: getattr(counts, name) for name in MEASURES}
        values |= {
            name: getattr(counts, name).astype(self.tp.dtype) for name in ("tp", "fp", "tn", "fn")
        }
        values |= {name: getattr(self, name) for name in Result.__dataclass_fields__}
        return Measures(
            **values, threshold=self.thresholds, prevalence=float(counts.share_of_cases)
        )

    def _read(self, name: str, at: Array) -> Any:
        tp, fp = np.asarray(self.tp, np.float64), np.asarray(self.fp, np.float64)
        values = read_points(tp, fp, read_statistic(name, at=at))[0]
        return values if at.ndim else float(values[0])


@documented
def roc(
    y: Data,
    x: Data,
    /,
    *,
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
) -> Roc:
    """The ROC curve of one marker.

    Thresholds are the observed scores, and each reproduces its own counts.

    Returns
    -------
    Roc
        The points, and the AUC with its 95% interval.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.roc([0, 1, 0, 1], [1, 2, 3, 4]).tpr
    array([0. , 0.5, 0.5, 1. , 1. ])
    """
    options = shared_options(locals())
    study = read_marker(y, x, options)
    block = sort_markers(study)
    (tp, fp), is_mean = block.curves[0], study.cohort.stratum is not None
    dtype = np.float64 if is_mean or study.cohort.sample_weight is not None else np.int64
    makers: dict[str, Callable[[], Any]] = {
        "thresholds": lambda: np.full(len(tp), np.nan) if is_mean else block.thresholds(0),
        "tp": lambda: tp.astype(dtype),
        "fp": lambda: fp.astype(dtype),
        "tpr": lambda: tp / tp[-1],
        "fpr": lambda: fp / fp[-1],
    }
    if len(tp) > LONG:
        made = block.threads.map(operator.call, list(makers.values()), tp.nbytes)
    else:
        made = [make() for make in makers.values()]
    columns = dict(zip(makers, made, strict=True))
    columns |= _area(block) | {"strata": stratum_points(block) if is_mean else None}
    return Roc(**describe(study, "Empirical ROC curve"), **columns, **unadjusted_one(study))


def _area(block: SortedBlock) -> dict[str, Any]:
    confidence = Confidence.read(0.95)
    estimates = design_of(block.cohort).estimate(block)
    se, (low, high) = auc_limits(estimates, "auto", confidence)
    values = {"auc": estimates.value, "se": se, "low": low, "high": high}
    numbers = {name: float(value[0]) for name, value in values.items()}
    return numbers | {"confidence_level": confidence.level}
