"""Run short tasks on threads, with progress, so that Ctrl-C and forking both work."""

import collections
import contextlib
import itertools
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from fastroc._kernels.jit import Array

Item = TypeVar("Item")
Result = TypeVar("Result")

# Fewer threads run where their working memory together would pass this many bytes.
MEMORY_BUDGET = 2**31
_SECONDS_BEFORE_BAR = 2.0
_CACHE_LINE = 64


def allowed_cpus() -> int:
    """The CPUs that this process may use, or fewer if the environment asks for fewer threads."""
    affinity = getattr(os, "sched_getaffinity", None)
    count = len(affinity(0)) if affinity else os.cpu_count() or 1
    for variable in "NUMBA_NUM_THREADS", "OMP_NUM_THREADS":
        if (setting := os.environ.get(variable, "")).isdecimal() and int(setting):
            return min(count, int(setting))
    return count


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.is_worker = False
        self.buffers: dict[str, Array] = {}


class Threads:
    """The threads, reusable buffers and progress bar of one call."""

    def __init__(self, workers: int | None, progress: bool | None) -> None:
        self._workers, self._progress = workers, progress
        self._local = _PerThread()

    def __reduce__(self) -> tuple[Any, ...]:
        # On a Dask worker, tasks already run side by side.
        return Threads, (1, False)

    @property
    def available(self) -> int:
        """How many threads a task started from here could use."""
        return 1 if self._local.is_worker else self._workers or allowed_cpus()

    def buffer(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
        """An uninitialised array that is this thread's until it asks for the same name again.

        Fresh memory would cost a page fault for every 4 KB, in every block.
        """
        size = math.prod(shape) * np.dtype(dtype).itemsize
        memory = self._local.buffers.get(name)
        if memory is None or len(memory) < size:
            memory = np.empty(size + _CACHE_LINE, np.uint8)
            start = -memory.__array_interface__["data"][0] % _CACHE_LINE
            memory = self._local.buffers[name] = memory[start:]
        return np.ndarray(shape, dtype, memory)

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], memory: int = 1
    ) -> list[Result]:
        """The result for each item, in order. `memory` is what one thread needs, in bytes."""
        if len(items) == 1 and not self._progress:
            return [task(items[0])]
        return list(self.stream(task, items, memory))

    def stream(
        self, task: Callable[[Item], Result], items: Sequence[Item], memory: int = 1
    ) -> Iterator[Result]:
        """Like `map`, but only a few results are held at a time."""
        workers = min(self.available, len(items), MEMORY_BUDGET // max(memory, 1))
        with self._bar(len(items)) as advance:
            for result in self._pooled(task, items, workers) if workers > 1 else map(task, items):
                advance()
                yield result

    def counted(self, items: Sequence[Item]) -> Iterator[Item]:
        """The items, for the caller to work through while the progress bar counts them."""
        with self._bar(len(items)) as advance:
            for item in items:
                yield item
                advance()

    def _pooled(
        self, task: Callable[[Item], Result], items: Sequence[Item], workers: int
    ) -> Iterator[Result]:
        pool = ThreadPoolExecutor(workers, "fastroc", setattr, (self._local, "is_worker", True))
        futures = (pool.submit(task, item) for item in items)
        finished = False
        try:
            pending = collections.deque(itertools.islice(futures, 4 * workers))
            while pending:
                yield pending.popleft().result()
                pending.extend(itertools.islice(futures, 1))
            finished = True
        finally:
            pool.shutdown(wait=finished, cancel_futures=True)

    @contextlib.contextmanager
    def _bar(self, total: int) -> Iterator[Callable[[], None]]:
        """Give a function to call after each task. Only the outermost tasks of a call are shown."""
        wanted, started, done = self._progress, time.monotonic(), 0
        bar: Any = None

        def advance() -> None:
            nonlocal bar, done
            done += 1
            if bar is not None:
                bar.update()
            elif wanted or (wanted is None and time.monotonic() - started > _SECONDS_BEFORE_BAR):
                from tqdm.auto import tqdm

                # None lets tqdm stay silent off a terminal, but a notebook is no terminal either.
                shown = wanted or "ipykernel" in sys.modules
                bar = tqdm(total=total, initial=done, leave=False, disable=False if shown else None)

        if total > 1:
            self._progress = False
        try:
            yield advance
        finally:
            self._progress = wanted
            if bar is not None:
                bar.close()

    def sort(self, arrays: list[Array]) -> None:
        """Sort long arrays in place, first parting any that would keep one thread busy alone."""
        share = max(sum(map(len, arrays)) // self.available, 2**16)

        def part(array: Array) -> list[Array]:
            if len(array) <= 1.25 * share:
                return [array]
            middle = len(array) // 2
            array.partition(middle)
            return [array[:middle], array[middle:]]

        while max(map(len, arrays)) > 1.25 * share:
            arrays = [piece for pieces in self.map(part, arrays) for piece in pieces]
        self.map(np.ndarray.sort, sorted(arrays, key=len, reverse=True))
