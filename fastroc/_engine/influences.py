"""Each independent unit's share in the error of an estimate, from which all covariances follow."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastroc._input.options import check_size
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._kernels.placements import write_influences

from .blocks import each_block
from .curves import share_won
from .ranking import KEYS
from .sorted_block import SortedBlock
from .threads import Threads

if TYPE_CHECKING:
    from .designs import Design


class Cells(NamedTuple):
    """Where placements are summed: a cell for each row, or for each class of each cluster.

    Those of cases come first. Deviations are scaled up for `counts` of subjects, if given.
    """

    size: int
    case_cells: int
    of_slot: Array | None
    weights: Array | None
    counts: Array | None


@dataclass(frozen=True)
class Influences:
    """Estimates, and estimates × columns `values` whose products are their covariances.

    The columns of each of the `parts` are independent of the others, and estimate their part of
    the covariance on `df` degrees of freedom. `sizes` is as in `Estimates`. Standard errors are
    those of the `reported` values, if there are any.
    """

    estimate: Array
    values: Array
    parts: tuple[slice, ...]
    df: Array
    sizes: Array
    reported: Array | None = None

    def as_reported(self) -> "Influences":
        if (values := self.reported) is None:
            return self
        return replace(self, values=values, parts=(slice(0, values.shape[1]),), reported=None)


def auc_influences(study: Study, design: "Design", threads: Threads) -> Influences:
    """DeLong's, for every marker of a study with no missing scores."""
    cells, totals = design.cells, study.cohort.totals[0]
    check_size(len(study.markers) * cells.size, "the markers' placements", "pass fewer markers")
    values = np.empty((len(study.markers), cells.size))
    # A case lowers the AUC by the controls ahead of it, and a control raises it likewise.
    scales = np.array([-1, 1]) / totals.prod()
    if cells.counts is not None:
        scales *= np.sqrt(cells.counts / np.where(cells.counts > 1, cells.counts - 1, np.nan))

    def measure(block: SortedBlock) -> tuple[Array, Array]:
        own, (pairs, spreads) = values[block.markers], np.empty((2, len(block), 2))
        # The keys are spent by the time that their influences overwrite them.
        with block.threads.lending(KEYS, own):
            ranking = block.ranking
            where, shared = ranking.slots, cells.of_slot is not None
            if cells.of_slot is not None:
                where = ranking.by_position(cells.of_slot, "cells", block.threads)
            walk = ranking.walk(block.cohort, block.threads)
            write_influences(
                *walk, where, shared, cells.case_cells, cells.weights, scales, own, pairs, spreads
            )
        return share_won(pairs[:, 1], pairs[:, 0]), spreads.T

    auc, spreads = map(np.hstack, zip(*each_block(study, threads, measure), strict=True))
    return design.influences(auc, values, spreads)
