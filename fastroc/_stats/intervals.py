"""Confidence intervals for AUCs from their variances."""

from typing import Any

import numpy as np

from fastroc._engine.estimates import Estimates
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


def critical_values(confidence: Confidence, df: Array | None) -> Any:
    """Student's t, or without `df` the normal deviate."""
    if df is None:
        return confidence.z
    from scipy import special

    if np.size(df) > 1 and (df == df[0]).all():
        return np.full(len(df), -special.stdtrit(df[0], confidence.tail))
    return -special.stdtrit(df, confidence.tail)


def cautious_sizes(estimates: Estimates, confidence: Confidence) -> Array:
    """Effective sizes for a method that takes them as known, cut for their own error."""
    if estimates.extra_df is None:
        return estimates.sizes
    factor = (confidence.z / critical_values(confidence, estimates.extra_df)) ** 2
    return np.asarray(
        np.fmax(estimates.sizes * factor, np.minimum(estimates.sizes, estimates.units))
    )


def auc_limits(estimates: Estimates, method: str, confidence: Confidence) -> tuple[Array, Array]:
    """The standard errors and the (low, high) limits. NaN where a class has one subject."""
    auc, variance, se = estimates.value, estimates.variance, estimates.se
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        if method == "hanley-mcneil":
            se = np.sqrt(hanley_mcneil_variance(auc, *estimates.sizes)) + 0 * se
        if method in ("wald", "hanley-mcneil"):
            return se, confidence.bounded(auc - confidence.z * se, auc + confidence.z * se)
        critical, rest = critical_values(confidence, estimates.extra_df), 1 - auc
        factor = np.exp(critical * np.sqrt(variance) / (auc * rest))
        limits = auc / (auc + np.array([rest * factor, rest / factor]))
    replaced = variance >= 0 if method == "newcombe" else variance == 0
    np.copyto(limits, auc, where=replaced)
    widen_to_newcombe(
        limits, estimates, estimates.is_doubtful if method == "auto" else replaced, critical
    )
    return se, confidence.bounded(*limits)


def widen_to_newcombe(limits: Array, estimates: Estimates, where: Array, critical: Any) -> None:
    if where.any():
        rows = slice(None) if where.all() else np.flatnonzero(where)
        auc, (m, n) = estimates.value[rows], np.ascontiguousarray(estimates.sizes[:, rows])
        low, mirrored, z = np.empty((3, len(auc)))
        z[:] = critical[rows] if np.ndim(critical) else critical
        newcombe_lower(auc, m, n, z, low)
        newcombe_lower(1 - auc, m, n, z, mirrored)
        limits[0, rows] = np.minimum(limits[0, rows], np.maximum(low, 0))
        limits[1, rows] = np.maximum(limits[1, rows], 1 - mirrored)
