"""Open a data file of any kind and layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fastroc._app.names import listing
from fastroc._errors import InputError
from fastroc._extras import needs_extra

from .dataset import Dataset
from .delimited import SEPARATORS, read_delimited
from .long import widen
from .parquet import read_parquet
from .samples import match_samples
from .scores import in_columns, in_rows
from .source import read_bytes, starts_with
from .table import Table

_HDF5, _PARQUET, _WORKBOOKS = b"\x89HDF", b"PAR1\x15", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Reading:
    """How to read a file. `max_bytes` bounds it also once unpacked."""

    outcome: str | None = None
    samples: Path | None = None
    sample_id: str | None = None
    long: Sequence[str] | None = None
    sheet: str | None = None
    layer: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    max_bytes: int | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError("decimal", f"is {self.decimal!r}", "use . or ,")
        if self.separator not in (None, *SEPARATORS, *SEPARATORS.values()):
            choices = listing(list(SEPARATORS.values()))
            raise InputError(
                "separator", f"is {self.separator!r}", "use one of {choices}", choices=choices
            )
        if self.samples is None:
            self.refuse("data without a sample sheet", "sample_id")
        else:
            self.refuse("data with a sample sheet", "long")

    def refuse(self, kind: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(name, f"does not apply to {kind}")


def open_dataset(path: Path, **options: Any) -> Dataset:
    """Read a file by its content, whatever its name. The options are those of `Reading`."""
    reading = Reading(**options)
    # An .h5ad file may be far larger than memory.
    stays = reading.max_bytes is None and starts_with(path, _HDF5)
    content, decimal = _HDF5 if stays else read_bytes(path, reading.max_bytes), reading.decimal
    if content.startswith(_HDF5):
        reading.refuse("an .h5ad file", "samples", "sheet", "long")
        with needs_extra("app", "Reading .h5ad"):
            from .h5ad import read_h5ad
        table, matrix = read_h5ad(path if stays else content, reading.layer, reading.max_bytes)
        return Dataset(table, matrix, table.notes)
    reading.refuse("a file that is no .h5ad", "layer")
    spare: list[str] = []
    if reading.samples is not None:
        table = _read_table(content, replace(reading, outcome=None), decimal == ",", False)
        about = _read_sample_sheet(reading.samples, reading)
        samples, column = match_samples(table.frame.columns[1:], about, reading.sample_id)
        scores, spare = in_rows(table, samples, decimal)
        table, notes = about, [*table.notes, f"markers in rows, samples matched by {column!r}"]
    elif reading.long is not None:
        table = _read_table(content, reading, as_text=True)
        notes = [*table.notes, f"a long table of {len(table.rows):,} rows"]
        table, scores, spare = widen(table, reading.long, decimal)
    else:
        table = _read_table(content, reading, decimal == ",")
        scores, notes = in_columns(table, decimal), table.notes
        decimal = decimal or scores.numbers.decimal
    notes = notes + ["decimal commas"] * (scores.numbers.decimal == ",")
    is_wide = reading.samples is None and reading.long is None
    return Dataset(table, scores, notes, decimal, spare, table_has_markers=is_wide)


def _read_sample_sheet(path: Path, reading: Reading) -> Table:
    own = Reading(outcome=reading.outcome, encoding=reading.encoding, max_bytes=reading.max_bytes)
    try:
        return _read_table(read_bytes(path, own.max_bytes), own, as_text=True)
    except InputError as error:
        raise error.within("the sample sheet") from None
    except ValueError as error:
        raise InputError(None, str(error)).within("the sample sheet") from None


def _read_table(content: bytes, reading: Reading, as_text: bool, has_names: bool = True) -> Table:
    if content.startswith(_WORKBOOKS):
        with needs_extra("app", "Reading Excel"):
            from .excel import read_excel
        table = read_excel(content, reading.sheet, reading.outcome, reading.max_bytes, has_names)
        return table.without_blanks()
    reading.refuse("a file that is no Excel workbook", "sheet")
    if content.startswith(_PARQUET):
        return read_parquet(content, reading.max_bytes).without_blanks()
    by_name = {name: mark for mark, name in SEPARATORS.items()}
    separator = by_name.get(reading.separator or "", reading.separator)
    return read_delimited(
        content, separator, reading.encoding, as_text=as_text, has_names=has_names
    ).without_blanks()
