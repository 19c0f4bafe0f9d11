"""Each group's best markers across all groups: size for detection, shade for the mean."""

from typing import TYPE_CHECKING

import numpy as np

from fastroc._errors import InputError
from fastroc._stats.screening.group_screen import GroupScreen

from .layers import Layers, only
from .screens import for_each_group
from .style import SMALL, frame, size_in_points
from .text import LITERAL, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GROUPS = 60


def draw_dots(ax: "Axes", markers: list[Layers], top: int) -> None:
    table = only(markers, "a dot plot").table
    if not isinstance(table, GroupScreen) or table.mean is None or table.detected is None:
        raise InputError(None, "a dot plot needs a result of `screen_groups`", "set {effects}")
    if table.marker.ndim > 1 or len(table.group) > _MOST_GROUPS:
        remedy = "pass the whole table, or fewer {groups}"
        raise InputError(
            None, f"a dot plot needs every marker in up to {_MOST_GROUPS} groups", remedy
        )
    shown = list(dict.fromkeys(table.ranked()[:, : for_each_group(table, top)].ravel()))
    means, detected = table.mean[:, shown], table.detected[:, shown]
    least, most = np.fmin.reduce(means), np.fmax.reduce(means)
    y, x = np.indices(means.shape)
    width, height = size_in_points(ax)
    area = min(0.7 * width / len(shown), 0.7 * height / len(means), 16) ** 2
    dots = ax.scatter(
        x,
        y,
        area * detected,
        (means - least) / np.where(most > least, most - least, 1),
        cmap="Blues",
        vmin=0,
        vmax=1,
        edgecolors="0.4",
        linewidths=0.4,
    )
    frame(ax, "", "")
    ax.set_xticks(
        range(len(shown)), list(map(shorten, table.marker[shown])), rotation=90, **LITERAL
    )
    ax.set_yticks(range(len(means)), list(map(shorten, table.group)), **LITERAL)
    ax.set(xlim=(-0.7, len(shown) - 0.3), ylim=(len(means) - 0.3, -0.7))
    bar = ax.figure.colorbar(
        dots, ax=ax, shrink=0.5, ticks=[0, 1], format=lambda at, _: "Most" if at else "Least"
    )
    bar.set_label("Mean among the groups", size=SMALL)
    bar.ax.tick_params(labelsize=SMALL)
    rates = 0.25, 0.5, 1
    keys = [ax.scatter([], [], area * rate, "0.6") for rate in rates]
    labels = [f"{rate:.0%}" + " detected" * (rate == 1) for rate in rates]
    ax.legend(
        keys,
        labels,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        frameon=False,
        fontsize=SMALL,
    )
