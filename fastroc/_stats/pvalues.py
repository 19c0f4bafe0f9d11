"""Tests of no discrimination, as natural logarithms of p so that none underflows."""

import functools
import math

import numpy as np

from fastroc._engine.precision import Precision
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.cohort import Cohort
from fastroc._input.options import choice
from fastroc._kernels import exact, rank_test, saddlepoint
from fastroc._kernels.jit import Array

PVALUE_METHODS = {
    "auto": "Mann-Whitney test of equal distributions",
    "asymptotic": "Mann-Whitney test of equal distributions, normal approximation",
    "exact": "exact Mann-Whitney test of equal distributions",
    "brunner-munzel": "Brunner-Munzel test of AUC = 0.5",
}
# Table cells, and cell updates, that the exact test may take for one marker.
_EXACT_CELLS = 2 * 10**7
_EXACT_STEPS = 4 * 10**9


def read_pvalue_method(method: object, cohort: Cohort) -> str:
    """A description of the test, having checked that it suits the cohort."""
    method = choice("pvalue_method", method, PVALUE_METHODS)
    if not cohort.has_design:
        return PVALUE_METHODS[method]
    if method in ("asymptotic", "exact"):
        raise ValueError(
            f"`pvalue_method` is {method!r}, which is not valid with `sample_weight` or `cluster`; "
            "use 'auto', which tests with the design's variance"
        )
    return "t test of AUC = 0.5 with the design's variance"


def log_pvalues(block: SortedBlock, precision: Precision, method: str, side: int) -> Array:
    if method == "brunner-munzel" or block.cohort.has_design:
        return variance_test(precision, side, guarded=method == "auto")
    summaries, log_p = precision.summaries, np.empty(len(block))
    if method == "exact":
        return np.array(
            [_exact(*block.curves[at], summaries[at], side) for at in range(len(block))]
        )
    rank_test.log_pvalues(summaries, side, method == "asymptotic", log_p)
    if (log_p == np.inf).any():
        curves = block.curves
        length = max(int(np.diff(curves.spans).max()), saddlepoint.WORK_LENGTH)
        work = block.threads.buffer("saddlepoint", (4, length))
        m, n = block.cohort.counts
        known = m + n, _untied_results(m, n, side)
        saddlepoint.finish_pvalues(
            curves.tp, curves.fp, curves.spans, summaries, side, *known, work, log_p
        )
    return log_p


@functools.lru_cache(maxsize=4)
def _untied_results(m: float, n: float, side: int) -> Array:
    return np.full(int(m * n) + 1 if m * n < 2**17 else 0, np.inf)


def variance_test(precision: Precision, side: int, *, guarded: bool) -> Array:
    """A t test on the AUC's own variance, with Satterthwaite's degrees of freedom.

    A sample that shows too little of a marker's variation understates that variance. If `guarded`
    it is then held to at least the variance that shuffled outcomes would give.
    """
    summaries, variance = precision.summaries, precision.variance
    with np.errstate(invalid="ignore", divide="ignore"):
        if guarded:
            tied = summaries["mode"] / (summaries["cases"] + summaries["controls"])
            sizes = np.where(variance[:, None] == 0, precision.sizes, precision.subjects)
            shuffled = (1 - tied**3) * (1 / sizes).sum(axis=1) / 12
            variance = np.where(
                (variance == 0) | (tied > 0.5), np.maximum(variance, shuffled), variance
            )
        statistic = (precision.auc - 0.5) / np.sqrt(np.where(variance > 0, variance, np.nan))
    log_p = log_t_pvalues(statistic, precision.df, side)
    return np.where(precision.is_constant & ~np.isnan(precision.auc), 0.0, log_p)


def log_t_pvalues(statistic: Array, df: Array, side: int) -> Array:
    """log p from Student's t, or from the normal distribution where `df` is infinite."""
    from scipy import special

    t = side * statistic if side else np.abs(statistic)
    df = np.broadcast_to(df, t.shape)
    with np.errstate(divide="ignore"):
        log_tail = np.where(df == np.inf, special.log_ndtr(-t), np.log(special.stdtr(df, -t)))
    far = (log_tail < -690) & (df < np.inf)
    if far.any():
        t, df = t[far], df[far]
        # The tail tends to the density times (df + t²) / (df t).
        scale = -special.betaln(df / 2, 0.5) - np.log(df) / 2
        log_tail[far] = scale - (df - 1) / 2 * np.log1p(t * t / df) - np.log(t)
    return np.asarray(log_tail if side else np.minimum(log_tail + math.log(2), 0.0))


def _exact(tp: Array, fp: Array, summary: Array, side: int) -> float:
    m, n = float(tp[-1]), float(fp[-1])
    if m == 0 or n == 0:
        return math.nan
    sizes, drawn = np.diff(tp + fp).astype(np.int64), int(min(m, n))

    def tail(sign: int) -> float:
        """The chance that cases win (1) or lose (-1) at least as many pairs as they did."""
        width = int(2 * summary["losses" if sign > 0 else "wins"]) + 1
        steps = np.minimum(sizes + 1.0, drawn + 1).sum() * (drawn + 1) * width
        if (drawn + 1) * width > _EXACT_CELLS or steps > _EXACT_STEPS:
            raise ValueError(
                f"`pvalue_method` is 'exact', which would take too long for {m:,.0f} cases and "
                f"{n:,.0f} controls; use 'auto', which is accurate at this size"
            )
        ordered = sizes if (sign > 0) == (drawn == m) else sizes[::-1].copy()
        return exact.lower_tail(ordered, np.zeros((drawn + 1, width)))

    if side:
        pvalue = tail(side)
    else:
        observed = 1 if summary["wins"] >= summary["losses"] else -1
        pvalue = 2 * tail(observed)
        # In a skewed distribution the other tail can be the smaller one.
        pvalue = pvalue if pvalue < 1 else 2 * tail(-observed)
    if pvalue < 1e-300:
        raise ValueError("`pvalue_method` is 'exact', but p is too small to count; use 'auto'")
    return math.log(min(pvalue, 1.0))
