"""What was read from an upload, and what the page can offer to put that right."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from fastroc._app.files.dataset import Dataset
from fastroc._app.files.formats import HDF5, read_sample_sheet, read_table, sheet_names
from fastroc._app.files.geo import split_series
from fastroc._app.files.reading import Reading
from fastroc._app.files.source import read_bytes
from fastroc._app.files.table import Table
from fastroc._app.names import listing
from fastroc._app.report.labels import as_label, field_label, in_words
from fastroc._app.report.parts import Grid

from .choices import chosen_markers, read_reading, roles
from .form import Form
from .store import Upload, Uploads

_ROWS, _COLUMNS, _MOST_OFFERED = 6, 30, 300


@dataclass
class Preview:
    """If the file could not be read as chosen, there is an `error` and no `dataset`."""

    dataset: Dataset | None = None
    error: str = ""
    grid: Grid | None = None
    roles: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    outcome: str = ""
    classes: dict[str, int] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)
    sheet_headers: list[str] = field(default_factory=list)
    is_anndata: bool = False


def preview(uploads: Uploads, key: str, form: Form) -> Preview:
    upload, shown = uploads[key], Preview()
    try:
        shown.dataset = dataset = uploads.dataset(key, read_reading(form))
        _describe(dataset, form, shown)
    except ValueError as error:
        shown.error = in_words(error)
    # The same fault would be met again.
    with contextlib.suppress(ValueError):
        _offer_layouts(upload, form, uploads.max_bytes, shown)
    return shown


def _offer_layouts(upload: Upload, form: Form, max_bytes: int, shown: Preview) -> None:
    reading = Reading(**form.texts("sheet", "separator", "encoding"), max_bytes=max_bytes)
    if upload.samples is not None:
        shown.sheet_headers = read_sample_sheet(upload.samples, reading).frame.columns[
            :_MOST_OFFERED
        ]
    shown.is_anndata, shown.sheets = upload.content.startswith(HDF5), sheet_names(upload.content)
    if not shown.is_anndata and (shown.error or form.text("layout") or upload.samples):
        content = split_series(read_bytes(upload.content, max_bytes))[0]
        table = read_table(content, reading, as_text=False, has_names=False)
        shown.headers = table.frame.columns[:_MOST_OFFERED]
        shown.grid = shown.grid or Grid(
            "The file's first rows", _cells(table, shown.headers[:_COLUMNS])
        )


def _describe(dataset: Dataset, form: Form, shown: Preview) -> None:
    shown.outcomes = list(dataset.outcomes())
    if not shown.outcomes:
        raise ValueError(
            f"no column holds a few classes, as an outcome must; check {as_label('layout')}, or "
            "add a sample sheet that has the outcomes"
        )
    shown.outcome = (
        form.text("outcome") if form.text("outcome") in shown.outcomes else shown.outcomes[0]
    )
    shown.classes, taken = dataset.classes(shown.outcome), roles(form) | {shown.outcome: "outcome"}
    (markers, remarks), numeric = chosen_markers(form, dataset), set(dataset.scores.names)
    markers = [name for name in markers if not (dataset.table_has_markers and name in taken)]
    shown.remarks = [*dataset.remarks, *dataset.scores.remarks(markers), *remarks]
    shown.columns = sorted(
        dataset.annotation_names, key=lambda name: (name not in taken, name in numeric)
    )[:_MOST_OFFERED]

    role = dict.fromkeys(dataset.spare, "Left out: holds no sample's score")
    role |= dict.fromkeys(
        dataset.annotation_names,
        "Left out: holds no numbers" if dataset.table_has_markers else "Describes the samples",
    )
    role |= dict.fromkeys([*dataset.table.described], "Describes the samples")
    role |= dict.fromkeys(dataset.table.unnamed, "Left out: has no name")
    role |= dict.fromkeys(dataset.scores.names, "Left out: an ID, a date or a row number")
    role |= dict.fromkeys(dataset.marker_names, "Left out: not chosen") | dict.fromkeys(
        markers, "Marker"
    )
    role |= {name: field_label(kind) for name, kind in taken.items() if name in role}
    by_role: dict[str, list[str]] = {}
    for name, kind in role.items():
        by_role.setdefault(kind, []).append(name)
    shown.roles = {
        f"{kind} ({len(names):,})": listing(names, 60) for kind, names in by_role.items()
    }

    cells = _cells(dataset.table, dataset.annotation_names[:_COLUMNS])
    if not dataset.table_has_markers or dataset.spare:
        cells |= {
            name: list(map(_text, dataset.scores.column(name)[:_ROWS])) for name in markers[:8]
        }
    columns = {name: [role[name].partition(":")[0], *own] for name, own in cells.items()}
    shown.grid = Grid(
        f"The first of {dataset.n_rows:,} samples, under each column's role", dict(columns)
    )


def _cells(table: Table, names: list[str]) -> dict[str, Any]:
    return {name: list(map(_text, table.frame[name].head(_ROWS))) for name in names}


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).removesuffix(".0")[:40]
