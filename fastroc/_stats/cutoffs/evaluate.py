"""The 2 × 2 table at a given threshold, with an interval for every measure."""

import bisect
import decimal
import fractions
import math
import numbers
from typing import Any, Literal, TypeAlias

import numpy as np

from fastroc._docs import documented
from fastroc._errors import InputError, InputTypeError
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Watch,
    choice,
    listing,
    plain,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.result import Record, Result, Table, describe, record

from .counts import MEASURES, Counts, read_prevalence
from .table_limits import PROPORTION_METHODS, Cells, measure_limits

ProportionMethod: TypeAlias = Literal["auto", "wilson", "clopper-pearson"]

_EXACT_TYPES = decimal.Decimal, fractions.Fraction, np.longdouble
_SUMS = "Newcombe's for sums of rates"


@documented
@record
class Estimate(Record):
    """A number with its confidence limits.

    Attributes
    ----------
    low, high : float
        The limits.

    Examples
    --------
    {study}
    >>> round(fastroc.evaluate(y, X[:, 0], 1.0).sensitivity.low, 2)
    0.53
    """

    estimate: float
    low: float
    high: float


@documented
@record
class Evaluation(Result, Table):
    """The result of `evaluate`. Each measure is an `Estimate`, and a row of its frame.

    Intervals treat the threshold as fixed.

    Examples
    --------
    {study}
    >>> fastroc.evaluate(y, X[:, 0], 1.0).tp
    51
    """

    threshold: Any
    tp: Any
    fp: Any
    tn: Any
    fn: Any
    prevalence: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    lr_positive: Estimate
    lr_negative: Estimate
    accuracy: Estimate
    odds_ratio: Estimate
    youden: Estimate
    nnm: Estimate
    confidence_level: float

    def _columns(self) -> dict[str, Array]:
        rows = [getattr(self, name).to_dict() for name in MEASURES]
        columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        return {"measure": np.array(MEASURES, object)} | columns

    def _exported_columns(self) -> dict[str, Any]:
        """The thresholds, which a printout gives once, stand in every row of a frame."""
        thresholds = (item for item in self._items() if item[0].startswith("threshold"))
        repeated = {name: [value] * len(MEASURES) for name, value in thresholds}
        return super()._exported_columns() | repeated

    def _shown(self) -> Any:
        return (item for item in super()._shown() if item[0] not in MEASURES)


@documented
def evaluate(
    y: Data,
    x: Data,
    /,
    threshold: Any,
    *,
    prevalence: float | None = None,
    ci_method: ProportionMethod = "auto",
    confidence_level: float = 0.95,
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Evaluation:
    """Judge the test that a fixed threshold makes of one marker.

    Parameters
    ----------
    threshold : float
        A subject is positive at or above it, or at or below for `direction="lower"`.
    ci_method : {"auto", "wilson", "clopper-pearson"}
        The interval for proportions, by default Wilson's. Ratios get the log method.

    Returns
    -------
    Evaluation
        The 2 × 2 table, and its measures with intervals.

    Examples
    --------
    {study}
    >>> round(fastroc.evaluate(y, X[:, 0], 1.0, prevalence=0.01).ppv.estimate, 3)
    0.043
    """
    options = shared_options(locals())
    confidence = Confidence.read(confidence_level)
    study = read_marker(y, x, options)
    return Evaluation(
        **evaluation_fields(study, threshold, read_prevalence(prevalence), ci_method, confidence)
    )


def evaluation_fields(
    study: Study,
    threshold: Any,
    prevalence: float | None,
    ci_method: str,
    confidence: Confidence,
    title: str = "2 × 2 table",
) -> dict[str, Any]:
    interval = PROPORTION_METHODS[choice("ci_method", ci_method, PROPORTION_METHODS)]
    cells = Cells(study.cohort, positives(study, threshold))
    tp, fp, tn, fn = cells.totals
    counts = Counts(tp, fp, tp + fn, fp + tn, prevalence)
    with np.errstate(invalid="ignore", divide="ignore"):
        limits = measure_limits(counts, cells, ci_method, confidence)
        values = {name: float(getattr(counts, name)) for name in MEASURES}
    cast = int if study.cohort.sample_weight is None else float
    predictive = "" if prevalence is None else ", Mercaldo's logit for predictive values"
    limits_text = f"{confidence}s ({interval}{predictive}, log method for ratios, {_SUMS})"
    method = f"{title}; {limits_text} that treat the threshold as fixed"
    return {
        **describe(study, method),
        **dict(zip(("tp", "fp", "tn", "fn"), map(cast, cells.totals), strict=True)),
        **{
            name: Estimate(
                estimate=values[name], low=float(limits[name][0]), high=float(limits[name][1])
            )
            for name in MEASURES
        },
        "threshold": plain(threshold),
        "prevalence": float(counts.share_of_cases),
        "confidence_level": confidence.level,
    }


def positives(study: Study, threshold: Any, marker: int = 0) -> Array:
    """Whether each analysed row tests positive. Only the curve's own NaN threshold may be NaN."""
    study.cohort.require_classes("a threshold")
    block = study.read(marker, marker + 1).as_dense(study.markers.n_rows)
    block, higher = block.take_rows(study.cohort.rows), study.signs[marker] < 0
    scores, levels = block.values[:, 0], block.levels.get(0)
    if (scores != scores).any():
        study.found_missing()
    is_number = isinstance(threshold, numbers.Real | decimal.Decimal)
    if is_number and threshold != threshold:
        if (np.inf if higher else -np.inf) not in scores:
            raise InputError("threshold", "is NaN", "pass a score")
        return np.zeros(len(scores), bool)
    if levels is not None:
        threshold = _rank_of(threshold, levels.tolist(), is_number)
    elif not is_number:
        raise InputTypeError("threshold", f"is {threshold!r}", "pass a number")
    else:
        threshold = _in_own_type(threshold, block.dtype or scores.dtype)
    return np.asarray(scores >= threshold if higher else scores <= threshold)


def _in_own_type(threshold: Any, dtype: Any) -> np.float64:
    """The threshold as the scores would hold it: 0.7 is not the same number in every float."""
    with np.errstate(over="ignore"):
        wide = np.longdouble(plain(threshold)).astype(np.float64)
        own = wide.astype(dtype) if dtype.kind == "f" else wide
    # Rounding to zero or infinity would put far other scores on the threshold.
    return np.float64(own if own and np.isfinite(own) else wide)


def _rank_of(threshold: Any, levels: list[Any], is_number: bool) -> float:
    if threshold in levels:
        return levels.index(threshold)
    if isinstance(threshold, float | np.floating | decimal.Decimal) and math.isfinite(threshold):
        # 0.1 means one tenth to scores that can hold it.
        kind = next((type(each) for each in levels if isinstance(each, _EXACT_TYPES)), None)
        if kind and (threshold := kind(str(threshold))) in levels:
            return levels.index(threshold)
    if is_number and abs(threshold) == np.inf:
        return float(threshold)
    present = [level for level in levels if level == level]
    if not is_number or isinstance(levels[0], str) or present != sorted(present):
        raise InputError(
            "threshold",
            f"is {threshold!r}",
            "use one of the categories ({choices})",
            choices=listing(levels),
        )
    return bisect.bisect(present, plain(threshold)) - 0.5
