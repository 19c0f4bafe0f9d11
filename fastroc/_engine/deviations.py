"""Each independent unit's share in the error of an AUC, from which all covariances follow."""

from dataclasses import dataclass

import numpy as np

from .._input.cohort import Cohort
from .._input.options import check_size
from .._input.study import Study
from .._kernels.jit import Array
from .._kernels.products import add_products
from .._kernels.tie_groups import add_placements
from .blocks import SortedBlock, each_block
from .by_class import LONG
from .curves import share_won
from .threads import Threads

# Up to this many rows are multiplied without BLAS.
_FEW_ROWS = 16


class Cells:
    """Where placements are summed: one cell for each row, or for each class of each cluster.

    From left to right lie the clusters with cases alone, three runs for the clusters with both
    classes (their cases, both together, their controls), and the clusters with controls alone.
    """

    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.of_slot, self.weight = cohort, None, cohort.weights
        self.copies = cohort.by_slot(cohort.frequency)
        n_cases, self.n_mixed, self.size = cohort.case_slots, 0, len(cohort)
        if cohort.cluster is not None:
            unit_of_slot, strata = cluster_units(cohort)
            n_cases, self.n_mixed = int(strata[2]), int(strata[2] - strata[1])
            self.size, self.copies = int(strata[3]) + 2 * self.n_mixed, None
            unit_of_slot[cohort.case_slots :] += 2 * self.n_mixed
            self.of_slot = unit_of_slot
            self.weight = np.bincount(unit_of_slot, cohort.weights, self.size).astype(np.float64)
        self.classes = slice(0, n_cases), slice(n_cases + self.n_mixed, self.size)
        first, last = n_cases - self.n_mixed, n_cases + 2 * self.n_mixed
        self.strata = slice(0, first), slice(first, last), slice(last, self.size)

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

    def count(self, present: Array | None, cells: slice, *, effective: bool = False) -> Array:
        """The units in some cells: their number, or Kish's effective number."""
        if present is None:
            return np.array([cells.stop - cells.start], np.float64)
        weight, copies = present[:, cells], None if self.copies is None else self.copies[cells]
        if not effective:
            counts = np.count_nonzero(weight, axis=1) if copies is None else (weight > 0) @ copies
            return np.asarray(counts, np.float64)
        squares = np.einsum("ij,ij->i", weight, weight if copies is None else weight / copies)
        return np.asarray(weight.sum(axis=1) ** 2 / squares)


def cluster_units(cohort: Cohort) -> tuple[Array, Array]:
    """Each slot's cluster, numbered by stratum (cases alone, both, controls alone), and bounds."""
    assert cohort.cluster is not None
    cluster, size = cohort.cluster[cohort.order], cohort.cluster.max() + 1
    has_case, has_control = np.zeros((2, size), bool)
    has_case[cluster[: cohort.case_slots]] = has_control[cluster[cohort.case_slots :]] = True
    strata = [
        np.flatnonzero(kind)
        for kind in (has_case > has_control, has_case & has_control, has_case < has_control)
    ]
    bounds = np.cumsum([0, *map(len, strata)])
    number = np.zeros(size, np.uint32)
    number[np.concatenate(strata)] = np.arange(bounds[-1])
    return number[cluster], bounds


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


def products(values: Array, strata: tuple[slice, ...], threads: Threads) -> Array:
    """Strata × rows × rows sums of products, which for deviations are the parts of a covariance."""
    if len(values) > _FEW_ROWS:
        return np.stack([values[:, columns] @ values[:, columns].T for columns in strata])

    def multiply(piece: tuple[int, int]) -> Array:
        (stratum, start), out = piece, np.zeros((len(strata), len(values), len(values)))
        add_products(values, start, min(start + LONG, strata[stratum].stop), out[stratum])
        return out

    pieces = [
        (at, start)
        for at, part in enumerate(strata)
        for start in range(part.start, part.stop, LONG)
    ]
    return np.asarray(sum((threads.map if values.size > 16 * LONG else map)(multiply, pieces)))


