"""ROC and precision-recall curves."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array
from fastroc._stats.bootstrap import Bootstrap
from fastroc._stats.cutoffs.counts import Counts
from fastroc._stats.strata import StratumPoints

from .layers import Area, Layers
from .score_axis import ScoreAxis
from .style import GUIDE, Legend, Style, unit_square
from .text import rule
from .thinning import RELATIVE, visible_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_STRATA = 50


def draw_roc(ax: "Axes", markers: list[Layers], area: Statistic, threshold: Any) -> None:
    legend = Legend(ax)
    ax.plot([0, 1], [0, 1], **GUIDE)
    for marker in markers:
        if not marker.has_curve:
            raise marker.lacks("a ROC plot", "`roc`, `band`, `smooth` or `cutoff`")
        style, alone = legend.next_style(), len(markers) == 1
        if (curve := _main_curve(marker)) is not None:
            own = marker.area or (marker.smooth and not marker.band and Area.of(marker.smooth))
            legend.add(ax.plot(*curve, **style.line, zorder=3)[0], marker.label(own))
            if alone and marker.roc and marker.roc.strata:
                _draw_strata(ax, marker.roc.strata, legend)
            if not area.is_full_area:
                _shade(ax, *curve, area, style)
        if (smooth := marker.smooth) and (marker.roc or marker.band):
            (line,) = ax.plot(smooth.fpr, smooth.tpr, color=style.colour, linewidth=0.7)
            legend.add(line, marker.label(f"Smooth {Area.of(smooth)}"))
        if band := marker.band:
            fill = ax.fill_between(
                band.fpr, band.low, band.high, color=style.colour, alpha=0.16, linewidth=0
            )
            reach = "simultaneous" if band.simultaneous else "pointwise"
            legend.add(fill, f"{100 * band.confidence_level:g}% {reach} band" if alone else "")
        if marker.bootstrap and marker.bootstrap.at is not None:
            _draw_point_limits(ax, marker.bootstrap, style)
        if cut := _operating_point(marker, threshold):
            text, counts = cut
            tpr, fpr = counts.tp / counts.cases, counts.fp / counts.controls
            # In the legend, cut-offs that lie close together cannot overprint.
            detail = f"{text}: sensitivity {tpr:.2f}, specificity {1 - fpr:.2f}"
            label = f"Cut-off {detail}" if alone and curve is not None else marker.label(detail)
            legend.add(ax.plot([fpr], [tpr], **style.point)[0], label)
    unit_square(ax, "1 − specificity", "Sensitivity")
    legend.draw("lower right")


def draw_precision_recall(ax: "Axes", markers: list[Layers], threshold: Any) -> None:
    legend = Legend(ax)
    for marker in markers:
        curve, style = marker.need_roc("a precision-recall plot"), legend.next_style()
        cases, controls = float(curve.tp[-1]), float(curve.fp[-1])
        # A cut-off may be for another population, and the curve must pass through its point.
        share = marker.cutoff.prevalence if marker.cutoff else cases / (cases + controls)
        points = visible_points(curve, RELATIVE)[1:]
        precision = Counts(curve.tp[points], curve.fp[points], cases, controls, share).ppv
        # Straight lines between points would overstate the area, which steps give exactly.
        (line,) = ax.plot(
            np.r_[0, curve.tpr[points]],
            np.r_[precision[0], precision],
            drawstyle="steps-pre",
            **style.line,
        )
        legend.add(line, f"{marker.name or 'Precision'} at prevalence {share:.3g}")
        ax.axhline(share, **GUIDE)
        if (cut := _operating_point(marker, threshold)) and cut[1].tp + cut[1].fp:
            text, counts = cut
            ppv = Counts(counts.tp, counts.fp, counts.cases, counts.controls, share).ppv
            (point,) = ax.plot([counts.tp / counts.cases], [ppv], **style.point)
            legend.add(point, marker.label(f"Cut-off {text}"))
    unit_square(ax, "Recall (sensitivity)", "Precision (positive predictive value)")
    legend.draw("lower left")


def _draw_strata(ax: "Axes", points: StratumPoints, legend: Legend) -> None:
    """Matched sets, and any other strata too many to tell apart, are left out."""
    starts = np.flatnonzero((points.fpr == 0) & (points.tpr == 0))
    if len(starts) > _MOST_STRATA:
        return
    for fpr, tpr in zip(
        *(np.split(each, starts[1:]) for each in (points.fpr, points.tpr)), strict=True
    ):
        shown = np.unique(np.searchsorted(fpr + tpr, np.linspace(0, 2, 2001)))
        (line,) = ax.plot(fpr[shown], tpr[shown], color="0.65", linewidth=0.6, zorder=2)
    legend.add(line, f"Each of {len(starts)} strata")


def _main_curve(marker: Layers) -> tuple[Array, Array] | None:
    if marker.roc:
        points = visible_points(marker.roc)
        return marker.roc.fpr[points], marker.roc.tpr[points]
    source = marker.band or marker.smooth or marker.panel
    return (source.fpr, source.tpr) if source else None


def _operating_point(marker: Layers, threshold: Any) -> tuple[str, Counts] | None:
    if threshold is not None:
        curve = marker.need_roc("`threshold`")
        at = ScoreAxis(curve).point(threshold)
        counts = Counts(curve.tp[at], curve.fp[at], curve.tp[-1], curve.fp[-1])
        return rule(threshold, curve.direction), counts
    if cut := marker.cutoff:
        counts = Counts(cut.tp, cut.fp, cut.tp + cut.fn, cut.fp + cut.tn)
        return rule(cut.threshold, cut.direction), counts
    return None


def _shade(ax: "Axes", fpr: Array, tpr: Array, area: Statistic, style: Style) -> None:
    """The region under the curve within a range of FPR, or right of it within a range of TPR."""
    along, across = (tpr, fpr) if area.by_cases else (fpr, tpr)
    low, high = area.range
    # Points beyond the range collapse onto its ends, which keeps a step there upright.
    ends = np.interp([low, high], along, across)
    across = np.where(along < low, ends[0], np.where(along > high, ends[1], across))
    fill: Any = ax.fill_betweenx if area.by_cases else ax.fill_between
    base = 1 if area.by_cases else 0
    fill(np.clip(along, low, high), across, base, color=style.colour, alpha=0.28, linewidth=0)


def _draw_point_limits(ax: "Axes", result: Bootstrap, style: Style) -> None:
    look: dict[str, Any] = {"color": style.colour, "linewidth": 1.2}
    if result.statistic == "sensitivity":
        ax.vlines(1 - result.at, result.low, result.high, **look)
    else:
        ax.hlines(result.at, 1 - result.high, 1 - result.low, **look)
