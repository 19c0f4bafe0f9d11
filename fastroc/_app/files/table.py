"""A file's cells under their header, and how to find that header."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import polars as pl

from fastroc._app.names import fold, listing, refuse_duplicates, tidy

from .labels import MISSING, as_number, thinned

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
    described: Sequence[str] = ()
    # The words that SPSS and Stata keep for a column's codes.
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)

    def as_written(self, names: list[str]) -> pl.DataFrame:
        return self.reread(names) if self.reread else self.frame[names]

    def as_labels(self, name: str) -> pl.Series:
        """The quick reading takes 1.1 and 1.10 for one number, and NA for no label."""
        column = self.frame[name]
        if words := self.value_labels.get(name):
            codes = column.unique().drop_nulls()
            texts = [words.get(code, str(code).removesuffix(".0")) for code in codes]
            return column.replace_strict(codes, texts, default=None, return_dtype=pl.String)
        if not column.has_nulls() and (
            column.dtype == pl.String
            or (column.dtype.is_numeric() and set(thinned(column).unique()) in ({0, 1}, {-1, 1}))
        ):
            return column
        return self.as_written([name])[name]

    def label_for(self, name: str, typed: str) -> str:
        """A code stands for its value label."""
        words = self.value_labels.get(name, {})
        return typed if typed in words.values() else words.get(as_number(typed), typed)

    def filter(self, kept: pl.Series) -> "Table":
        rows = (
            kept.arg_true() + self.rows[0]
            if isinstance(self.rows, range)
            else self.rows.filter(kept)
        )
        reread = self.reread and (lambda names: self.as_written(names).filter(kept))
        return replace(self, frame=self.frame.filter(kept), rows=rows, reread=reread)

    def beside(self, more: pl.DataFrame, key: str) -> "Table":
        """With further columns of text, which like the `key` that joins them are no markers."""

        def reread(names: list[str]) -> pl.DataFrame:
            own = [name for name in names if name not in more]
            return (more.hstack(self.as_written(own)) if own else more)[names]

        frame, described = self.frame.hstack(more), [key, *more.columns]
        return replace(self, frame=frame, reread=self.reread and reread, described=described)

    def noting(self, note: str) -> "Table":
        return replace(self, notes=[*self.notes, note])

    def without_units(self, outcome: str | None) -> "Table":
        """Skip a first row that has words over the numbers, and is of no class."""
        if len(self.frame) < 3 or any(isinstance(cell, int | float) for cell in self.frame.row(0)):
            return self
        units, is_blank = [], True
        for name, first, *cells in zip(
            self.frame.columns,
            *self.frame.head(HEAD_ROWS).cast(pl.String).fill_null("").rows(),
            strict=True,
        ):
            if fold(first) in MISSING:
                continue
            is_blank, is_class = False, first in cells and fold(outcome or name) == fold(name)
            if is_class or is_number(first.lstrip("<>≤≥= ")):
                return self
            units += [first] * holds_numbers(cells)
        if not units and not is_blank:
            return self
        table = self.filter(pl.int_range(len(self.frame), eager=True) > 0)
        return table.noting(
            f"row {self.rows[0]} skipped as units ({listing(dict.fromkeys(units), 3) or 'none'})"
        )

    def only(self, name: str) -> "Table":
        return replace(self, frame=self.frame[[name]], unnamed=(), described=())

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
        return table.filter(~blank).noting(f"empty rows skipped: {blank.sum():,}")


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
        # One with repeats holds labels.
        is_fuller = len(set(map(str.strip, head[index])) - {""}) > filled[header]
        if is_fuller and any(map(is_number, head[full[-1]])):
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
