"""The one way in: outcomes, scores and shared keywords become a `Study`."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from fastroc._kernels.jit import Array

from .annotated import resolve_annotations
from .cohort import Cohort, read_weights
from .columns import Column, check_aligned, is_a, read_column
from .directions import read_signs
from .markers import as_names, read_markers
from .options import Data, Options, choice, flag, integer, plain
from .outcomes import TooManyOutcomes, TwoClasses, find_cases, pool_classes
from .scores import Markers


class MissingValues(ValueError):
    """Missing values where none may be."""


@dataclass(frozen=True)
class Study:
    """Checked input. Missing scores come to light in sorting, and go to `found_missing`."""

    cohort: Cohort
    markers: Markers
    name: str
    signs: Array
    orient: bool
    omit_missing: bool
    workers: int | None
    progress: bool | None
    whole: "Study | None" = None

    def with_cohort(self, cohort: Cohort) -> "Study":
        """Part of the study. Its missing scores are still counted in the `whole`."""
        return replace(self, cohort=cohort, whole=self.whole or self)

    def found_missing(self) -> None:
        if self.omit_missing:
            return
        count, first = 0, (self.markers.n_rows, 0)
        for rows, markers in (self.whole or self)._missing_scores():
            count += len(rows)
            if len(rows):
                first = min(first, (rows.min(), markers[rows.argmin()]))
        marker = plain(self.markers.names[first[1]])
        place = f"row {first[0]}" + ("" if self.markers.is_vector else f" of marker {marker!r}")
        _refuse_missing(self.name, count, place)

    def present_rows(self) -> Array | None:
        """Which rows of the input have every score, if some do not and are to be omitted."""
        if not self.omit_missing:
            return None
        present = np.ones(self.markers.n_rows, bool)
        for rows, _ in self._missing_scores():
            present[rows] = False
        return None if present.all() else present

    def complete_rows(self) -> "Study":
        """The study of the `present_rows`."""
        keep, cohort = self.present_rows(), self.cohort
        if keep is None:
            return self
        keep = keep if cohort.rows is None else keep[cohort.rows]
        cohort = cohort.subset(
            keep, n_omitted=cohort.n_omitted + _subjects(~keep, cohort.frequency)
        )
        cohort.check()
        return replace(self, cohort=cohort)

    def _missing_scores(self) -> Iterator[tuple[Array, Array]]:
        """The input row and the marker of each missing score, some markers at a time."""
        used = self.cohort.rows
        for start, stop in itertools.pairwise(self.markers.slabs or self.markers.cut(2**22)):
            rows, markers = self.markers.read(start, stop).missing()
            kept = slice(None) if used is None else np.isin(rows, used)
            yield rows[kept], markers[kept] + start


def read_marker(y: Data, x: Data, options: Options) -> Study:
    """A study of exactly one marker, dense and in memory, with no missing scores left to omit."""
    study = read_study(y, x, options, "x")
    if len(study.markers) != 1:
        raise ValueError(
            f"`x` has {len(study.markers):,} columns; pass one marker, or use `screen` for many"
        )
    if study.markers.load is not None or study.markers.entries is not None:
        block = study.markers.read(0, 1).as_dense(study.markers.n_rows)
        markers = Markers(study.markers.n_rows, study.markers.names, lambda start, stop: block)
        study = replace(study, markers=markers)
    return study.complete_rows()


def read_study(
    y: Data, x: Data, options: Options, name: str = "X", *, screening: bool = False
) -> Study:
    """Check outcomes, scores and options. Only when `screening` may the data set the direction."""
    try:
        classes, study = read_unclassified(y, "y", x, name, options, screening)
        is_case, pos_label = find_cases(classes.outcomes, study.cohort.rows, classes.pos_label)
    except (TypeError, ValueError) as error:
        if isinstance(error, TooManyOutcomes | TypeError) or "`y` has shape" in str(error):
            _suggest_swap(y, x, name)
        raise
    cohort = replace(study.cohort, is_case=is_case, pos_label=pos_label)
    if cohort.cluster is not None:
        cohort.check()
    return replace(study, cohort=cohort)


def read_unclassified(
    y: Data, y_name: str, x: Data, name: str, options: Options, screening: bool
) -> tuple[TwoClasses, Study]:
    """The outcomes, and a study in which nobody is a case yet."""
    given: Mapping[str, Any] = options
    extras = {
        key: given[key]
        for key in ("frequency", "sample_weight", "cluster")
        if given.get(key) is not None
    }
    arguments = {y_name: y, name: x, **extras}
    check_aligned(arguments | ({name: x.obs} if is_a(x, "anndata", "AnnData") else {}))
    extras, names = resolve_annotations(arguments, name, options.get("layer"))
    workers, progress = options.get("workers"), options.get("progress")
    workers = None if workers is None or workers == -1 else integer("workers", workers, 1, 4096)
    outcomes = read_column(extras.pop(y_name), y_name, workers)
    markers = read_markers(extras.pop(name), name, workers)
    markers = markers if names is None else replace(markers, names=as_names(names))
    if not len(markers):
        raise ValueError(f"`{name}` has no columns; pass at least one marker")
    omit = choice("nan_policy", options.get("nan_policy", "raise"), ("raise", "omit")) == "omit"
    if markers.n_rows != len(outcomes.values):
        hint = "; it may need transposing" if len(markers) == len(outcomes.values) else ""
        raise ValueError(
            f"`{y_name}` has {len(outcomes.values):,} rows and `{name}` has {markers.n_rows:,}; "
            f"both need one row for each subject{hint}"
        )
    direction = options.get("direction", "higher")
    orient = screening and isinstance(direction, str) and direction == "auto"
    classes = pool_classes(outcomes, options.get("pos_label"), options.get("neg_label"))
    return classes, Study(
        _read_cohort({y_name: classes.outcomes}, extras, classes.excluded, markers.n_rows, omit),
        markers,
        name,
        read_signs("higher" if orient else direction, markers.names),
        orient,
        omit,
        workers,
        None if progress is None else flag("progress", progress),
    )


def _read_cohort(
    labels: dict[str, Column],
    extras: dict[str, Data],
    excluded: Array | None,
    n_rows: int,
    omit: bool,
) -> Cohort:
    weights = {name: read_weights(data, name) for name, data in extras.items() if name != "cluster"}
    if "cluster" in extras:
        labels["cluster"] = read_column(extras["cluster"], "cluster")
    for name, values in (
        weights | {name: column.values for name, column in labels.items()}
    ).items():
        if len(values) != n_rows:
            raise ValueError(
                f"`{name}` has {len(values):,} values; pass one for each of the {n_rows:,} rows"
            )
    dropped = [values == 0 for values in weights.values() if not values.all()]
    missing = []
    for name, column in labels.items():
        absent = column.absent()
        if absent is not None and excluded is not None:
            absent = absent & ~excluded
        if absent is not None and absent.any():
            if not omit:
                _refuse_missing(name, np.count_nonzero(absent), f"row {absent.argmax()}")
            missing.append(absent)
    cohort = Cohort(
        n_rows,
        np.zeros(n_rows, bool),
        None,
        None,
        weights.get("frequency"),
        weights.get("sample_weight"),
    )
    if excluded is not None:
        dropped.append(excluded)
        cohort = replace(cohort, n_excluded=_subjects(excluded, cohort.frequency))
    if dropped or missing:
        omitted = _subjects(np.any(missing, axis=0), cohort.frequency) if missing else 0
        cohort = cohort.subset(~np.any(dropped + missing, axis=0), n_omitted=omitted)
    if "cluster" in labels:
        cohort = replace(cohort, cluster=labels["cluster"].codes(cohort.rows))
    return cohort


def _subjects(rows: Array, frequency: Array | None) -> int:
    return int(rows.sum() if frequency is None else frequency[rows].sum())


def _refuse_missing(name: str, count: Any, place: str) -> NoReturn:
    raise MissingValues(
        f"`{name}` has {count:,} missing value{'s' * int(count > 1)} (NaN, None or masked), the "
        f"first at {place}; pass nan_policy='omit' to leave missing values out"
    )


def _suggest_swap(y: Data, x: Data, name: str) -> None:
    """Raise if the second argument looks like outcomes and the first does not."""
    if not isinstance(x, list | tuple) and len(getattr(x, "shape", ())) != 1:
        return
    classes = [0, 0]
    for index, data in enumerate((y, x)):
        with contextlib.suppress(TypeError, ValueError):
            classes[index] = len(read_column(data, name).coded()[1])
            continue
        classes[index] = len(getattr(data, "shape", ())) + 1
    if classes[0] > 2 == classes[1]:
        raise ValueError(
            f"`y` holds more than two classes and `{name}` holds two, so the arguments may be "
            "swapped; the outcomes come first"
        ) from None
