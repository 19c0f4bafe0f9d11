"""A file's cells under their header, and how to find that header."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import polars as pl

from fastroc._app.names import fold, refuse_duplicates, tidy

from .labels import MISSING

# The header is sought among this many rows.
HEAD_ROWS = 60
# A column with more values than this is not one of classes.
_CLASSES = 10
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
    # Its numbers have decimal points, whatever mark its text uses.
    is_workbook: bool = False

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
            notes=[*self.notes, f"empty rows skipped: {blank.sum():,}"],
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


def holds_numbers(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if fold(cell) not in MISSING]
    return 2 * sum(map(is_number, filled)) > len(filled)


def refuse_no_header(header: Sequence[str], body: Sequence[Sequence[str]], row: int) -> None:
    """Stop if the header could be a subject: it has numbers, and a class, where they have."""
    numbers, has_words, has_class = [], False, False
    for cell, *cells in zip_longest(header, *body, fillvalue=""):
        if not holds_numbers(cells):
            has_words = has_words or any(map(str.strip, cells))
        elif fold(cell) not in MISSING:
            if not is_number(cell):
                return
            numbers.append(cell.strip())
        has_class |= fold(cell) not in MISSING and cell in cells and len(set(cells)) <= _CLASSES
    # pandas numbers the columns that have no names.
    counted = len(numbers) > 2 and numbers in (
        [str(first + at) for at in range(len(numbers))] for first in (0, 1)
    )
    if numbers and not counted and (has_class or not has_words):
        raise ValueError(
            f"the file has no header: row {row:,} looks like the rows under it; add a row of "
            "column names, or if these are the names, start them with a letter"
        )


def name_columns(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """A name for every column, and those among them that the file did not give."""
    given = ["" if _PLACEHOLDER.fullmatch(cell) else tidy(cell) for cell in header]
    names = [name or f"(column {number})" for number, name in enumerate(given, 1)]
    refuse_duplicates(names, "column names")
    return names, [name for name, own in zip(names, given, strict=True) if not own]
