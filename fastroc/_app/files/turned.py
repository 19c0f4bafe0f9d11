"""Tables with a row for each marker and a column for each sample."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from fastroc._app.names import find, fold, numbered, tidy

from .numeric import read_numbers
from .scores import FrameScores
from .table import HEAD_ROWS, Table, holds_numbers

# Rows of codes among these first ones may be labels, as well as markers.
_LEADING = 3


def row_names(table: Table, marker_id: str | None) -> tuple[list[str], list[str]]:
    """From the first column by default, with a remark on any that repeat."""
    column = (
        table.frame.columns[0]
        if marker_id is None
        else find(marker_id, table.frame.columns, "marker_id")
    )
    cells = table.as_written([column])[column].cast(pl.String)
    return numbered(
        tidy(cell or "") or f"(row {row})" for cell, row in zip(cells, table.rows, strict=True)
    )


def names_a_row(table: Table, name: str) -> bool:
    if fold(name) in map(fold, table.frame.columns):
        return False
    first = table.frame.to_series(0).cast(pl.String)
    return bool((first.str.strip_chars().str.to_lowercase() == name.strip().lower()).any())


def label_rows(
    table: Table, names: list[str], wanted: Sequence[str], marker_id: str | None
) -> Table:
    """A table of the samples, from the rows that are `wanted` or hold words.

    Samples are the columns that have a label in the first of those, which annotations have not.
    """
    columns = [name for name in table.frame.columns[1:] if name != marker_id]
    head = table.frame[columns].head(HEAD_ROWS).cast(pl.String).fill_null("").rows()
    place = {fold(name): at for at, name in reversed(list(enumerate(names)))}
    rows = [
        names.index(name) if name in names else place[fold(name)]
        for name in wanted
        if fold(name) in place
    ]
    rows += [at for at, cells in enumerate(head) if not holds_numbers(cells)]
    rows = list(dict.fromkeys([*rows, *range(min(_LEADING, len(head)))]))
    cells = table.as_written(columns)[rows].cast(pl.String).fill_null("")
    is_sample = pl.Series([bool(cell.strip()) for cell in cells.row(0)])
    frame = cells.transpose(
        include_header=True, header_name="(sample)", column_names=[names[at] for at in rows]
    )
    about = Table(frame, range(2, len(frame) + 2), table.notes, is_workbook=table.is_workbook)
    return about.filter(is_sample)


def in_rows(
    table: Table, names: list[str], samples: list[str], decimal: str | None
) -> tuple[FrameScores, list[str]]:
    """The markers of the `samples`, in their order, and the rows that hold no numbers."""
    row_of = dict(zip(names, table.rows, strict=True))
    by_sample = read_numbers(table, table.frame[samples], decimal)
    is_plain = set(by_sample.frame.dtypes) == {pl.Float64} and not (
        by_sample.faults or by_sample.beyond
    )
    if is_plain and by_sample.frame.width == len(samples):
        numbers = replace(by_sample, frame=by_sample.frame.transpose(column_names=names))
    else:
        # Faults, limits and exact integers belong to markers, so read the text that way round.
        text = table.as_written(samples).cast(pl.String).transpose(column_names=names)
        numbers = read_numbers(
            Table(text, range(len(text)), []), text, decimal or by_sample.decimal
        )

    def place(name: str, index: int) -> str:
        return f"row {row_of[name]:,}, sample {samples[index]!r}"

    empty = sorted(set(names).difference(numbers.frame.columns))
    return FrameScores(numbers, numbers.frame.columns, place), empty
