"""The data and choices that all sections share, and the screen that picks their markers."""

import functools
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastroc
from fastroc._app.files.dataset import Selection
from fastroc._app.ranking import by_auc, is_scarce


@dataclass(frozen=True, kw_only=True)
class Study:
    """`rule` holds `fastroc.cutoff`'s criterion and options, and `area` the range of a partial AUC.

    `screening` holds further keywords of `fastroc.screen`. Reports state the `seed`.
    """

    selection: Selection
    seed: int = field(default_factory=lambda: secrets.randbelow(10**9))
    direction: Any = "higher"
    confidence_level: float = 0.95
    n_resamples: int = 2000
    top: int = 5
    workers: int | None = None
    rule: dict[str, Any] = field(default_factory=dict)
    area: dict[str, Any] = field(default_factory=dict)
    screening: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, least in ("top", 1), ("n_resamples", 0), ("seed", 0):
            if getattr(self, name) < least:
                raise ValueError(f"`{name}` is {getattr(self, name)}; pass {least} or more")

    @property
    def options(self) -> dict[str, Any]:
        return {**self.selection.options, "direction": self.direction, "workers": self.workers}

    @property
    def inference(self) -> dict[str, Any]:
        return {"confidence_level": self.confidence_level}

    @property
    def resampling(self) -> dict[str, Any]:
        return {**self.inference, "n_resamples": self.n_resamples, "rng": self.seed}

    @property
    def ranges(self) -> dict[str, Any]:
        return {name: value for name, value in self.area.items() if name != "scale"}

    @functools.cached_property
    def screen(self) -> fastroc.Screen:
        keywords = self.options | self.inference | self.area | self.screening
        return fastroc.screen(self.selection.y, self.selection.X, rng=self.seed, **keywords)

    @functools.cached_property
    def everyone(self) -> fastroc.Roc:
        """The counts for a marker that is never missing."""
        y = self.selection.y
        return fastroc.roc(y, np.zeros(len(y)), **self.selection.options)

    @functools.cached_property
    def order(self) -> NDArray[np.intp]:
        return by_auc(self.screen)

    @functools.cached_property
    def directions(self) -> NDArray[Any]:
        return np.broadcast_to(self.screen.direction, len(self.order))

    @functools.cached_property
    def leaders(self) -> dict[str, str]:
        """The `top` markers, each with the direction that the screen gave it."""
        defined = self.order[~np.isnan(self.screen.auc[self.order])]
        # One scarce marker would leave a paired comparison of them all with a handful of subjects.
        sound = defined[~is_scarce(self.screen)[defined]]
        best = (sound if len(sound) else defined)[: self.top].tolist()
        if not best:
            raise ValueError("no marker has scores for both classes; check the missing values")
        return {self.selection.markers[i]: str(self.directions[i]) for i in best}

    def points_away(self, name: str) -> bool:
        """Whether a marker's whole interval lies below chance."""
        return bool(self.screen.high[self.selection.markers.index(name)] < 0.5)

    def on_marker(self, analysis: Callable[..., Any], name: str, **keywords: Any) -> Any:
        options = self.options | {"direction": self.leaders[name]} | keywords
        return analysis(self.selection.y, self.selection.column(name), **options)
