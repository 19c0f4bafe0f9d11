"""Confidence limits for the measures of a 2 × 2 table."""

import math
from typing import Any, NamedTuple

import numpy as np

from fastroc._engine.censoring import CensoringError
from fastroc._engine.designs.cluster_tables import of_means
from fastroc._engine.estimates import shortfall
from fastroc._input.cohort import Cohort
from fastroc._input.follow_up import FollowUp
from fastroc._input.options import Confidence
from fastroc._kernels.jit import Array
from fastroc._kernels.score_limits import wilson
from fastroc._stats.intervals import critical_values

from .counts import Counts

PROPORTION_METHODS = {"auto": "Wilson", "wilson": "Wilson", "clopper-pearson": "Clopper-Pearson"}

TP, FP, TN, FN = np.eye(4)
_RARE = 3 + 1e-9
# Each proportion's cells: those it counts, and the others that it is taken of.
_PROPORTIONS = {
    "sensitivity": (TP, FN),
    "specificity": (TN, FP),
    "ppv": (TP, FP),
    "npv": (TN, FN),
    "accuracy": (TP + TN, FP + FN),
}


class Proportion(NamedTuple):
    """A share that is worth `size` subjects, with each unit's influence on it.

    `extra_df` is as in `Estimates`.
    """

    share: float
    size: float
    influences: Array | None = None
    extra_df: float = math.inf

    def cautious_size(self, confidence: Confidence) -> float:
        """The size at which z gives the margin that t does."""
        if self.extra_df == math.inf:
            return self.size
        return float(
            self.size * (confidence.z / critical_values(confidence, np.array(self.extra_df))) ** 2
        )

    def correlation(self, other: "Proportion") -> float:
        first, second = self.influences, other.influences
        if (
            first is None
            or second is None
            or not (product := (first @ first) * (second @ second)) > 0
        ):
            return 0.0
        return float(np.clip(first @ second / product**0.5, -1, 1))


class Cells:
    """The `totals` of the cells (tp, fp, tn, fn), of their squared weights, and of each cluster."""

    def __init__(self, cohort: Cohort, positive: Array) -> None:
        cell = np.uint8(2) * ~positive + (positive != cohort.is_case)
        weights = cohort.sample_weight
        if cohort.frequency is not None:
            weights = cohort.frequency * (1 if weights is None else weights)
        # Unlike `bincount`, `sum` does not drift over many weights.
        members = [cell == index for index in range(4)]
        self.totals: Array = np.array(
            [np.count_nonzero(own) if weights is None else weights[own].sum() for own in members],
            np.float64,
        )
        self._squares, self._clusters = self.totals, None
        if weights is not None and cohort.sample_weight is not None:
            self._squares = np.bincount(cell, weights * cohort.sample_weight, 4) * 1.0
        if cohort.cluster is not None:
            size = 4 * (int(np.max(cohort.everyone.cluster)) + 1)  # type: ignore[arg-type]
            self._clusters = (
                np.bincount(4 * cohort.cluster + cell, weights, size).reshape(-1, 4) * 1.0
            )

        self._covariance, self._errors = np.diag(self._squares), self._clusters
        if isinstance(cohort, FollowUp):
            self._allow_for_censoring(cohort, cell[cohort.order])

    def _allow_for_censoring(self, cohort: FollowUp, cell: Array) -> None:
        everyone, weighted = cohort.everyone, (cell == np.arange(4)[:, None]) * cohort.weights
        errors = CensoringError(cohort).joined(weighted, np.empty((4, len(everyone))))
        self._covariance = errors / (1 if everyone.copies is None else everyone.copies) @ errors.T
        if everyone.cluster is not None:
            self._errors = np.column_stack(
                [np.bincount(everyone.cluster[everyone.order], row) for row in errors]
            )

    def proportion(self, name: str) -> Proportion:
        hits, misses = _PROPORTIONS[name]
        both = hits + misses
        total: Any = self.totals @ both
        share = self.totals @ hits / total
        gradient, is_inside = (hits - share * both) / total, 0 < share < 1
        size = total**2 / (self._squares @ both)
        if is_inside:
            size = share * (1 - share) / (gradient @ self._covariance @ gradient)
        if self._clusters is None or not total:
            return Proportion(share, size)
        shares = self._clusters @ both / total
        (corrections, _), (units, _), df = of_means(shares)
        influences = self._errors @ gradient * corrections
        if not is_inside or not (variance := influences @ influences) >= 0:
            return Proportion(share, min(size, units))
        # The corrected variance of n independent subjects is p (1 - p) / (n - 1).
        size = min(max(share * (1 - share) / variance + 1, units), size) if variance else size
        extra_df = shortfall(df, size - 1)
        return Proportion(share, size, influences, float(extra_df))


