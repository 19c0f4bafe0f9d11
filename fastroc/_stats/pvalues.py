"""Tests of no discrimination, as natural logarithms of p so that none underflows."""

import math

import numpy as np

from fastroc._engine.curve_block import CurveBlock, RankTest
from fastroc._engine.estimates import Estimates
from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.options import choice
from fastroc._kernels import exact, rank_test, van_elteren
from fastroc._kernels.jit import Array

PVALUE_METHODS = {
    "auto": "Mann-Whitney test, allowing for unequal spreads",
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
    if cohort.is_exchangeable and method in ("auto", "asymptotic"):
        return PVALUE_METHODS[method].replace("Mann-Whitney", "van Elteren's")
    if method in ("asymptotic", "exact"):
        raise InputError(
            "pvalue_method",
            f"is {method!r}, which is not valid with {cohort.design_terms}",
            "use 'auto', which tests with the design's variance",
        )
    scale = "on the logit scale " * (method == "auto")
    return f"t test of AUC = 0.5 {scale}with the design's variance"


def rank_test_for(method: str, side: int, cohort: Cohort) -> RankTest:
    tails = {"auto": rank_test.CAREFUL, "asymptotic": rank_test.NORMAL}
    return side, tails[method] if cohort.is_exchangeable and method in tails else rank_test.NO_TEST


def log_pvalues(
    block: CurveBlock | None, estimates: Estimates, cohort: Cohort, method: str, side: int
) -> Array:
    test = rank_test_for(method, side, cohort)
    if block is not None and test[1] != rank_test.NO_TEST:
        return (
            block.log_pvalues(test)
            if cohort.stratum is None
            else _stratified(block, estimates, test)
        )
    if block is not None and method == "exact":
        return np.array(
            [_exact(*block.curves[at], block.summaries[at], side) for at in range(len(block))]
        )
    with np.errstate(invalid="ignore", divide="ignore"):
        if method == "auto":
            log_p = _inverted_interval(estimates, side)
        else:
            se = np.sqrt(np.where(estimates.variance > 0, estimates.variance, np.nan))
            log_p = log_t_pvalues((estimates.value - 0.5) / se, estimates.df, side)
    return np.where(estimates.is_constant & ~np.isnan(estimates.value), 0.0, log_p)


def _stratified(block: CurveBlock, estimates: Estimates, test: RankTest) -> Array:
    weights, out = block.stratum_weights, np.empty(len(block))
    # Where one score holds half of the subjects, a shift alone makes their spreads unequal.
    spreads = np.where((estimates.tied < 0.5) & (estimates.variance > 0), estimates.variance, 0)
    work = block.threads.buffer("stratified tail", (weights.shape[1], van_elteren.COLUMNS))
    summaries = block.summaries.reshape(len(block), -1)
    van_elteren.log_pvalues(summaries, weights, spreads, *test, work, out)
    return np.where(np.isnan(estimates.value), np.nan, out)


def _inverted_interval(estimates: Estimates, side: int) -> Array:
    """The level at which the default interval just reaches one half.

    There Newcombe's variance is that of shuffled outcomes. Where most subjects tie, it allows for
    that and always applies, since a sample may then show little of a marker's variation.
    """
    auc, (m, n), tied = estimates.value, estimates.sizes, estimates.tied
    logit = np.log(auc / (1 - auc)) * auc * (1 - auc) / np.sqrt(estimates.variance)
    shuffled = (m + n + 1) / (12 * m * n) * np.where(tied > 0.5, 1 - tied**3, 1)
    score = (auc - 0.5) / np.sqrt(shuffled)
    is_guarded = (estimates.is_doubtful | (tied > 0.5)) & (np.abs(score) < np.abs(logit))
    statistic = np.where(is_guarded | (estimates.variance == 0), score, logit)
    df = np.array(np.inf) if estimates.extra_df is None else estimates.extra_df
    return log_t_pvalues(statistic, df, side)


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
            raise InputError(
                "pvalue_method",
                f"is 'exact', which would take too long for {m:,.0f} cases and {n:,.0f} controls",
                "use 'auto', which is accurate at this size",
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
        raise InputError("pvalue_method", "is 'exact', but p is too small to count", "use 'auto'")
    return math.log(min(pvalue, 1.0))
