"""Intervals for a cross-validated AUC, and for the difference of two.

Folds share their training rows, so their errors go together. That can double DeLong's variance
where selection is a matter of luck, and adds nothing where every fold learns the same.
"""

from dataclasses import replace

import numpy as np

from fastroc._engine.designs import design_of
from fastroc._engine.influences import auc_influences
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.cohort import Cohort
from fastroc._input.options import Confidence
from fastroc._input.statistic import FULL_AREA
from fastroc._kernels.jit import Array
from fastroc._stats.comparing.differences import Differences, pair_tests
from fastroc._stats.intervals import auc_limits

from .folds import Round

# Fitted to simulations: the instability that has half of the full effect, and what that adds to
# the variance of an AUC and of a difference, with endless repeats and then further with one.
_HALF_WAY, OF_AUC, OF_ADDED = 0.9, (1.05, 0.35), (0.6, 0.6)


def placements(scores: Array, cohort: Cohort) -> Array:
    """Models × folds × everyone's ranks, less the mean of their class in their stratum."""
    from scipy import stats

    ranks = stats.rankdata(scores, axis=-1)[..., cohort.order]
    sizes = np.diff(cohort.edges).ravel()
    means = np.add.reduceat(ranks, cohort.edges[:, :-1].ravel(), axis=-1) / sizes
    return np.asarray(ranks - means.repeat(sizes, axis=-1))


def inflation(ranks: Array, rounds: list[Round], most: tuple[float, float]) -> float:
    """The factor for the variance, from how far the folds' models rank everyone differently."""
    splits = [split for each in rounds for split in each]
    if len(splits) < 2 or not (total := np.mean(ranks**2)):
        return 1.0
    # As in a jackknife, models that share more of their rows must differ less.
    trained = np.mean([split.train for split in splits])
    instability = ranks.var(axis=0, ddof=1).mean() / total * trained / (1 - trained)
    return float(1 + (most[0] + most[1] / len(rounds)) * instability / (instability + _HALF_WAY))


def auc_interval(
    blocks: list[SortedBlock], auc: float, factor: float, confidence: Confidence
) -> dict[str, float]:
    each = [design_of(block.cohort).estimate(block) for block in blocks]
    variance, first = factor * np.mean([one.variance for one in each], axis=0), each[0]
    pooled = replace(
        first,
        value=np.full(len(variance), auc),
        variance=variance,
        se=np.sqrt(variance),
        sizes=first.sizes / factor,
    )
    se, (low, high) = auc_limits(pooled, "auto", confidence)
    return {"se": float(se[0]), "low": float(low[0]), "high": float(high[0])}


def added_interval(
    blocks: list[SortedBlock], aucs: Array, factor: float, confidence: Confidence
) -> dict[str, float]:
    limits = []
    for block in blocks:
        found = auc_influences(block.study, design_of(block.cohort), block.threads)
        found = replace(found, estimate=aucs, values=found.values * factor**0.5)
        pair = pair_tests(
            Differences(FULL_AREA, found, 1, block.threads),
            np.array([0]),
            np.array([1]),
            confidence,
            0,
        )
        limits.append([pair["low"][0], pair["high"][0]])
    low, high = np.mean(limits, axis=0).tolist()
    return {"estimate": float(aucs[0] - aucs[1]), "low": low, "high": high}
