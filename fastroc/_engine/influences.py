"""Each independent unit's share in the error of an estimate, from which all covariances follow."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastroc._input.options import check_size
from fastroc._input.study import Study
from fastroc._kernels.jit import Array

from .blocks import each_block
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
    """Those of every marker of a study with no missing scores."""
    check_size(
        len(study.markers) * design.n_columns, "the markers' placements", "pass fewer markers"
    )
    values = np.empty((len(study.markers), design.n_columns))
    placed = each_block(study, threads, lambda block: design.place(block, values[block.markers]))
    auc, spreads = map(np.hstack, zip(*placed, strict=True))
    return design.influences(auc, values, spreads)
