"""Areas and points of ROC curves.

A batch of curves is `tp`, `fp` and `spans`: curve k is `tp[start:stop]` against `fp[start:stop]`,
with (start, stop) = `spans[k]`. Straight steps join its points, so a tie is a diagonal. A long
curve may come in pieces that each start at the end of the one before; areas add up over them.
"""

import numpy as np

from .arrays import count_ahead
from .jit import Array, jit, jit_inline, jit_sums, unsigned

# A rate such as 1 - 0.9 misses the step it names by a rounding error; this covers that.
_SLACK = 1e-13


@jit_inline
def span(spans: Array, curve: int) -> slice:
    return slice(spans[curve, 0], spans[curve, 1])


@jit_sums
def area_under(x: Array, y: Array) -> float:
    """The integral of y over x. Counts give it exactly while it is under 2^52."""
    area = 0.0
    for step in range(len(x) - 1):
        before, after = unsigned(step), unsigned(step + 1)
        area += (x[after] - x[before]) * (y[after] + y[before])
    return area / 2


@jit
def whole_area(tp: Array, fp: Array) -> float:
    """One curve's AUC."""
    wins = area_under(fp, tp)
    return wins / (wins + area_under(tp, fp))


@jit
def count_pairs(tp: Array, fp: Array, spans: Array, out: Array) -> None:
    """Each curve's pairs won by the case and by the control. A tied pair counts half for both."""
    for curve in range(len(spans)):
        tps, fps = tp[span(spans, curve)], fp[span(spans, curve)]
        out[curve, 0], out[curve, 1] = area_under(fps, tps), area_under(tps, fps)


@jit_inline
def nudged(rate: float, total: float, by_cases: bool) -> float:
    """The count to exceed, such that a step that is hit exactly is read at its better end."""
    return (rate - _SLACK if by_cases else rate + _SLACK) * total


@jit_inline
def cross_step(
    tp0: float, fp0: float, tp1: float, fp1: float, count: float, by_cases: bool
) -> tuple[float, float]:
    """The point of a step at which its cases, or else its controls, reach `count`."""
    low, high = (tp0, tp1) if by_cases else (fp0, fp1)
    if count <= low:
        return tp0, fp0
    if count >= high:
        return tp1, fp1
    share = (count - low) / (high - low)
    return (count, fp0 + share * (fp1 - fp0)) if by_cases else (tp0 + share * (tp1 - tp0), count)


@jit
def locate(
    tp: Array, fp: Array, rate: float, total: float, by_cases: bool
) -> tuple[int, float, float]:
    """The last point before a curve crosses a rate of `total`, and the (tp, fp) where it does."""
    along, target = tp if by_cases else fp, nudged(rate, total, by_cases)
    low = max(count_ahead(along, target, True) - 1, 0)
    after = min(low + 1, len(along) - 1)
    at_tp, at_fp = cross_step(tp[low], fp[low], tp[after], fp[after], rate * total, by_cases)
    return low, at_tp, at_fp


@jit_inline
def point_value(tp: float, fp: float, cases: float, controls: float, by_cases: bool) -> float:
    """A point's specificity if it was found by its cases, and otherwise its sensitivity."""
    if cases * controls == 0:
        return np.nan
    return (controls - fp) / controls if by_cases else tp / cases


@jit_inline
def range_value(
    area: float,
    first: tuple[float, float],
    last: tuple[float, float],
    cases: float,
    controls: float,
    by_cases: bool,
) -> float:
    """The partial area between two (tp, fp) points, from the `area` under tp between them."""
    if by_cases:
        area += last[0] * (controls - last[1]) - first[0] * (controls - first[1])
    return area / (cases * controls) if cases * controls > 0 else np.nan


@jit
def value_at(tp: Array, fp: Array, rate: float, by_cases: bool) -> tuple[int, float]:
    """A whole curve's last point before an FPR and its sensitivity there; or TPR, specificity."""
    before, at_tp, at_fp = locate(tp, fp, rate, tp[-1] if by_cases else fp[-1], by_cases)
    return before, point_value(at_tp, at_fp, tp[-1], fp[-1], by_cases)


@jit
def values_at(
    tp: Array, fp: Array, rates: Array, by_cases: bool, before: Array, out: Array
) -> None:
    """`value_at` for each of the rates."""
    for index in range(len(rates)):
        before[index], out[index] = value_at(tp, fp, rates[index], by_cases)


@jit
def partial_area(
    tp: Array, fp: Array, cases: float, controls: float, low: float, high: float, by_cases: bool
) -> float:
    """The area under sensitivity between two FPRs, or under specificity between two TPRs."""
    total = cases if by_cases else controls
    first, tp0, fp0 = locate(tp, fp, low, total, by_cases)
    last, tp1, fp1 = locate(tp, fp, high, total, by_cases)
    area = area_under(fp[first : last + 1], tp[first : last + 1])
    area -= (fp0 - fp[first]) * (tp0 + tp[first]) / 2
    area += (fp1 - fp[last]) * (tp1 + tp[last]) / 2
    return range_value(area, (tp0, fp0), (tp1, fp1), cases, controls, by_cases)


@jit
def partial_areas(
    tp: Array,
    fp: Array,
    spans: Array,
    totals: Array,
    low: float,
    high: float,
    by_cases: bool,
    out: Array,
) -> None:
    for curve in range(len(spans)):
        own, cases, controls = span(spans, curve), totals[curve, 0], totals[curve, 1]
        out[curve] = partial_area(tp[own], fp[own], cases, controls, low, high, by_cases)


@jit
def mean_heights(
    tp: Array, fp: Array, spans: Array, ranges: Array, by_cases: bool, out: Array
) -> None:
    """Each curve's mean height over its (low, high) rates. Past its ends it stays at 0 or 1."""
    for curve in range(len(spans)):
        tps, fps = tp[span(spans, curve)], fp[span(spans, curve)]
        low, high = ranges[curve, 0], ranges[curve, 1]
        within = min(max(low, 0.0), 1.0), min(max(high, 0.0), 1.0)
        beyond = min(high, 0.0) - min(low, 0.0) if by_cases else max(high, 1.0) - max(low, 1.0)
        area = partial_area(tps, fps, tps[-1], fps[-1], *within, by_cases)
        out[curve] = (area + beyond) / (high - low)


@jit_sums
def summed_precision(tp: Array, fp: Array) -> float:
    """The precision at each case's threshold, summed over the cases."""
    total = 0.0
    for step in range(len(tp) - 1):
        cases, controls = tp[unsigned(step + 1)], fp[unsigned(step + 1)]
        total += (cases - tp[unsigned(step)]) * (cases / max(cases + controls, 1e-300))
    return total


@jit
def average_precisions(tp: Array, fp: Array, spans: Array, totals: Array, out: Array) -> None:
    for curve in range(len(spans)):
        own, cases, controls = span(spans, curve), totals[curve, 0], totals[curve, 1]
        out[curve] = summed_precision(tp[own], fp[own]) / cases if cases and controls else np.nan
