"""Confidence bands for the ROC curve."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import sort_markers
from fastroc._engine.curves import read_points
from fastroc._engine.designs import design_of
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    StrataWeights,
    Watch,
    flag,
    generator,
    rates,
    resamples,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array

from .auc import unadjusted_one
from .bisection import first_that_holds
from .bootstrap import resample_marker
from .bootstrap_limits import describe_method
from .intervals import cautious_sizes
from .result import Result, Table, describe, record

# Curves bend most near the origin. Each point of a pointwise band costs time in every resample.
_FINE_GRID = np.union1d([1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 3e-3], np.arange(201) / 200)
_COARSE_GRID = np.union1d([0.005, 0.01, 0.02, 0.03, 0.075], np.arange(21) / 20)


@documented
@record
class Band(Result, Table):
    """The result of `band`: the curve at each `fpr`, with its limits.

    Attributes
    ----------
    low, high : ndarray
        The limits of `tpr`.
    simultaneous : bool
        Whether they hold for the whole curve at once.

    Examples
    --------
    {study}
    >>> list(fastroc.band(y, X[:, 0]).to_pandas())
    ['fpr', 'tpr', 'low', 'high']
    """

    fpr: Array
    tpr: Array
    low: Array
    high: Array
    simultaneous: bool
    confidence_level: float
    unadjusted_auc: float | None = None


@documented
def band(
    y: Data,
    x: Data,
    /,
    *,
    simultaneous: bool = True,
    fpr: Any = None,
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    rng: Seed = None,
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    donor: Data = None,
    strata: Data = None,
    strata_weights: StrataWeights = None,
    covariates: Data = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Band:
    """Confidence limits for the ROC curve of one marker.

    Parameters
    ----------
    simultaneous : bool
        Whether the band holds the whole true curve at the confidence level, which needs no
        resampling. Otherwise each point has the interval that `bootstrap` gives it.
    fpr : array-like, optional
        The false positive rates at which to give limits. By default, a grid from 0 to 1.

    Returns
    -------
    Band
        Limits for the sensitivity at each rate.

    Examples
    --------
    {study}
    >>> fastroc.band(y, X[:, 0], fpr=[0.1, 0.5]).low.round(2)
    array([0.22, 0.64])
    """
    options = shared_options(locals())
    confidence = Confidence.read(confidence_level)
    count = resamples("n_resamples", n_resamples)
    rng = generator(rng)
    grid = _FINE_GRID if flag("simultaneous", simultaneous) else _COARSE_GRID
    points = Statistic("sensitivity", grid.copy() if fpr is None else np.unique(rates("fpr", fpr)))
    study = read_marker(y, x, options)
    block = sort_markers(study)
    if simultaneous:
        method = "Simultaneous {:g}% band from Clopper-Pearson limits in each class"
        low, high = _envelope(block, points.limits, confidence)
    else:
        limits = describe_method("auto", points)
        method = f"Pointwise {{:g}}% band ({limits}) from {count:,} stratified bootstrap resamples"
        low, high = resample_marker(block, points, "auto", True, count, confidence, rng).limits
    low[points.limits == 1] = high[points.limits == 1] = 1
    return Band(
        **describe(study, method.format(100 * confidence.level)),
        **unadjusted_one(study),
        fpr=points.limits,
        tpr=block.read(points)[0],
        low=low,
        high=high,
        simultaneous=bool(simultaneous),
        confidence_level=confidence.level,
    )


def local_tail(size: float, joint_level: float) -> float:
    """The one-sided error of limits at each count, such that all hold with `joint_level`.

    A standardised empirical process crosses z about z φ(z) times for each unit of log odds. The
    span of log odds is corrected for discreteness, by a fit to simulated samples.
    """
    span, normal = max(2 * math.log(size) - 6 + 5.2 * size**-0.25, 0.0), NormalDist()
    low, high = 0.0, 10.0
    for _ in range(40):
        z = (low + high) / 2
        crossings = 2 * normal.cdf(-z) + span * z * normal.pdf(z)
        low, high = (z, high) if crossings > -math.log(joint_level) else (low, z)
    return normal.cdf(-high)


def _envelope(block: SortedBlock, fpr: Array, confidence: Confidence) -> tuple[Array, Array]:
    """The envelope of every threshold's box of limits for its two rates."""
    from scipy import special

    auc = design_of(block.cohort).estimate(block)
    m, n = np.maximum(np.rint(cautious_sizes(auc, confidence)[:, 0]), 1)
    blur = 0 if auc.coarseness is None else auc.coarseness[0]
    level = confidence.level
    # The band fails only where errors in both classes add up, so each can afford this level.
    case_tail, control_tail = local_tail(m, level**2), local_tail(n, level**2)

    def cases_at(controls: Array) -> Array:
        points = Statistic("sensitivity", np.clip(controls / n, 0, 1))
        return np.asarray(m * read_points(*block.curves[0], points)[0])

    def fewest_controls(holds: Callable[[Array], Array]) -> Array:
        return first_that_holds(holds, 1, int(n), len(fpr))

    # The fewest controls whose lower limit reaches each rate, and the most whose upper is under it.
    beyond = fewest_controls(lambda k: special.betainc(k, n - k + 1, fpr) <= control_tail)
    within = fewest_controls(lambda k: special.betaincc(k, n - k + 1, fpr) > control_tail) - 2
    within = within - n * blur * (1 - fpr)
    most, fewest = cases_at(beyond - 1e-3 + n * blur * fpr), cases_at(within)
    high = np.where(
        (beyond <= n) & (most < m), special.betainccinv(most + 1, m - most, case_tail), 1.0
    )
    low = np.where(
        (within >= 0) & (fewest > 0), special.betaincinv(fewest, m - fewest + 1, case_tail), 0.0
    )
    return low, high