def sum_squares(values: Array, strata: tuple[slice, ...]) -> Array:
    return np.column_stack([np.einsum("ij,ij->i", values[:, at], values[:, at]) for at in strata])


def satterthwaite(variances: Array, df: Array) -> Array:
    """The degrees of freedom of sums of variances. Where all are zero, the fewest."""
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = variances / variances.sum(axis=-1, keepdims=True)
        combined = 1 / (shares**2 / df).sum(axis=-1)
    return np.where(variances.sum(axis=-1) == 0, df.min(axis=-1), combined)


def block_deviations(block: SortedBlock, cells: Cells, values: Array) -> Deviations:
    """DeLong's deviations, with Obuchowski's (1997) factors for clusters, written to `values`."""
    values[:] = 0
    at_zero, present = np.empty((len(block), 2)), cells.present(block)
    add_placements(*block.ranking.walk(block.cohort), cells.of_slot, values, at_zero)
    with np.errstate(invalid="ignore", divide="ignore"):
        units = [cells.count(present, part) for part in cells.classes]
        totals = (
            units if present is None else [present[:, part].sum(axis=1) for part in cells.classes]
        )
        pairs = []
        for side, (part, total) in enumerate(zip(cells.classes, totals, strict=True)):
            own = values[:, part]
            placed = own.sum(axis=1)
            pairs.append(np.maximum(placed + total * at_zero[:, side], 0.0))
            mean = (placed / total)[:, None]
            own -= mean if present is None else mean * present[:, part]
            # A case lowers the AUC by the controls ahead of it.
            own *= (
                np.sqrt(units[side] / (units[side] - 1)) / (totals[0] * totals[1]) * (2 * side - 1)
            )[:, None]
        if cells.copies is not None:
            values /= np.sqrt(cells.copies)
        in_strata = [
            cells.strata[0],
            slice(cells.strata[1].start, cells.classes[0].stop),
            cells.strata[2],
        ]
        if cells.n_mixed:
            _combine_classes(values, cells, present, units)
        used = [index for index, part in enumerate(in_strata) if part.stop > part.start]
        df = np.array(
            [cells.count(present, in_strata[index], effective=True) - 1 for index in used]
        ).T
        if block.cohort.sample_weight is not None:
            units = [cells.count(present, part, effective=True) for part in cells.classes]
    strata = tuple(cells.strata[index] for index in used)
    return Deviations(
        share_won(pairs[1], pairs[0]), values, strata, np.fmax(df, 1.0), np.array(units).T
    )


def _combine_classes(
    values: Array, cells: Cells, present: Array | None, units: list[Array]
) -> None:
    """Turn c1 Σa² + c0 Σb² + 2c Σab into squares: c Σ(a + b)² + (c1 - c) Σa² + (c0 - c) Σb²."""
    assert present is not None
    cases, both, controls = np.split(values[:, cells.strata[1]], 3, axis=1)
    case_weight, _, control_weight = np.split(present[:, cells.strata[1]], 3, axis=1)
    clusters = units[0] + units[1] - np.count_nonzero(case_weight * control_weight, axis=1)
    for own, count in (cases, units[0]), (controls, units[1]):
        kept = (clusters / (clusters - 1) * (count - 1) / count)[:, None]
        both += own * np.sqrt(kept)
        own *= np.sqrt(np.maximum(1 - kept, 0.0))


def all_deviations(study: Study, threads: Threads) -> Deviations:
    """The deviations of every marker of a study with no missing scores."""
    cells = Cells(study.cohort)
    check_size(len(study.markers) * cells.size, "the markers' placements", "pass fewer markers")
    values = np.empty((len(study.markers), cells.size))
    blocks = list(
        each_block(
            study, threads, lambda block: block_deviations(block, cells, values[block.markers])
        )
    )
    auc = np.concatenate([block.auc for block in blocks])
    return Deviations(auc, values, blocks[0].strata, blocks[0].df, blocks[0].sizes)
