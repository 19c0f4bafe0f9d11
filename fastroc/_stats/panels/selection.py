"""Choose markers by their AUCs in training rows, and fetch their scores."""

import numpy as np

from fastroc._engine.blocks import Limits, each_block
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.subsets import Subsets
from fastroc._engine.threads import Threads
from fastroc._errors import InputError
from fastroc._input.options import plain
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.screening.screen_table import is_scarce

_AUCS_PER_BLOCK = 2**19


def best_markers(study: Study, trains: Array, count: int, threads: Threads) -> Array:
    """For each mask of training rows, the `count` best markers in order. Ties go to the first."""
    cohort, orient = study.cohort, study.orient
    subsets, is_control = (
        Subsets(cohort, trains, threads),
        np.arange(len(cohort)) >= cohort.case_slots,
    )

    def leaders(block: SortedBlock) -> tuple[Array, Array]:
        aucs = subsets.aucs(block)
        merit = np.round(np.abs(aucs - 0.5) if orient else aucs, 12)
        if block.ranking.has_missing():
            present = block.ranking.sum_present(is_control.view(np.uint8), 2, cohort.copies)
            merit[is_scarce(present.T, cohort.counts[:, None])] = np.nan
        return _leading(merit.T, np.arange(block.markers.start, block.markers.stop), count)

    merit, markers = np.empty((len(trains), 0)), np.empty((len(trains), 0), np.intp)
    for more, others in each_block(
        study, threads, leaders, Limits(most=_AUCS_PER_BLOCK // len(trains))
    ):
        merit, markers = _leading(np.hstack([merit, more]), np.hstack([markers, others]), count)
    if np.isnan(merit).any():
        usable = int(np.count_nonzero(merit == merit, axis=1).min())
        raise InputError(
            "X", f"has only {usable} markers with enough scores in every fold", "lower {size}"
        )
    return markers


def _leading(merit: Array, markers: Array, count: int) -> tuple[Array, Array]:
    order = np.argsort(-merit, kind="stable")[:, :count]
    markers = np.broadcast_to(markers, merit.shape)
    return np.take_along_axis(merit, order, 1), np.take_along_axis(markers, order, 1)


def fetch_columns(study: Study, wanted: Array, threads: Threads) -> Array:
    """The input's rows × the `wanted` markers, which ascend."""
    n_rows = study.markers.n_rows

    def fetch(block: SortedBlock) -> list[Array]:
        own = wanted[slice(*wanted.searchsorted([block.markers.start, block.markers.stop]))]
        return [
            block.scores.column(at, n_rows).astype(np.float64) for at in own - block.markers.start
        ]

    columns = np.array([each for some in each_block(study, threads, fetch) for each in some])
    if (is_infinite := np.isinf(columns).any(axis=1)).any():
        name = plain(study.markers.names[wanted[is_infinite.argmax()]])
        raise InputError(
            "X",
            f"has an infinite score for {name!r}, which no model can fit",
            "replace it, or leave the marker out",
        )
    return columns.T
