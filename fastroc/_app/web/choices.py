"""Turn the page's choices into keywords of the API."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastroc._app.files import labels
from fastroc._app.files.dataset import Dataset, Selection
from fastroc._app.files.follow_up import FollowUp
from fastroc._app.names import counted, find, find_all, listing, pick
from fastroc._app.report.labels import as_label
from fastroc._app.report.study import Study

from .form import Form, as_integer, as_number

COLUMNS = "strata", "cluster", "donor", "frequency", "sample_weight", "by"
_CONSTRAINTS = "min_sensitivity", "min_specificity", "min_ppv", "min_npv"
_LONG = "long_sample", "long_marker", "long_value"
# Fewer leave the tail of an interval or a test to chance.
_LEAST = {"n_resamples": 200, "n_permutations": 99}
# At this margin, a useless marker is non-inferior to a perfect one.
_WIDEST_MARGIN = 0.5


def read_reading(form: Form) -> dict[str, Any]:
    options = form.texts(
        "sheet",
        "layer",
        "decimal",
        "separator",
        "encoding",
        "sample_id",
        "sample_name",
        "marker_id",
    )
    options |= {"where": form.lines("where"), "omit_missing": bool(form.text("omit_missing"))}
    if (layout := form.text("layout")) == "long":
        if len(long := form.texts(*_LONG)) < len(_LONG):
            raise ValueError("choose the long table's columns of samples, markers and values")
        return options | {"long": tuple(long.values())}
    return (
        options
        | {"markers_in": layout or None}
        | (form.texts("outcome") if layout == "rows" else {})
    )


def class_field(outcome: str, label: str) -> str:
    return f"is:{outcome}:{label}"


def read_study(form: Form, dataset: Dataset, progress: Callable[[float], None]) -> Study:
    counts = form.integers("n_resamples", "n_permutations")
    for name, count in counts.items():
        if count < _LEAST[name] and (count or name == "n_resamples"):
            raise ValueError(f"enter at least {_LEAST[name]} for {as_label(name)}")
    selection = _read_selection(form, dataset)
    sizes = [as_integer(each, "size") for each in re.findall(r"[^\s,;]+", form.text("size"))]
    return Study(
        selection=selection,
        direction=_read_direction(form, selection.markers, dataset),
        rule=_read_rule(form),
        area=_read_area(form),
        screening=form.texts("adjust") | form.integers("n_permutations"),
        panel={"size": sizes, **form.integers("cv", "n_repeats", "n_permutations")}
        if sizes
        else None,
        progress=progress,
        **form.numbers("confidence_level"),
        **form.integers("n_resamples", "top", "seed"),
    )


def read_thresholds(form: Form, study: Study) -> dict[str, float]:
    """Each named marker's own cut-off. One alone needs no name."""
    markers, found = study.selection.markers, {}
    for line in form.lines("threshold"):
        name, _, text = map(str.strip, line.rpartition("="))
        if not name and len(markers) > 1:
            raise ValueError(
                f"write each line of {as_label('threshold')} as a marker, = and its number: "
                f"{markers[0]} = {text}"
            )
        found[find(name, markers, "threshold") if name else markers[0]] = as_number(
            text, "threshold"
        )
    return found


def read_statistic(form: Form, study: Study) -> dict[str, Any]:
    statistic = form.text("statistic", "auc")
    return study.area if statistic == "auc" else {"statistic": statistic, "at": form.number("at")}


def read_standard(form: Form, study: Study) -> dict[str, Any]:
    """What to compare with. A margin of 0 is none, and leaves the test two-sided."""
    margin, standard = form.numbers("margin").get("margin", 0), form.text("standard")
    if not 0 <= margin < _WIDEST_MARGIN:
        raise ValueError(
            f"the margin is {margin:g}; enter the loss that you would tolerate as a number from 0 "
            f"to under {_WIDEST_MARGIN}, such as 0.05"
        )
    if standard:
        by, markers = study.selection.by if form.text("between") else None, study.selection.markers
        standard = find(standard, markers if by is None else labels.names(by), "standard")
        one_sided = {"margin": margin, "alternative": "greater"} if margin else {}
        return {"reference": standard, **one_sided}
    if margin:
        raise ValueError(
            "a non-inferiority margin needs a standard; choose the one to compare with"
        )
    against_best = form.text("reference") and not form.text("between")
    return {"reference": study.leaders[0]} if against_best else {}


