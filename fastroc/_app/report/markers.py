"""Sections about one marker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import fastroc

from . import text as show
from .interactive import curves_chart
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study

_MOST_CURVES = 10
_MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
    "accuracy": "Accuracy",
    "odds_ratio": "Diagnostic odds ratio",
    "youden": "Youden's index",
    "nnm": "Number needed to misdiagnose",
}


@dataclass(frozen=True)
class _Summary:
    """A result without its long arrays, which is exported as one row."""

    result: Any

    def to_dict(self) -> dict[str, Any]:
        fields = self.result.to_dict()
        return {name: fields[name] for name in fields if name not in ("replicates", "fpr", "tpr")}


def curve(study: Study, name: str, *, simultaneous: bool = True) -> Section:
    roc = study.on_marker(fastroc.roc, name)
    area = study.on_marker(fastroc.auc_ci, name, **study.inference)
    drawing = study.inference if simultaneous else study.resampling
    band = study.on_marker(fastroc.band, name, simultaneous=simultaneous, **drawing)
    rows = {"AUC": (area.estimate, area.low, area.high)}
    methods = [area.method, band.method]
    grids = [_estimates(study, "Area", rows, area)]
    if study.area:
        part = study.on_marker(fastroc.bootstrap, name, **study.resampling, **study.area)
        rows = {"Partial AUC": (part.estimate, part.low, part.high)}
        grids.append(_estimates(study, "Partial area", rows, part))
        methods.append(part.method)
    text, layers = [f"{_how(roc)} Grade: {show.grade(area.estimate).lower()}."], [roc, area, band]
    pictures = [Picture("ROC curve with its confidence band", {name: layers}, "roc", study.ranges)]
    if area.unadjusted_auc is not None:
        text.append(f"Without the adjustment, the AUC is {show.decimal(area.unadjusted_auc)}.")
    if area.strata is None:
        grids.append(Grid("Every threshold", {}, roc.measures(study.rule.get("prevalence"))))
        pictures.append(Picture("Precision and recall", {name: roc}, "precision-recall"))
    else:
        grids += [_strata(study, area.strata), Grid("Every stratum's thresholds", {}, roc.strata)]
        if area.heterogeneity_pvalue == area.heterogeneity_pvalue:
            text.append(
                f"The test that the strata agree has p {show.equals(area.heterogeneity_pvalue)}."
            )
            pictures.append(Picture("Each stratum's AUC", area, "forest"))
    lead = f"{_finding(study, name, 'an AUC', area)}, {show.against_chance(area.low, area.high)}"
    lead += f" (p {show.equals(area.pvalue)})."
    return Section(f"ROC curve of {name}", text, grids, pictures, methods, lead=lead)


def together(study: Study, *, simultaneous: bool = True) -> Section:
    """The leading markers' curves in one figure, each on the subjects that have its score."""
    names, drawing = (
        study.leaders[:_MOST_CURVES],
        study.inference if simultaneous else study.resampling,
    )
    curves = {name: study.on_marker(fastroc.roc, name) for name in names}
    areas = {name: study.on_marker(fastroc.auc_ci, name, **study.inference) for name in names}
    bands = {
        name: study.on_marker(fastroc.band, name, simultaneous=simultaneous, **drawing)
        for name in names
    }
    layers = {name: [curves[name], areas[name], bands[name]] for name in names}
    others = [
        f"{show.with_limits(each.estimate, each.low, each.high, study)} for “{name}”"
        for name, each in areas.items()
    ]
    return Section(
        "ROC curves",
        pictures=[Picture("ROC curves with their confidence bands", layers, "roc", study.ranges)]
        * (len(names) > 1),
        lead=f"The AUC was {', '.join(others)}."
        + " Markers may differ though their intervals overlap; a comparison tests that."
        * (len(names) > 1),
        charts=[curves_chart(curves, study.rule.get("prevalence"))],
    )


def _finding(study: Study, name: str, quantity: str, result: Any) -> str:
    estimate = show.with_limits(
        result.auc if isinstance(result, fastroc.Smooth) else result.estimate,
        result.low,
        result.high,
        study,
    )
    adjusted = ", after adjustment," * bool(
        result.n_strata or getattr(result, "unadjusted_auc", None)
    )
    return f"In {show.subjects(result)}, “{name}” had{adjusted} {quantity} of {estimate}"


def _strata(study: Study, table: fastroc.Strata) -> Grid:
    rows = slice(MOST_ROWS)
    columns: dict[str, Sequence[str]] = {
        "Stratum": list(map(str, table.stratum[rows])),
        "AUC": list(map(show.decimal, table.auc[rows])),
        show.interval_name(study): show.spans(table.low[rows], table.high[rows]),
        "Cases": list(map(show.count, table.n_cases[rows])),
        "Controls": list(map(show.count, table.n_controls[rows])),
        "Weight": list(map(show.decimal, table.weight[rows])),
    }
    return Grid("Strata", columns, table, len(table.auc))


def resampled(study: Study, name: str, **statistic: Any) -> Section:
    result = study.on_marker(fastroc.bootstrap, name, **study.resampling, **statistic)
    label = "Partial AUC" if result.statistic == "partial_auc" else study.quantity
    if result.at is not None:
        other = "specificity" if result.statistic == "sensitivity" else "sensitivity"
        label = f"{result.statistic.capitalize()} at {other} {result.at:g}"
    quantity = {"AUC": "an AUC", "C-index": "a C-index"}.get(
        label, f"a {label[0].lower()}{label[1:]}"
    )
    rows = {label: (result.estimate, result.low, result.high)}
    return Section(
        f"Bootstrap of {name}",
        [_how(result), show.remark(result.status)],
        [_estimates(study, "Bootstrap estimate", rows, result)],
        methods=[result.method],
        lead=_finding(study, name, quantity, result)
        + f", {show.against_chance(result.low, result.high)}" * (result.statistic == "auc")
        + ".",
    )


