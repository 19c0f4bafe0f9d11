"""Turn the text of the page's fields into keywords of the API."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastroc._app.files import labels
from fastroc._app.files.dataset import Dataset, Selection
from fastroc._app.names import find, find_all
from fastroc._app.report.labels import as_label
from fastroc._app.report.study import Study

_DESIGN = "cluster", "frequency", "sample_weight", "by"
_CONSTRAINTS = "min_sensitivity", "min_specificity", "min_ppv", "min_npv"
_LONG = "long_sample", "long_marker", "long_value"
# At this margin, a useless marker is non-inferior to a perfect one.
_WIDEST_MARGIN = 0.5


@dataclass(frozen=True)
class Form:
    """The page sends only the fields of the chosen analysis. Empty ones take their defaults."""

    fields: Mapping[str, str]

    def text(self, name: str, default: str = "") -> str:
        return self.fields.get(name) or default

    def texts(self, *names: str) -> dict[str, Any]:
        return {name: self.text(name) for name in names if self.text(name)}

    def number(self, name: str) -> float:
        try:
            value = float(self.text(name))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"enter a number for {as_label(name)}")
        return value

    def numbers(self, *names: str) -> dict[str, Any]:
        return {name: self.number(name) for name in self.texts(*names)}

    def integer(self, name: str) -> int:
        value = self.number(name)
        if not value.is_integer() or abs(value) >= 2**53:
            raise ValueError(f"enter a whole number of up to 15 digits for {as_label(name)}")
        return int(value)

    def integers(self, *names: str) -> dict[str, Any]:
        return {name: self.integer(name) for name in self.texts(*names)}


def read_reading(form: Form) -> dict[str, Any]:
    options = form.texts("sheet", "layer", "decimal", "sample_id")
    if long := form.texts(*_LONG):
        if len(long) < len(_LONG):
            raise ValueError("a long table needs its columns of samples, markers and values")
        options["long"] = list(long.values())
    return options


def read_study(form: Form, dataset: Dataset, markers: list[str]) -> Study:
    selection = _read_selection(form, dataset, markers)
    return Study(
        selection=selection,
        direction=_read_direction(form, selection.markers, dataset),
        rule=_read_rule(form),
        area=_read_area(form),
        screening=form.texts("adjust") | form.integers("n_permutations"),
        **form.numbers("confidence_level"),
        **form.integers("n_resamples", "top", "seed"),
    )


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
        by, markers = study.selection.by, study.selection.markers
        standard = find(standard, markers if by is None else labels.names(by), "standard")
        one_sided = {"margin": margin, "alternative": "greater"} if margin else {}
        return {"reference": standard, **one_sided}
    if margin:
        raise ValueError(
            "a non-inferiority margin needs a standard; choose the one to compare with"
        )
    against_best = form.text("reference") and not form.text("by")
    return {"reference": study.leaders[0]} if against_best else {}


def _read_direction(form: Form, markers: list[str], dataset: Dataset) -> str | list[str]:
    usual, listed = form.text("direction", "higher"), form.text("exceptions")
    if usual == "auto" or not listed:
        return usual
    known = set(dataset.marker_names)
    lines = [line.strip() for line in listed.splitlines()]
    names = [n.strip() for line in lines for n in ([line] if line in known else line.split(","))]
    turned = find_all(filter(None, names), dataset.marker_names, "exceptions")
    other = "lower" if usual == "higher" else "higher"
    return [other if name in turned else usual for name in markers]


def _read_selection(form: Form, dataset: Dataset, markers: list[str]) -> Selection:
    outcome, design = form.text("outcome"), form.texts(*_DESIGN)
    if not outcome or not form.text("positive"):
        raise ValueError("choose the outcome, and the class that counts as a case")
    taken = {outcome, *design.values()}
    markers = [name for name in markers if name not in taken]
    if not markers:
        raise ValueError("choose at least one marker")
    omit = bool(form.text("omit_missing"))
    classes = form.text("positive"), form.text("negative") or None
    return dataset.select(
        outcome, *classes, markers=markers, omit_missing=omit, **design | form.texts("normalize")
    )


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
