"""What every result can do: describe itself, and turn into plain data."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

import numpy as np

import fastroc
from fastroc._input.directions import directions
from fastroc._input.follow_up import FollowUp
from fastroc._input.options import plain
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._text import lay_out

if TYPE_CHECKING:
    import pandas
    import polars

OK = "ok"
PREVIEW_ROWS = 10

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def record(cls: Class) -> Class:
    """Make a frozen dataclass that keeps the printing and equality of `Record`."""
    return dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)  # type: ignore[return-value]


@record
class Record:
    """Named numbers and arrays. Fields that were not asked for are None."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python numbers, strings, lists and dicts."""
        return {name: _to_plain(value) for name, value in self._items()}

    def _items(self) -> Iterator[tuple[str, Any]]:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return ((name, value) for name, value in values if value is not None and name[0] != "_")

    def __eq__(self, other: object) -> bool:
        # Comparing text lets NaN equal NaN.
        return isinstance(other, type(self)) and repr(self.to_dict()) == repr(other.to_dict())

    def __reduce_ex__(self, protocol: Any) -> Any:
        name = type(self).__name__
        if getattr(fastroc, name, None) is not type(self):
            return super().__reduce_ex__(protocol)
        return fastroc._blank_result, (name,), vars(self)

    def _heading(self) -> list[str]:
        return []

    def _shown(self) -> Iterator[tuple[str, Any]]:
        return (item for item in self._items() if not (isinstance(item[1], str) and item[1] == OK))

    def _grids(self) -> list[list[list[str]]]:
        """What is printed under the heading: grids of text, each with a header row."""
        items = dict(self._shown())
        tables = [items.pop(name) for name in list(items) if isinstance(items[name], Table)]
        own = [[[name, _format(value)] for name, value in items.items()]] if items else []
        return own + [grid for table in tables for grid in table._grids()]

    def __repr__(self) -> str:
        lines = self._heading()
        for grid in self._grids():
            lines += lay_out(zip(*grid, strict=True))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        parts = [f"<p>{html.escape(line)}</p>" for line in self._heading()]
        for grid in self._grids():
            rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in grid)
            parts.append(f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>")
        return "".join(parts)


@record
class Table(Record):
    """A record whose arrays are the columns of a table."""

    _not_columns: ClassVar[tuple[str, ...]] = ()
    _last_columns: ClassVar[tuple[str, ...]] = ()

    def _columns(self) -> dict[str, Array]:
        return {
            name: value
            for name, value in sorted(self._items(), key=lambda item: item[0] in self._last_columns)
            if isinstance(value, np.ndarray) and name not in self._not_columns
        }

    def __getitem__(self, column: str) -> Array:
        return self._columns()[column]

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self._exported_columns())

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self._exported_columns(), strict=False)

    def _exported_columns(self) -> dict[str, Any]:
        """Objects go as lists, whose type each library then infers."""
        columns = self._columns().items()
        return {name: array.tolist() if array.dtype == object else array for name, array in columns}

    def _order(self) -> Array | slice:
        """The rows in the order in which they are printed."""
        return slice(None)

    def _preview(self) -> tuple[dict[str, Array], list[str]]:
        """The rows to print, and remarks on the rest."""
        order, columns = self._order(), self._columns()
        length = len(next(iter(columns.values())))
        shown = {name: array[order][:PREVIEW_ROWS] for name, array in columns.items()}
        return shown, [f"... {length:,} rows in all"] * (length > PREVIEW_ROWS)

    def _grids(self) -> list[list[list[str]]]:
        columns, rest = self._preview()
        grid = [[name, *map(_format, array)] for name, array in columns.items()]
        rows = [list(row) for row in zip(*grid, strict=True)]
        others = [[name, _format(value)] for name, value in self._shown() if name not in columns]
        return [*([others] if others else []), rows, *([[line]] for line in rest)]


@record
class EstimateTable(Table):
    """A table with a row for each `estimate`, of which there is often just one."""

    def _columns(self) -> dict[str, Array]:
        left_out = {*Result.__dataclass_fields__, *self._not_columns}
        values = {name: value for name, value in self._items() if name not in left_out}
        return dict(
            zip(values, np.broadcast_arrays(*map(np.atleast_1d, values.values())), strict=True)
        )

    def _grids(self) -> list[list[list[str]]]:
        return Record._grids(self)


