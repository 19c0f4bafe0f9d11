"""Open a data file of any kind, and choose from it what to analyse."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from fastroc._app.names import find, find_all, listing
from fastroc._extras import needs_extra

from . import labels
from .delimited import read_delimited
from .parquet import read_parquet
from .scores import Scores, in_columns, in_rows, is_identifier, missing_values
from .source import read_bytes
from .table import Table

_HDF5, _PARQUET, _WORKBOOKS = b"\x89HDF", b"PAR1\x15", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A column with more values than this cannot be two labels in various spellings.
_MOST_SPELLINGS = 40
_MOST_SAMPLES = 100


@dataclass(frozen=True)
class Selection:
    """The arguments of an analysis: `fastroc.screen(y, X, **options)`, say."""

    y: pl.Series
    X: Any
    markers: list[str]
    options: dict[str, Any]
    unused: list[str]
    outcome: str
    positive: str
    scores: Scores
    by: pl.Series | None = None

    def column(self, name: str) -> Any:
        return self.scores.column(name)

    def subset(self, names: Sequence[str]) -> Any:
        return self.scores.subset(list(names))

    def samples(self, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """A marker's (y, x) for each label of `by`, and the options that differ between them."""
        assert self.by is not None
        names, scores = labels.names(self.by), pl.Series(self.column(name))
        # Rows without a label join the first sample without an outcome, and so count as omitted.
        y = pl.select(pl.when(self.by.is_not_null()).then(self.y)).to_series()
        rows = {label: (self.by == label).fill_null(label == names[0]) for label in names}
        design = {
            keyword: [column.filter(own) for own in rows.values()]
            for keyword, column in self.options.items()
            if isinstance(column, pl.Series)
        }
        return {label: (y.filter(own), scores.filter(own)) for label, own in rows.items()}, design


@dataclass(frozen=True)
class Dataset:
    """`table` has a row for each sample. `spare` names what the file holds besides."""

    table: Table
    scores: Scores
    notes: list[str]
    decimal: str | None = None
    spare: Sequence[str] = ()
    # Otherwise a marker and an annotation, such as a gene and its status, may share a name.
    table_has_markers: bool = False

    @property
    def n_rows(self) -> int:
        return len(self.table.rows)

    @property
    def marker_names(self) -> list[str]:
        return [
            name
            for name in self.scores.names
            if not (self.table_has_markers and is_identifier(name))
        ]

    @property
    def annotation_names(self) -> list[str]:
        return self.table.frame.columns

    def outcomes(self) -> dict[str, list[str]]:
        """The columns that have two values, with those values."""
        found = {
            column.name: list(labels.spellings(column))
            for column in self.table.frame
            if column.head(1000).n_unique() <= _MOST_SPELLINGS
        }
        return {name: values for name, values in found.items() if len(values) == 2}

    def select(
        self,
        outcome: str,
        positive: str | None,
        *,
        markers: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        cluster: str | None = None,
        frequency: str | None = None,
        sample_weight: str | None = None,
        by: str | None = None,
        omit_missing: bool = False,
        groups: bool = False,
    ) -> Selection:
        """With `groups`, the outcome may have any number of values, and none is positive."""
        try:
            outcome = find(outcome, self.annotation_names, "--outcome")
        except ValueError as error:
            # The cause may be the sheet, the separator or the header row.
            wide = self.table_has_markers and self.n_rows > len(self.annotation_names) > 20
            hint = "; if markers are in rows, give --samples" * wide
            raise ValueError(f"{error} (read as {', '.join(self.notes)}){hint}") from None
        y = self._labels(self.table.frame[outcome], omit_missing)
        options: dict[str, Any] = {"nan_policy": "omit" if omit_missing else "raise"}
        if not groups:
            options["pos_label"] = labels.positive_label(outcome, labels.names(y), positive)
        roles = [outcome]
        if cluster is not None:
            roles.append(find(cluster, self.annotation_names, "--cluster"))
            # Subjects 1.1 and 1.10 differ.
            options["cluster"] = self._labels(self.table.as_written(roles[-1:])[:, 0], omit_missing)
        for keyword, name in ("frequency", frequency), ("sample_weight", sample_weight):
            if name is not None:
                roles.append(find(name, self.annotation_names, "--" + keyword.replace("_", "-")))
                options[keyword] = self._weights(roles[-1])
        samples = None
        if by is not None:
            roles.append(find(by, self.annotation_names, "--by"))
            samples = self._labels(self.table.frame[roles[-1]], omit_missing)
            if not 2 <= (count := len(labels.names(samples))) <= _MOST_SAMPLES:
                raise ValueError(
                    f"--by {by!r} needs from 2 to {_MOST_SAMPLES} values, but holds {count:,}"
                )
        chosen = self._markers(markers, exclude, roles if self.table_has_markers else [])
        self.scores.check(chosen, omit_missing)
        used = {*chosen, *roles}
        everything = dict.fromkeys([*self.annotation_names, *self.scores.names, *self.spare])
        unused = [name for name in everything if name not in used]
        X, positive = self.scores.subset(chosen), options.get("pos_label", "")
        return Selection(
            y, X, chosen, options, unused, outcome, str(positive), self.scores, samples
        )

    def _labels(self, column: pl.Series, omit_missing: bool) -> pl.Series:
        if not (spellings := labels.spellings(column)):
            raise ValueError(f"the column {column.name!r} is empty")
        found = labels.as_labels(column, spellings)
        if found.has_nulls() and not omit_missing:
            row = self.table.rows[found.is_null().arg_true()[0]]
            remedy = ", or delete the row if it holds units, totals or a note"
            raise missing_values(found.null_count(), column.name, f"row {row:,}", remedy)
        return found

    def _weights(self, name: str) -> pl.Series:
        weights = in_columns(self.table.only(name), self.decimal)
        if not weights.names:
            raise ValueError(f"the column {name!r} holds no numbers to use as weights")
        weights.check([name], omit_missing=True)
        values = weights.column(name).cast(pl.Float64)
        if (wrong := (~values.is_finite() | (values < 0)).fill_null(True)).any():
            row = self.table.rows[wrong.arg_true()[0]]
            raise ValueError(f"{name!r} needs a weight of 0 or more in row {row:,}")
        return values

    def _markers(
        self, markers: Sequence[str] | None, exclude: Sequence[str], roles: list[str]
    ) -> list[str]:
        known = dict.fromkeys([*self.scores.names, *self.annotation_names, *self.spare])
        left_out = {*find_all(exclude, known, "--exclude"), *roles}
        names = self.marker_names
        if markers is not None:
            names = list(dict.fromkeys(find_all(markers, known, "--marker")))
            usable = set(self.scores.names).difference(roles)
            if unfit := [name for name in names if name not in usable]:
                raise ValueError(
                    f"--marker {listing(unfit)} holds no scores, or already has another use"
                )
        if chosen := [name for name in names if name not in left_out]:
            return chosen
        raise ValueError("no column of numbers is left to use as a marker")


