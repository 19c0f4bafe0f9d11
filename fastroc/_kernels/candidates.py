"""The points at which a cut-off criterion is tried, on curves and on resamples."""

from .jit import Array, jit, unsigned
from .lanes import LANES, load, store
from .sweep import add_up


@jit
def list_candidates(
    tp: Array, fp: Array, spans: Array, corners_only: bool, points: Array, starts: Array
) -> None:
    """List each curve's points from its entry of `starts`.

    A corner is a point that adds cases and is followed by controls. The first two points and the
    last are always listed.
    """
    count = 0
    for curve in range(len(spans)):
        start, last, starts[curve] = spans[curve, 0], spans[curve, 1] - 1, count
        for point in range(start, last):
            here, before = unsigned(point), unsigned(max(point - 1, start))
            is_corner = (tp[here] > tp[before]) & (fp[unsigned(point + 1)] > fp[here])
            points[unsigned(count)] = point
            count += is_corner | (point < start + 2) | (not corners_only)
        points[count] = last
        count += 1
    starts[-1] = count


@jit
def pad_candidates(
    tp: Array, fp: Array, points: Array, starts: Array, curves: Array, out: Array
) -> None:
    """Fill (tp, fp) × curves × candidates `out`, repeating the last point of shorter lists."""
    for row, curve in enumerate(curves):
        for index in range(out.shape[2]):
            point = unsigned(points[unsigned(min(starts[curve] + index, starts[curve + 1] - 1))])
            out[0, row, unsigned(index)], out[1, row, unsigned(index)] = tp[point], fp[point]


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
