"""A file's cells under their header, and how to find that header."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from fastroc._app.names import refuse_duplicates, tidy

# The header is sought among this many rows.
HEAD_ROWS = 60
NO_ROWS = "the file has no rows of data under its header"
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,eE+-]*\s*|NA")
# What pandas, the tidyverse and Arrow call a column that had no name.
_PLACEHOLDER = re.compile(r"Unnamed: \d+|\.\.\.\d+|__index_level_\d+__")


@dataclass(frozen=True)
class Table:
    """`rows` numbers the rows as a spreadsheet would. `reread` gives columns as they were typed."""

    frame: pl.DataFrame
    rows: range | pl.Series
    notes: list[str]
    unnamed: Sequence[str] = ()
    reread: Callable[[list[str]], pl.DataFrame] | None = None
    has_semicolons: bool = False

    def as_written(self, names: list[str]) -> pl.DataFrame:
        return self.reread(names) if self.reread else self.frame[names]

    def only(self, name: str) -> "Table":
        return replace(self, frame=self.frame[[name]], unnamed=())

    def without_blanks(self) -> "Table":
        """Drop empty rows, and empty columns that have no name."""
        frame = without(
            self.frame, [name for name in self.unnamed if _blank(self.frame[name]).all()]
        )
        table = replace(self, frame=frame, unnamed=[n for n in self.unnamed if n in frame])
        blank = pl.repeat(True, len(frame), eager=True)
        # The last columns tend to be numbers, which settle the matter soonest.
        for column in map(frame.to_series, reversed(range(frame.width))):
            blank &= _blank(column)
            if not blank.any():
                break
        if blank.all():
            raise ValueError(NO_ROWS)
        if not blank.any():
            return table
        return replace(
            table,
            frame=frame.filter(~blank),
            rows=(~blank).arg_true() + self.rows[0],
            reread=self.reread and (lambda names: self.as_written(names).filter(~blank)),
        )


def without(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """As `drop`, which plans a query, and that is slow for thousands of columns."""
    if len(names) > 100:
        return frame.drop(names)
    frame = frame.clone()
    for name in names:
        frame.drop_in_place(name)
    return frame


def _blank(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return (column.str.strip_chars() == "").fill_null(True)
    return column.is_null()


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def find_header(head: Sequence[Sequence[str]]) -> int:
    """The index of the header: the first row that is about as full as the rows of data."""
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    if not any(filled):
        raise ValueError("the file is empty")
    full = [index for index, count in enumerate(filled) if 2 * count > max(filled)]
    header = full[0]
    for index in full[1:]:
        if any(map(is_number, head[index])):
            break
        # A fuller row of words shows that the one above was a title.
        if filled[index] > filled[header] and any(map(is_number, head[full[-1]])):
            header = index
    return header


def name_columns(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """A name for every column, and those among them that the file did not give."""
    given = ["" if _PLACEHOLDER.fullmatch(cell) else tidy(cell) for cell in header]
    names = [name or f"(column {number})" for number, name in enumerate(given, 1)]
    refuse_duplicates(names, "column names")
    return names, [name for name, own in zip(names, given, strict=True) if not own]