def cut(study: Study, name: str, *, threshold: float | None = None) -> Section:
    """The best cut-off by the study's rule, or else the given `threshold`."""
    is_adjusted, study = bool(study.selection.adjustment), study.unadjusted
    roc = study.on_marker(fastroc.roc, name)
    if threshold is None:
        result = study.on_marker(fastroc.cutoff, name, **study.resampling, **study.rule)
    else:
        study.selection.check_threshold(name, threshold)
        given = {"threshold": threshold, "prevalence": study.rule.get("prevalence")}
        result = study.on_marker(fastroc.evaluate, name, **study.inference, **given)
    rates = [
        show.with_limits(each.estimate, each.low, each.high, study)
        for each in (result.sensitivity, result.specificity)
    ]
    lead = f"With “{name}” {show.rule(result.threshold, result.direction)} as a positive test, "
    lead += f"sensitivity was {rates[0]} and specificity {rates[1]}, in {show.subjects(result)}."
    if not result.tp + result.fp and threshold is None:
        lead = (
            f"By this criterion “{name}” has no useful cut-off: it is best to call nobody positive."
        )
    text = [f"Predictive values and accuracy are at a prevalence of {result.prevalence:.3g}."]
    if threshold is None:
        text.append(_stability(result))
    if is_adjusted:
        text.append("One threshold serves all subjects, so these figures are not adjusted.")
    if study.points_away(name):
        text.insert(0, f"Caution: {show.POINTS_AWAY}")
    counts = np.array([[result.tp, result.fn], [result.fp, result.tn]])
    cells: dict[str, Sequence[str]] = {"Test": ["Positive", "Negative", "Total"]}
    for heading, column in zip(
        ("Cases", "Controls", "Total"), [*counts, counts.sum(axis=0)], strict=True
    ):
        cells[heading] = list(map(show.count, [*column, column.sum()]))
    measures = {label: getattr(result, field) for field, label in _MEASURES.items()}
    rows = {label: (each.estimate, each.low, each.high) for label, each in measures.items()}
    marked = {"threshold": result.threshold} if result.tp + result.fp else {}
    return Section(
        f"Cut-off for {name}",
        text,
        [Grid("2 × 2 table", cells), _estimates(study, "Measures at the cut-off", rows, result)],
        [
            Picture("Scores of cases and controls", {name: roc}, "distributions", marked),
            Picture("Sensitivity and specificity by threshold", {name: roc}, "thresholds", marked),
        ],
        [result.method],
        lead=lead,
    )


def smoothed(study: Study, name: str, **model: Any) -> Section:
    study = study.unadjusted
    fit = study.on_marker(fastroc.smooth, name, **study.resampling, **study.area, **model)
    if fit.status != "ok":
        raise ValueError(fit.status)
    rows = {
        "AUC": (fit.auc, fit.low, fit.high),
        "Partial AUC": (fit.partial_auc, fit.partial_low, fit.partial_high),
    }
    threshold = f"{fit.threshold:.6g}" if isinstance(fit.threshold, float) else fit.threshold
    text = [_how(fit)]
    if fit.threshold == fit.threshold:
        text.append(
            f"Youden's index is greatest at {threshold}, where the smooth curve has sensitivity "
            f"{show.decimal(fit.sensitivity)} and specificity {show.decimal(fit.specificity)}."
        )
    if fit.normality_holds is False:
        text.append(f"The model fits poorly: its test has p {show.equals(fit.normality_pvalue)}.")
    curves = {name: [study.on_marker(fastroc.roc, name), fit]}
    return Section(
        f"Smooth curve of {name}",
        text,
        [_estimates(study, "Smooth curve", rows, fit)],
        [Picture("Smooth and empirical curves", curves, "roc", study.ranges)],
        [fit.method],
        lead=f"{_finding(study, name, 'a smoothed AUC', fit)}, "
        f"{show.against_chance(fit.low, fit.high)}.",
    )


def _how(result: Any) -> str:
    omitted = f" Subjects left out for missing values: {result.n_omitted:,}." * bool(
        result.n_omitted
    )
    return f"{result.direction.capitalize()} scores indicate a case.{omitted}"


def _stability(result: fastroc.Cutoff) -> str:
    ties = f"{len(result.ties):,} thresholds are equally good. " if len(result.ties) > 1 else ""
    text = f"{ties}The measures are optimistic, because the same subjects chose the cut-off."
    if result.out_of_bag_sensitivity is None or result.out_of_bag_specificity is None:
        return text
    return (
        f"{text} In subjects left out of the choice, sensitivity is "
        f"{show.decimal(result.out_of_bag_sensitivity)} and specificity "
        f"{show.decimal(result.out_of_bag_specificity)}. The cut-off's "
        f"{show.interval_name(result)} is {show.score(result.threshold_low)} "
        f"to {show.score(result.threshold_high)}."
    )


def _estimates(study: Study, caption: str, rows: dict[str, Any], result: Any) -> Grid:
    rows = {label: values for label, values in rows.items() if values[0] is not None}
    estimates, low, high = zip(*rows.values(), strict=True)
    columns: dict[str, Sequence[str]] = {
        "Measure": list(rows),
        "Estimate": list(map(show.decimal, estimates)),
        show.interval_name(study): show.spans(low, high),
    }
    return Grid(caption, columns, _Summary(result))
