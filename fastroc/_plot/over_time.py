"""The AUC against time."""

from typing import TYPE_CHECKING

import numpy as np

from fastroc._text import interval_name

from .layers import Layers
from .style import GUIDE, Legend, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_over_time(ax: "Axes", markers: list[Layers]) -> None:
    legend = Legend(ax)
    ax.axhline(0.5, **GUIDE)
    for marker in markers:
        table, style = marker.over_time, legend.next_style()
        if table is None:
            raise marker.lacks("a plot against time", "`auc_ci` for a list of horizons")
        times, estimate, low, high = np.array(
            [table.horizon, table.estimate, table.low, table.high]
        )[:, np.argsort(table.horizon)]
        ax.fill_between(times, low, high, color=style.colour, alpha=0.15, linewidth=0)
        (line,) = ax.plot(times, estimate, **style.line, marker=style.shape, markersize=4)
        legend.add(line, marker.name)
        frame(ax, "Horizon", f"AUC (pointwise {interval_name(table)})")
    ax.set_ylim(min(0.45, ax.get_ylim()[0]), 1.005)
    legend.draw("lower left")
