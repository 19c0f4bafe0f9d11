"""Figures along the scale of one marker: its two distributions, and its two rates."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._stats.roc import Roc

from .layers import Layers, only
from .score_axis import ScoreAxis
from .style import INK, RATE_LIMITS, Legend, Style, frame
from .text import rule
from .thinning import EVEN, visible_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BINS = 60


def draw_distributions(ax: "Axes", markers: list[Layers], threshold: Any) -> None:
    marker = only(markers, "a plot of distributions")
    curve, legend = marker.need_roc("a plot of distributions"), Legend(ax)
    axis = ScoreAxis(curve)
    edges = _bin_edges(axis, min(curve.n_cases, curve.n_controls))
    points = axis.points(np.searchsorted(axis.positions, edges))
    controls, cases = (100 * np.abs(np.diff(rates[points])) for rates in (curve.fpr, curve.tpr))
    blue, red = Style.number(0).colour, Style.number(1).colour
    filled = ax.stairs(controls, edges, fill=True, facecolor=(blue, 0.4), linewidth=0)
    hatched = ax.stairs(
        cases, edges, fill=True, facecolor="none", edgecolor=red, hatch="////", linewidth=1.2
    )
    legend.add(filled, f"Controls (n = {curve.n_controls:,})")
    legend.add(hatched, f"Cases (n = {curve.n_cases:,})")
    ax.set_ylim(0, 1.25 * max(controls.max(), cases.max()))
    _mark_threshold(ax, axis, curve, marker.marked(threshold), legend)
    frame(ax, marker.name or "Score", "Share of the class (%)")
    axis.label(ax)
    legend.draw("best")


def draw_thresholds(ax: "Axes", markers: list[Layers], threshold: Any) -> None:
    marker = only(markers, "a plot of thresholds")
    curve, legend = marker.need_roc("a plot of thresholds"), Legend(ax)
    axis = ScoreAxis(curve)
    first, last = axis.positions[[0, -1]]
    spread = axis.points(np.searchsorted(axis.positions, first + (last - first) * EVEN))
    points = visible_points(curve, also=np.r_[spread, spread + 1])[1:]
    x = axis.positions[axis.points(points) - (not axis.higher)]
    # Between two scores, the rates are those of the stricter one, which comes first.
    look: dict[str, Any] = {"drawstyle": "steps-post"}
    if axis.ordinal and len(x) <= _MOST_BINS:
        look = {"marker": "o", "markersize": 4}
    rates = {"Sensitivity": curve.tpr[points], "Specificity": 1 - curve.fpr[points]}
    for index, (name, values) in enumerate(rates.items()):
        legend.add(ax.plot(x, values, **Style.number(index).line, **look)[0], name)
    _mark_threshold(ax, axis, curve, marker.marked(threshold), legend, on_level=True)
    side = "≥" if axis.higher else "≤"
    frame(ax, marker.label(f"{'t' if marker.name else 'T'}hreshold (positive if {side})"), "Rate")
    ax.set_ylim(*RATE_LIMITS)
    axis.label(ax)
    legend.draw("center right")


def _bin_edges(axis: ScoreAxis, subjects: int) -> Array:
    size = len(axis.positions)
    if axis.ordinal:
        return np.unique(np.linspace(0, size, min(size, _MOST_BINS) + 1).round()) - 0.5
    low, high = axis.finite_range
    width = (high - low) / np.clip(round(2 * subjects**0.5), 10, _MOST_BINS)
    # Rounded scores fill bins evenly only if each bin spans a whole number of their steps.
    step = np.diff(axis.positions[:2000]).min() if size <= 2000 else 0.0
    if step > width / 50:
        width, low = step * np.ceil(width / step), low - step / 2
    elif size > 2:
        width *= 1 + 1e-3
    if axis.infinite:
        low -= width * np.ceil((low - axis.positions[0]) / width)
    count = int((axis.positions[-1] - low) / width) + 1
    edges = low + width * np.arange(count + 1)
    edges[0] = min(edges[0], axis.positions[0])
    edges[-1] = max(edges[-1], np.nextafter(axis.positions[-1], np.inf))
    return np.asarray(edges)


def _mark_threshold(
    ax: "Axes", axis: ScoreAxis, curve: Roc, threshold: Any, legend: Legend, on_level: bool = False
) -> None:
    if threshold is None:
        return
    point = axis.point(threshold)
    x = axis.position(threshold, point)
    if on_level and axis.ordinal:
        x += 0.5 if axis.higher else -0.5
    line = ax.axvline(x, color=INK, linewidth=1, linestyle=":")
    legend.add(line, f"Cut-off {rule(threshold, curve.direction)}")