@record
class Result(Record):
    """An analysis of data: its method, and the subjects that it used."""

    method: str
    pos_label: Any
    direction: Any
    n_cases: Any
    n_controls: Any
    n_omitted: int
    n_excluded: int = 0
    n_strata: int | None = None
    n_strata_omitted: int | None = None
    estimand: str | None = None
    horizon: Any = None
    n_censored: Any = None
    n_competing: Any = None

    def _heading(self) -> list[str]:
        def span(counts: Any) -> str:
            least, most = np.min(counts), np.max(counts)
            return f"{least:,}" if least == most else f"{least:,} to {most:,}"

        label = "" if self.pos_label is None else f" ({_to_plain(self.pos_label)!r})"
        subjects = f"{span(self.n_cases)} cases{label}, {span(self.n_controls)} controls"
        indicated = "cases" if self.estimand is None else "earlier events"
        if self.estimand is not None:
            subjects = f"{self.estimand}: {span(self.n_cases)} events{label}, "
            subjects += f"{span(self.n_censored)} censored"
        if self.horizon is not None:
            subjects += f" by then, {span(self.n_controls)} controls"
            subjects += f" of whom {span(self.n_competing)} had a competing event"
        omitted = f", {self.n_omitted:,} omitted throughout" if self.n_omitted else ""
        if self.n_strata:
            lacking = self.n_strata_omitted
            more = f" ({lacking:,} more lack a class)" if lacking else ""
            subjects += f" in {self.n_strata:,} strata{more}"
        if self.n_excluded:
            omitted += (
                f", {self.n_excluded:,}{'' if self.n_strata else ' of other classes'} left out"
            )
        direction = (
            f"{self.direction} scores indicate {indicated}"
            if isinstance(self.direction, str)
            else "direction by marker"
        )
        return [self.method, f"{subjects}{omitted}; {direction}"]

    def _shown(self) -> Iterator[tuple[str, Any]]:
        told = {field.name for field in fields(Result)} | {"confidence_level", "alternative"}
        return (item for item in super()._shown() if item[0] not in told)


def describe(study: Study, method: str) -> dict[str, Any]:
    """The fields of `Result` for a study."""
    cohort, signs = study.cohort, study.signs
    design = [
        name
        for name, values in (
            ("frequencies", cohort.frequency),
            ("sampling weights", (cohort.source or cohort).sample_weight),
            ("donors weighted equally" if cohort.has_donors else "clusters", cohort.cluster),
            ("counts normalised by their totals and logged", study.total_counts),
        )
        if values is not None
    ]
    if study.orient:
        method += "; each marker's direction chosen from the data"
    more: dict[str, Any] = {}
    if isinstance(cohort, FollowUp):
        method, more = _with_follow_up(method, cohort)
    if cohort.covariates is not None:
        names = cohort.covariate_names
        terms = ", ".join(names[:6]) + ", ..." * (len(names) > 6)
        method += f"; adjusted for {terms} by regression among controls"
    if cohort.stratum is not None:
        method += f"; within strata, weighted as {cohort.strata_weights!r}"
        omitted = (cohort.source or cohort).n_strata - cohort.n_strata
        more |= {"n_strata": cohort.n_strata, "n_strata_omitted": omitted}
    return more | {
        "method": method + (f"; with {' and '.join(design)}" if design else ""),
        "pos_label": cohort.pos_label,
        "direction": directions(signs[:1])[0] if (signs == signs[0]).all() else directions(signs),
        "n_cases": int(cohort.reported_counts[0]),
        "n_controls": int(cohort.reported_counts[1]),
        "n_omitted": cohort.n_omitted,
        "n_excluded": cohort.n_excluded,
    }


def _with_follow_up(method: str, cohort: FollowUp) -> tuple[str, dict[str, Any]]:
    estimand, (_, censored, competing) = cohort.estimand, cohort.events
    fields = {"estimand": str(estimand), "n_censored": censored, "n_competing": competing}
    method = method.replace("DeLong's", "the infinitesimal jackknife's")
    if estimand.is_horizon:
        method += f"; cumulative cases and dynamic controls at time {estimand.end:g}"
        fields["horizon"] = estimand.end
    else:
        method = f"{method.replace('AUCs', 'C-indexes').replace('AUC', 'C-index')}; {estimand}"
    if estimand.is_horizon or estimand.is_uno:
        method += ", weighted by the Kaplan-Meier curve of censoring"
    return method, fields


def first_reason(reasons: dict[str, Array]) -> Array:
    """For each row, the first of the reasons whose mask is true, or else "ok"."""
    codes = np.zeros(len(next(iter(reasons.values()))), np.uint8)
    for code, applies in reversed(list(enumerate(reasons.values(), 1))):
        codes[applies] = code
    return np.array([OK, *reasons], object).take(codes)


def _to_plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    return value.tolist() if isinstance(value, np.ndarray) else plain(value)


def _format(value: Any) -> str:
    if isinstance(value, Record):
        return ", ".join(f"{name} {_format(each)}" for name, each in value._shown())
    if isinstance(value, dict):
        return ", ".join(f"{name} {_format(each)}" for name, each in value.items())
    if isinstance(value, np.ndarray):
        if value.ndim > 1 or len(value) > PREVIEW_ROWS:
            return f"{' × '.join(f'{size:,}' for size in value.shape)} values"
        return ", ".join(map(_format, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
