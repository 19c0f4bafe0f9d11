"""Run a function of each slab of a Dask array wherever Dask is set to compute."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from .threads import Threads

Result = TypeVar("Result")

# Slabs computed together. Chunks that they share are read once; their results are held together.
_SLABS_AT_ONCE = 256


def map_slabs(
    task: Callable[[Any, int], Result], array: Any, edges: Sequence[int], threads: Threads
) -> Iterator[Result]:
    """`task(values, first column)` for the columns between each two edges, in order."""
    import dask

    widths = tuple(stop - start for start, stop in itertools.pairwise(edges))
    slabs = array.rechunk((-1, widths)).to_delayed().ravel()
    # Wrapped apart, the task and the study that it holds travel once to each worker.
    shared = dask.delayed(task, pure=False, traverse=False)
    calls = [shared(slab, start) for slab, start in zip(slabs, edges, strict=False)]
    workers = threads.available
    for first in threads.counted(range(0, len(calls), _SLABS_AT_ONCE)):
        yield from dask.compute(*calls[first : first + _SLABS_AT_ONCE], num_workers=workers)
