"""Open a data file of any kind and layout."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from fastroc._errors import InputError
from fastroc._extras import needs_extra

from .dataset import Dataset
from .formats import HDF5, read_sample_sheet, read_table, tenx_output
from .geo import split_series
from .long import widen
from .reading import Reading
from .samples import Sheet, id_column, in_header, joined
from .scores import FrameScores, in_columns
from .source import read_bytes, starts_with
from .table import Table
from .turned import in_rows, label_rows, names_a_row, row_names
from .where import Conditions


def open_dataset(path: Path | bytes, **options: Any) -> Dataset:
    """Read a file by its content, whatever its name. The options are those of `Reading`."""
    reading = Reading(**options)
    if isinstance(path, Path) and path.is_dir() and any(path.glob("*matrix.mtx*")):
        raise tenx_output("read_10x_mtx", path.as_posix())
    # An .h5ad file may be far larger than memory.
    stays = reading.max_bytes is None and isinstance(path, Path) and starts_with(path, HDF5)
    content = HDF5 if stays else read_bytes(path, reading.max_bytes)
    where, sheet = Conditions(reading.where or ()), None
    if reading.samples is not None:
        sheet = Sheet.of(read_sample_sheet(reading.samples, reading), reading)
    if content.startswith(HDF5):
        dataset = _cells(path if stays else content, reading, sheet, where)
    else:
        dataset = _table(content, reading, sheet, where)
    where.check_all_used()
    notes = dataset.notes + ["decimal commas"] * (
        isinstance(dataset.scores, FrameScores) and dataset.scores.numbers.decimal == ","
    )
    return replace(dataset, notes=notes, remarks=[*dataset.remarks, *where.remarks])


def _cells(
    source: Path | bytes, reading: Reading, sheet: Sheet | None, where: Conditions
) -> Dataset:
    reading.refuse("an .h5ad file", "sheet", "long", "markers_in", "marker_id")
    with needs_extra("app", "Reading .h5ad"):
        from .h5ad import CELL, read_h5ad
    table, matrix, remarks = read_h5ad(source, reading)
    if sheet is not None:
        name, count = id_column(table, sheet)
        if not count:
            raise sheet.no_match(table.frame[CELL].head(9).to_list())
        table, more = joined(table, sheet, name)
        remarks += more
    table = where.applied(table, "Samples")
    return Dataset(table, matrix.of_rows(table.rows), table.notes, remarks=remarks)


def _table(content: bytes, reading: Reading, sheet: Sheet | None, where: Conditions) -> Dataset:
    reading.refuse("a file that is no .h5ad", "layer")
    content, series = split_series(content)
    if series is not None and sheet is None:
        sheet = Sheet.of(series, Reading(samples=b"", sample_id="geo_accession"))
    # With a sample sheet, the data need not have the outcome, and headers may be numbers.
    own = reading if sheet is None else replace(reading, outcome=None)
    as_text = reading.long is not None or reading.decimal == ","
    table, remarks = read_table(content, own, as_text=as_text, has_names=sheet is None), list[str]()
    may_turn, is_turned = (
        reading.long is None and reading.markers_in != "columns",
        reading.markers_in == "rows",
    )
    if sheet is not None:
        across = sheet.overlap(table.frame.columns[1:]) * may_turn
        name, down = (
            ("", 0) if is_turned or 2 * across > len(sheet.table.rows) else id_column(table, sheet)
        )
        if max(across, down) < min(2, len(sheet.table.rows)):
            raise sheet.no_match(table.frame.columns[1:])
        if across >= down:
            return _turned(table, reading, sheet, where)
        table, remarks = joined(table.without_units(None), sheet, name)
    elif may_turn and (is_turned or (reading.outcome and names_a_row(table, reading.outcome))):
        return _turned(table, reading, None, where)
    reading.refuse("a table whose markers are not in rows", "marker_id")
    table = where.applied(table.without_units(reading.outcome), "Rows")
    if reading.long is not None:
        about, scores, spare = widen(table, reading.long, reading.decimal)
        notes = [*table.notes, f"a long table of {len(table.rows):,} rows"]
        return Dataset(about, scores, notes, reading.decimal, spare, remarks=remarks)
    scores = in_columns(table, reading.decimal)
    decimal = (
        None
        if table.described and not reading.decimal
        else reading.decimal or scores.numbers.decimal
    )
    return Dataset(table, scores, table.notes, decimal, table_has_markers=True, remarks=remarks)


def _turned(table: Table, reading: Reading, sheet: Sheet | None, where: Conditions) -> Dataset:
    """Columns that are no samples describe the markers, and a condition on one picks markers."""
    remarks: list[str] = []
    if sheet is None:
        wanted = [*filter(None, [reading.outcome]), *reading.labels, *where.columns]
        about = label_rows(table, row_names(table, None)[0], wanted, reading.marker_id).noting(
            "markers and labels in rows"
        )
        samples = about.frame.to_series(0).to_list()
    else:
        about, samples, remarks = in_header(table, sheet)
    taken = {table.frame.columns[0], *samples}
    spare = [name for name in table.frame.columns if name not in taken]
    if (kept := where.kept(about, "Samples")) is not None:
        about, samples = about.filter(kept), pl.Series(samples).filter(kept).to_list()
    if not samples:
        raise InputError(None, "no column has a label under its header", "give {samples}")
    table = where.applied(table, "Markers")
    names, repeats = row_names(table, reading.marker_id)
    scores, empty = in_rows(table, names, samples, reading.decimal)
    return Dataset(
        about,
        scores,
        about.notes,
        reading.decimal,
        [*spare, *empty],
        sheet is None,
        [*remarks, *repeats],
    )
