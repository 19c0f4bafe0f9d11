"""A screen's evidence against its effect sizes."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fastroc._stats.screening.screen_table import Screen

from .layers import Layers, only
from .screens import most_significant, points_down, row_name
from .style import GUIDE, INK, Legend, Style, frame, size_in_points
from .text import LITERAL, quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More points than this make a vector file slow to open.
_MOST_VECTOR_POINTS = 5000
_NAME_SIZE = 7

Named: TypeAlias = tuple[str, float, float]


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
    ax.set_ylim(-0.02 * highest, 1.2 * highest)
    frame(ax, quantity(screen) + " of higher scores" * bool(down.any()), "−log₁₀ p")
    order = most_significant(screen, top)
    named = order[tested[order]]
    sides = [
        [(row_name(screen, row), x[row], y[row]) for row in named if (x[row] >= 0.5) == right]
        for right in (False, True)
    ]
    ends = x[tested].min(initial=0.45), x[tested].max(initial=0.55)
    _make_room(ax, ends, sides)
    for end, sign, points in zip(ends, (-1, 1), sides, strict=True):
        _name_points(ax, points, end, sign)
    legend.draw("upper left" if not sides[0] else "upper center" if sides[1] else "upper right")


def _make_room(ax: "Axes", ends: tuple[float, float], sides: list[list[Named]]) -> None:
    """Widen the axis by a margin for each side's names, judging their width by their length."""
    width, _ = size_in_points(ax)
    lengths = (max((len(name) + 5 for name, _, _ in points), default=3) for points in sides)
    left, right = (min(0.6 * _NAME_SIZE * length / width, 0.35) for length in lengths)
    span = (ends[1] - ends[0]) / (1 - left - right)
    low, high = ends[0] - left * span, ends[1] + right * span
    ax.set_xlim(low, high)
    ax.set_xticks([at for at in ax.get_xticks() if max(low, 0) <= round(at, 9) <= min(high, 1)])


def _name_points(ax: "Axes", points: list[Named], end: float, sign: int) -> None:
    """Stack names in the margin beyond `end`, in the order of their points so no lines cross."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    spacing = 1.25 * _NAME_SIZE * (top - bottom) / size_in_points(ax)[1]
    level = np.inf
    for name, x, y in points:
        level = min(level - spacing, y)
        if level < bottom + spacing / 2:
            return
        ax.annotate(
            name,
            (x, y),
            (end + sign * 0.035 * (right - left), level),
            ha="left" if sign > 0 else "right",
            va="center",
            fontsize=_NAME_SIZE,
            color=INK,
            zorder=1,
            arrowprops={
                "arrowstyle": "-",
                "color": "#BBBBBB",
                "linewidth": 0.5,
                "relpos": (0 if sign > 0 else 1, 0.5),
            },
            **LITERAL,
        )
