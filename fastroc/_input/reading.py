"""The one way in: each argument is read once, and then all are checked together."""

import contextlib
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array

from .annotated import resolve_annotations
from .cohort import Cohort, count_subjects, read_weights
from .columns import Column, check_aligned, is_a, read_column
from .covariates import design_matrix, read_covariates
from .directions import read_signs
from .follow_up import EVENT, FollowUp
from .markers import as_names, read_markers
from .options import Data, Keywords, choice, flag, integer
from .outcomes import TwoClasses, find_cases, pool_classes
from .scores import Markers
from .study import Study, missing_values
from .survival import Survival, as_survival, code_events, read_times

_WEIGHTS, _LABELS = (
    ("frequency", "sample_weight", "total_counts"),
    ("cluster", "donor", "strata", "by"),
)
STRATA_WEIGHTS = "van-elteren", "cases", "pairs", "equal"


@dataclass(frozen=True)
class Arguments:
    """What was passed, as arrays of one length. `name` and `y_name` are the arguments' own."""

    outcomes: Column
    markers: Markers
    weights: dict[str, Array]
    labels: dict[str, Column]
    covariates: dict[str, Column]
    options: Keywords
    workers: int | None
    y_name: str
    name: str
    times: Column | None

    def study(self, outcomes: Column, excluded: Array | None, screening: bool) -> Study:
        """The study of the usable rows, in which nobody is a case yet."""
        options, names = self.options, self.markers.names
        omit = choice("nan_policy", options.get("nan_policy", "raise"), ("raise", "omit")) == "omit"
        direction, progress = options.get("direction", "higher"), options.get("progress")
        orient = screening and isinstance(direction, str) and direction == "auto"
        signs = read_signs("higher" if orient else direction, names)
        columns = [(self.y_name, outcomes), *self.labels.items()]
        columns += [] if self.times is None else [("time", self.times)]
        columns += [("covariates", column) for column in self.covariates.values()]
        cohort = self._with_labels(self._usable_rows(columns, excluded, omit))
        progress = (
            progress if progress is None or callable(progress) else flag("progress", progress)
        )
        study = Study(cohort, self.markers, self.name, signs, orient, omit, self.workers, progress)
        totals = self.weights.get("total_counts")
        if totals is None:
            return study
        return replace(study, total_counts=totals, depth=float(np.median(totals[totals > 0])))

    def _usable_rows(
        self, columns: list[tuple[str, Column]], excluded: Array | None, omit: bool
    ) -> Cohort:
        size, frequency = self.markers.n_rows, self.weights.get("frequency")
        dropped = [
            values == 0
            for name, values in self.weights.items()
            if name != "total_counts" and not values.all()
        ]
        weights, missing = (frequency, self.weights.get("sample_weight")), []
        cohort = Cohort(size, np.zeros(size, bool), None, None, *weights)
        for name, column in columns:
            absent = column.absent()
            if (
                absent is not None
                and (absent := absent if excluded is None else absent & ~excluded).any()
            ):
                if not omit:
                    raise missing_values(name, int(absent.sum()), f"row {absent.argmax()}")
                missing.append(absent)
        if excluded is not None:
            dropped.append(excluded)
            cohort = replace(cohort, n_excluded=count_subjects(excluded, frequency))
        if dropped or missing:
            omitted = count_subjects(np.any(missing, axis=0), frequency) if missing else 0
            cohort = cohort.subset(~np.any(dropped + missing, axis=0), n_omitted=omitted)
        return cohort

    def _with_labels(self, cohort: Cohort) -> Cohort:
        labels, rows, weighting = self.labels, cohort.rows, self.options.get("strata_weights")
        more: dict[str, Any] = {}
        if "cluster" in labels and "donor" in labels:
            raise InputError("donor", "already makes each donor a cluster", "leave out {cluster}")
        if units := labels.get("cluster") or labels.get("donor"):
            more["cluster"], more["has_donors"] = units.codes(rows), "donor" in labels
        if "strata" in labels:
            more["stratum"], more["stratum_labels"] = labels["strata"].coded(rows)
        if weighting is not None:
            more["strata_weights"] = choice("strata_weights", weighting, STRATA_WEIGHTS)
            if "strata" not in labels and weighting != STRATA_WEIGHTS[0]:
                raise InputError("strata_weights", "has no strata to weigh", "pass {strata}")
        if "by" in labels:
            more["subgroup"], more["subgroup_labels"] = labels["by"].coded(rows)
        if self.covariates and len(cohort):
            more["covariates"], more["covariate_names"] = design_matrix(self.covariates, rows)
        return replace(cohort, **more) if more else cohort


