"""Confidence intervals for AUCs from their variances."""

import numpy as np

from fastroc._engine.precision import Precision
from fastroc._input.options import Confidence
from fastroc._kernels.jit import Array
from fastroc._kernels.score_limits import newcombe_lower

CI_METHODS = {
    "auto": "DeLong's on the logit scale, widened to Newcombe's where counts are small",
    "wald": "DeLong's, Wald",
    "logit": "DeLong's on the logit scale",
    "newcombe": "Newcombe's score",
    "hanley-mcneil": "Hanley and McNeil's, Wald",
}


def hanley_mcneil_variance(auc: Array, m: Array, n: Array) -> Array:
    case_term, control_term = (1 - auc) / (2 - auc), auc / (1 + auc)
    return np.asarray(
        auc * (1 - auc) * (1 + (m - 1) * case_term + (n - 1) * control_term) / (m * n)
    )


def auc_limits(precision: Precision, method: str, confidence: Confidence) -> tuple[Array, Array]:
    """The standard errors and the (low, high) limits. NaN where a class has one subject."""
    auc, variance = precision.auc, precision.variance
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        if method == "hanley-mcneil":
            variance = hanley_mcneil_variance(auc, *precision.sizes.T) + 0 * variance
        se = np.sqrt(variance)
        if method in ("wald", "hanley-mcneil"):
            return se, confidence.bounded(auc - confidence.z * se, auc + confidence.z * se)
        factor = np.exp(confidence.z * se / (auc * (1 - auc)))
        limits = np.array([auc / (auc + (1 - auc) * factor), auc / (auc + (1 - auc) / factor)])
    replaced = variance >= 0 if method == "newcombe" else variance == 0
    limits[:, replaced] = auc[replaced]
    widen_to_newcombe(
        limits, precision, precision.is_doubtful if method == "auto" else replaced, confidence
    )
    return se, confidence.bounded(*limits)


def widen_to_newcombe(
    limits: Array, precision: Precision, where: Array, confidence: Confidence
) -> None:
    if where.any():
        rows = slice(None) if where.all() else np.flatnonzero(where)
        auc, (m, n) = precision.auc[rows], np.ascontiguousarray(precision.sizes.T[:, rows])
        low, mirrored = np.empty((2, len(auc)))
        newcombe_lower(auc, m, n, confidence.z, low)
        newcombe_lower(1 - auc, m, n, confidence.z, mirrored)
        widen(limits, rows, np.maximum(low, 0), 1 - mirrored)


def widen(limits: Array, where: Array | slice, low: Array, high: Array) -> None:
    limits[0, where] = np.minimum(limits[0, where], low)
    limits[1, where] = np.maximum(limits[1, where], high)
