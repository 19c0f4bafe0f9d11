"""Moments of the subjects' influence on a full or partial area, for BCa's acceleration."""

from .curves import locate, span
from .jit import Array, jit, jit_inline, jit_sums, unsigned


@jit_inline
def _clipped_mean(start: float, stop: float, low: float, high: float) -> float:
    """The mean over a step of its coordinate, held between two limits."""
    first, last = min(max(start, low), high), min(max(stop, low), high)
    outside = max(first - start, 0.0) - max(stop - last, 0.0)
    return (first + last) / 2 - (last - first) * outside / (2 * max(stop - start, 1e-300))


@jit_sums
def _moments(x: Array, y: Array, low: float, high: float) -> tuple[float, float]:
    """The second and third central moments of clipped y over the subjects counted by x."""
    mean = second = third = 0.0
    for step in range(len(x) - 1):
        before, after = unsigned(step), unsigned(step + 1)
        mean += (x[after] - x[before]) * _clipped_mean(y[before], y[after], low, high)
    mean /= x[-1]
    for step in range(len(x) - 1):
        before, after = unsigned(step), unsigned(step + 1)
        deviation = _clipped_mean(y[before], y[after], low, high) - mean
        square = (x[after] - x[before]) * deviation * deviation
        second += square
        third += square * deviation
    return second / x[-1], third / x[-1]


@jit
def influence_moments(
    tp: Array, fp: Array, spans: Array, low: float, high: float, by_cases: bool, out: Array
) -> None:
    """Fill (second, third) × curves × (cases, controls) `out`, for the area between two rates."""
    for curve in range(len(spans)):
        tps, fps = tp[span(spans, curve)], fp[span(spans, curve)]
        total = tps[-1] if by_cases else fps[-1]
        _, tp0, fp0 = locate(tps, fps, low, total, by_cases)
        _, tp1, fp1 = locate(tps, fps, high, total, by_cases)
        # A case lowers the area by the controls ahead of it; a control raises it likewise.
        second, third = _moments(tps, fps, fp0, fp1)
        out[0, curve, 0], out[1, curve, 0] = second / fps[-1] ** 2, -third / fps[-1] ** 3
        second, third = _moments(fps, tps, tp0, tp1)
        out[0, curve, 1], out[1, curve, 1] = second / tps[-1] ** 2, third / tps[-1] ** 3
