"""Choose a figure for some results, and the axes to draw it on."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from fastroc._docs import documented
from fastroc._errors import InputError, InputTypeError
from fastroc._extras import needs_extra
from fastroc._input.options import choice, integer
from fastroc._input.statistic import Range, read_area
from fastroc._stats.result import Record

from .curves import draw_precision_recall, draw_roc
from .dots import draw_dots
from .fonts import add_fallbacks
from .forest import draw_forest
from .layers import Layers, read_layers
from .over_time import draw_over_time
from .panels import draw_selection, draw_sizes
from .power import draw_power
from .scores import draw_distributions, draw_thresholds
from .volcano import draw_volcano

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Kind: TypeAlias = Literal[
    "roc",
    "distributions",
    "thresholds",
    "precision-recall",
    "forest",
    "volcano",
    "dots",
    "power",
    "time",
    "size",
    "selection",
]
Layered: TypeAlias = Record | Sequence[Record]

# How each kind is drawn, and the keywords that it takes.
_KINDS: dict[str, tuple[Callable[..., None], tuple[str, ...]]] = {
    "roc": (draw_roc, ("area", "threshold")),
    "distributions": (draw_distributions, ("threshold",)),
    "thresholds": (draw_thresholds, ("threshold",)),
    "precision-recall": (draw_precision_recall, ("threshold",)),
    "forest": (draw_forest, ("top",)),
    "volcano": (draw_volcano, ("top",)),
    "dots": (draw_dots, ("top",)),
    "power": (draw_power, ()),
    "size": (draw_sizes, ()),
    "selection": (draw_selection, ("top",)),
    "time": (draw_over_time, ()),
}


@documented
def plot(
    results: Layered | Mapping[Any, Layered],
    /,
    kind: Kind | None = None,
    *,
    ax: "Axes | None" = None,
    fpr_range: Range = None,
    tpr_range: Range = None,
    threshold: Any = None,
    top: int = 20,
) -> "Axes":
    """Draw results.

    Parameters
    ----------
    results : result, list or dict
        One result, a list of results about one marker, which are layered in one colour, or a dict
        from names to either.
    kind : str, optional
        By default "roc" for curves and cut-offs, "power" for study plans, "time" for horizons, and
        otherwise "forest". "distributions", "thresholds" and "precision-recall" need a `Roc`,
        "volcano" a screen, "dots" a group screen with effects, and "size" and "selection" a panel.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new pyplot figure.
    fpr_range, tpr_range : (float, float), optional
        Shade a partial area.
    threshold : float, optional
        Mark a score, in place of a layered cut-off.
    top : int
        The most markers to list in a forest plot, or to name in a volcano plot.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    {study}
    >>> axes = fastroc.plot([fastroc.roc(y, X[:, 0]), fastroc.band(y, X[:, 0])])
    >>> axes.get_ylabel()
    'Sensitivity'
    """
    markers = read_layers(results)
    name = _default_kind(markers) if kind is None else choice("kind", kind, _KINDS)
    draw, takes = _KINDS[name]
    options = {
        "area": read_area(fpr_range, tpr_range),
        "threshold": threshold,
        "top": integer("top", top, 0 if name == "volcano" else 1, 1000),
    }
    if "area" not in takes and (fpr_range is not None or tpr_range is not None):
        raise InputError(
            None, f"a {name!r} plot has no partial area", "drop {fpr_range} and {tpr_range}"
        )
    if "threshold" not in takes and threshold is not None:
        raise InputError(None, f"a {name!r} plot has no threshold to mark", "drop {threshold}")
    arguments = {keyword: options[keyword] for keyword in takes}

    with needs_extra("plot", "Plotting"):
        from matplotlib.axes import Axes
    if ax is not None:
        if not isinstance(ax, Axes):
            raise InputTypeError("ax", f"is a {type(ax).__name__}", "pass one Matplotlib Axes")
        draw(ax, markers, **arguments)
        add_fallbacks(ax)
        return ax

    from matplotlib import pyplot

    size = (4.8, 4.8) if name in ("roc", "precision-recall") else (6.0, 4.4)
    figure, fresh = pyplot.subplots(figsize=size, layout="constrained")
    try:
        draw(fresh, markers, **arguments)
        add_fallbacks(fresh)
    except BaseException:
        pyplot.close(figure)
        raise
    if name in ("forest", "selection"):
        figure.set_size_inches(7.0, 1.1 + 0.22 * len(fresh.get_yticks()))
    return fresh


def _default_kind(markers: list[Layers]) -> str:
    if any(marker.plan for marker in markers):
        return "power"
    if any(marker.over_time for marker in markers):
        return "time"
    return "roc" if any(marker.has_curve for marker in markers) else "forest"
