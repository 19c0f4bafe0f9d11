"""The progress bar of one call."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from fastroc._input.options import Watch

_SECONDS_BEFORE_BAR = 2.0


class Progress:
    """Unless `wanted` says otherwise, long calls get a bar on a terminal or in a notebook."""

    def __init__(self, wanted: Watch) -> None:
        self.wanted, self._share = bool(wanted) if callable(wanted) else wanted, 0.0
        self._report = wanted if callable(wanted) else None

    @contextlib.contextmanager
    def of(self, total: int) -> Iterator[Callable[[], None]]:
        """Give a function to call after each task. Only the outermost tasks of a call are shown."""
        wanted, started, done = self.wanted, time.monotonic(), 0
        bar: Any = None

        def advance() -> None:
            nonlocal bar, done
            done += 1
            if self._report is not None:
                self._share = done / total if wanted else self._share
                self._report(self._share)
            elif bar is not None:
                bar.update()
            elif wanted or (wanted is None and time.monotonic() - started > _SECONDS_BEFORE_BAR):
                from tqdm.auto import tqdm

                # None lets tqdm stay silent off a terminal, but a notebook is no terminal either.
                shown = wanted or "ipykernel" in sys.modules
                bar = tqdm(total=total, initial=done, leave=False, disable=False if shown else None)

        if total > 1:
            self.wanted = False
        try:
            yield advance
        finally:
            self.wanted = wanted
            if bar is not None:
                bar.close()
