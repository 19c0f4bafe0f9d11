"""What each stratum shows on its own."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.designs import Design, design_of
from fastroc._engine.designs.followed import Followed
from fastroc._engine.designs.layout import Layout
from fastroc._engine.estimates import Estimates
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.options import Confidence
from fastroc._input.scores import Block
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array

from .intervals import auc_limits, hanley_mcneil_variance
from .result import Table, record

# The degrees of freedom that the strata's pooled variance counts for beside a stratum's own.
_POOLED_DF = 30


@documented
@record
class Strata(Table):
    """A row for each stratum that holds both classes.

    With covariates, the limits are those of the residuals, and leave out the error of the fit.

    Attributes
    ----------
    stratum : ndarray
        Its label.
    weight : ndarray
        Its share in the adjusted AUC.

    Examples
    --------
    {study}
    >>> fastroc.auc_ci(y, X[:, 0], strata=np.arange(200) % 2).strata.auc.round(2)
    array([0.82, 0.85])
    """

    stratum: Array
    auc: Array
    se: Array
    low: Array
    high: Array
    n_cases: Array
    n_controls: Array
    weight: Array


@documented
@record
class StratumPoints(Table):
    """Points of each stratum's own curve, since a curve averaged over strata has no thresholds.

    Attributes
    ----------
    stratum : ndarray
        The label of each point's stratum.

    Examples
    --------
    {study}
    >>> result = fastroc.bootstrap(y, X[:, 0], "sensitivity", at=0.9, strata=np.arange(200) % 2)
    >>> result.strata.fpr.round(2)
    array([0.1, 0.1])
    """

    stratum: Array
    threshold: Array
    fpr: Array
    tpr: Array


def strata_fields(block: SortedBlock, pooled: float, confidence: Confidence) -> dict[str, Any]:
    """One marker's table of strata, and the test that their AUCs are equal."""
    cohort = block.cohort
    if cohort.stratum_labels is None:
        return {}
    design = design_of(cohort)
    if isinstance(design, Followed):
        each, weights = design.estimate_strata(block)
    else:
        each, weights = _estimate_each(block), block.stratum_weights[0]
    se, (low, high) = auc_limits(each, "auto", confidence)
    n_cases, n_controls = cohort.by_stratum(cohort.copies).astype(np.int64)
    table = Strata(
        stratum=cohort.stratum_labels,
        auc=each.value,
        se=se,
        low=low,
        high=high,
        n_cases=n_cases,
        n_controls=n_controls,
        weight=weights,
    )
    return {"strata": table, "heterogeneity_pvalue": _heterogeneity(each, pooled)}


def _estimate_each(block: SortedBlock) -> Estimates:
    cohort = block.cohort
    each = Design(cohort).estimate(block)
    if cohort.sample_weight is None and cohort.cluster is None:
        return each
    variance, se, extra_df = np.full((3, cohort.n_strata), np.nan)
    sizes, ends = np.ones((2, cohort.n_strata)), np.cumsum(cohort.stratum_sizes)
    bare = replace(cohort.plain(), n_rows=len(cohort), rows=None, has_donors=False)
    for stratum in np.flatnonzero(~Layout(cohort).is_lone):
        own = bare.subset(np.arange(ends[stratum] - cohort.stratum_sizes[stratum], ends[stratum]))
        with block.threads.apart():
            alone = design_of(own).estimate(
                replace(block.of_cohort(own, shares_ranking=False), scores=Block(block.values))
            )
        assert alone.extra_df is not None
        variance[stratum], se[stratum] = alone.variance[0], alone.se[0]
        extra_df[stratum], sizes[:, stratum] = alone.extra_df[0], alone.sizes[:, 0]
    return replace(each, variance=variance, se=se, sizes=sizes, units=sizes, extra_df=extra_df)


def _heterogeneity(each: Estimates, pooled: float) -> float:
    """Cochran's Q, with each variance taken at the common AUC, as it would be under the null.

    A stratum's own variance is noisy, and vanishes with its AUC's distance from 1. So only its
    ratio to a model's is used, and that is drawn toward the other strata's.
    """
    from scipy import special

    usable = np.isfinite(each.variance)
    auc, variance, (m, n) = each.value[usable], each.variance[usable], each.sizes[:, usable]
    if len(auc) < 2 or np.ptp(auc) == 0:
        return 1.0 if len(auc) > 1 else np.nan

    def model(area: Any) -> Array:
        both = hanley_mcneil_variance(area, m, n), hanley_mcneil_variance(area, n, m)
        return np.asarray(sum(both) / 2)

    df, own = np.minimum(m, n) - 1, model(auc)
    # A stratum informs the ratio as far as it has subjects to misrank.
    informs = df * own / model(0.5)
    ratios = variance / np.where(own > 0, own, 1)
    common = (informs @ ratios + 1) / (informs.sum() + 1)
    ratios = (informs * ratios + _POOLED_DF * common) / (informs + _POOLED_DF)
    weights = 1 / (ratios * model(np.clip(pooled, 1e-9, 1 - 1e-9)))
    q = weights @ (auc - weights @ auc / weights.sum()) ** 2
    return float(special.chdtrc(len(auc) - 1, q))


def stratum_points(
    block: SortedBlock, points: Statistic | None = None, values: Any = None
) -> StratumPoints:
    """Every point of each stratum, or its last within the mean curve's FPR at some `points`."""
    curves, labels = block.stratum_curves, block.cohort.stratum_labels
    assert labels is not None
    starts, lengths = curves.spans[:, 0], np.diff(curves.spans)[:, 0]
    stratum, at = np.arange(len(labels)).repeat(lengths), np.arange(len(curves.tp))
    tpr, fpr = (curves.tp, curves.fp) / curves.totals[stratum].T
    if points is not None:
        rates = 1 - values if points.by_cases else points.limits
        within = [np.add.reduceat(fpr <= rate + 1e-12, starts, dtype=np.intp) for rate in rates]
        at = (starts + np.array(within) - 1).ravel()
    keys = np.where(
        at == starts[stratum[at]], -np.inf, curves.key_at(np.maximum(at, starts[stratum[at]] + 1))
    )
    thresholds = keys * float(block.signs[0]) + 0.0
    if (levels := block.scores.levels.get(0)) is not None:
        is_score, thresholds = np.isfinite(thresholds), thresholds.astype(object)
        thresholds[is_score] = levels[thresholds[is_score].astype(np.intp)]
    return StratumPoints(
        stratum=labels[stratum[at]], threshold=thresholds, fpr=fpr[at], tpr=tpr[at]
    )
