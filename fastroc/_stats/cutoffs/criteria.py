"""The criteria for a cut-off: formulas to maximise, shared by calls, resamples and screens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .counts import Counts


class Settings(NamedTuple):
    """What formulas need besides the table.

    An error's cost is net of the right call's, and the two add up to 1. `auc` gives the curve's
    area, and `subject` is the weight of an average row.
    """

    fp_cost: Any
    fn_cost: Any
    auc: Callable[[], Any]
    subject: Any


Formula = Callable[[Counts, Settings], Any]


@dataclass(frozen=True)
class Criterion:
    """`then` breaks ties, in turn.

    A `monotone` criterion gains from either rate, so only the curve's corners can be best. With
    `nobody`, calling nobody positive is a candidate. `measure` is what a `target` applies to.
    """

    formula: Formula
    then: tuple[Formula, ...] = ()
    monotone: bool = False
    nobody: bool = False
    costs: str = "unused"
    measure: str | None = None


def _highest(measure: str, then: str, monotone: bool = False) -> Criterion:
    return Criterion(
        lambda c, _: getattr(c, measure),
        (lambda c, _: getattr(c, then),),
        monotone,
        measure=measure,
    )


def _cost(counts: Counts, settings: Settings) -> Any:
    table = counts.population
    return -(settings.fp_cost * table.fp + settings.fn_cost * table.fn) / (
        table.cases + table.controls
    )


def _kappa(counts: Counts, settings: Settings) -> Any:
    table = counts.population
    by_chance = settings.fn_cost * table.cases * (table.tn + table.fn)
    by_chance = by_chance + settings.fp_cost * table.controls * (table.tp + table.fp)
    return table.cases * table.controls * counts.youden / by_chance


def _odds_ratio(counts: Counts, settings: Settings) -> Any:
    cells = counts.tp, counts.tn, counts.fp, counts.fn
    tp, tn, fp, fn = (np.where(cell == 0, settings.subject / 2, cell) for cell in cells)
    return tp * tn / (fp * fn)


def chi_squared(counts: Counts, _: object = None) -> Any:
    """Pearson's statistic with Yates's correction."""
    total, positives = counts.cases + counts.controls, counts.tp + counts.fp
    excess = np.maximum(abs(counts.tp * counts.controls - counts.fp * counts.cases) - total / 2, 0)
    return total * excess**2 / (counts.cases * counts.controls * positives * (total - positives))


def _index_of_union(counts: Counts, settings: Settings) -> Any:
    auc = settings.auc()
    return -abs(counts.sensitivity - auc) - abs(counts.specificity - auc)


def _imbalance(counts: Counts, _: Settings) -> Any:
    table = counts.population
    return -abs(table.fp - table.fn) / (table.cases + table.controls)


_ACCURACY = Criterion(lambda c, _: c.accuracy, monotone=True, nobody=True)
_COST = Criterion(_cost, monotone=True, nobody=True, costs="needed")

CRITERIA = {
    "youden": Criterion(lambda c, _: c.youden, monotone=True),
    "closest": Criterion(
        lambda c, _: -((c.fn / c.cases) ** 2) - (c.fp / c.controls) ** 2, monotone=True
    ),
    "product": Criterion(lambda c, _: c.sensitivity * c.specificity, monotone=True),
    "accuracy": _ACCURACY,
    "nnm": _ACCURACY,
    "cost": _COST,
    "mct": _COST,
    "index_of_union": Criterion(_index_of_union),
    # An infinite LR+ or a zero LR- is shared by many thresholds, of which one is plainly best.
    "lr_positive": Criterion(
        lambda c, _: c.lr_positive,
        (lambda c, _: c.sensitivity * (c.fp == 0),),
        measure="lr_positive",
    ),
    "lr_negative": Criterion(
        lambda c, _: -c.lr_negative,
        (lambda c, _: c.specificity * (c.fn == 0),),
        measure="lr_negative",
    ),
    "sensitivity": _highest("sensitivity", then="specificity", monotone=True),
    "specificity": _highest("specificity", then="sensitivity", monotone=True),
    "ppv": _highest("ppv", then="npv"),
    "npv": _highest("npv", then="ppv"),
    "equal": Criterion(lambda c, _: -abs(c.sensitivity - c.specificity)),
    "maximin": Criterion(lambda c, _: np.minimum(c.sensitivity, c.specificity)),
    "minimax": Criterion(
        lambda c, _: -np.maximum(c.fn, c.fp) / (c.cases + c.controls),
        (lambda c, _: c.specificity, lambda c, _: c.sensitivity),
    ),
    "kappa": Criterion(_kappa, costs="optional"),
    "odds_ratio": Criterion(_odds_ratio),
    "chi_squared": Criterion(chi_squared),
    "prevalence_matching": Criterion(_imbalance),
    "predictive_closest": Criterion(lambda c, _: -((1 - c.ppv) ** 2) - (1 - c.npv) ** 2),
    "predictive_equal": Criterion(lambda c, _: -abs(c.ppv - c.npv)),
    "predictive_maximin": Criterion(lambda c, _: np.minimum(c.ppv, c.npv)),
    "predictive_sum": Criterion(lambda c, _: c.ppv + c.npv),
    "predictive_product": Criterion(lambda c, _: c.ppv * c.npv),
}
