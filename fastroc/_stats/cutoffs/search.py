"""Apply a rule to many curves at once: a block of markers, or one marker's resamples."""

import functools
from collections.abc import Callable

import numpy as np

from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.curves import Curves
from fastroc._engine.designs import Design
from fastroc._engine.lone_marker import sample_one_marker
from fastroc._engine.resampling import Resamples
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.options import Seed
from fastroc._input.statistic import FULL_AREA
from fastroc._kernels import candidates as kernels
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES
from fastroc._kernels.ranking import OPENS_TIE

from .rule import Rule

# Candidates of each resample that a criterion is given at once.
_CANDIDATES_AT_ONCE = 2**10
# Padding a block's short lists to this many candidates in all costs less than another batch.
_LEAST_PADDED = 2**12


def _candidates(curves: Curves, rule: Rule, threads: Threads) -> tuple[Array, Array]:
    """The points to try, curve after curve, and where each curve's list starts."""
    points, starts = (
        threads.buffer("candidates", curves.tp.shape, np.intp),
        np.empty(len(curves) + 1, np.intp),
    )
    kernels.list_candidates(
        curves.tp, curves.fp, curves.spans, rule.corners_suffice, points, starts
    )
    return points[: starts[-1]], starts


def block_cutoffs(block: CurveBlock, rule: Rule, counts: Array) -> dict[str, Array]:
    """Each curve's threshold and its two rates, or NaN where no threshold qualifies."""
    curves, best = block.curves, np.full(len(block), -1)
    points, starts = _candidates(curves, rule, block.threads)
    subject = curves.totals.sum(axis=1) / np.maximum(counts.sum(axis=0), 1)
    # Lists of like length are tried together, each padded with its last point.
    lengths = np.diff(starts)
    kinds = np.frexp(np.maximum(lengths, _LEAST_PADDED // len(lengths)))[1]
    for kind in np.unique(kinds):
        some = np.flatnonzero(kinds == kind)
        tp, fp = padded = block.threads.buffer("padded", (2, len(some), int(lengths[some].max())))
        kernels.pad_candidates(curves.tp, curves.fp, points, starts, some, padded)
        chosen = rule.last_optimal(tp.T, fp.T, subject[some])
        at = np.minimum(starts[some] + chosen, starts[some + 1] - 1)
        best[some] = np.where(chosen >= 0, points[at], -1)
    found = np.flatnonzero((best >= 0) & (curves.totals.min(axis=1) > 0))
    best, (m, n) = best[found], curves.totals[found].T
    values = {
        "threshold": block.thresholds(found, best - curves.spans[found, 0]),
        "sensitivity": curves.tp[best] / m,
        "specificity": (n - curves.fp[best]) / n,
    }
    fields = {name: np.full(len(block), np.nan, each.dtype) for name, each in values.items()}
    for name, each in values.items():
        fields[name][found] = each
    return fields


def resampled_cutoffs(
    block: SortedBlock, design: Design, rule: Rule, count: int, rng: Seed
) -> tuple[Array, Array]:
    """The point that each resample chooses (-1 for none), and its two rates on those left out."""
    sampler, ranking, _ = sample_one_marker(block, design, None)
    drawn, subject = Resamples(sampler, count, rng, block.threads), block.cohort.mean_weight
    subjects = drawn.subjects(ranking.slots, ranking.marks)
    ends = np.r_[np.flatnonzero(ranking.marks & OPENS_TIE), len(ranking.marks)]
    stops = ends[_candidates(block.curves, rule, block.threads)[0]]
    lanes, threads = np.arange(LANES), block.threads

    def count_until(tile: Array, stops: Array) -> Array:
        counts = np.zeros((2, len(stops) + 1, LANES))
        kernels.count_until(tile, *subjects, np.r_[0, stops], *counts)
        return counts[:, 1:]

    def best_stops(tile: Array, auc: Callable[[], Array]) -> Array:
        """Run the best so far against each batch of candidates, between the curve's two ends."""
        counts = threads.buffer("resampled counts", (2, _CANDIDATES_AT_ONCE + 3, LANES))
        counts[:, :2], best, before = 0, np.full(LANES, -1), np.zeros((2, LANES))
        end = count_until(tile, ends[-1:])[:, 0]
        for first in threads.counted(range(0, len(stops) - 1, _CANDIDATES_AT_ONCE)):
            some, leader = stops[first : first + _CANDIDATES_AT_ONCE + 1], counts[:, 1].copy()
            tp, fp = batch = counts[:, : len(some) + 2]
            batch[:, 1] = before
            kernels.count_until(tile, *subjects, some, batch[0, 1:], batch[1, 1:])
            before, batch[:, 1], batch[:, -1] = batch[:, -2].copy(), leader, end
            row = rule.last_optimal(tp, fp, subject, auc)
            counts[:, 1] = batch[:, np.maximum(row, 0), lanes]
            best = np.where(row == 1, np.maximum(best, 0), np.r_[0, some, ends[-1], -1][row])
        return best

    def choose(index: int) -> Array:
        batch = range(index, index + 1)
        tiles = drawn.tiles(batch)
        auc = functools.cache(
            lambda: drawn.score(batch, tiles, ranking, FULL_AREA, subjects)[0][0, 0]
        )
        reached = best_stops(tiles[0], auc)
        found = reached >= 0
        # The threshold must be a score that was drawn, or it would learn from those left out.
        kernels.back_to_drawn(tiles[0], subjects[0], reached)
        points = ends.searchsorted(reached)
        tested, row = np.unique(np.r_[ends[points], ends[-1]], return_inverse=True)
        tp, fp = count_until(drawn.left_out(batch, tiles)[0], tested)
        with np.errstate(invalid="ignore"):
            rates = tp[row[:-1], lanes] / tp[-1], 1 - fp[row[:-1], lanes] / fp[-1]
        return np.where(found, [points, *rates], np.nan)

    cost = len(ranking.marks) + 8 * len(stops)
    batches = drawn.in_batches(lambda batch: np.hstack(list(map(choose, batch))), cost)
    results = np.hstack(batches)[:, :count]
    return np.nan_to_num(results[0], nan=-1).astype(np.intp), results[1:]
