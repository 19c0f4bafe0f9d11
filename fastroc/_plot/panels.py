"""A panel's AUC against its size, and how often each marker is chosen."""

from typing import TYPE_CHECKING

import numpy as np

from fastroc._errors import InputError
from fastroc._stats.panels.result import Panel

from .layers import Layers, only
from .style import GUIDE, Legend, Style, frame
from .text import LITERAL, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _panel(marker: Layers, purpose: str) -> Panel:
    if marker.panel is None:
        raise marker.lacks(purpose, "`panel`")
    return marker.panel


def draw_sizes(ax: "Axes", markers: list[Layers]) -> None:
    legend = Legend(ax)
    for marker in markers:
        panel, style = _panel(marker, "a plot of sizes"), legend.next_style()
        if panel.sizes is None or panel.size_auc is None:
            raise InputError(None, "this panel tried one size only", "pass a list as {size}")
        (line,) = ax.plot(
            panel.sizes, panel.size_auc, **style.line, marker=style.shape, markersize=4
        )
        legend.add(line, marker.label("With each size fixed"))
        level = ax.axhline(panel.auc, color=style.colour, linewidth=0.7)
        ax.axhspan(panel.low, panel.high, color=style.colour, alpha=0.12, linewidth=0)
        legend.add(level, marker.label(f"Size chosen in each fold: {marker.area}"))
    frame(ax, "Markers in the panel", "Cross-validated AUC")
    ax.locator_params(axis="x", integer=True)
    legend.draw("lower right")


def draw_selection(ax: "Axes", markers: list[Layers], top: int) -> None:
    purpose = "a plot of selection rates"
    panel = _panel(only(markers, purpose), purpose)
    rates = panel.selection_rate
    order = np.argsort(-rates, kind="stable")[: min(top, np.count_nonzero(rates))]
    is_final = [name in panel.selected.tolist() for name in panel.marker[order]]
    colours = [Style.number(0).colour if each else GUIDE["color"] for each in is_final]
    ax.barh(np.arange(len(order)), rates[order], color=colours)
    names = [
        shorten(name) + " *" * each
        for name, each in zip(panel.marker[order], is_final, strict=True)
    ]
    frame(ax, "Share of folds that chose it (* in the final model)", "")
    ax.set_yticks(np.arange(len(order)), names, **LITERAL)
    ax.set(xlim=(0, 1), ylim=(len(order) - 0.4, -0.6))