def read_arguments(y: Data, y_name: str, x: Data, name: str, options: Keywords) -> Arguments:
    workers = options.get("workers")
    workers = None if workers is None or workers == -1 else integer("workers", workers, 1, 4096)
    given: dict[str, Any] = {y_name: y, name: x}
    if y_name == "event":
        given = {"time": y.time, y_name: y.event, name: x}
    given |= {
        key: value
        for key in (*_WEIGHTS, *_LABELS, "covariates")
        if (value := options.get(key)) is not None
    }
    check_aligned(given | ({name: x.obs} if is_a(x, "anndata", "AnnData") else {}))
    given, names = resolve_annotations(given, name, options.get("layer"))

    outcomes, markers = (
        read_column(given[y_name], y_name, workers),
        read_markers(given[name], name, workers),
    )
    markers = markers if names is None else replace(markers, names=as_names(names))
    weights = {key: read_weights(given[key], key) for key in _WEIGHTS if key in given}
    labels = {key: read_column(given[key], key, workers) for key in _LABELS if key in given}
    covariates = read_covariates(given["covariates"], workers) if "covariates" in given else {}
    times = read_times(given["time"]) if "time" in given else None

    if not len(markers):
        raise InputError(name, "has no columns", "pass at least one marker")
    if markers.n_rows != (size := len(outcomes.values)):
        hint = "; it may need transposing" if len(markers) == size else ""
        finding = f"has {markers.n_rows:,} rows for {size:,} outcomes"
        raise InputError(name, finding, "it needs a row for each of {y}{hint}", hint=hint)
    columns = [*weights.items(), *((key, each.values) for key, each in labels.items())]
    columns += [] if times is None else [("time", times.values)]
    for key, values in columns + [("covariates", each.values) for each in covariates.values()]:
        if len(values) != size:
            raise InputError(
                key,
                f"has {len(values):,} values",
                "pass one for each of the {size:,} rows",
                size=size,
            )
    return Arguments(
        outcomes, markers, weights, labels, covariates, options, workers, y_name, name, times
    )


def read_study(
    y: Data, x: Data, options: Keywords, name: str = "X", *, screening: bool = False
) -> Study:
    """Check outcomes, scores and options. Only when `screening` may the data set the direction."""
    if (survival := as_survival(y)) is None:
        study = _read_classes(y, x, options, name, screening)
    else:
        study = _read_follow_up(survival, x, options, name, screening)
    cohort = study.cohort
    if cohort.subgroup is None:
        cohort = cohort.arranged()
        # A screen tells of too few donors in its `status`.
        cohort = cohort if screening and cohort.has_donors else cohort.checked()
        if cohort.covariates is not None:
            cohort.regress(is_strict=True)
    return replace(study, cohort=cohort)


def _read_classes(y: Data, x: Data, options: Keywords, name: str, screening: bool) -> Study:
    try:
        arguments = read_arguments(y, "y", x, name, options)
        classes = pool_classes(
            arguments.outcomes, options.get("pos_label"), options.get("neg_label")
        )
        study = arguments.study(classes.outcomes, classes.excluded, screening)
        is_case, pos_label = find_cases(classes.outcomes, study.cohort.rows, classes.pos_label)
    except InputError as error:
        if error.argument in ("y", name) and options.get("neg_label") is None:
            _suggest_swap(y, x, name)
        raise
    return replace(study, cohort=replace(study.cohort, is_case=is_case, pos_label=pos_label))


def _read_follow_up(y: Survival, x: Data, options: Keywords, name: str, screening: bool) -> Study:
    estimand, arguments = y._estimand(), read_arguments(y, "event", x, name, options)
    labels, may_compete = (options.get("pos_label"), options.get("neg_label")), y.cause is not None
    if may_compete and labels[0] is not None:
        raise InputError("pos_label", "would name the event a second time", "give {cause} alone")
    events = (
        TwoClasses(arguments.outcomes, y.cause)
        if may_compete
        else pool_classes(arguments.outcomes, *labels)
    )
    study = arguments.study(events.outcomes, events.excluded, screening)
    cohort, rows = study.cohort, study.cohort.rows
    if cohort.has_donors:
        raise InputError("donor", "does not apply to times", "use {cluster}")
    if cohort.covariates is not None and not estimand.is_horizon:
        raise InputError(
            "covariates",
            "are fitted among controls, which a C-index lacks",
            "choose a {horizon}, or use {strata}",
        )
    assert arguments.times is not None
    time = arguments.times.values if rows is None else arguments.times.values[rows]
    event, label = code_events(events.outcomes, rows, events.pos_label, labels[1], may_compete)
    known = {field.name: getattr(cohort, field.name) for field in fields(cohort)}
    known |= {"is_case": (event == EVENT) & (time <= estimand.end), "pos_label": label}
    if options.get("strata_weights") is None and not estimand.is_horizon:
        known["strata_weights"] = "pairs"
    return replace(study, cohort=FollowUp(**known, time=time, event=event, estimand=estimand))


def read_marker(y: Data, x: Data, options: Keywords) -> Study:
    """A study of exactly one marker, dense and in memory, with no missing scores left to omit."""
    study = read_study(y, x, options, "x")
    if len(study.markers) != 1:
        raise InputError(
            "x", f"has {len(study.markers):,} columns", "pass one marker, or use `screen` for many"
        )
    if study.markers.load is not None or study.markers.entries is not None:
        block = study.markers.read(0, 1).as_dense(study.markers.n_rows)
        markers = Markers(study.markers.n_rows, study.markers.names, lambda start, stop: block)
        study = replace(study, markers=markers)
    return study.complete_rows()


def _suggest_swap(y: Data, x: Data, name: str) -> None:
    """Raise if the second argument looks like outcomes and the first does not."""
    if not isinstance(x, list | tuple) and len(getattr(x, "shape", ())) != 1:
        return
    classes = [len(getattr(data, "shape", ())) + 1 for data in (y, x)]
    for index, data in enumerate((y, x)):
        with contextlib.suppress(InputError):
            classes[index] = len(read_column(data, name).coded()[1])
    if classes[0] > 2 == classes[1]:
        finding = (
            "holds more than two classes and the scores hold two, so the arguments may be swapped"
        )
        raise InputError("y", finding, "the outcomes come first, or else set {neg_label}") from None
