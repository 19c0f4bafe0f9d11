"""Figures to explore, as the plain data that `figures.js` draws with Plotly."""

import importlib.util
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import fastroc

from . import text as show

# A curve of any length is drawn through about this many of its own points.
_STEPS = 1500
_MOST_DOTS = 4000


@dataclass(frozen=True)
class Chart:
    caption: str
    kind: str
    data: dict[str, Any]


def plotly_script() -> Path:
    """Importing Plotly would be slow, and only its script is wanted."""
    spec = importlib.util.find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(name="plotly")
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def curves_chart(curves: Mapping[str, fastroc.Roc], prevalence: float | None = None) -> Chart:
    series = [{"name": name, **_points(curve)} for name, curve in curves.items()]
    return Chart("Explore the curves", "curves", {"series": series, "prevalence": prevalence})


def _points(curve: fastroc.Roc) -> dict[str, Any]:
    """Counts are exact at every point that is kept, and Youden's best is one of them."""
    kept, best = np.arange(len(curve.tp)), int(np.argmax(curve.tpr - curve.fpr))
    if len(kept) > _STEPS:
        after = np.searchsorted(curve.fpr + curve.tpr, np.linspace(0, 2, _STEPS // 2))
        kept = np.unique(np.clip([*after, *after - 1, best, kept[-1]], 0, kept[-1]))
    rules = [show.rule(each, curve.direction) for each in curve.thresholds[kept].tolist()]
    return {
        "auc": show.decimal(curve.auc),
        "tp": curve.tp[kept].tolist(),
        "fp": curve.fp[kept].tolist(),
        "rules": ["nobody", *rules[1:]] if curve.strata is None else None,
        "start": int(kept.searchsorted(best)),
    }


def volcano_chart(screen: fastroc.Screen, quantity: str) -> Chart:
    """The most significant markers, and an even sample of the rest."""
    order = np.argsort(screen.log10_pvalue, kind="stable")[: np.count_nonzero(screen.pvalue >= 0)]
    first, rest = np.split(order, [_MOST_DOTS // 2])
    rows = np.r_[first, rest[:: max(1, 2 * len(rest) // _MOST_DOTS)]]
    is_turned = not isinstance(screen.direction, str) and screen.direction[rows] == "lower"
    data = {
        "names": list(map(str, screen.marker[rows])),
        "auc": np.where(is_turned, 1 - screen.auc[rows], screen.auc[rows]).round(4).tolist(),
        "evidence": np.minimum(-screen.log10_pvalue[rows], 1e6).round(3).tolist(),
        "adjusted": list(map(show.equals, screen.adjusted_pvalue[rows])),
        "found": (screen.adjusted_pvalue[rows] <= 1 - screen.confidence_level).tolist(),
        "quantity": quantity,
    }
    part = f" ({len(rows):,} of {len(order):,})" * (len(rows) < len(order))
    return Chart(f"Explore the markers{part}", "volcano", data)
