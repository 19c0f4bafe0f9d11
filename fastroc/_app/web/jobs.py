"""Analyses that run on their own threads, so that the page can watch and cancel them."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future
from typing import Any

_KEPT = 20
# Browsers let a hidden tab ask only once a minute.
_PATIENCE_SECONDS = 150


class Job:
    """`work` gets a function to tell its progress to, which raises once nobody wants the result."""

    def __init__(self, work: Callable[[Callable[[float], None]], Any]) -> None:
        self.future: Future[Any] = Future()
        self.share, self.is_cancelled = 0.0, False
        self.started = self.wanted = time.monotonic()
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def _run(self, work: Callable[[Callable[[float], None]], Any]) -> None:
        try:
            self.future.set_result(work(self._advance))
        except Exception as error:
            self.future.set_exception(error)

    def _advance(self, share: float) -> None:
        self.share = share
        self.is_cancelled |= time.monotonic() - self.wanted > _PATIENCE_SECONDS
        if self.is_cancelled:
            raise CancelledError

    def wait(self, seconds: float) -> bool:
        """Whether it has ended by then."""
        self.wanted, ended = time.monotonic(), threading.Event()
        self.future.add_done_callback(lambda _: ended.set())
        return ended.wait(seconds)


class Jobs:
    """The latest results are kept. An address gives any other again, since it holds the seed."""

    def __init__(self) -> None:
        self._jobs: dict[tuple[str, Hashable], Job] = {}
        self._lock = threading.Lock()

    def get(
        self, key: str, choices: Hashable, work: Callable[[Callable[[float], None]], Any]
    ) -> Job:
        with self._lock:
            job = self._jobs.pop((key, choices), None)
            self._jobs[key, choices] = job = Job(work) if job is None or job.is_cancelled else job
            for old in [name for name, each in self._jobs.items() if each.future.done()][:-_KEPT]:
                del self._jobs[old]
        return job

    def cancel(self, key: str, choices: Hashable = None) -> None:
        """One analysis of a data set, or by default all."""
        with self._lock:
            for name in [
                name for name in self._jobs if name[0] == key and choices in (None, name[1])
            ]:
                self._jobs.pop(name).is_cancelled = True
