"""Estimates with their intervals, a row for each."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._stats.auc_ci import AucInterval
from fastroc._stats.comparing.comparison import Comparison
from fastroc._stats.comparing.delong import Delong
from fastroc._stats.screening.screen_table import Screen
from fastroc._stats.screening.select_best import Selection
from fastroc._text import interval_name

from .layers import Area, Layers, only
from .screens import for_each_group, points_down, row_name
from .style import GUIDE, SMALL, Style, frame
from .text import LITERAL, quantity, shorten, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Rows(NamedTuple):
    """`values` is rows × (estimate, low, high). `total` counts the rows before `top` applied."""

    names: list[str]
    values: Array
    quantity: str
    total: int
    null: float | None = 0.5


def draw_forest(ax: "Axes", markers: list[Layers], top: int) -> None:
    if any(marker.table for marker in markers):
        table = only(markers, "a forest plot of a table").table
        assert table is not None
        rows = _table_rows(table, top)
    elif len(markers) == 1 and markers[0].interval and markers[0].interval.strata:
        rows = _strata_rows(markers[0].interval, top)
    else:
        rows = _named_rows(markers)
    (estimate, low, high), y, style = rows.values.T, np.arange(len(rows.names)), Style.number(0)
    if rows.null is not None:
        ax.axvline(rows.null, **GUIDE)
    # An open end has nothing to be drawn to, so it runs to the furthest number on show.
    shown = np.r_[rows.values[np.isfinite(rows.values)], rows.null or 0]
    ax.hlines(y, *np.clip([low, high], shown.min(), shown.max()), color=style.colour, linewidth=1.3)
    ax.plot(estimate, y, color=style.colour, linestyle="none", marker="s", markersize=4)
    part = f"; top {len(y)} of {rows.total:,}" if len(y) < rows.total else ""
    frame(ax, rows.quantity + part, "")
    ax.set_yticks(y, rows.names, **LITERAL)
    ax.set_ylim(len(y) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    for row, values in enumerate(rows.values):
        ax.annotate(
            with_interval(*values),
            (1, row),
            (6, 0),
            xycoords=ax.get_yaxis_transform(),
            textcoords="offset points",
            va="center",
            fontsize=SMALL,
        )


def _named_rows(markers: list[Layers]) -> Rows:
    areas = []
    for marker in markers:
        area = marker.area or (Area.of(marker.smooth) if marker.smooth else None)
        if area is None:
            raise marker.lacks("a forest plot", "`screen`, `auc_ci`, `roc` or `compare`")
        areas.append(area)
    values = np.array([(area.estimate, area.low, area.high) for area in areas])
    label = ", ".join(dict.fromkeys(f"{area.name} ({area.interval})" for area in areas))
    null = 0.5 if all(area.name != "Partial AUC" for area in areas) else None
    return Rows([marker.name for marker in markers], values, label, len(areas), null)


def _strata_rows(result: AucInterval, top: int) -> Rows:
    """The weightiest strata, and then their mean."""
    table = result.strata
    assert table is not None
    order = np.sort(np.argsort(-table.weight, kind="stable")[:top])
    values = np.column_stack([table.auc, table.low, table.high])[order].tolist()
    values += [[result.estimate, result.low, result.high], [result.unadjusted_auc, np.nan, np.nan]]
    names = [*map(shorten, table.stratum[order]), "Within strata", "Unadjusted"]
    return Rows(
        names, np.array(values), f"{quantity(result)} ({interval_name(result)})", len(table.auc) + 2
    )


def _table_rows(table: Screen | Comparison | Delong | Selection, top: int) -> Rows:
    if isinstance(table, Screen):
        best = table.top(for_each_group(table, top))
        values = np.column_stack([each.ravel() for each in (best.auc, best.low, best.high)])
        down = points_down(best).ravel()
        names = [row_name(best, row) + " (lower)" * bool(down[row]) for row in range(len(down))]
        return Rows(names, values, f"{quantity(table)} ({interval_name(table)})", table.auc.size)
    if isinstance(table, Comparison):
        pairs = table.pairs
        order = np.sort(np.argsort(pairs.pvalue, kind="stable")[:top])
        values = np.column_stack([pairs.difference, pairs.low, pairs.high])[order]
        names = [f"{shorten(pairs.first[row])} − {shorten(pairs.second[row])}" for row in order]
        return Rows(names, values, f"Difference ({interval_name(table)})", len(pairs.first), 0.0)
    order = np.argsort(-table.auc, kind="stable")[:top]
    auc, names = table.auc[order], [shorten(name) for name in table.marker[order]]
    if isinstance(table, Delong):
        values = np.column_stack([auc, auc - table.se[order], auc + table.se[order]])
        return Rows(names, values, f"{quantity(table)} (± 1 standard error)", len(table.auc))
    names = [
        name + " *" * bool(held) for name, held in zip(names, table.contenders[order], strict=True)
    ]
    values = np.column_stack([auc, np.full((len(auc), 2), np.nan)])
    return Rows(names, values, f"{quantity(table)} (* may be the best)", len(table.auc))
