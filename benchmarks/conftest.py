"""Time a call beside its peers, and print the ratios and peak memory at the end."""

import time
import tracemalloc
from dataclasses import dataclass

import pytest

ROWS = []


def best_time(call, seconds=0.7):
    """The least time of a warm call."""
    call()
    times, started = [], time.perf_counter()
    while len(times) < 2 or time.perf_counter() - started < seconds:
        before = time.perf_counter()
        call()
        times.append(time.perf_counter() - before)
    return min(times)


def peak_bytes(call):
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

    def _run(self, ours):
        ours()
        self.benchmark(ours)
        return self.benchmark.stats.stats.min, peak_bytes(ours)

    def against(self, ours, peer_name, peer, target, scale=1):
        """A peer that does 1 / `scale` of the work has its time scaled."""
        seconds, peak = self._run(ours)
        ratio = scale * best_time(peer) / seconds
        ROWS.append(
            (
                self.name,
                seconds,
                peak,
                f"{ratio:.3g}× faster than {peer_name}",
                f"≥ {target}",
                ratio >= target,
            )
        )

    def within(self, ours, base_name, base, target):
        seconds, peak = self._run(ours)
        ratio = seconds / best_time(base)
        ROWS.append(
            (
                self.name,
                seconds,
                peak,
                f"{ratio:.3g}× the time of {base_name}",
                f"≤ {target}",
                ratio <= target,
            )
        )


@pytest.fixture
def race(benchmark, request):
    return Race(benchmark, request.node.name.removeprefix("test_"))


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    write("| Task | Time (ms) | Peak (MB) | Ratio | Goal |\n|---|---|---|---|---|")
    for name, seconds, peak, ratio, target, met in ROWS:
        goal = target if met else f"{target} (missed)"
        write(f"| {name} | {seconds * 1e3:.3g} | {peak / 1e6:.1f} | {ratio} | {goal} |")
