"""Time a call beside its peers, and print the ratios and peak memory at the end."""

import time
import tracemalloc
from dataclasses import dataclass

import pytest

from fastroc._engine import scratch

ROWS = []
SECONDS = 0.3


def best_time(call, warm=False):
    """The least time of a warm call."""
    if not warm:
        call()
    times, started = [], time.perf_counter()
    while not times or time.perf_counter() - started < SECONDS:
        before = time.perf_counter()
        call()
        times.append(time.perf_counter() - before)
    return min(times)


def peak_bytes(call):
    scratch._spare.clear()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@dataclass
class Race:
    benchmark: object
    name: str

    def _time(self, ours, first):
        self.benchmark.pedantic(ours, rounds=min(10_000, int(SECONDS / first) + 1))
        return min(first, self.benchmark.stats.stats.min)

    def _run(self, ours, other):
        """The least times of both, taken in turns so that the machine's moods hit both."""
        first, before = best_time(ours), best_time(other)
        return self._time(ours, first), min(before, best_time(other, warm=True))

    def against(self, ours, peer_name, peer, least, scale=1):
        """A peer that does 1 / `scale` of the work has its time scaled."""
        seconds, peer_seconds = self._run(ours, peer)
        self._add_speed_up(ours, seconds, peer_name, scale * peer_seconds, least)

    def against_time(self, ours, peer_name, peer_seconds, least):
        self._add_speed_up(ours, self._time(ours, best_time(ours)), peer_name, peer_seconds, least)

    def _add_speed_up(self, ours, seconds, peer_name, peer_seconds, least):
        ratio = peer_seconds / seconds
        text = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
        self._add(ours, seconds, f"{text}× faster than {peer_name}", f"≥ {least}", ratio >= least)

    def within(self, ours, base_name, base, most):
        seconds, base_seconds = self._run(ours, base)
        ratio, goal = seconds / base_seconds, f"≤ {most}" if most else ""
        self._add(
            ours, seconds, f"{ratio:.3g}× the time of {base_name}", goal, ratio <= (most or ratio)
        )

    def _add(self, ours, seconds, ratio, goal, met):
        cells = self.name, f"{seconds * 1e3:,.3g}" if seconds < 0.1 else f"{seconds * 1e3:,.0f}"
        ROWS.append(
            [*cells, f"{peak_bytes(ours) / 1e6:,.0f}", ratio, goal if met else f"{goal} (missed)"]
        )


@pytest.fixture
def race(benchmark, request):
    return Race(benchmark, request.node.name.removeprefix("test_"))


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    write("| Task | Time (ms) | Peak (MB) | Ratio | Goal |\n|---|---|---|---|---|")
    for cells in ROWS:
        write(f"| {' | '.join(cells)} |")
