"""Sort whatever callers pass into the results about each marker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fastroc._errors import InputError, InputTypeError
from fastroc._stats.auc_ci import AucInterval, AucOverTime
from fastroc._stats.band import Band
from fastroc._stats.bootstrap import Bootstrap
from fastroc._stats.comparing.comparison import Comparison
from fastroc._stats.comparing.delong import Delong
from fastroc._stats.cutoffs.evaluate import Evaluation
from fastroc._stats.panels.result import Panel
from fastroc._stats.planning.plans import StudyPlan
from fastroc._stats.roc import Roc
from fastroc._stats.screening.screen_table import Screen
from fastroc._stats.screening.select_best import Selection
from fastroc._stats.smoothing.smooth import Smooth
from fastroc._text import interval_name

from .text import quantity, shorten, with_interval

_SLOTS: dict[str, tuple[type, ...]] = {
    "roc": (Roc,),
    "interval": (AucInterval,),
    "bootstrap": (Bootstrap,),
    "band": (Band,),
    "cutoff": (Evaluation,),
    "smooth": (Smooth,),
    "table": (Screen, Comparison, Delong, Selection),
    "plan": (StudyPlan,),
    "panel": (Panel,),
    "over_time": (AucOverTime,),
}


class Area(NamedTuple):
    name: str
    estimate: float
    low: float
    high: float
    interval: str

    @classmethod
    def of(cls, result: Roc | Smooth | Panel | AucInterval | Bootstrap) -> "Area":
        estimate = result.auc if isinstance(result, Roc | Smooth | Panel) else result.estimate
        is_partial = isinstance(result, Bootstrap) and result.statistic == "partial_auc"
        name = "Partial AUC" if is_partial else quantity(result)
        return cls(name, estimate, result.low, result.high, interval_name(result))

    def __str__(self) -> str:
        return f"{self.name} {with_interval(self.estimate, self.low, self.high, self.interval)}"


@dataclass(frozen=True)
class Layers:
    """The results that share a name and a colour. `name` is empty if none was given."""

    name: str
    roc: Roc | None = None
    interval: AucInterval | None = None
    bootstrap: Bootstrap | None = None
    band: Band | None = None
    cutoff: Evaluation | None = None
    smooth: Smooth | None = None
    table: Screen | Comparison | Delong | Selection | None = None
    plan: StudyPlan | None = None
    panel: Panel | None = None
    over_time: AucOverTime | None = None

    @property
    def has_curve(self) -> bool:
        return any((self.roc, self.band, self.cutoff, self.smooth, self.panel))

    @property
    def area(self) -> Area | None:
        """The empirical area, with an interval that was asked for in preference to the curve's."""
        resampled = self.bootstrap if self.bootstrap and self.bootstrap.at is None else None
        source = resampled or self.interval or self.roc or self.panel
        return Area.of(source) if source else None

    def label(self, detail: object) -> str:
        return ": ".join(str(part) for part in (self.name, detail) if part)

    def need_roc(self, purpose: str) -> Roc:
        if self.roc is None:
            raise self.lacks(purpose, "`roc`")
        if self.roc.strata is not None:
            raise InputError(None, f"{purpose} needs one threshold for all", "leave out {strata}")
        return self.roc

    def marked(self, threshold: Any) -> Any:
        """The threshold to mark, or None."""
        if threshold is not None or self.cutoff is None:
            return threshold
        # NaN is the threshold beyond an infinite score, which has no place on an axis.
        chosen = self.cutoff.threshold
        return chosen if chosen == chosen else None

    def lacks(self, purpose: str, functions: str) -> InputError:
        where = f" for {self.name!r}" if self.name else ""
        return InputError(
            None, f"{purpose} needs a result of {functions}", "pass one{where}", where=where
        )


def read_layers(results: object) -> list[Layers]:
    named = results if isinstance(results, Mapping) else {"": results}
    markers = [_read_marker(shorten(name), layered) for name, layered in named.items()]
    if not markers:
        raise InputError("results", "is empty", "pass at least one result")
    return markers


def only(markers: list[Layers], purpose: str) -> Layers:
    if len(markers) > 1:
        raise InputError(
            None, f"{purpose} shows one result, not {len(markers)}", "give each its own axes"
        )
    return markers[0]


def _read_marker(name: str, layered: object) -> Layers:
    slots: dict[str, Any] = {}
    for result in layered if isinstance(layered, list | tuple) else [layered]:
        found = type(result).__name__
        slot = next((slot for slot, types in _SLOTS.items() if isinstance(result, types)), None)
        if slot is None:
            raise InputTypeError(
                "results",
                f"holds a {found}, which has no figure",
                "pass a result such as `roc(y, x)`, a list of results about one marker, or a dict "
                "of either",
            )
        if slot in slots:
            raise InputError(
                None,
                f"a list holds results about one marker, but this has a second {found}",
                "pass a dict of name: result to draw several",
            )
        slots[slot] = result
    if not slots:
        raise InputError("results", "holds an empty list", "pass at least one result")
    if len(slots) > 1 and slots.keys() & {"table", "plan", "over_time", "panel"}:
        raise InputError(
            None, "a table, a panel or a study plan cannot be layered", "plot it alone"
        )
    if len(slots) > 1 and len({result.direction for result in slots.values()}) > 1:
        raise InputError(
            None, "the results in a list differ in `direction`", "give them all the same"
        )
    return Layers(name, **slots)
