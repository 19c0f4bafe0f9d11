"""Turn columns of text into numbers, keeping note of each cell that is not one."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastroc._errors import InputError

from .labels import MISSING, thinned
from .limits import BEYOND, Beyond, tie_beyond_limits
from .table import Table, without

# Beyond this, float64 does not hold every integer.
_EXACT = 2**53
_FEW = 100
_LONG = 10_000
_NO_WORD = r"(?i)^[^\p{L}]*(\d|inf(inity)?\s*$)"
# Percentages and the like: no numbers, but signs of a marker.
_NEARLY = r"^[<>≤≥=~\s]*[-+]?([1-9]\d{0,2}([,. ]\d{3})+|\d*)[.,]?\d+\s*%?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Numbers:
    """The columns that hold numbers, and the first unreadable cell (index, text) of any."""

    frame: pl.DataFrame
    faults: dict[str, tuple[int, str]]
    decimal: str
    beyond: dict[str, Beyond] = field(default_factory=dict)


def read_numbers(table: Table, frame: pl.DataFrame, decimal: str | None) -> Numbers:
    """`frame` is some of the table's columns."""
    text = [column for column in frame.get_columns() if column.dtype == pl.String]
    # Only the few columns of text that the quick reading leaves are worth testing one by one.
    if table.reread and len(text) < _FEW:
        words = [column.name for column in text if not _holds(column, _NO_WORD)]
        frame, text = without(frame, words), [each for each in text if each.name not in words]
    # One copy now spares each later step its own.
    frame = frame.rechunk()
    if table.reread:
        # The quick reading took points for decimals, and would round large integers.
        if text and _holds(pl.concat(text), _decimal(",")):
            return read_numbers(replace(table, reread=None), table.reread(frame.columns), decimal)
        if large := _large(without(frame, [column.name for column in text])):
            text += table.reread(large).get_columns()
    return _parse(table, frame, text, decimal) if text else Numbers(frame, {}, decimal or ".")


def _parse(
    table: Table, frame: pl.DataFrame, text: list[pl.Series], decimal: str | None
) -> Numbers:
    # As one long column, 20,000 short ones take no longer than their cells do.
    cells = pl.concat(text, rechunk=True).str.strip_chars().str.replace("−", "-", literal=True)
    signs = None
    if cells.str.contains_any(["<", ">", "≤", "≥"]).any():
        signs, limits = cells.str.extract_groups(BEYOND).struct.unnest()
        cells = limits.fill_null(cells)
    mark = decimal or _find_decimal(cells, table)
    plain = _plain(cells, mark, is_stated=decimal is not None and not table.is_workbook)
    values = plain.cast(pl.Float64, strict=False)
    is_unread = values.is_null()
    if signs is not None:
        is_unread &= signs.is_null() | cells.str.contains(r"\d")
    rest = pl.select(pl.when(is_unread).then(cells)).to_series()
    bad, usable, large = (
        mask.fill_null(False).to_numpy().reshape(len(text), -1)
        for mask in (
            ~rest.str.to_lowercase().is_in(MISSING),
            values.is_not_nan() | rest.str.contains(_NEARLY),
            values.abs() >= _EXACT,
        )
    )
    columns, faults = {column.name: column for column in frame.get_columns()}, {}
    beyond = {}
    for index, column in enumerate(text):
        name, span = column.name, (index * len(frame), len(frame))
        if not usable[index].any():
            del columns[name]
            continue
        columns[name] = values.slice(*span).alias(name)
        if large[index].any():
            columns[name] = _exact(plain.slice(*span), columns[name])
        is_bad = bad[index]
        if signs is not None and (is_marked := (own := signs.slice(*span)).is_not_null()).any():
            stated = values.slice(*span).alias(name)
            if tied := tie_beyond_limits(stated.set(is_marked, None), own, stated):
                columns[name], beyond[name] = tied
            else:
                is_bad = is_bad | is_marked.to_numpy()
        if is_bad.any():
            faults[name] = (row := int(is_bad.argmax())), column[row]
    return Numbers(pl.DataFrame(list(columns.values())), faults, mark, beyond)


def _holds(column: pl.Series, pattern: str) -> bool:
    return thinned(column).str.contains(pattern).any()


def as_arrays(frame: pl.DataFrame) -> list[NDArray[np.float64]]:
    """The columns, with NaN for null: long ones each in place, and short ones in one copy."""
    frame = frame if set(frame.dtypes) == {pl.Float64} else frame.cast(pl.Float64)
    if len(frame) < _LONG:
        return [frame.to_numpy()]
    return [column.to_numpy()[:, None] for column in frame]


def _large(floats: pl.DataFrame) -> list[str]:
    if floats.is_empty():
        return []
    peaks = np.concatenate(
        [np.fmax(np.fmax.reduce(a), -np.fmin.reduce(a)) for a in as_arrays(floats)]
    )
    return [name for name, peak in zip(floats.columns, peaks, strict=True) if peak >= _EXACT]


def _exact(text: pl.Series, floats: pl.Series) -> pl.Series:
    for kind in pl.Int64, pl.Int128:
        integers = text.cast(kind, strict=False)
        if integers.count() == floats.drop_nans().count():
            return integers.alias(floats.name)
    return floats


def _decimal(mark: str) -> str:
    return rf"^[\s<>≤≥=]*[-+]?(\d*|{_thousands(mark)})[{mark}]\d+([eE][-+]?\d+)?\s*$"


def _thousands(mark: str) -> str:
    return rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}\s'’]\d{{3}})+"


def _find_decimal(cells: pl.Series, table: Table) -> str:
    """The mark that most cells show. 1,234 shows nothing, since it reads either way."""
    if not table.has_semicolons and not cells.str.contains(",", literal=True).any():
        return "."
    either = cells.str.contains(_EITHER)
    points, commas = ((cells.str.contains(_decimal(mark)) & ~either).sum() for mark in ".,")
    if not points and not commas and either.any():
        index = either.arg_true()[0]
        raise InputError(
            None,
            f"{cells[index]!r} in row {table.rows[index % len(table.rows)]:,} could hold decimals "
            "or thousands",
            "set {decimal} to '.' or ','",
        )
    return "," if commas > points else "."


def _plain(cells: pl.Series, mark: str, *, is_stated: bool) -> pl.Series:
    """The cells with decimal points and without marks between thousands."""
    grouped = cells.str.contains(rf"^[-+]?{_thousands(mark)}([{mark}]\d+)?$").fill_null(False)
    if grouped.any() and (is_stated or (grouped & ~cells.str.contains(_EITHER)).any()):
        cells = cells.str.replace_all(rf"[{_OTHER_MARK[mark]}\s'’]", "").zip_with(grouped, cells)
    # A point among decimal commas becomes a comma, and so a fault.
    return cells if mark == "." else cells.str.replace_many([",", "."], [".", ","])
