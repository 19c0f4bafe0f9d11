"""The points at which a cut-off criterion is tried, on curves and on resamples."""

from .jit import Array, jit, unsigned
from .lanes import LANES, load, store
from .sweep import add_up


@jit
def list_candidates(
    tp: Array, fp: Array, spans: Array, corners_only: bool, points: Array, out: Array
) -> int:
    """Fill curves × candidates `points`, and `out` with their (tp, fp). Returns the most listed.

    A corner is a point that adds cases and is followed by controls. The first two points and the
    last are always listed, and the last also pads the shorter lists.
    """
    longest = 0
    for curve in range(len(spans)):
        start, stop = spans[curve, 0], spans[curve, 1]
        tps, fps, listed, count = tp[start:stop], fp[start:stop], points[curve], 0
        for point in range(len(tps) - 1):
            here, before = unsigned(point), unsigned(max(point - 1, 0))
            is_corner = (tps[here] > tps[before]) & (fps[unsigned(point + 1)] > fps[here])
            listed[unsigned(count)] = point
            count += is_corner | (point < 2) | (not corners_only)
        listed[count:] = len(tps) - 1
        longest = max(longest, count + 1)
    for curve in range(len(spans)):
        for index in range(longest):
            point = unsigned(spans[curve, 0] + points[curve, index])
            out[0, curve, index], out[1, curve, index] = tp[point], fp[point]
    return longest


@jit
def count_until(
    tile: Array,
    units: Array,
    marks: Array,
    weights: Array | None,
    stops: Array,
    tp: Array,
    fp: Array,
) -> None:
    """Fill stops × lanes `tp` and `fp` with the subjects ranked before each ascending stop.

    They already hold those before the first.
    """
    cases, controls = load(tp, 0, LANES), load(fp, 0, LANES)
    for index in range(1, len(stops)):
        added = add_up(tile, units, marks, weights, stops[index - 1], stops[index])
        cases += added[0]
        controls += added[1]
        store(tp, index, cases)
        store(fp, index, controls)


@jit
def back_to_drawn(tile: Array, units: Array, stops: Array) -> None:
    """Move each lane's stop back to just after the last subject that the lane drew."""
    for lane in range(LANES):
        while stops[lane] > 0 and tile[units[stops[lane] - 1], lane] == 0:
            stops[lane] -= 1
