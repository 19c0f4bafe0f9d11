"""Each independent unit's share in the error of an AUC, from which all covariances follow."""

from dataclasses import dataclass

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.options import check_size
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._kernels.placements import write_deviations

from .blocks import each_block
from .covariance import satterthwaite, sum_squares
from .curves import share_won
from .ranking import KEYS
from .sorted_block import SortedBlock
from .threads import Threads


class Cells:
    """Where placements are summed: one cell for each row, or for each class of each cluster.

    From left to right lie the clusters with cases alone, three runs for the clusters with both
    classes (their cases, both together, their controls), and the clusters with controls alone.
    """

    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.weight = cohort, cohort.weights
        self.of_slot: Array | None = None
        self.copies = cohort.copies
        n_cases, n_mixed, self.size = cohort.case_slots, 0, len(cohort)
        if cohort.cluster is not None:
            self.of_slot, strata = cluster_units(cohort)
            n_cases, n_mixed = int(strata[2]), int(strata[2] - strata[1])
            self.size, self.copies = int(strata[3]) + 2 * n_mixed, None
            self.of_slot[cohort.case_slots :] += 2 * n_mixed
            self.weight = np.bincount(self.of_slot, cohort.weights, self.size).astype(np.float64)
        self.classes: tuple[slice, ...] = slice(0, n_cases), slice(n_cases + n_mixed, self.size)
        self.mixed = slice(n_cases - n_mixed, n_cases + 2 * n_mixed)

    def present(self, block: SortedBlock) -> Array | None:
        """Each cell's weight for each marker, or one row for all. None if every weight is 1."""
        if not block.ranking.has_missing():
            return None if self.weight is None else self.weight[None]
        whole = np.ones(self.size) if self.weight is None else self.weight
        present, (markers, slots) = np.tile(whole, (len(block), 1)), block.ranking.missing()
        cells = slots if self.of_slot is None else self.of_slot[slots]
        weights = self.cohort.weights
        np.subtract.at(present, (markers, cells), 1.0 if weights is None else weights[slots])
        return np.where(present > 1e-12 * whole, present, 0.0)

    def total(self, present: Array | None) -> Array:
        """Markers × classes sums over cells."""
        if present is None:
            return np.array([[part.stop - part.start for part in self.classes]], np.float64)
        return np.column_stack([present[:, part].sum(axis=1) for part in self.classes])

    def count(self, present: Array | None) -> Array:
        """Markers × classes numbers of independent units."""
        if present is None or not self.cohort.has_design:
            return self.total(present)
        return self.total(present > 0 if self.copies is None else (present > 0) * self.copies) * 1.0

    def effective(self, present: Array | None) -> tuple[Array, Array]:
        """Like `count`, but Kish's effective numbers: for a mean, and for its variance."""
        if present is None or not self.cohort.has_design:
            return (self.total(present),) * 2
        sums = [self.total(present)]
        for _ in range(2):
            present = present**2 if self.copies is None else present**2 / self.copies
            sums.append(self.total(present))
        return sums[0] ** 2 / sums[1], sums[1] ** 2 / sums[2]

    def sizes(self) -> Array:
        """The whole cohort's effective numbers of cases and of controls."""
        return np.asarray(self.effective(None if self.weight is None else self.weight[None])[0][0])


def cluster_units(cohort: Cohort) -> tuple[Array, Array]:
    """Each slot's cluster, numbered by stratum (cases alone, both, controls alone), and bounds."""
    assert cohort.cluster is not None
    cluster, size = cohort.cluster.take(cohort.order), cohort.cluster.max() + 1
    has_case, has_control = np.zeros((2, size), bool)
    has_case[cluster[: cohort.case_slots]] = has_control[cluster[cohort.case_slots :]] = True
    strata = [
        np.flatnonzero(kind)
        for kind in (has_case > has_control, has_case & has_control, has_case < has_control)
    ]
    bounds = np.cumsum([0, *map(len, strata)])
    number = np.zeros(size, np.uint32)
    number[np.concatenate(strata)] = np.arange(bounds[-1])
    return number.take(cluster), bounds


