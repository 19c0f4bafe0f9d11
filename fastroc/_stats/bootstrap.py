"""The bootstrap of one marker's area, partial area or points."""

from typing import Any, Literal, NamedTuple

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import sort_markers
from fastroc._engine.curves import read_points
from fastroc._engine.designs import design_of
from fastroc._engine.estimates import Estimates
from fastroc._engine.lone_marker import resample_alone
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.options import (
    Alternative,
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    StrataWeights,
    Watch,
    check_size,
    choice,
    flag,
    plain,
    resamples,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._input.statistic import Range, Scale, Statistic, StatisticName, read_statistic
from fastroc._kernels.jit import Array
from fastroc._kernels.score_limits import bounding_ranks

from .auc import unadjusted_one
from .auc_ci import TOO_FEW
from .bootstrap_limits import (
    BOOTSTRAP_METHODS,
    acceleration,
    bootstrap_limits,
    describe_method,
    percentile_points,
)
from .result import OK, EstimateTable, Result, describe, record
from .strata import StratumPoints, stratum_points


@documented
@record
class Bootstrap(Result, EstimateTable):
    """The result of `bootstrap`: numbers, or arrays with an entry for each point of `at`.

    Attributes
    ----------
    statistic : str
        "auc", "partial_auc", "sensitivity" or "specificity".
    replicates : ndarray
        A row for each resample. It is NaN if an unstratified one had no case or no control.
    acceleration : float
        BCa's, for an area.
    at : float or ndarray
        Where points were read. One that falls in a tie is interpolated.
    threshold : float or ndarray
        The observed score that reaches at least `at`, with the best value of the other rate.
    threshold_sensitivity, threshold_specificity : float or ndarray
        What that threshold gives.
    strata : StratumPoints
        In place of those, each stratum's threshold for each point's specificity.

    Examples
    --------
    {study}
    >>> fastroc.bootstrap(y, X[:, 0], n_resamples=500).replicates.shape
    (500,)
    """

    _not_columns = ("replicates", "strata")

    statistic: str
    estimate: Any
    se: Any
    low: Any
    high: Any
    replicates: Array
    n_resamples: int
    n_dropped: int
    status: str
    confidence_level: float
    alternative: str
    acceleration: float | None = None
    at: Any = None
    threshold: Any = None
    threshold_low: Any = None
    threshold_high: Any = None
    threshold_sensitivity: Any = None
    threshold_specificity: Any = None
    unadjusted_auc: float | None = None
    strata: StratumPoints | None = None


@documented
def bootstrap(
    y: Data,
    x: Data,
    /,
    statistic: StatisticName = "auc",
    *,
    at: Any = None,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    ci_method: Literal["auto", "percentile", "bca", "basic"] = "auto",
    stratified: bool = True,
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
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
) -> Bootstrap:
    """Bootstrap the AUC, a partial area, or the sensitivity or specificity `at` the other.

    Parameters
    ----------
    at : float or list
        The specificities at which to read sensitivity, or the reverse.
    ci_method : {"auto", "percentile", "bca", "basic"}
        The default is BCa for areas and percentile for points, widened where counts are small.
        "percentile" is pROC's.
    stratified : bool
        Whether cases and controls are resampled separately.

    Returns
    -------
    Bootstrap
        The estimate, its limits and the replicates.

    Examples
    --------
    {study}
    >>> result = fastroc.bootstrap(y, X[:, 0], "sensitivity", at=0.9, rng=1)
    >>> print(f"{result.estimate:.2f}, {result.low:.1f} to {result.high:.1f}")
    0.56, 0.4 to 0.7
    """
    options = shared_options(locals())
    wanted = read_statistic(statistic, fpr_range, tpr_range, scale, at)
    confidence = Confidence.read(confidence_level, alternative)
    count = resamples("n_resamples", n_resamples)
    choice("ci_method", ci_method, BOOTSTRAP_METHODS)
    flag("stratified", stratified)
    study = read_marker(y, x, options)
    block = sort_markers(study)
    run = resample_marker(block, wanted, ci_method, stratified, count, confidence, rng)
    auc, values, limits, status = run.auc, run.values, run.limits, run.status
    replicates, drawn = wanted.scaled(run.replicates), ~np.isnan(run.replicates[0])
    se = replicates[:, drawn].std(axis=1, ddof=1) if status == OK else limits[0]
    low, high = wanted.scaled(limits)
    fields = {"estimate": wanted.scaled(values), "se": se, "low": low, "high": high}
    subject = str(wanted)
    if wanted.is_area:
        fields["acceleration"] = acceleration(block, auc, wanted, values)
    else:
        fields["at"] = np.atleast_1d(np.asarray(at, np.float64))
    if run.points is not None:
        points = run.points[:, drawn]
        fields |= _thresholds(block, auc, wanted, points, ci_method == "auto", confidence.level)
        if not np.allclose(fields[f"threshold_{wanted.name}"], values, rtol=1e-9, atol=0):
            subject += ", interpolated within ties,"
    if not np.ndim(at):
        fields = {name: plain(each[0]) for name, each in fields.items()}
    if study.cohort.stratum is not None and not wanted.is_area:
        fields["strata"] = stratum_points(block, wanted, values)
    method = (
        f"{subject} with {confidence} ({describe_method(ci_method, wanted)}) "
        f"from {count:,} {'stratified ' if stratified else ''}bootstrap resamples"
    )
    return Bootstrap(
        **describe(study, method[0].upper() + method[1:]),
        **confidence.fields(),
        **fields,
        **unadjusted_one(study),
        statistic="partial_auc" if wanted.is_area and not wanted.is_full_area else wanted.name,
        replicates=replicates.T if np.ndim(at) else replicates[0],
        n_resamples=count,
        n_dropped=count - int(np.count_nonzero(drawn)),
        status=status,
    )


class Resampled(NamedTuple):
    """Raw values with a row for each statistic, and for points the curve's last one before each."""

    auc: Estimates
    values: Array
    replicates: Array
    limits: Array
    status: str
    points: Array | None


def resample_marker(
    block: SortedBlock,
    statistic: Statistic,
    method: str,
    stratified: bool,
    count: int,
    confidence: Confidence,
    rng: Seed,
) -> Resampled:
    check_size(
        6 * count * statistic.size, "the replicates", "lower {n_resamples} or pass fewer points"
    )
    design = design_of(block.cohort)
    raw, positions = resample_alone(block, design, statistic, count, rng, stratified)
    auc, values = block.run(lambda: design.estimate(block)), block.read(statistic)[0]
    limits = bootstrap_limits(block, auc, statistic, values, raw.copy(), method, confidence)
    status = TOO_FEW if np.isnan(auc.variance[0]) else OK
    if np.count_nonzero(~np.isnan(raw[0])) < 2:
        status, limits[:] = "under two resamples held both classes", np.nan
    return Resampled(auc, values, raw, limits, status, positions)


def _thresholds(
    block: SortedBlock,
    auc: Estimates,
    points: Statistic,
    resampled: Array,
    guarded: bool,
    level: float,
) -> dict[str, Array]:
    """The thresholds that attain the points, with two-sided percentile limits.

    `resampled` holds the curve's last point before each resample crossed each limit. No resample
    reaches past the data, so `guarded` limits extend to the order statistics that bound the
    quantile, or to infinity if there are too few.
    """
    (tp, fp), confidence = block.curves[0], Confidence(level, "two-sided")
    size, last = auc.sizes[int(not points.by_cases), 0], len(tp) - 1

    def attaining(before: Array) -> Array:
        return np.asarray(np.minimum(before + points.by_cases * (points.limits > 0), last))

    def at_rates(rates: Array) -> Array:
        shifted = Statistic(points.name, np.clip(rates, 0, 1), points.by_cases)
        return attaining(read_points(tp, fp, shifted)[1])

    estimate = strict = lenient = at_rates(points.limits)
    if resampled.size:
        centre = read_points(tp, fp, points)[1]
        ends = percentile_points(resampled, centre, auc if guarded else None, confidence)
        strict, lenient = attaining(np.maximum(ends, 0))
    ranks = np.array([bounding_ranks(rate, size, confidence.z) for rate in points.limits]).T
    lesser, greater = (np.floor(ranks[0]) - 0.5) / size, (np.ceil(ranks[1]) + 0.5) / size
    strict = np.where(guarded, np.minimum(strict, at_rates(lesser) * (lesser > 0)), strict)
    lenient = np.where(guarded, np.maximum(lenient, at_rates(greater)), lenient)
    limits = [block.thresholds(0, lenient), block.thresholds(0, strict)]
    limits[0][guarded & (ranks[1] > size)] = block.signs[0] * np.inf
    limits[1][strict == 0] = -block.signs[0] * np.inf
    low, high = limits if block.signs[0] < 0 else limits[::-1]
    return {
        "threshold": block.thresholds(0, estimate),
        "threshold_low": low,
        "threshold_high": high,
        "threshold_sensitivity": tp[estimate] / tp[-1],
        "threshold_specificity": (fp[-1] - fp[estimate]) / fp[-1],
    }
