"""The markers of a table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl

from fastroc._app.names import listing
from fastroc._errors import InputError

from .numeric import Numbers, as_arrays, read_numbers
from .table import Table, without


class Scores(Protocol):
    @property
    def names(self) -> list[str]: ...

    def check(self, names: list[str], needed: pl.Series | None) -> None:
        """Raise if these markers hold an unusable cell, or lack a value in a `needed` row."""

    def remarks(self, names: list[str]) -> list[str]:
        """What a user should know of how these were read."""

    def subset(self, names: list[str]) -> Any: ...

    def column(self, name: str) -> Any: ...

    def pieces(self, names: list[str]) -> Iterator[tuple[Any, Any]]:
        """Some of the stored values at a time, with what they add to each sample's total."""


@dataclass(frozen=True)
class FrameScores:
    """`place` says where in the file a marker's score for a sample is."""

    numbers: Numbers
    names: list[str]
    place: Callable[[str, int], str]

    def check(self, names: list[str], needed: pl.Series | None) -> None:
        if faulty := [name for name in names if name in self.numbers.faults]:
            index, cell = self.numbers.faults[faulty[0]]
            place = self.place(faulty[0], index)
            others = f" (so do {listing(faulty[1:])})" if faulty[1:] else ""
            mark = ", give {decimal}" if re.fullmatch(r"[-\d.,]+", cell) else ""
            raise InputError(
                None,
                f"{faulty[0]!r} holds {cell[:80]!r} in {place}, which is not a number{others}",
                "correct the cell" + mark + ", or use {exclude}",
                place=place,
            )
        if needed is None:
            return
        absent = np.hstack([np.isnan(a) for a in as_arrays(self.subset(names))])
        if absent.any() and (absent := absent & needed.to_numpy()[:, None]).any():
            name = names[column := int(absent.any(axis=0).argmax())]
            place = self.place(name, int(absent[:, column].argmax()))
            raise missing_values(int(absent.sum()), name, place)

    def remarks(self, names: list[str]) -> list[str]:
        found = {name: self.numbers.beyond[name] for name in names if name in self.numbers.beyond}
        return [
            f"Values {side} limit of measurement, which tie {end} the rest: "
            f"{sum(counts.values()):,}, in {listing(counts, 30)}."
            for at, (side, end) in enumerate(
                [("under a lower", "below"), ("over an upper", "above")]
            )
            if (counts := {name: each[at] for name, each in found.items() if each[at]})
        ]

    def subset(self, names: list[str]) -> pl.DataFrame:
        frame = self.numbers.frame
        return frame if names == frame.columns else frame[names]

    def pieces(self, names: list[str]) -> Iterator[tuple[Any, Any]]:
        # A first few often show that the scores are no counts.
        for some in names[:8], names[8:]:
            for values in as_arrays(self.subset(some)) if some else ():
                yield values, np.nansum(values, axis=1)

    def column(self, name: str) -> pl.Series:
        return self.numbers.frame[name]


def missing_values(count: int, name: str, place: str, remedy: str = "") -> InputError:
    found = "1 value is missing," if count == 1 else f"{count:,} values are missing, the first"
    return InputError(
        None,
        f"{found} for {name!r} in {place}",
        "use {omit_missing} to leave such values out" + remedy,
        place=place,
    )


def in_columns(table: Table, decimal: str | None) -> FrameScores:
    frame = without(table.frame, list({*table.unnamed, *table.described}))
    numbers = read_numbers(table, frame, decimal)
    names = [
        column.name
        for column in numbers.frame.get_columns()
        if column.null_count() < len(frame) or column.name in numbers.faults
    ]
    return FrameScores(numbers, names, lambda _, index: f"row {table.rows[index]:,}")
