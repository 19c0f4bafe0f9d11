"""Choose the best of many markers, without overrating it."""

from typing import Any

import numpy as np

from fastroc._engine.blocks import each_block, start_threads
from fastroc._engine.deviations import Cells
from fastroc._engine.ranking import Ranking
from fastroc._engine.resampling import Resamples
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.directions import directions
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    plain,
    resamples,
    shared_options,
)
from fastroc._input.statistic import FULL_AREA
from fastroc._input.study import read_study
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import FEW
from fastroc._stats.bootstrap_limits import expansion
from fastroc._stats.result import Result, Table, describe, record

# AUCs that differ by less are tied.
_ROUNDING = 1e-13


@record
class Selection(Result, Table):
    """`out_of_bag_auc` estimates how the choice of `best` does on new subjects.

    `win_rate` is each marker's share of resamples in which it is best, with ties shared.
    `contenders` marks a set that holds the truly best marker at the confidence level.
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

    def _order(self) -> Array:
        return np.argsort(-self.auc, kind="stable")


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
    layer: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Find the column of samples × markers `X` with the highest AUC, and judge that choice.

    The winner is chosen again in each resample, along with its direction if that is "auto", and
    scored on the subjects left out. With `nan_policy="omit"`, each marker drops its own missing
    scores. One that so keeps under five of a class, and under half, would win by luck: its AUC
    is NaN and it does not compete.
    """
    options = shared_options(locals())
    level, count = Confidence.read(confidence_level).level, resamples("n_resamples", n_resamples)
    study = read_study(y, X, options, screening=True)
    threads, orient = start_threads(study), study.orient
    drawn = Resamples(Sampler.of(study.cohort), count, rng, threads)
    widths = drawn.share(len(study.markers))

    def resample(block: SortedBlock) -> tuple[Array, Array, Array]:
        """Each marker's AUC, and its replicates before and after their own choice of direction."""
        replicates = drawn.replicates(block.ranking, FULL_AREA)[0][:, 0]
        auc = block.estimate(FULL_AREA)
        if block.ranking.has_missing():
            scarce = (block.counts < np.minimum(FEW, study.cohort.counts / 2)).any(axis=1)
            auc[scarce] = replicates[scarce] = np.nan
        return auc, replicates, np.maximum(replicates, 1 - replicates) if orient else replicates

    def find_maxima(block: SortedBlock) -> tuple[Array, Array, Array]:
        auc, replicates, chosen = resample(block)
        errors, highest = replicates - auc, np.fmax.reduce(chosen)
        ties = np.count_nonzero(chosen >= highest - _ROUNDING, axis=0)
        return (
            auc[:, 0],
            np.fmax.reduce(np.abs(errors) if orient else errors),
            np.array([highest, ties]),
        )

    aucs, luckiest, (highest, ties) = [], np.full(count, -np.inf), np.zeros((2, count))
    for auc, errors, (own_highest, own_ties) in each_block(study, threads, find_maxima, widths):
        aucs.append(auc)
        least = np.fmax(highest, own_highest) - _ROUNDING
        ties = ties * (highest >= least) + own_ties * (own_highest >= least)
        luckiest, highest = np.fmax(luckiest, errors), np.fmax(highest, own_highest)
    auc = np.concatenate(aucs)
    if np.isnan(auc).all():
        raise ValueError(
            "`X` has no marker with enough scores in both classes; check its missing values"
        )
    flipped = orient & (auc < 0.5)
    auc = np.where(flipped, 1 - auc, auc)

    def judge(block: SortedBlock) -> tuple[Array, Array, Array]:
        own, replicates, chosen = resample(block)
        shares = (chosen >= highest - _ROUNDING) / np.maximum(ties, 1)
        # Gupta's subset selection: how far luck could put some other marker ahead of this one.
        luck = np.sort(luckiest - (replicates - own) * np.where(orient & (own < 0.5), -1, 1))
        valid = np.maximum(np.count_nonzero(luck == luck, axis=1), 1)
        allowance = luck[np.arange(len(luck)), np.ceil(level * valid).astype(np.intp) - 1]
        winners, ranking = np.flatnonzero(shares.any(axis=1)), block.ranking
        ranking = Ranking(ranking.slots, ranking.marks, ranking.bounds[winners])
        scores = drawn.replicates(ranking, FULL_AREA, out_of_bag=True)[0][:, 0]
        scores = np.where(chosen[winners] != replicates[winners], 1 - scores, scores)
        scored = shares[winners] * (scores == scores)
        sums = np.column_stack([np.nansum(scored * scores, axis=1), scored.sum(axis=1)])
        return shares.mean(axis=1), allowance, sums

    judged = zip(*each_block(study, threads, judge, widths), strict=True)
    win_rate, allowance, sums = map(np.concatenate, judged)
    best, (total, weight) = int(np.nanargmax(auc)), np.sum(sums, axis=0)
    size = Cells(study.cohort).sizes().min()
    stretch = expansion(np.array(size), np.array(max(size - 1, 1)), min(1 - level, 0.25))
    about = describe(
        study,
        f"Best of {len(auc):,} markers by AUC, judged by {count:,} stratified bootstrap resamples",
    )
    if orient:
        about["direction"] = directions(np.where(flipped, 1, -1))
    return Selection(
        **about,
        best=plain(study.markers.names[best]),
        apparent_auc=float(auc[best]),
        out_of_bag_auc=float(total / weight) if weight else np.nan,
        marker=study.markers.names,
        auc=auc,
        win_rate=win_rate,
        contenders=auc[best] - auc <= np.maximum(allowance, 0) * stretch + _ROUNDING,
        n_resamples=count,
        confidence_level=level,
    )
