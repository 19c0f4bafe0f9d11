"""Turn the text of the page's fields into keywords of the API."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastroc._app.files.dataset import Dataset, Selection
from fastroc._app.report.study import Study

_DESIGN = "cluster", "frequency", "sample_weight", "by"
_CONSTRAINTS = "min_sensitivity", "min_specificity", "min_ppv", "min_npv"
_FLAGS = {
    "use --omit-missing to leave such values out": "tick “Leave out missing values” to go on",
    "use --exclude": "untick that marker",
    "give --decimal": "set the decimal mark when you upload",
    "--samples": "a sample sheet",
    "--sheet": "a sheet name",
    "--layer": "a layer",
    "--by": "the column",
}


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
            raise ValueError(f"enter a number for “{name.replace('_', ' ')}”")
        return value

    def numbers(self, *names: str) -> dict[str, Any]:
        return {name: self.number(name) for name in self.texts(*names)}

    def integer(self, name: str) -> int:
        value = self.number(name)
        if not value.is_integer() or abs(value) >= 2**53:
            raise ValueError(f"enter a whole number of up to 15 digits for “{name}”")
        return int(value)

    def integers(self, *names: str) -> dict[str, Any]:
        return {name: self.integer(name) for name in self.texts(*names)}


def without_flags(message: str) -> str:
    """The file reader's remedies name command-line flags, which the page has as fields."""
    for flag, words in _FLAGS.items():
        message = message.replace(flag, words)
    return message


def read_study(form: Form, dataset: Dataset, markers: list[str]) -> Study:
    return Study(
        selection=_read_selection(form, dataset, markers),
        rule=_read_rule(form),
        area=_read_area(form),
        screening=form.texts("adjust") | form.integers("n_permutations"),
        **form.texts("direction"),
        **form.numbers("confidence_level"),
        **form.integers("n_resamples", "top", "seed"),
    )


def read_statistic(form: Form, study: Study) -> dict[str, Any]:
    statistic = form.text("statistic", "auc")
    return study.area if statistic == "auc" else {"statistic": statistic, "at": form.number("at")}


def _read_selection(form: Form, dataset: Dataset, markers: list[str]) -> Selection:
    outcome, design = form.text("outcome"), form.texts(*_DESIGN)
    if not outcome or not form.text("positive"):
        raise ValueError("choose the outcome, and the class that counts as a case")
    taken = {outcome, *design.values()}
    markers = [name for name in markers if name not in taken]
    if not markers:
        raise ValueError("choose at least one marker")
    omit = bool(form.text("omit_missing"))
    return dataset.select(
        outcome, form.text("positive"), markers=markers, omit_missing=omit, **design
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
