"""Choose the best of many markers, without overrating it."""

from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import each_block, start_threads
from fastroc._engine.designs import design_of
from fastroc._engine.sorted_block import SortedBlock
from fastroc._errors import InputError
from fastroc._input.directions import directions
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    StrataWeights,
    Watch,
    plain,
    resamples,
    shared_options,
)
from fastroc._input.reading import read_study
from fastroc._input.statistic import FULL_AREA
from fastroc._kernels.jit import Array
from fastroc._stats.auc import unadjusted
from fastroc._stats.bootstrap_limits import expansion
from fastroc._stats.result import Result, Table, describe, record

from .screen_table import is_scarce

# AUCs that differ by less are tied.
_ROUNDING = 1e-13
# As a share of a useless marker's, on the arcsine scale.
_LEAST_SPREAD = 0.6


@documented
@record
class Selection(Result, Table):
    """The result of `select_best`.

    Attributes
    ----------
    best, apparent_auc
        The winner, and its AUC on the data that chose it.
    out_of_bag_auc : float
        An estimate of how that choice does on new subjects.
    win_rate : ndarray
        Each marker's share of resamples in which it is best, with ties shared.
    contenders : ndarray
        Marks a set that holds the truly best marker at the confidence level.

    Examples
    --------
    {study}
    >>> fastroc.select_best(y, X, rng=1).contenders
    array([ True,  True, False])
    """

    best: Any
    apparent_auc: float
    out_of_bag_auc: float
    marker: Array
    auc: Array
    win_rate: Array
    contenders: Array
    n_resamples: int
    confidence_level: float
    unadjusted_auc: Array | None = None

    def _order(self) -> Array:
        return np.argsort(-self.auc, kind="stable")


@documented
def select_best(
    y: Data,
    X: Data,
    /,
    *,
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
) -> Selection:
    """Find the marker with the highest AUC, and judge that choice.

    The winner is chosen again in each resample, along with its direction if that is "auto", and
    scored on the subjects left out. With `nan_policy="omit"`, each marker drops its own missing
    scores. One that so keeps under ten of a class, and under half, would win by luck: its AUC is
    NaN and it does not compete.

    Returns
    -------
    Selection
        The winner, its honest AUC, and its rivals.

    Examples
    --------
    {study}
    >>> fastroc.select_best(y, X, rng=1).best
    0
    """
    options = shared_options(locals())
    level, count = Confidence.read(confidence_level).level, resamples("n_resamples", n_resamples)
    study = read_study(y, X, options, screening=True)
    threads, orient, design = start_threads(study), study.orient, design_of(study.cohort)
    drawn = design.resamples(count, rng, threads)
    widths = drawn.share(len(study.markers), out_of_bag=True)
    # A marker that nearly parts the classes shows less spread than it has.
    least_spread = _LEAST_SPREAD * np.sqrt(np.sum(1 / design.row_sizes) / 12)

    def resample(block: SortedBlock) -> tuple[Array, Array, Array, Array]:
        """Each marker's AUC, replicates before and after their choice of direction, and errors."""
        replicates = drawn.of_block(block, FULL_AREA)[:, 0]
        auc = block.read(FULL_AREA)
        if block.ranking.has_missing():
            scarce = is_scarce(design.class_sums(0, block), design.class_sums(0))
            auc[scarce] = replicates[scarce] = np.nan
        chosen = np.maximum(replicates, 1 - replicates) if orient else replicates
        errors = _stabilised(replicates.astype(np.float32))
        errors -= _stabilised(auc.astype(np.float32))
        return auc, replicates, chosen, errors

    def find_maxima(block: SortedBlock) -> tuple[Array, Array, Array]:
        auc, _, chosen, errors = resample(block)
        highest, known = (
            np.fmax.reduce(chosen),
            np.nan_to_num(errors) if block.ranking.has_missing() else errors,
        )
        ties = np.count_nonzero(chosen >= highest - _ROUNDING, axis=0)
        spread = np.maximum(np.sqrt(np.einsum("ij,ij->i", known, known) / count), least_spread)
        errors /= spread[:, None]
        luckiest = np.fmax.reduce(np.abs(errors) if orient else errors)
        return np.array([auc[:, 0], spread]), luckiest, np.array([highest, ties])

    aucs, luckiest, (highest, ties) = [], np.full(count, -np.inf), np.zeros((2, count))
    for auc, errors, (own_highest, own_ties) in each_block(study, threads, find_maxima, widths):
        aucs.append(auc)
        least = np.fmax(highest, own_highest) - _ROUNDING
        ties = ties * (highest >= least) + own_ties * (own_highest >= least)
        luckiest, highest = np.fmax(luckiest, errors), np.fmax(highest, own_highest)
    auc, spread = np.hstack(aucs)
    if np.isnan(auc).all():
        raise InputError(
            "X", "has no marker with enough scores in both classes", "check its missing values"
        )
    flipped = orient & (auc < 0.5)
    auc = np.where(flipped, 1 - auc, auc)
    best = int(np.nanargmax(auc))
    lead = (luckiest * spread[best]).astype(np.float32)

    def judge(block: SortedBlock) -> tuple[Array, Array, Array]:
        own, replicates, chosen, errors = resample(block)
        shares = (chosen >= highest - _ROUNDING) / np.maximum(ties, 1)
        # How far ahead of this marker the luckiest would be, with the winner's spread.
        luck = np.sort(lead - errors * np.where(orient & (own < 0.5), -1, 1).astype(np.float32))
        valid = np.maximum(np.count_nonzero(luck == luck, axis=1), 1)
        allowance = luck[np.arange(len(luck)), np.ceil(level * valid).astype(np.intp) - 1]
        winners = np.flatnonzero(shares.any(axis=1))
        scores = drawn.of_block(block, FULL_AREA, winners, out_of_bag=True)[:, 0]
        scores = np.where(chosen[winners] != replicates[winners], 1 - scores, scores)
        scored = shares[winners] * (scores == scores)
        sums = np.column_stack([np.nansum(scored * scores, axis=1), scored.sum(axis=1)])
        return shares.mean(axis=1), allowance, sums

    judged = zip(*each_block(study, threads, judge, widths), strict=True)
    win_rate, allowance, sums = map(np.concatenate, judged)
    (total, weight), size = np.sum(sums, axis=0), design.units.min()
    stretch = expansion(np.array(size), np.array(max(size - 1, 1)), min(1 - level, 0.25))
    about = describe(
        study,
        f"Best of {len(auc):,} markers by AUC, judged by {count:,} stratified bootstrap resamples",
    )
    if orient:
        about["direction"] = directions(np.where(flipped, 1, -1))
    return Selection(
        **about,
        **unadjusted(study, np.where(flipped, -study.signs, study.signs)),
        best=plain(study.markers.names[best]),
        apparent_auc=float(auc[best]),
        out_of_bag_auc=float(total / weight) if weight else np.nan,
        marker=study.markers.names,
        auc=auc,
        win_rate=win_rate,
        contenders=_stabilised(auc[best]) - _stabilised(auc)
        <= np.maximum(allowance, 0) * stretch + _ROUNDING,
        n_resamples=count,
        confidence_level=level,
    )


def _stabilised(auc: Any) -> Any:
    """On this scale an AUC's variance hardly depends on its value, so luck does not shrink it."""
    return np.arcsin(np.sqrt(np.minimum(auc, 1)))