def _read_direction(form: Form, markers: list[str], dataset: Dataset) -> str | list[str]:
    usual, known = form.text("direction", "higher"), dict.fromkeys(dataset.scores.names)
    turned = set(find_all(form.names("exceptions", known), known, "exceptions"))
    if usual == "auto" or not turned:
        return usual
    other = "lower" if usual == "higher" else "higher"
    return [other if name in turned else usual for name in markers]


def roles(form: Form) -> dict[str, str]:
    """The field that gives each column its role."""
    single = form.texts("outcome", "time", *COLUMNS)
    several = {name: field for field in ("covariates", "baseline") for name in form.several(field)}
    return several | {name: field for field, name in single.items()}


def chosen_markers(form: Form, dataset: Dataset) -> tuple[list[str], list[str]]:
    """The markers, and a remark on any names that were not found."""
    known, taken = (
        dict.fromkeys(dataset.scores.names),
        roles(form) if dataset.table_has_markers else {},
    )
    (wanted, absent), (unwanted, also) = (
        pick(form.names(field, known), known) for field in ("markers", "exclude")
    )
    left_out, also = {*unwanted, *taken}, pick(also, dataset.annotation_names)[1]
    names = [
        name
        for name in (wanted if wanted or absent else dataset.marker_names)
        if name not in left_out
    ]
    return names, [counted("Not found among the markers", absent + also, 200)] * bool(
        absent or also
    )


def _read_selection(form: Form, dataset: Dataset) -> Selection:
    outcome, is_groups = form.text("outcome"), form.text("analysis") == "groups"
    (markers, remarks), known = (
        chosen_markers(form, dataset),
        dict.fromkeys([*dataset.scores.names, *dataset.annotation_names]),
    )
    if not markers:
        raise ValueError(" ".join(["choose at least one marker.", *remarks]))
    classes: dict[str, list[str]] = {"case": [], "control": [], "competing": [], "out": [], "": []}
    for label in dataset.classes(find(outcome, dataset.annotation_names, "outcome")):
        classes.get(form.text(class_field(outcome, label)), classes[""]).append(label)
    if not is_groups and (not classes["case"] or classes[""]):
        undecided = f", and what to do with {listing(classes[''])}" * bool(classes[""])
        raise ValueError(f"choose which outcomes count as a case{undecided}")
    follow_up = None
    if form.text("time"):
        follow_up = FollowUp(form.text("time"), list(form.numbers("horizon").values()))
    if follow_up and classes["competing"]:
        if len(classes["case"]) > 1 or classes["out"] or not follow_up.horizons:
            raise ValueError(
                f"competing events need {as_label('horizon')}, one outcome as the case, and none "
                "left out"
            )
        follow_up, classes["case"] = replace(follow_up, cause=classes["case"][0]), []
    if not is_groups and not classes["control"] and classes["out"]:
        raise ValueError("choose which outcomes count as a control")
    selection = dataset.select(
        outcome,
        *((None, None) if is_groups else (classes["case"], classes["control"])),
        markers=markers,
        exclude=pick(form.names("exclude", known), known)[0],
        omit_missing=bool(form.text("omit_missing")),
        groups=is_groups,
        covariates=form.several("covariates"),
        baseline=form.several("baseline"),
        follow_up=follow_up,
        **form.texts("normalize", *COLUMNS),
    )
    return replace(selection, notes=[*remarks, *selection.notes])


def _read_rule(form: Form) -> dict[str, Any]:
    rule = form.texts("criterion") | form.numbers("prevalence", "target", *_CONSTRAINTS)
    if form.texts("false_positive_cost", "false_negative_cost"):
        costs = form.number("false_positive_cost"), form.number("false_negative_cost")
        rule["costs"] = dict(zip(("fp", "fn"), costs, strict=True))
    return rule


def _read_area(form: Form) -> dict[str, Any]:
    if not form.text("range"):
        return {}
    low, high = form.number("range_from"), form.number("range_to")
    if not 0 <= low < high <= 1:
        raise ValueError("the range of a partial area must rise, and lie between 0 and 1")
    if form.text("range") == "sensitivity":
        return {"tpr_range": (low, high), **form.texts("scale")}
    # Rounding keeps 1 - 0.9 from being reported as 0.09999999999999998.
    return {"fpr_range": (round(1 - high, 12), round(1 - low, 12)), **form.texts("scale")}