@dataclass(frozen=True)
class Deviations:
    """Markers × columns `values` whose products with each other are the AUCs' covariances.

    The columns of each of the `strata` are independent of the others, and estimate their part of
    the covariance on `df` degrees of freedom. `sizes` are the effective cases and controls.
    """

    auc: Array
    values: Array
    strata: tuple[slice, ...]
    df: Array
    sizes: Array

    def variances(self) -> Array:
        """Markers × strata parts of each variance."""
        return sum_squares(self.values, self.strata)


def block_deviations(block: SortedBlock, cells: Cells, values: Array) -> Deviations:
    """DeLong's deviations, with Obuchowski's (1997) factors for clusters, written to `values`."""
    ranking, present, pairs = block.ranking, cells.present(block), np.empty((len(block), 2))
    where, units, totals = ranking.slots, cells.count(present), cells.total(present)
    if cells.of_slot is not None:
        where = ranking.by_position(cells.of_slot, "cells", block.threads)
    shared = cells.of_slot is not None
    classes = np.array([(part.start, part.stop) for part in cells.classes])
    with np.errstate(invalid="ignore", divide="ignore"):
        # A case lowers the AUC by the controls ahead of it, and a control raises it likewise.
        scales = np.sqrt(units / (units - 1)) / totals.prod(axis=1, keepdims=True) * [-1, 1]
        walk = ranking.walk(block.cohort, block.threads)
        write_deviations(*walk, where, shared, classes, present, totals, scales, values, pairs)
        if cells.copies is not None:
            values /= np.sqrt(cells.copies)
        (effective, for_variance), strata = cells.effective(present), cells.classes
        df = np.fmax(for_variance - 1, 1.0)
        if present is not None and cells.mixed.stop > cells.mixed.start:
            # Missing scores may leave a marker no cluster with both classes.
            cases, _, controls = np.split(present[:, cells.mixed], 3, axis=1)
            apart = satterthwaite(sum_squares(values, strata), df)
            df = np.where((cases * controls).any(axis=1), df.min(axis=1), apart)[:, None]
            _combine_classes(values[:, cells.mixed], present[:, cells.mixed], units)
            strata = (slice(0, cells.size),)
    sizes = units if block.cohort.sample_weight is None else effective
    return Deviations(share_won(pairs[:, 1], pairs[:, 0]), values, strata, df, sizes)


def _combine_classes(mixed: Array, present: Array, units: Array) -> None:
    """Turn c1 Σa² + c0 Σb² + 2c Σab into squares: c Σ(a + b)² + (c1 - c) Σa² + (c0 - c) Σb²."""
    cases, both, controls = np.split(mixed, 3, axis=1)
    case_weight, _, control_weight = np.split(present, 3, axis=1)
    clusters = units.sum(axis=1) - np.count_nonzero(case_weight * control_weight, axis=1)
    for own, count in zip((cases, controls), units.T, strict=True):
        kept = (clusters / (clusters - 1) * (count - 1) / count)[:, None]
        both += own * np.sqrt(kept)
        own *= np.sqrt(np.maximum(1 - kept, 0.0))


def all_deviations(study: Study, threads: Threads) -> Deviations:
    """The deviations of every marker of a study with no missing scores."""
    cells = Cells(study.cohort)
    check_size(len(study.markers) * cells.size, "the markers' placements", "pass fewer markers")
    values = np.empty((len(study.markers), cells.size))

    def measure(block: SortedBlock) -> Deviations:
        # The keys are spent by the time that their deviations overwrite them.
        with block.threads.lending(KEYS, values[block.markers]):
            return block_deviations(block, cells, values[block.markers])

    blocks = list(each_block(study, threads, measure))
    auc = np.concatenate([block.auc for block in blocks])
    return Deviations(auc, values, blocks[0].strata, blocks[0].df, blocks[0].sizes)
