"""The 2 × 2 table at a given threshold, with an interval for every measure."""

import bisect
import decimal
import numbers
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np

from fastroc._input.options import Confidence, Data, Options, choice, listing, plain
from fastroc._input.study import Study, read_marker
from fastroc._kernels.jit import Array
from fastroc._stats.result import Record, Result, Table, describe, record

from .counts import MEASURES, Counts, read_prevalence
from .table_limits import PROPORTION_METHODS, CellErrors, measure_limits

ProportionMethod: TypeAlias = Literal["auto", "wilson", "clopper-pearson"]


@record
class Estimate(Record):
    estimate: float
    low: float
    high: float


@record
class Evaluation(Result, Table):
    """Intervals treat the threshold as fixed. A frame has a row for each measure."""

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
        return {"measure": np.array(MEASURES, object)} | {
            name: np.array([row[name] for row in rows]) for name in rows[0]
        }

    def _shown(self) -> Any:
        return (item for item in super()._shown() if item[0] not in MEASURES)


def evaluate(
    y: Data,
    x: Data,
    /,
    threshold: Any,
    *,
    prevalence: float | None = None,
    ci_method: ProportionMethod = "auto",
    confidence_level: float = 0.95,
    **options: Unpack[Options],
) -> Evaluation:
    """Judge the test that is positive at or above `threshold`, or at or below for "lower".

    Predictive values, accuracy and the number needed to misdiagnose are at the population's
    `prevalence`, and by default at the sample's. Proportions get Wilson's interval or
    "clopper-pearson", and ratios the log method.
    """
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
    errors = CellErrors(study.cohort, _positives(study, threshold))
    tp, fp, tn, fn = errors.cells
    counts = Counts(tp, fp, tp + fn, fp + tn, prevalence)
    with np.errstate(invalid="ignore", divide="ignore"):
        limits = measure_limits(counts, errors, ci_method, confidence)
        values = {name: float(getattr(counts, name)) for name in MEASURES}
    cast = int if study.cohort.sample_weight is None else float
    limits_text = f"{confidence}s ({interval}, log method for ratios)"
    method = f"{title}; {limits_text} that treat the threshold as fixed"
    return {
        **describe(study, method),
        **dict(zip(("tp", "fp", "tn", "fn"), map(cast, errors.cells), strict=True)),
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


def _positives(study: Study, threshold: Any) -> Array:
    """Whether each analysed row tests positive. Only the curve's own NaN threshold may be NaN."""
    block, higher = study.markers.read(0, 1).take_rows(study.cohort.rows), study.signs[0] < 0
    scores, levels = block.values[:, 0], block.levels.get(0)
    if (scores != scores).any():
        study.found_missing()
    is_number = isinstance(threshold, numbers.Real | decimal.Decimal)
    if is_number and threshold != threshold:
        if (np.inf if higher else -np.inf) not in scores:
            raise ValueError("`threshold` is NaN; pass a score")
        return np.zeros(len(scores), bool)
    if levels is not None:
        threshold = _rank_of(threshold, levels.tolist(), is_number)
    elif not is_number:
        raise TypeError(f"`threshold` is {threshold!r}; pass a number")
    elif isinstance(threshold, decimal.Decimal):
        threshold = float(threshold)
    with np.errstate(over="ignore"):
        return np.asarray(scores >= threshold if higher else scores <= threshold)


def _rank_of(threshold: Any, levels: list[Any], is_number: bool) -> float:
    if threshold in levels:
        return levels.index(threshold)
    if is_number and abs(threshold) == np.inf:
        return float(threshold)
    present = [level for level in levels if level == level]
    if not is_number or isinstance(levels[0], str) or present != sorted(present):
        raise ValueError(
            f"`threshold` is {threshold!r}; use one of the categories ({listing(levels)})"
        )
    return bisect.bisect(present, plain(threshold)) - 0.5
