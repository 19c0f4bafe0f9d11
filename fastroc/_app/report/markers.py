"""Sections about one marker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import fastroc

from . import text as show
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study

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
    text, layers = [f"{_who(roc)} Grade: {show.grade(area.estimate).lower()}."], [roc, area, band]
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
    return Section(f"ROC curve of {name}", text, grids, pictures, methods)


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
    label = "Partial AUC" if result.statistic == "partial_auc" else "AUC"
    if result.at is not None:
        other = "specificity" if result.statistic == "sensitivity" else "sensitivity"
        label = f"{result.statistic.capitalize()} at {other} {result.at:g}"
    rows = {label: (result.estimate, result.low, result.high)}
    return Section(
        f"Bootstrap of {name}",
        [_who(result), show.remark(result.status)],
        [_estimates(study, "Bootstrap estimate", rows, result)],
        methods=[result.method],
    )


def cut(study: Study, name: str, *, threshold: float | None = None) -> Section:
    """The best cut-off by the study's rule, or else the given `threshold`."""
    is_adjusted, study = bool(study.selection.adjustment), study.unadjusted
    roc = study.on_marker(fastroc.roc, name)
    if threshold is None:
        result = study.on_marker(fastroc.cutoff, name, **study.resampling, **study.rule)
    else:
        given = {"threshold": threshold, "prevalence": study.rule.get("prevalence")}
        result = study.on_marker(fastroc.evaluate, name, **study.inference, **given)
    sign = "≥" if result.direction == "higher" else "≤"
    text = [
        f"The test is positive when {name} {sign} {show.score(result.threshold)}. Predictive "
        f"values and accuracy are at a prevalence of {result.prevalence:.3g}."
    ]
    if threshold is None:
        text.append(_stability(result))
    if is_adjusted:
        text.append("One threshold serves all subjects, so these figures are not adjusted.")
    if study.points_away(name):
        text.insert(0, f"Caution: {show.POINTS_AWAY}")
    cells: dict[str, Sequence[str]] = {
        "Test": ["Positive", "Negative"],
        "Cases": [show.count(result.tp), show.count(result.fn)],
        "Controls": [show.count(result.fp), show.count(result.tn)],
    }
    measures = {label: getattr(result, field) for field, label in _MEASURES.items()}
    rows = {label: (each.estimate, each.low, each.high) for label, each in measures.items()}
    marked = {"threshold": result.threshold}
    return Section(
        f"Cut-off for {name}",
        text,
        [Grid("2 × 2 table", cells), _estimates(study, "Measures at the cut-off", rows, result)],
        [
            Picture("Scores of cases and controls", {name: roc}, "distributions", marked),
            Picture("Sensitivity and specificity by threshold", {name: roc}, "thresholds", marked),
        ],
        [result.method],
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
    text = [_who(fit)]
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
    )


def _who(result: Any) -> str:
    omitted = f" and {result.n_omitted:,} with missing values left out" if result.n_omitted else ""
    return (
        f"{show.count(result.n_cases)} cases, {show.count(result.n_controls)} controls{omitted}; "
        f"{result.direction} scores indicate a case."
    )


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
