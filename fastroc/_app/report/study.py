"""The data and choices that all sections share, and the screen that picks their markers."""

import functools
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

import fastroc
from fastroc._app.files.dataset import Selection
from fastroc._errors import InputError

_DESIGN = {
    "cluster": "Rows that share a value of “{}” were treated as a cluster",
    "frequency": "Each row stood for the number of subjects in “{}”",
    "sample_weight": "Rows were weighted by the sampling weights in “{}”",
    "donor": "Rows that share a value of “{}” were treated as one donor's cells",
    "strata": "Cases were compared only with controls that share their value of “{}”",
    "time": "Times of follow-up were those of “{}”",
    "by": "The groups compared were those of “{}”",
}


@dataclass(frozen=True, kw_only=True)
class Study:
    """`rule` holds `fastroc.cutoff`'s criterion and options, and `area` the range of a partial AUC.

    `screening` and `panel` hold further keywords of `fastroc.screen` and `fastroc.panel`. Reports
    state the `seed`.
    """

    selection: Selection
    seed: int = field(default_factory=lambda: secrets.randbelow(10**9))
    direction: Any = "higher"
    confidence_level: float = 0.95
    n_resamples: int = 2000
    top: int = 5
    workers: int | None = None
    progress: Callable[[float], object] | None = None
    rule: dict[str, Any] = field(default_factory=dict)
    area: dict[str, Any] = field(default_factory=dict)
    screening: dict[str, Any] = field(default_factory=dict)
    panel: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        for name, least in ("top", 1), ("n_resamples", 0), ("seed", 0):
            if getattr(self, name) < least:
                raise InputError(
                    name, f"is {getattr(self, name)}", "pass {least} or more", least=least
                )

    @property
    def options(self) -> dict[str, Any]:
        own = {"direction": self.direction, "workers": self.workers, "progress": self.progress}
        return self.selection.options | self.selection.adjustment | own

    @property
    def unadjusted(self) -> "Study":
        """For thresholds, which are scores as they were measured."""
        if not self.selection.adjustment:
            return self
        options, donor = self.selection.options, self.selection.adjustment.get("donor")
        options = options if donor is None else options | {"cluster": donor}
        bare = replace(self, selection=replace(self.selection, options=options, adjustment={}))
        vars(bare).update(screen=self.screen, directions=self.directions)
        return bare

    @property
    def quantity(self) -> str:
        return "AUC" if self.selection.has_curves else "C-index"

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
        return fastroc.screen(self.selection.outcome, self.selection.X, rng=self.seed, **keywords)

    @functools.cached_property
    def everyone(self) -> fastroc.AucInterval:
        """The counts for a marker that is never missing."""
        y = self.selection.y
        return fastroc.auc_ci(
            self.selection.outcome,
            np.zeros(len(y)),
            **self.selection.options,
            **self.selection.adjustment,
        )

    @functools.cached_property
    def ranked(self) -> fastroc.Screen:
        return self.screen.top(len(self.screen.auc))

    @functools.cached_property
    def directions(self) -> dict[str, str]:
        """Each marker's direction, as it was chosen or as the screen found it."""
        markers = self.selection.markers
        return dict(
            zip(markers, np.broadcast_to(self.screen.direction, len(markers)).tolist(), strict=True)
        )

    @functools.cached_property
    def leaders(self) -> list[str]:
        """The `top` markers."""
        defined = ~np.isnan(self.ranked.auc)
        # One scarce marker would leave a paired comparison of them all with a handful of subjects.
        sound = defined & ~self.ranked.scarce
        if not defined.any():
            raise ValueError("no marker has scores for both classes; check the missing values")
        return list(self.ranked.marker[sound if sound.any() else defined][: self.top])

    def points_away(self, name: str) -> bool:
        """Whether a marker's whole interval lies below chance."""
        return bool(self.screen.high[self.selection.markers.index(name)] < 0.5)

    def on_marker(self, analysis: Callable[..., Any], name: str, **keywords: Any) -> Any:
        options = self.options | {"direction": self.directions[name]} | keywords
        return analysis(self.selection.outcome, self.selection.column(name), **options)

    def complete(self, names: list[str]) -> "Study":
        """The study of the subjects that have all of these scores."""
        selection = self.selection
        if selection.options["nan_policy"] == "raise":
            return self
        scores = [pl.Series(selection.column(name)).cast(pl.Float64) for name in names]
        has_all = pl.all_horizontal([each.is_not_nan().fill_null(False) for each in scores])
        y = pl.select(pl.when(has_all).then(selection.y)).to_series()
        own = replace(selection, y=y, X=selection.subset(names), markers=names)
        return replace(
            self, selection=own, direction=[self.directions[n] for n in names], screening={}
        )

    @property
    def design_methods(self) -> list[str]:
        """What the results cannot say of their method: the columns behind it."""
        roles = self.selection.roles
        said = [text.format(roles[key]) for key, text in _DESIGN.items() if key in roles]
        if self.direction == "auto":
            said.append("Each marker's direction was chosen from the data, which raises weak AUCs")
        if self.selection.options["nan_policy"] == "omit":
            said.append("Missing values were left out")
        return said
