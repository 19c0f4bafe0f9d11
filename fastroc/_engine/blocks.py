"""Work through a study's markers in blocks that fit the processor's cache."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fastroc._input.markers import read_markers
from fastroc._input.scores import Markers
from fastroc._input.study import MissingValues, Study
from fastroc._kernels.jit import Array

from .on_dask import map_slabs
from .sorted_block import SortedBlock
from .threads import Threads
from .timed_blocks import block_type

Result = TypeVar("Result")

# Scores in a block.
BLOCK_SIZE = 2**18
MAX_WIDTH = 4096
# Working memory for each score of a block that is ranked and has its curves traced.
_BYTES_PER_SCORE = 64


class Limits(NamedTuple):
    """The least and most markers in a block, and a task's further bytes: fixed, and for a score."""

    least: int = 1
    most: int = MAX_WIDTH
    memory: int = 0
    bytes_per_score: int = 0

    def __and__(self, other: "Limits") -> "Limits":
        widths = max(self.least, other.least), min(self.most, other.most)
        return Limits(
            *widths, self.memory + other.memory, self.bytes_per_score + other.bytes_per_score
        )


NO_LIMITS = Limits()


def start_threads(study: Study) -> Threads:
    return Threads(study.workers, study.progress)


def sort_markers(
    study: Study, threads: Threads | None = None, markers: slice | None = None
) -> SortedBlock:
    """Some markers as one block, and by default all."""
    threads = threads or start_threads(study)
    markers = markers or slice(0, len(study.markers))
    scores = study.read(markers.start, markers.stop)
    return block_type(study)(study, markers, scores, study.signs[markers], threads)


def each_block(
    study: Study,
    threads: Threads,
    task: Callable[[SortedBlock], Result],
    limits: Limits = NO_LIMITS,
) -> Iterator[Result]:
    """The task's result for each block, in order."""
    if study.markers.load is not None:
        return _each_slab(study, study.markers.load, threads, task, limits)
    cohort = study.cohort
    if cohort.is_adjusted or cohort.writes_influences:
        # However sparse a marker is, its strata or its rows' influences are all written out.
        each = len(cohort.everyone) if cohort.writes_influences else 2 * cohort.n_strata
        most = max(BLOCK_SIZE // each, min(8, 4 * BLOCK_SIZE // each))
        limits &= Limits(most=most, bytes_per_score=64)
    if cohort.has_donors:
        limits &= Limits(most=BLOCK_SIZE // int(cohort.clusters_by_kind[1][-1]))
    edges, size = _cut_blocks(study.markers, threads, limits)
    blocks = list(itertools.starmap(slice, itertools.pairwise(edges)))
    memory = size * (_BYTES_PER_SCORE + limits.bytes_per_score) + limits.memory
    return threads.stream(lambda some: task(sort_markers(study, threads, some)), blocks, memory)


def _each_slab(
    study: Study,
    load: Callable[[int, int], Markers],
    threads: Threads,
    task: Callable[[SortedBlock], Result],
    limits: Limits,
) -> Iterator[Result]:
    """Bring each slab into memory, here or on a Dask worker, and work through its blocks there."""
    markers = study.markers
    # This may travel to other machines, so it must not hold the whole input.
    bare = replace(study, markers=read_markers(np.empty((0, 0)), study.name))

    def run_slab(slab: Markers, start: int, threads: Threads) -> list[Result]:
        def placed(block: SortedBlock) -> Result:
            block.markers = slice(start + block.markers.start, start + block.markers.stop)
            return task(block)

        own = replace(bare, markers=slab, signs=bare.signs[start : start + len(slab)])
        return list(each_block(own, threads, placed, limits))

    if markers.dask_array is None:
        slabs = list(itertools.pairwise(markers.slabs))
        results = threads.stream(
            lambda slab: run_slab(load(*slab), slab[0], threads),
            slabs,
            4 * markers.slab_bytes + limits.memory,
        )
    else:

        def run_chunk(values: Any, start: int) -> list[Result]:
            # Dask's tasks already run side by side.
            return run_slab(read_markers(values, bare.name), start, Threads(1, False))

        results = map_slabs(run_chunk, markers.dask_array, markers.slabs, threads)
    try:
        yield from itertools.chain.from_iterable(results)
        return
    except MissingValues:
        pass
    # One slab cannot say how many are missing in all.
    study.found_missing()


def _cut_blocks(markers: Markers, threads: Threads, limits: Limits) -> tuple[list[int], int]:
    """The edges of the blocks, and about how many scores each holds."""
    n_rows, (least, most) = markers.n_rows, limits[:2]
    if markers.entries is not None:
        size = max(2 * BLOCK_SIZE, least * n_rows * (least > 1))
        return markers.cut(size, max(1, most)), size
    width = BLOCK_SIZE // n_rows
    if width < 8 and len(markers) > 1:
        # Row-major input is read a cache line at a time, so take the markers that share one,
        # but leave every thread the same amount of work.
        each, widest = (
            math.ceil(len(markers) / threads.available),
            min(8, 20 * BLOCK_SIZE // n_rows),
        )
        width = math.ceil(each / math.ceil(each / max(widest, 1)))
    size = n_rows * max(1, min(max(width, least), most, len(markers)))
    return markers.cut(size), size


class Columns(dict[str, Array]):
    """Named arrays with a row for each marker, filled in a block at a time."""

    def __init__(self, n_markers: int) -> None:
        self._n_markers = n_markers

    def fill(self, markers: slice, values: dict[str, Array], rows: Array | None = None) -> None:
        """With `rows`, each marker gets the values at its row of those indexes, from vectors."""
        for name, value in values.items():
            if name not in self:
                shape = value.shape if rows is None else rows.shape
                self[name] = np.empty((self._n_markers, *shape[1:]), value.dtype)
            elif value.dtype == object != self[name].dtype:
                self[name] = self[name].astype(object)
            if rows is None or value.ndim > 1:
                self[name][markers] = value
            else:
                # Only the default mode copies through a buffer.
                value.take(rows, out=self[name][markers], mode="clip")


def gather_fields(
    study: Study,
    threads: Threads,
    task: Callable[[SortedBlock], dict[str, Array]],
    limits: Limits = NO_LIMITS,
) -> Columns:
    """Join the arrays that a task gives for each block."""
    columns = Columns(len(study.markers))
    for markers, values in each_block(
        study, threads, lambda block: (block.markers, task(block)), limits
    ):
        columns.fill(markers, values)
    return columns
