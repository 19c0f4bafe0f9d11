"""Resample a marker that is paired with no other, in the fewest draws that stay exact.

Its subjects need no identity, so they are listed in rank order, which the sweep reads fastest.
"""

from typing import NamedTuple

import numpy as np

from fastroc._input.options import Seed
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array
from fastroc._kernels.ranking import CASE, OPENS_TIE
from fastroc._kernels.tie_groups import list_subjects

from .curves import turning_points
from .designs import Design
from .ranking import Ranking
from .resampling import Resamples
from .samplers import SUBJECTS_PER_BINOMIAL, Sampler, worth_listing
from .sorted_block import SortedBlock

# Leaving subjects out costs a tile about as much as drawing this many.
_LEAST_UNLISTED = 8000


class LoneMarker(NamedTuple):
    """For statistics other than areas, `ranking` starts at point `first` of the marker's curve."""

    sampler: Sampler
    ranking: Ranking
    first: int = 0


def resample_alone(
    block: SortedBlock,
    design: Design,
    statistic: Statistic,
    count: int,
    rng: Seed,
    stratified: bool = True,
) -> tuple[Array, Array | None]:
    """Statistics × resamples raw values, and for points the curve's last one before each."""
    if block.cohort.is_adjusted or not block.cohort.has_classes:
        drawn = design.resamples(count, rng, block.threads, stratified)
        return drawn.of_block(block, statistic)[0], None
    sampler, ranking, first = block.run(
        lambda: sample_one_marker(block, design, statistic, stratified)
    )
    (raw,), positions = Resamples(sampler, count, rng, block.threads).replicates(ranking, statistic)
    if statistic.is_area:
        return raw, None
    return raw, first + np.r_[0, np.cumsum(ranking.marks // OPENS_TIE, dtype=np.intp)][positions[0]]


def sample_one_marker(
    block: SortedBlock, design: Design, statistic: Statistic | None, stratified: bool = True
) -> LoneMarker:
    """Without a `statistic`, every point of the curve is kept."""
    if block.cohort.has_design:
        return LoneMarker(design.sampler(stratified), block.ranking)
    tp, fp = block.curves[0]
    if statistic and statistic.is_area:
        turns = turning_points(tp, fp)
        if np.count_nonzero(turns) * SUBJECTS_PER_BINOMIAL < tp[-1] + fp[-1]:
            tp, fp = tp[turns], fp[turns]
    first, last = _reach(tp, fp, statistic) if statistic and stratified else (0, len(tp) - 1)
    listed = int(tp[last] + fp[last] - tp[first] - fp[first])
    if worth_listing(listed, len(tp), len(block.cohort)):
        return _by_subject(tp, fp, first, last, stratified)
    return _by_step(tp, fp, stratified)


def _reach(tp: Array, fp: Array, statistic: Statistic) -> tuple[int, int]:
    """The points of a curve between which all resamples of a statistic are read."""
    if statistic.is_full_area:
        return 0, len(tp) - 1
    along = tp if statistic.by_cases else fp
    # By Hoeffding's inequality, a resample's limit strays this far with chance under 1e-20.
    slack = 5 * np.sqrt(along[-1])
    first = max(int(along.searchsorted(along[-1] * statistic.limits.min() - slack)) - 1, 0)
    last = min(int(along.searchsorted(along[-1] * statistic.limits.max() + slack)), len(tp) - 1)
    unlisted = tp[first] + fp[first] + (tp[-1] - tp[last]) + (fp[-1] - fp[last])
    return (first, last) if unlisted >= _LEAST_UNLISTED else (0, len(tp) - 1)


def _by_subject(tp: Array, fp: Array, first: int, last: int, stratified: bool) -> LoneMarker:
    """List the subjects between two points. Those on either side are drawn as one count."""
    unlisted = np.array([[tp[first], fp[first]], [tp[-1] - tp[last], fp[-1] - fp[last]]], np.int64)
    tp, fp = tp[first : last + 1], fp[first : last + 1]
    if first:
        tp, fp = tp - tp[0], fp - fp[0]
    size, n_cases = int(tp[-1] + fp[-1]), int(tp[-1])
    slots, marks = np.empty(size, np.uint32), np.empty(size, np.uint8)
    list_subjects(tp, fp, slots, marks)
    strata = np.array([0, n_cases, size] if stratified else [0, size])
    sampler = Sampler(size, n_cases, strata, unlisted=unlisted if unlisted.any() else None)
    # To the sweep, those behind are a last tie group, like a sparse marker's zeros.
    bounds = np.array([[0, size if unlisted[1].any() else -1, size, size]])
    return LoneMarker(sampler, Ranking(slots, marks, bounds), first)


def _by_step(tp: Array, fp: Array, stratified: bool) -> LoneMarker:
    """Draw each class of each step of the curve as one count."""
    counts = np.diff([tp, fp]).astype(np.int64)
    steps, classes = np.nonzero(counts.T)
    slots = (np.cumsum(counts > 0).reshape(counts.shape) - 1)[classes, steps].astype(np.uint32)
    marks = CASE * (classes == 0) + OPENS_TIE * (np.diff(steps, prepend=-1) > 0)
    size, n_cases = len(slots), int(np.count_nonzero(counts[0]))
    strata = np.array([0, n_cases, size] if stratified else [0, size])
    sampler = Sampler(size, n_cases, strata, copies=counts[counts > 0], weights=np.ones(size))
    bounds = np.array([[0, -1, size, size]])
    return LoneMarker(sampler, Ranking(slots, marks.astype(np.uint8), bounds))
