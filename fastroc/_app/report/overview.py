"""Sections about many markers at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import fastroc
from fastroc._app.names import listing

from . import text as show
from .interactive import volcano_chart
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study

_MOST_NAMED = 8


def subjects(study: Study) -> Section:
    selection, screen, everyone = study.selection, study.screen, study.everyone
    missing = everyone.n_cases + everyone.n_controls - screen.n_cases - screen.n_controls
    counts = {
        "Cases": everyone.n_cases,
        "Controls": everyone.n_controls,
        "Rows left out": everyone.n_omitted,
        "Markers": len(selection.markers),
        "Markers with gaps": np.count_nonzero(missing),
        "Missing scores": np.sum(missing),
    }
    assert selection.classes is not None
    cases, controls = (
        " or ".join(f"“{label}”" for label in labels)
        for labels in (selection.classes.cases, selection.classes.controls)
    )
    outcome = selection.roles["outcome"]
    text = [f"Cases are the subjects whose “{outcome}” is {cases}, and controls {controls}."]
    if everyone.estimand:
        text = [f"An event is a “{outcome}” of {cases}, and the estimand is {everyone.estimand}."]
        counts = {
            "Events": counts.pop("Cases"),
            "Censored": everyone.n_censored,
            "Competing events": everyone.n_competing,
        } | counts
        if not selection.has_curves:
            del counts["Controls"], counts["Competing events"]
    if everyone.n_omitted:
        text.append("A row is left out if its outcome or another column of the design is missing.")
    if everyone.n_strata_omitted:
        text.append(
            f"Strata that lack cases or controls are left out: {everyone.n_strata_omitted:,}."
        )
    if np.any(missing):
        text.append(
            "Each marker uses the subjects that have its score. A comparison uses those that "
            "have all of the compared scores."
        )
    grid = Grid("Counts", {name: [show.count(value)] for name, value in counts.items()})
    return Section("Subjects and missing values", text, [grid])


def screening(study: Study) -> Section:
    screen, shown = study.screen, study.screen.top(MOST_ROWS)
    interval, has_curves = show.interval_name(study), study.selection.has_curves

    def column(name: str, form: Any) -> list[str]:
        values = getattr(shown, name)
        return [] if values is None else [form(value) for value in values]

    columns: dict[str, Sequence[str]] = {
        "Marker": column("marker", str),
        study.quantity: column("auc", show.decimal),
        interval: show.spans(shown.low, shown.high),
        "Grade": column("auc", show.grade) * has_curves,
        f"Unadjusted {study.quantity}": column("unadjusted_auc", show.decimal),
        "Partial AUC": column("partial_auc", show.decimal),
        "p": column("pvalue", show.pvalue),
        "Adjusted p": column("adjusted_pvalue", show.pvalue),
        "Family-wise p": column("fwer_pvalue", show.pvalue),
        "Direction": column("marker", study.directions.get),
        "Cases" if has_curves else "Events": column("n_cases", show.count),
        "Controls" if has_curves else "Censored": column("n_controls", show.count),
        "Note": column("status", show.remark),
    }
    text, pictures = [show.GRADES_TEXT if has_curves else show.C_INDEX_TEXT], []
    if study.direction == "auto":
        text.append("Each marker's direction was chosen from these data, which raises weak AUCs.")
    elif (screen.auc < 0.5).any():
        text.append("A value below 0.5 means that the marker points in the other direction.")
    if count := screen.n_reversed:
        text.append(
            f"Significant markers that do so, and come last here: {count:,}. Let the data decide "
            "each marker's direction to rank them with the rest."
        )
    if screen.scarce.any():
        text.append("Markers that missing values leave with very few scores are listed last.")
    if len(shown.auc) > 1:
        pictures = [
            Picture(f"Each {study.quantity} with its interval", screen, "forest"),
            Picture(
                f"Every marker's p-value and {study.quantity}",
                screen,
                "volcano",
                {"top": _MOST_NAMED},
            ),
        ]
    grid = Grid(f"Markers by {study.quantity}", columns, screen, len(screen.auc))
    title, charts = (
        "Areas under the curve" if has_curves else "C-index",
        [volcano_chart(screen, study.quantity)],
    )
    return Section(
        title,
        text,
        [grid],
        pictures,
        [screen.method],
        lead=_summary(study),
        charts=charts * bool(pictures),
    )


def _summary(study: Study) -> str:
    screen, best, alpha = study.screen, study.screen.top(1), 1 - study.confidence_level
    estimate = show.with_limits(best.auc[0], best.low[0], best.high[0], study)
    if len(screen.auc) == 1:
        verdict = (
            f"{show.against_chance(best.low[0], best.high[0])} (p {show.equals(best.pvalue[0])})"
        )
        subject = f"the {study.quantity} of “{best.marker[0]}”"
        return f"In {show.subjects(screen)}, {subject} was {estimate}, {verdict}."
    found = np.count_nonzero(screen.adjusted_pvalue <= alpha)
    return (
        f"In {show.subjects(screen)}, {found:,} of {len(screen.auc):,} markers differed from "
        "chance "
        f"at an adjusted p of {alpha:.3g}. The highest {study.quantity} was that of "
        f"“{best.marker[0]}”, {estimate}; "
        "as the best of several, it is likely to be lower in new subjects."
    )


def by_subgroup(study: Study) -> Section:
    selection, keywords = study.selection, study.options | study.inference
    table = fastroc.screen(selection.outcome, selection.X, by=selection.by, **keywords)
    shown = table.top(study.top).to_polars().head(MOST_ROWS)
    columns: dict[str, Sequence[str]] = {
        "Subgroup": list(map(str, shown["group"])),
        "Marker": list(map(str, shown["marker"])),
        study.quantity: list(map(show.decimal, shown["auc"])),
        show.interval_name(study): show.spans(shown["low"], shown["high"]),
        "Adjusted p": list(map(show.pvalue, shown["adjusted_pvalue"])),
        "Note": list(map(show.remark, shown["status"])),
    }
    text = ["A marker that is significant in one subgroup alone need not differ between them."]
    return Section(
        "Each subgroup's best markers",
        text,
        [Grid("Markers by subgroup", columns, table, table.auc.size)],
        methods=[table.method],
    )


def best_marker(study: Study) -> Section:
    selection = study.selection
    result = fastroc.select_best(
        selection.outcome, selection.X, **study.options, **study.resampling
    )
    rows = np.lexsort((-result.auc, -result.win_rate))[:MOST_ROWS]
    columns: dict[str, Sequence[str]] = {
        "Marker": list(map(str, result.marker[rows])),
        study.quantity: list(map(show.decimal, result.auc[rows])),
        "Direction": [study.directions[name] for name in result.marker[rows]],
        "Share of resamples won": list(map(show.decimal, result.win_rate[rows])),
        "Could be the best": ["yes" if each else "no" for each in result.contenders[rows]],
    }
    text = [
        f"The best marker is “{result.best}”, whose {study.quantity} is "
        f"{show.decimal(result.apparent_auc)}. "
        f"Choosing the best in this way gives {show.decimal(result.out_of_bag_auc)} in subjects "
        f"that took no part in the choice. With {study.confidence_level:.0%} confidence, the truly "
        "best "
        f"is among {np.count_nonzero(result.contenders):,} of the {len(result.auc):,} markers."
    ]
    if turned := study.screen.marker[study.screen.high < 0.5].tolist():
        text.append(
            f"Markers that point the other way cannot win: {listing(turned)}. List them as "
            "exceptions to the direction, or let the data decide each one's."
        )
    grid = Grid("Contenders", columns, result, len(result.marker))
    return Section("Best marker", text[1:], [grid], methods=[result.method], lead=text[0])


def leaders_caveat(study: Study) -> list[str]:
    shown, screened = len(study.leaders), len(study.selection.markers)
    if shown == screened:
        return []
    return [
        f"Details are for the top {shown:,} of {screened:,} markers by {study.quantity}. Picking "
        "them from "
        "the same data flatters them, and their intervals and tests do not allow for that."
    ]
