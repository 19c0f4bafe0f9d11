"""The contents of a data file, and the choice of what to analyse."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from fastroc._app.names import find, find_all, listing, not_found
from fastroc._errors import InputError

from . import labels
from .classes import Classes, choose_classes
from .depth import total_counts
from .follow_up import FollowUp
from .long import refuse_long
from .roles import is_bookkeeping
from .scores import FrameScores, Scores, in_columns, missing_values
from .table import Table

_MOST_CLASSES = 40
_MOST_SAMPLES = 1000


@dataclass(frozen=True)
class Selection:
    """The arguments of an analysis: `fastroc.screen(outcome, X, **options)`, say.

    `roles` names the column behind each keyword, and `notes` tell how labels were read.
    `adjustment` holds the keywords for donors, strata and covariates, which only some take.
    """

    y: pl.Series
    X: Any
    markers: list[str]
    options: dict[str, Any]
    unused: list[str]
    roles: dict[str, str]
    classes: Classes | None
    notes: list[str]
    scores: Scores
    by: pl.Series | None = None
    adjustment: dict[str, Any] = field(default_factory=dict)
    covariates: Sequence[str] = ()
    follow_up: FollowUp | None = None
    times: pl.Series | None = None
    baseline: dict[str, pl.Series] = field(default_factory=dict)

    @property
    def outcome(self) -> Any:
        if self.follow_up is None or self.times is None:
            return self.y
        return self.follow_up.outcome(self.times, self.y)

    @property
    def has_curves(self) -> bool:
        return self.follow_up is None or bool(self.follow_up.horizons)

    def column(self, name: str) -> Any:
        return self.scores.column(name)

    def check_threshold(self, name: str, threshold: float) -> None:
        beyond = (
            self.scores.numbers.beyond.get(name) if isinstance(self.scores, FrameScores) else None
        )
        if beyond and not beyond.low < threshold <= beyond.high:
            limit = beyond.low if threshold <= beyond.low else beyond.high
            finding = f"is {threshold:g}, but some values of {name!r} are known only to lie "
            finding += f"beyond {limit:.6g}"
            raise InputError("threshold", finding, "choose one between the limits of measurement")

    def subset(self, names: Sequence[str]) -> Any:
        return self.scores.subset(list(names))


@dataclass(frozen=True)
class Dataset:
    """`table` has a row for each sample. `spare` names what the file holds besides.

    `notes` say how it was read, and `remarks` what was left out.
    """

    table: Table
    scores: Scores
    notes: list[str]
    decimal: str | None = None
    spare: Sequence[str] = ()
    # Otherwise a marker and an annotation, such as a gene and its status, may share a name.
    table_has_markers: bool = False
    remarks: Sequence[str] = ()

    @property
    def n_rows(self) -> int:
        return len(self.table.rows)

    @cached_property
    def marker_names(self) -> list[str]:
        return [
            name
            for name in self.scores.names
            if not (self.table_has_markers and is_bookkeeping(name, self.table.frame))
        ]

    @property
    def annotation_names(self) -> list[str]:
        return self.table.frame.columns

    @cached_property
    def _known(self) -> dict[str, None]:
        return dict.fromkeys([*self.annotation_names, *self.scores.names, *self.spare])

    def outcomes(self) -> dict[str, list[str]]:
        """The columns that could be outcomes, with their classes. Those with two come first."""
        found = {}
        for column in self.table.frame:
            count = column.head(1000).drop_nulls().n_unique()
            if count <= max(3, min(_MOST_CLASSES, self.n_rows // 3)):
                found[column.name] = labels.present(
                    labels.spellings(
                        self.table.as_labels(column.name)
                        if column.name in self.table.value_labels
                        else column
                    )
                )
        usable = (item for item in found.items() if 2 <= len(item[1]) <= _MOST_CLASSES)
        return dict(sorted(usable, key=lambda item: len(item[1]) > 2))

    def classes(self, name: str) -> dict[str, int]:
        """A column's labels, and how many samples have each."""
        column = labels.read_labels(self.table.as_labels(name))[0]
        counts = dict(column.rename("label").value_counts().rows())
        return {label: counts[label] for label in labels.names(column)}

    def select(
        self,
        outcome: str,
        positive: str | Sequence[str] | None,
        negative: str | Sequence[str] | None = None,
        *,
        markers: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        omit_missing: bool = False,
        groups: bool = False,
        covariates: Sequence[str] = (),
        baseline: Sequence[str] = (),
        strata_weights: str | None = None,
        normalize: str | None = None,
        follow_up: FollowUp | None = None,
        **columns: str | None,
    ) -> Selection:
        """`columns` are named for cluster, frequency, sample_weight, donor, strata and by.

        With `groups`, the outcome may have any number of values, and none is positive.
        """
        roles = {"outcome": self._outcome(outcome)}
        for keyword, name in (columns | {"time": follow_up.time if follow_up else None}).items():
            if name is not None:
                roles[keyword] = find(name, self.annotation_names, keyword)
        named = [[each] if isinstance(each, str) else each or [] for each in (positive, negative)]
        named = [[self.table.label_for(roles["outcome"], text) for text in each] for each in named]
        notes = list(self.remarks)

        def read(keyword: str, needed: pl.Series | None, classes: Sequence[str] = ()) -> pl.Series:
            found, remarks = labels.read_labels(self.table.as_labels(roles[keyword]), classes)
            notes.extend(remarks)
            self._check_present(found, needed)
            return found

        needed = None if omit_missing else pl.repeat(True, self.n_rows, eager=True)
        y, classes = read("outcome", needed, [*named[0], *named[1]]), None
        options: dict[str, Any] = {"nan_policy": "omit" if omit_missing else "raise"}
        if follow_up is not None and groups:
            raise InputError("time", "does not apply to groups")
        if not groups:
            classes = (choose_classes if follow_up is None else follow_up.classes)(y, *named)
            y, options["pos_label"] = classes.y, classes.cases[0]
            notes += classes.notes
            if follow_up is not None and follow_up.cause is not None:
                options |= {"pos_label": None, "neg_label": classes.controls}
            elif len(labels.names(y)) > 2:
                options |= {"pos_label": classes.cases, "neg_label": classes.controls}
                needed = None if omit_missing else ~y.is_in(classes.others)
        if "cluster" in roles:
            options["cluster"] = read("cluster", needed)
        options |= {
            k: self._weights(roles[k], k) for k in ("frequency", "sample_weight") if k in roles
        }
        adjustment: dict[str, Any] = {k: read(k, needed) for k in ("donor", "strata") if k in roles}
        if strata_weights is not None:
            adjustment["strata_weights"] = strata_weights
        if covariates := find_all(covariates, self.annotation_names, "covariates"):
            adjustment["covariates"] = {name: self._covariate(name, needed) for name in covariates}
        known = {
            name: self._covariate(name, needed)
            for name in find_all(baseline, self.annotation_names, "baseline")
        }
        taken = [*roles.values(), *covariates, *known]
        by = read("by", needed) if "by" in roles else None
        if by is not None and not 2 <= (count := len(labels.names(by))) <= _MOST_SAMPLES:
            raise InputError(
                "by", f"{by.name!r} needs from 2 to {_MOST_SAMPLES} values, but holds {count:,}"
            )
        chosen = self._markers(markers, exclude, taken * self.table_has_markers)
        if self.table_has_markers:
            self._refuse_long(y, roles, chosen, [*exclude, *covariates, *known])
        self.scores.check(chosen, needed)
        notes += self.scores.remarks(chosen)
        others = (
            {*taken, *find_all(exclude, self._known, "exclude")} if self.table_has_markers else ()
        )
        counted = [name for name in self.marker_names if name not in others]
        if (totals := total_counts(self.scores, counted, normalize)) is not None:
            options["total_counts"] = totals
        used = {*chosen, *taken}
        unused = [name for name in self._known if name not in used]
        X = self.scores.subset(chosen)
        return Selection(
            y,
            X,
            chosen,
            options,
            unused,
            roles,
            classes,
            notes,
            self.scores,
            by,
            adjustment,
            covariates,
            follow_up,
            self._times(roles["time"], needed) if follow_up else None,
            known,
        )

    def _outcome(self, name: str) -> str:
        if name in self.spare and name not in self.annotation_names:
            raise InputError("outcome", f"{name!r} does not have one value for each sample")
        try:
            return find(name, self.annotation_names, "outcome")
        except InputError:
            # The cause may be the sheet, the separator or the header row.
            wide = self.table_has_markers and self.n_rows > len(self.annotation_names) > 20
            hint = "; if markers are in rows, give {samples}" * wide
            hint += "; {sheet} chooses another sheet" * self.table.is_workbook
            raise not_found(
                name,
                self.annotation_names,
                "outcome",
                " (read as {notes})" + hint,
                notes=", ".join(self.notes),
            ) from None

    def _check_present(self, column: pl.Series, needed: pl.Series | None) -> None:
        if (
            needed is not None
            and column.has_nulls()
            and (absent := column.is_null() & needed).any()
        ):
            row = self.table.rows[absent.arg_true()[0]]
            remedy = ", or delete the row if it holds units, totals or a note"
            raise missing_values(int(absent.sum()), column.name, f"row {row:,}", remedy)

    def _refuse_long(
        self, y: pl.Series, roles: dict[str, str], markers: list[str], exclude: Sequence[str]
    ) -> None:
        taken = {name for keyword, name in roles.items() if keyword != "cluster"}
        taken.update(self.marker_names, find_all(exclude, self.annotation_names, "exclude"))
        spare = [name for name in self.annotation_names if name not in taken]
        spare += [roles["cluster"]] if roles.get("cluster") in taken else []
        repeats = len(roles) > 1 or len(set(self.marker_names).difference(roles.values())) > 1
        refuse_long(self.table.frame, y, spare, markers, repeats)

    def _covariate(self, name: str, needed: pl.Series | None) -> pl.Series:
        """Numbers, or else labels. A few words among numbers are faults, as in a marker."""
        numbers = in_columns(self.table.only(name), self.decimal)
        words = self.table.value_labels.get(name, {})
        if numbers.names and not (
            words and set(self.table.frame[name].drop_nulls().unique()) <= words.keys()
        ):
            _refuse_limits(numbers)
            numbers.check([name], needed)
            return numbers.column(name)
        found = labels.read_labels(self.table.as_labels(name))[0]
        self._check_present(found, needed)
        return found

    def _times(self, name: str, needed: pl.Series | None) -> pl.Series:
        times = self._covariate(name, needed)
        if not times.dtype.is_numeric():
            raise InputError(
                "time",
                f"{name!r} holds no numbers",
                "name each subject's length of follow-up, such as days",
            )
        if (wrong := (times < 0).fill_null(False)).any():
            row = self.table.rows[wrong.arg_true()[0]]
            raise InputError("time", f"{name!r} is negative in row {row:,}", "correct the cell")
        return times

    def _weights(self, name: str, keyword: str) -> pl.Series:
        weights = in_columns(self.table.only(name), self.decimal)
        if not weights.names:
            raise ValueError(f"the column {name!r} holds no numbers to use as weights")
        _refuse_limits(weights)
        weights.check([name], None)
        values = weights.column(name).cast(pl.Float64)
        if (wrong := (~values.is_finite() | (values < 0)).fill_null(True)).any():
            row = self.table.rows[wrong.arg_true()[0]]
            raise ValueError(f"{name!r} needs a weight of 0 or more in row {row:,}")
        if keyword == "frequency" and (wrong := values != values.round()).any():
            row = self.table.rows[wrong.arg_true()[0]]
            raise InputError(
                keyword, f"{name!r} holds a fraction in row {row:,}", "use {sample_weight}"
            )
        return values

    def _markers(
        self, markers: Sequence[str] | None, exclude: Sequence[str], roles: list[str]
    ) -> list[str]:
        known = self._known
        left_out = {*find_all(exclude, known, "exclude"), *roles}
        names = self.marker_names
        if markers is not None:
            names = list(dict.fromkeys(find_all(markers, known, "marker")))
            usable = set(self.scores.names).difference(roles)
            if unfit := [name for name in names if name not in usable]:
                raise InputError(
                    "marker", f"{listing(unfit)} holds no scores, or already has another use"
                )
        if chosen := [name for name in names if name not in left_out]:
            return chosen
        raise ValueError("no column of numbers is left to use as a marker")


def _refuse_limits(column: FrameScores) -> None:
    if column.numbers.beyond:
        raise ValueError(f"{column.names[0]!r} holds values with < or >, which only markers may")