def open_dataset(
    path: Path,
    *,
    samples: Path | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    max_bytes: int | None = None,
    layer: str | None = None,
) -> Dataset:
    """Read a file by its content, whatever its name. `max_bytes` bounds it also once unpacked."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal is {decimal!r}; use . or ,")
    content = read_bytes(path, max_bytes)
    if content.startswith(_HDF5):
        if samples is not None or sheet is not None:
            raise ValueError("--samples and --sheet do not apply to an .h5ad file")
        with needs_extra("app", "Reading .h5ad"):
            from .h5ad import read_h5ad
        table, matrix = read_h5ad(content, layer, max_bytes)
        return Dataset(table, matrix, table.notes)
    if layer is not None:
        raise ValueError("--layer applies only to an .h5ad file")
    table = _read_table(content, sheet, max_bytes, as_text=decimal == ",")
    spare: list[str] = []
    notes = table.notes
    if samples is None:
        scores = in_columns(table, decimal)
        decimal = decimal or scores.numbers.decimal
    else:
        try:
            about = _read_table(read_bytes(samples, max_bytes), None, max_bytes, as_text=True)
        except ValueError as error:
            raise ValueError(f"in the sample sheet: {error}") from None
        scores, spare = in_rows(table, about, decimal)
        table, notes = about, [*notes, "markers in rows"]
    notes = notes + ["decimal commas"] * (scores.numbers.decimal == ",")
    return Dataset(table, scores, notes, decimal, spare, table_has_markers=samples is None)


def _read_table(content: bytes, sheet: str | None, max_bytes: int | None, as_text: bool) -> Table:
    if content.startswith(_WORKBOOKS):
        with needs_extra("app", "Reading Excel"):
            from .excel import read_excel
        return read_excel(content, sheet, max_bytes).without_blanks()
    if sheet is not None:
        raise ValueError("--sheet applies only to an Excel workbook")
    if content.startswith(_PARQUET):
        return read_parquet(content, max_bytes).without_blanks()
    return read_delimited(content, as_text=as_text).without_blanks()
