"""A screen's evidence against its effect sizes."""

from typing import TYPE_CHECKING

import numpy as np

from .._kernels.jit import Array
from .._stats.screen import Screen
from .layers import Layers, only
from .screens import by_significance, points_down, row_name
from .style import GUIDE, INK, SMALL, Legend, Style, frame
from .text import LITERAL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More points than this make a vector file slow to open.
_MOST_VECTOR_POINTS = 5000


def draw_volcano(ax: "Axes", markers: list[Layers], top: int) -> None:
    marker = only(markers, "a volcano plot")
    screen, legend = marker.table, Legend(ax)
    if not isinstance(screen, Screen):
        raise marker.lacks("a volcano plot", "`screen` or `screen_groups`")
    # Markers that were turned round go back to their own side of one half.
    down = points_down(screen)
    x, y = np.where(down, 1 - screen.auc, screen.auc).ravel(), -screen.log10_pvalue.ravel()
    highest = y[np.isfinite(y)].max(initial=1.0)
    y = np.minimum(y, 1.05 * highest)
    tested, alpha = ~np.isnan(x + y), 1 - screen.confidence_level
    found = tested & (screen.adjusted_pvalue.ravel() <= alpha)
    for rows, name, colour, shape in (
        (found, f"Adjusted p ≤ {alpha:.3g}", Style.number(0).colour, "o"),
        (tested & ~found, "Others", "#999999", "x"),
    ):
        (dots,) = ax.plot(
            x[rows],
            y[rows],
            shape,
            color=colour,
            markersize=3,
            markeredgewidth=0.7,
            rasterized=len(x) > _MOST_VECTOR_POINTS,
        )
        legend.add(dots, f"{name} ({np.count_nonzero(rows):,})")
    ax.axvline(0.5, **GUIDE)
    ax.set(xlim=(-0.015, 1.015), ylim=(-0.02 * highest, 1.1 * highest))
    frame(ax, "AUC of higher scores" if down.any() else "AUC", "−log₁₀ p")
    legend.draw("lower left")
    order = by_significance(screen)[:top]
    _name_points(ax, screen, order[tested[order]], x, y)


def _name_points(ax: "Axes", screen: Screen, rows: Array, x: Array, y: Array) -> None:
    """Stack each side's names in the empty middle of the volcano, with lines to their points."""
    bottom, top = ax.get_ylim()
    # The share of the axes' height that a line of text takes.
    spacing = 1.2 * SMALL / (72 * ax.bbox.height / ax.figure.dpi)
    for side in (1, -1):
        level = np.inf
        for row in rows[(x[rows] >= 0.5) == (side > 0)]:
            level = min(level - spacing, (y[row] - bottom) / (top - bottom))
            if level < 0.08:
                break
            ax.annotate(
                row_name(screen, row),
                (x[row], y[row]),
                (x[row] - side * 0.06 if abs(x[row] - 0.5) > 0.3 else x[row] + side * 0.04, level),
                textcoords=ax.get_xaxis_transform(),
                ha="right" if (side > 0) == (abs(x[row] - 0.5) > 0.3) else "left",
                va="center",
                fontsize=SMALL - 1,
                color=INK,
                arrowprops={
                    "arrowstyle": "-",
                    "color": "#BBBBBB",
                    "linewidth": 0.5,
                    "relpos": (float((side > 0) == (abs(x[row] - 0.5) > 0.3)), 0.5),
                },
                **LITERAL,
            )
