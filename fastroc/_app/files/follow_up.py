"""Read an outcome that has times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

import fastroc
from fastroc._app.names import listing
from fastroc._errors import InputError

from .classes import Classes, choose_classes
from .labels import as_number, find_label, names


@dataclass(frozen=True)
class FollowUp:
    """What is asked of the times in the column `time`."""

    time: str
    horizons: Sequence[float] = ()
    cause: str | None = None
    until: float | None = None
    weighting: Any = "harrell"

    def outcome(self, times: pl.Series, y: pl.Series) -> "fastroc.Survival":
        outcome = fastroc.Survival(times, y, until=self.until, weighting=self.weighting)
        if not (horizons := list(self.horizons)):
            return outcome
        cause = self.cause and find_label(self.cause, names(y), "cause")
        return outcome.at(horizons if horizons[1:] else horizons[0], cause=cause)

    def classes(self, y: pl.Series, positive: Sequence[str], negative: Sequence[str]) -> Classes:
        """The events as cases, and the censored as controls."""
        labels = names(y)
        codes = {as_number(label): label for label in labels}
        if self.cause is None and len(labels) > 2 and not (positive and negative):
            remedy = "name the events with {positive} and the censored with {negative}, "
            remedy += "or for competing risks give {cause} and {horizon}"
            raise InputError("outcome", f"{y.name!r} holds {listing(labels)}", remedy)
        if self.cause is None:
            is_all_events = len(labels) == 1 and (1 in codes or list(positive) == labels)
            return (
                Classes(y, labels, [], [], [])
                if is_all_events
                else choose_classes(y, positive, negative)
            )
        if positive or not self.horizons:
            raise InputError(
                "cause", "names the event at a horizon", "give {horizon}, and no {positive}"
            )
        censored = [find_label(each, labels, "negative") for each in negative]
        if not censored and 0 not in codes:
            raise InputError(
                "outcome", f"{y.name!r} has no 0 for censoring", "name the censored with {negative}"
            )
        return Classes(y, [find_label(self.cause, labels, "cause")], censored or [codes[0]], [], [])
