"""Tables with a row for each sample and marker."""

import itertools
import re
from collections.abc import Collection, Sequence
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastroc._app.names import find_all, tidy
from fastroc._errors import InputError
from fastroc._text import quoted

from .labels import recoded, spellings
from .numeric import read_numbers
from .scores import FrameScores
from .table import Table

_NAMES_MARKERS = re.compile(
    r"(?i)(.*[ _.-])?(assay|analyte|(bio)?marker|gene|protein|peptide|metabolite|compound|cytokine"
    r"|feature|variable|parameter|measure|probe|target|test)[ _.-]?(name|id|symbol)?"
)
_NAMES_VALUES = re.compile(r"(?i)npx|value|result|conc(entration)?|intensity|expression|ct|cq")
# Widening may leave this many gaps for each row.
_MOST_GAPS = 100


class LongTable(InputError):
    """A long table that was not said to be one."""


def widen(
    table: Table, columns: Sequence[str], decimal: str | None
) -> tuple[Table, FrameScores, list[str]]:
    """A table of the samples, their markers, and the columns that vary within a sample."""
    sample, marker, value = find_all(columns, table.frame.columns, "long")
    if len({sample, marker, value}) < 3:
        raise InputError(
            "long",
            "takes three different columns",
            "name those of the samples, the markers and the values",
        )
    text = table.as_written(table.frame.columns)
    (of_sample, samples), (of_marker, markers) = (_codes(text[n], table) for n in (sample, marker))
    if len(samples) * len(markers) > _MOST_GAPS * len(text):
        raise InputError(
            None, f"few samples in {sample!r} share a marker in {marker!r}", "check {long}"
        )
    index = np.full((len(markers), len(samples)), -1)
    index[of_marker, of_sample] = np.arange(len(text))
    if len(twice := np.flatnonzero(index[of_marker, of_sample] != np.arange(len(text)))):
        at = int(twice[0])
        rows = table.rows[at], table.rows[int(index[of_marker[at], of_sample[at]])]
        raise ValueError(
            f"rows {rows[0]:,} and {rows[1]:,} both hold {markers[of_marker[at]]!r} for "
            f"{samples[of_sample[at]]!r}; keep one value for each sample and marker"
        )
    first = np.unique(of_sample, return_index=True)[1]
    shared = [c.name for c in text if c.eq_missing(c.gather(first[of_sample])).all()]
    about = Table(text[shared][first], pl.Series(table.rows).gather(first), table.notes)

    values = read_numbers(table, table.frame[[value]], decimal)
    cells = text[value].cast(pl.String).gather(pl.Series(index.ravel()).replace(-1, None))
    wide = pl.DataFrame(
        {name: cells.slice(at * len(samples), len(samples)) for at, name in enumerate(markers)}
    )
    numbers = read_numbers(Table(wide, about.rows, []), wide, decimal or values.decimal)

    def place(name: str, at: int) -> str:
        row = int(index[markers.index(name), at])
        return f"sample {samples[at]!r}" + (f", row {table.rows[row]:,}" if row >= 0 else "")

    varying = [name for name in text.columns if name not in (*shared, marker, value)]
    empty = [name for name in markers if name not in numbers.frame]
    return about, FrameScores(numbers, numbers.frame.columns, place), [*varying, *empty]


def _codes(column: pl.Series, table: Table) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's index into the names, which are in the order of their first rows."""
    cells = column.cast(pl.String).fill_null("")
    found = spellings(cells)
    if "" in found:
        row = table.rows[cells.is_in(found[""]).arg_true()[0]]
        raise ValueError(f"row {row:,} has no {column.name!r}; fill it in, or delete the row")
    names = list(dict.fromkeys(map(tidy, cells.unique(maintain_order=True))))
    codes = recoded(cells, {name: found[name] for name in names}).to_physical()
    return codes.to_numpy().astype(np.intp), names


def refuse_long(
    frame: pl.DataFrame, y: pl.Series, spare: Collection[str], markers: list[str], repeats: bool
) -> None:
    """Stop if two `spare` columns cross as samples and markers do, whose values would be pooled.

    Where rows could well be `repeats` of a subject, only a column named for markers counts.
    """
    if len(spare) < 2:
        return
    levels = {name: cast(int, frame[name].approx_n_unique()) for name in spare}
    inner = [name for name in levels if 2 <= levels[name] <= len(frame) / 3]
    inner.sort(key=lambda name: _NAMES_MARKERS.fullmatch(name) is None)
    for marker, sample in itertools.product(inner, levels):
        is_named = _NAMES_MARKERS.fullmatch(marker) is not None
        if not is_named and repeats:
            return
        cells = levels[marker] * levels[sample]
        if marker == sample or levels[sample] < 4 or not len(frame) / 4 <= cells <= 2 * len(frame):
            continue
        pairs, count = frame[[sample, marker]].n_unique(), frame[sample].n_unique()
        has_one_outcome = pl.DataFrame([frame[sample], y.alias("")]).n_unique() == count
        if has_one_outcome and pairs > 1.5 * count and (is_named or pairs == len(frame)):
            value = next((name for name in markers if _NAMES_VALUES.fullmatch(name)), markers[-1])
            raise LongTable(
                None,
                f"this is a long table, with a row for each {sample!r} and {marker!r}, whose "
                "values would be pooled",
                "give {long} {columns}, or if the rows are repeats of one measurement, {exclude} "
                "{inner} {cluster} {outer}",
                columns=quoted(sample, marker, value),
                inner=quoted(marker),
                outer=quoted(sample),
            )
