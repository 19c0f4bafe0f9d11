"""Confidence limits for the measures of a 2 × 2 table."""

import math
from typing import Any

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.options import Confidence
from fastroc._kernels.jit import Array
from fastroc._kernels.score_limits import wilson

from .counts import Counts

PROPORTION_METHODS = {"auto": "Wilson", "wilson": "Wilson", "clopper-pearson": "Clopper-Pearson"}

TP, FP, TN, FN = np.eye(4)
# Each proportion's cells: those it counts, and the others that it is taken of.
_PROPORTIONS = {
    "sensitivity": (TP, FN),
    "specificity": (TN, FP),
    "ppv": (TP, FP),
    "npv": (TN, FN),
    "accuracy": (TP + TN, FP + FN),
}


class CellErrors:
    """The `cells` (tp, fp, tn, fn), and their sums of products over independent units."""

    def __init__(self, cohort: Cohort, positive: Array) -> None:
        cell = np.uint8(2) * ~positive + (positive != cohort.is_case)
        weights = cohort.sample_weight
        if cohort.frequency is not None:
            weights = cohort.frequency * (1 if weights is None else weights)
        # Unlike `bincount`, `sum` does not drift over many weights.
        members = [cell == index for index in range(4)]
        self.cells = np.array(
            [np.count_nonzero(own) if weights is None else weights[own].sum() for own in members],
            np.float64,
        )
        squares = self.cells
        if weights is not None and cohort.sample_weight is not None:
            squares = np.bincount(cell, weights * cohort.sample_weight, 4).astype(np.float64)
        self._by_row = self._by_unit = np.diag(squares)
        if cohort.cluster is not None:
            size = 4 * (int(cohort.cluster.max()) + 1)
            units = (
                np.bincount(4 * cohort.cluster + cell, weights, size)
                .reshape(-1, 4)
                .astype(np.float64)
            )
            self._by_unit = units.T @ units

    def proportion(self, name: str) -> tuple[float, float, Array]:
        """A proportion, its effective number of subjects, and its gradient in the cells."""
        hits, misses = _PROPORTIONS[name]
        both = hits + misses
        total: Any = self.cells @ both
        share = self.cells @ hits / total
        gradient = (hits - share * both) / total
        size = total**2 / (both @ self._by_unit @ both)
        if 0 < share < 1:
            variance = np.maximum(gradient @ self._by_unit @ gradient, 0.0)
            size = min(share * (1 - share) / variance, total**2 / (both @ self._by_row @ both))
        return share, size, gradient

    def correlation(self, first: Array, second: Array) -> float:
        product = (first @ self._by_unit @ first) * (second @ self._by_unit @ second)
        return (
            float(np.clip(first @ self._by_unit @ second / product**0.5, -1, 1))
            if product > 0
            else 0.0
        )


def measure_limits(
    counts: Counts, errors: CellErrors, method: str, confidence: Confidence
) -> dict[str, Array]:
    proportions = {name: errors.proportion(name) for name in _PROPORTIONS}
    limits = {
        name: _proportion_limits(*each[:2], method, confidence)
        for name, each in proportions.items()
    }
    se, m, se_gradient = proportions["sensitivity"]
    sp, n, sp_gradient = proportions["specificity"]
    correlation = errors.correlation(se_gradient, sp_gradient)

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
        limits[name] = np.array(
            [
                np.minimum(ratio / np.exp(spread), estimate),
                np.maximum(ratio * np.exp(spread), estimate),
            ]
        )
    if counts.prevalence is not None:
        # Mercaldo's logit limits are those of the likelihood ratios, times the prior odds.
        odds = counts.prevalence / (1 - counts.prevalence)
        limits["ppv"] = 1 / (1 + 1 / (odds * limits["lr_positive"]))
        limits["npv"] = 1 / (1 + odds * limits["lr_negative"][::-1])
    return limits


def _proportion_limits(share: float, size: float, method: str, confidence: Confidence) -> Array:
    if method != "clopper-pearson" or math.isnan(share):
        return np.array(wilson(share, size, confidence.z))
    from scipy import special

    hits, misses = share * size, (1 - share) * size
    low = special.betaincinv(hits, misses + 1, confidence.tail) if hits else 0.0
    return np.array(
        [low, special.betainccinv(hits + 1, misses, confidence.tail) if misses else 1.0]
    )
