"""Apply a rule to many curves at once: a block of markers, or one marker's resamples."""

import numpy as np

from fastroc._engine.curves import Curves
from fastroc._engine.lone_marker import sample_one_marker
from fastroc._engine.resampling import Resamples
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.cohort import Cohort
from fastroc._input.options import Seed
from fastroc._kernels import candidates as kernels
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES
from fastroc._kernels.ranking import OPENS_TIE

from .rule import Rule

# Candidates times lanes that a criterion is given at once.
_VALUES_AT_ONCE = 2**22


def subject_weight(cohort: Cohort) -> float:
    return float(cohort.totals[0].sum() / cohort.counts.sum())


def _candidates(curves: Curves, rule: Rule, threads: Threads) -> tuple[Array, Array]:
    """Curves × candidates points, and their (tp, fp)."""
    shape = len(curves), int(np.diff(curves.spans).max())
    points = threads.buffer("candidates", shape, np.int32)
    counts = threads.buffer("candidate counts", (2, *shape))
    size = kernels.list_candidates(
        curves.tp, curves.fp, curves.spans, rule.criterion.monotone, points, counts
    )
    return points[:, :size], counts[:, :, :size]


def block_cutoffs(block: SortedBlock, rule: Rule) -> dict[str, Array]:
    """Each marker's threshold and its two rates, or NaN where no threshold qualifies."""
    points, (tp, fp) = _candidates(block.curves, rule, block.threads)
    markers = np.arange(len(block))
    chosen = rule.last_optimal(tp.T, fp.T, subject_weight(block.cohort))
    found = (chosen >= 0) & (block.curves.totals.min(axis=1) > 0)
    fields = {
        name: np.full(len(block), np.nan) for name in ("threshold", "sensitivity", "specificity")
    }
    markers, chosen = markers[found], chosen[found]
    thresholds = block.thresholds(markers, points[markers, chosen])
    fields["threshold"] = fields["threshold"].astype(thresholds.dtype)
    fields["threshold"][found] = thresholds
    fields["sensitivity"][found] = tp[markers, chosen] / tp[markers, -1]
    fields["specificity"][found] = (fp[markers, -1] - fp[markers, chosen]) / fp[markers, -1]
    return fields


def resampled_cutoffs(block: SortedBlock, rule: Rule, count: int, rng: Seed) -> tuple[Array, Array]:
    """The point that each resample chooses (-1 for none), and its two rates on those left out."""
    sampler, ranking, _ = sample_one_marker(block, None, stratified=True)
    drawn, subject = Resamples(sampler, count, rng, block.threads), subject_weight(block.cohort)
    subjects = drawn.subjects(ranking.slots, ranking.marks)
    ends = np.r_[np.flatnonzero(ranking.marks & OPENS_TIE), len(ranking.marks)]
    stops = ends[_candidates(block.curves, rule, block.threads)[0][0]]
    step = max(1, _VALUES_AT_ONCE // len(stops))

    def choose(tile: Array, spare: Array) -> Array:
        tp, fp = counts = block.threads.buffer("resampled counts", (2, len(stops), LANES))
        kernels.count_until(tile, *subjects, stops, counts)
        lanes = (slice(first, first + step) for first in range(0, LANES, step))
        chosen = np.concatenate(
            [rule.last_optimal(tp[:, some], fp[:, some], subject) for some in lanes]
        )
        # The threshold must be a score that was drawn, or it would learn from those left out.
        reached = stops[chosen]
        kernels.back_to_drawn(tile, subjects[0], reached)
        points = ends.searchsorted(reached)
        tested, index = np.unique(np.r_[ends[points], ends[-1]], return_inverse=True)
        tp, fp = counts = np.empty((2, len(tested), LANES))
        kernels.count_until(spare, *subjects, tested, counts)
        at = index[:-1], np.arange(LANES)
        with np.errstate(invalid="ignore"):
            return np.where(chosen >= 0, [points, tp[at] / tp[-1], 1 - fp[at] / fp[-1]], np.nan)

    def run(batch: range) -> Array:
        tiles = drawn.tiles(batch)
        return np.hstack(list(map(choose, tiles, drawn.left_out(batch, tiles))))

    results = np.hstack(drawn.in_batches(run, len(ranking.marks) + 8 * len(stops)))[:, :count]
    return np.nan_to_num(results[0], nan=-1).astype(np.intp), results[1:]
