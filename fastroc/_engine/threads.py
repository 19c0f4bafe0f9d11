"""Run short tasks on threads, with progress, so that Ctrl-C and forking both work."""

import contextlib
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from fastroc._input.options import Watch
from fastroc._kernels.jit import Array

from .progress import Progress
from .scratch import borrow

Item = TypeVar("Item")
Result = TypeVar("Result")

# A pass over more values than this repays starting threads.
LONG = 2**18
# Fewer threads run where their working memory together would pass this many bytes.
MEMORY_BUDGET = 2**31
# A task on this much memory may take a good part of a second.
_SLOW_BYTES = 2**26
_BYTES_PER_VALUE = 16


def allowed_cpus() -> int:
    """The CPUs that this process may use, or fewer if the environment asks for fewer threads."""
    # It knows affinity masks and containers' quotas. Calls too small for threads never import it.
    from joblib import cpu_count

    count: int = cpu_count()
    for variable in "NUMBA_NUM_THREADS", "OMP_NUM_THREADS":
        if (setting := os.environ.get(variable, "")).isdecimal() and int(setting):
            return min(count, int(setting))
    return count


def _outcome(task: Callable[[Item], Result], item: Item) -> Future[Result]:
    """Run a task now, but let any error wait for its turn."""
    future: Future[Result] = Future()
    try:
        future.set_result(task(item))
    except Exception as error:
        future.set_exception(error)
    return future


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.is_worker = False
        self.buffers: dict[str, Array] = {}
        self.spare: list[dict[str, Array]] = []


class Threads:
    """The threads, reusable buffers and progress bar of one call."""

    def __init__(self, workers: int | None, progress: Watch) -> None:
        self._workers, self._progress = workers, Progress(progress)
        self._local = _PerThread()
        # Tells tasks that are still running, after an error or Ctrl-C, to give up.
        self._abandoned = False

    def __reduce__(self) -> tuple[Any, ...]:
        # On a Dask worker, tasks already run side by side.
        return Threads, (1, False)

    @property
    def available(self) -> int:
        """How many threads a task started from here could use."""
        if self._local.is_worker:
            return 1
        self._workers = self._workers or allowed_cpus()
        return self._workers

    def buffer(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
        """An uninitialised array that is this thread's until it asks for the same name again."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        memory = self._local.buffers.get(name)
        if memory is None or len(memory) < size:
            memory = self._local.buffers[name] = borrow(size)
        return np.ndarray(shape, dtype, memory)

    def zeros(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
        """Like `buffer`, for a user who finds it zero and leaves it so."""
        key = f"{name} {shape}"
        if key not in self._local.buffers:
            self._local.buffers[key] = np.zeros(shape, dtype)
        return self._local.buffers[key]

    @contextlib.contextmanager
    def apart(self) -> Iterator[None]:
        """Use other buffers meanwhile, so that a block outlives the sorting of another."""
        local, own = self._local, self._local.buffers
        local.buffers = local.spare.pop() if local.spare else {}
        try:
            yield
        finally:
            local.spare.append(local.buffers)
            local.buffers = own

    @contextlib.contextmanager
    def lending(self, name: str, array: Array) -> Iterator[None]:
        """Let a contiguous array, which is yet to be filled, serve as a buffer meanwhile."""
        self._local.buffers[name] = array.reshape(-1).view(np.uint8)
        try:
            yield
        finally:
            del self._local.buffers[name]

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], memory: int = 1
    ) -> list[Result]:
        """The result for each item, in order. `memory` is what one task works on, in bytes."""
        if len(items) == 1 and memory < _SLOW_BYTES and not self._progress.wanted:
            return [task(items[0])]
        return list(self.stream(task, items, memory))

    def run(self, task: Callable[[], Result], size: int) -> Result:
        """Do one pass over `size` values, in a way that Ctrl-C can interrupt if they are many."""
        if _BYTES_PER_VALUE * size < _SLOW_BYTES:
            return task()
        return self.map(lambda _: task(), [None], _SLOW_BYTES)[0]

    def stream(
        self, task: Callable[[Item], Result], items: Sequence[Item], memory: int = 1
    ) -> Iterator[Result]:
        """Like `map`, but only a few results are held at a time."""
        most = min(len(items), MEMORY_BUDGET // max(memory, 1))
        workers = min(self.available, most) if most > 1 else 1
        # Only the main thread hears Ctrl-C, and not while it is in compiled code.
        waits = memory >= _SLOW_BYTES and threading.current_thread() is threading.main_thread()
        pooled = workers > 1 or waits
        results = self._pooled(task, items, workers, waits) if pooled else map(task, items)
        return self._reported(results, len(items))

    def parts(self, size: int) -> list[slice]:
        """A range as one part if it is short, and otherwise as one for each thread."""
        count = min(self.available, -(-size // LONG)) if size > LONG else 1
        return [slice(size * at // count, size * (at + 1) // count) for at in range(count)]

    def counted(self, items: Sequence[Item]) -> Iterator[Item]:
        """The items, for the caller to work through while the progress bar counts them."""
        return self._reported(items, len(items))

    def _pooled(
        self, task: Callable[[Item], Result], items: Sequence[Item], workers: int, waits: bool
    ) -> Iterator[Result]:
        """Unless it `waits`, this thread is a worker too, which saves waking it for each result."""

        def work(index: int) -> Result:
            before, self._local.is_worker = self._local.is_worker, workers > 1
            try:
                return task(items[index])
            finally:
                self._local.is_worker = before

        pool = ThreadPoolExecutor(workers if waits else workers - 1, "fastroc")
        pending: dict[int, Future[Result]] = {}
        try:
            for index in range(len(items)):
                for later in range(index + len(pending), min(index + 4 * workers, len(items))):
                    pending[later] = pool.submit(work, later)
                for later, future in pending.items():
                    if waits or pending[index].done():
                        break
                    if future.cancel():
                        pending[later] = _outcome(work, later)
                yield pending.pop(index).result()
        except BaseException as error:
            interrupted = self._abandoned or isinstance(error, KeyboardInterrupt)
            self._abandoned = True
            pool.shutdown(wait=not interrupted, cancel_futures=True)
            self._abandoned = interrupted
            raise
        pool.shutdown()

    def _reported(self, steps: Iterable[Result], total: int) -> Iterator[Result]:
        """The steps, counted on the progress bar, until the work is abandoned."""
        with self._progress.of(total) as advance:
            for step in steps:
                yield step
                if self._abandoned:
                    raise CancelledError
                advance()

    def sort(self, arrays: list[Array]) -> None:
        """Sort arrays in place, first parting any that would keep one thread busy alone."""
        size = sum(map(len, arrays))
        if size <= LONG:
            for array in arrays:
                array.sort()
            return
        most = 1.25 * max(size // self.available, 2**16)
        # Sorting takes no more memory, but it is slow in the same proportion.
        memory = min(max(array.nbytes for array in arrays), _SLOW_BYTES)

        def part(array: Array) -> list[Array]:
            if len(array) <= most:
                return [array]
            middle = len(array) // 2
            array.partition(middle)
            return [array[:middle], array[middle:]]

        while max(map(len, arrays)) > most:
            arrays = [piece for pieces in self.map(part, arrays, memory) for piece in pieces]
        self.map(np.ndarray.sort, sorted(arrays, key=len, reverse=True), memory)