def measure_limits(
    counts: Counts, cells: Cells, method: str, confidence: Confidence
) -> dict[str, Array]:
    proportions = {name: cells.proportion(name) for name in _PROPORTIONS}
    limits = {
        name: _proportion_limits(each.share, each.cautious_size(confidence), method, confidence)
        for name, each in proportions.items()
    }
    rates = proportions["sensitivity"], proportions["specificity"]
    (se, m), (sp, n) = ((rate.share, rate.cautious_size(confidence)) for rate in rates)
    correlation = rates[0].correlation(rates[1])

    def combined(first: Array, second: Array) -> Array:
        return np.asarray(
            np.sqrt(np.maximum(first**2 + second**2 + 2 * correlation * first * second, 0))
        )

    def weighted_sum(of_se: float, of_sp: float) -> Array:
        """Newcombe's limits, from the margins of the two rates."""
        margins = combined(
            of_se * (limits["sensitivity"] - se), of_sp * (limits["specificity"] - sp)
        )
        return np.asarray(of_se * se + of_sp * sp + margins * [-1, 1])

    limits["youden"] = weighted_sum(1, 1) - 1
    if counts.prevalence is not None:
        limits["accuracy"] = np.clip(weighted_sum(counts.prevalence, 1 - counts.prevalence), 0, 1)
    limits["nnm"] = 1 / (1 - limits["accuracy"])
    if se in (0, 1) or sp in (0, 1):
        # Haldane's half in every cell gives the log method something to work with.
        se, sp, m, n = (se * m + 0.5) / (m + 1), (sp * n + 0.5) / (n + 1), m + 1, n + 1
    se_error, sp_error = math.sqrt(se * (1 - se) / m), math.sqrt(sp * (1 - sp) / n)
    ratios = {
        "lr_positive": (se / (1 - sp), se, 1 - sp),
        "lr_negative": ((1 - se) / sp, 1 - se, sp),
        "odds_ratio": (se * sp / ((1 - se) * (1 - sp)), se * (1 - se), sp * (1 - sp)),
    }
    for name, (ratio, per_se, per_sp) in ratios.items():
        spread = confidence.z * combined(np.array(se_error / per_se), np.array(sp_error / per_sp))
        estimate = getattr(counts, name)
        # Haldane's halves pull a ratio toward 1, so its limits also reach round the estimate.
        centres = np.array([ratio, estimate if 0 < estimate < np.inf else ratio])
        low, high = centres.min() / np.exp(spread), centres.max() * np.exp(spread)
        limits[name] = np.array([np.minimum(low, estimate), np.maximum(high, estimate)])
    if counts.prevalence is not None:
        # Mercaldo's logit limits are those of the likelihood ratios, times the prior odds.
        odds = counts.prevalence / (1 - counts.prevalence)
        limits["ppv"] = 1 / (1 + 1 / (odds * limits["lr_positive"]))
        limits["npv"] = 1 / (1 + odds * limits["lr_negative"][::-1])
    return limits


def _proportion_limits(share: float, size: float, method: str, confidence: Confidence) -> Array:
    hits, misses = share * size, (1 - share) * size
    limits = np.array(wilson(share, size, confidence.z))
    if method == "wilson" or math.isnan(share) or (method == "auto" and min(hits, misses) > _RARE):
        return limits
    from scipy import special

    if method == "auto":
        # Brown, Cai and DasGupta (2001): Wilson's limit for a rare count stops short of Poisson's.
        poisson = np.nan_to_num(special.gammaincinv([hits, misses], 2 * confidence.tail)) / size
        wider = np.minimum(limits[0], poisson[0]), np.maximum(limits[1], 1 - poisson[1])
        return np.where([hits <= _RARE, misses <= _RARE], wider, limits)
    low = special.betaincinv(hits, misses + 1, confidence.tail) if hits else 0.0
    return np.array(
        [low, special.betainccinv(hits + 1, misses, confidence.tail) if misses else 1.0]
    )
