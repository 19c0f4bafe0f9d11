"""Sections about many markers at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import fastroc
from fastroc._app.names import listing
from fastroc._app.ranking import count_reversed, is_scarce

from . import text as show
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study

_MOST_CURVES = 10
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
    text = [f"Cases are the subjects whose “{selection.outcome}” is “{selection.positive}”."]
    if everyone.n_omitted:
        text.append("A row is left out if its outcome, weight or cluster is missing.")
    if np.any(missing):
        text.append(
            "Each marker uses the subjects that have its score. A comparison uses those that "
            "have all of the compared scores."
        )
    grid = Grid("Counts", {name: [show.count(value)] for name, value in counts.items()})
    return Section("Subjects and missing values", text, [grid])


def screening(study: Study) -> Section:
    screen, rows = study.screen, study.order[:MOST_ROWS]
    interval = show.interval_heading(study.confidence_level)

    def column(name: str, form: Any) -> list[str]:
        values = getattr(screen, name)
        return [] if values is None else [form(value) for value in values[rows]]

    columns: dict[str, Sequence[str]] = {
        "Marker": column("marker", str),
        "AUC": column("auc", show.decimal),
        interval: show.spans(screen.low[rows], screen.high[rows]),
        "Grade": column("auc", show.grade),
        "Partial AUC": column("partial_auc", show.decimal),
        "p": column("pvalue", show.pvalue),
        "Adjusted p": column("adjusted_pvalue", show.pvalue),
        "Family-wise p": column("fwer_pvalue", show.pvalue),
        "Direction": study.directions[rows].tolist(),
        "Cases": column("n_cases", show.count),
        "Controls": column("n_controls", show.count),
        "Note": column("status", show.remark),
    }
    text, pictures = [show.GRADES_TEXT], []
    if study.direction == "auto":
        text.append("Each marker's direction was chosen from these data, which raises weak AUCs.")
    elif (screen.auc < 0.5).any():
        text.append("An AUC below 0.5 means that the marker points in the other direction.")
    if count := count_reversed(screen):
        text.append(
            f"Significant markers that do so, and come last here: {count:,}. Let the data decide "
            "each marker's direction to rank them with the rest."
        )
    if is_scarce(screen).any():
        text.append("Markers that missing values leave with very few scores are listed last.")
    if len(rows) > 1:
        pictures = [
            Picture("AUCs with their intervals", screen, "forest"),
            Picture("Every marker's p-value and AUC", screen, "volcano", {"top": _MOST_NAMED}),
        ]
    grid = Grid("Markers by AUC", columns, screen, len(study.order))
    return Section("Areas under the curve", text, [grid], pictures, [screen.method])


def comparison(study: Study, **keywords: Any) -> Section:
    names = list(study.leaders)
    if len(names) < 2:
        raise ValueError("a comparison needs at least two markers")
    options = study.options | study.resampling | keywords
    options["direction"] = list(study.leaders.values())
    # DeLong's test draws nothing, but still checks the number of resamples.
    if not study.n_resamples and not keywords:
        del options["n_resamples"]
    result = fastroc.compare(study.selection.y, study.selection.subset(names), **options)
    text = [
        f"Differences are first minus second, in {show.count(result.n_cases)} cases and "
        f"{show.count(result.n_controls)} controls."
    ]
    text += [*_joint(result), *leaders_caveat(study)]
    if turned := [name for name in names if study.points_away(name)]:
        text.append(f"{listing(turned)}: {show.POINTS_AWAY}")
    curves = {name: study.on_marker(fastroc.roc, name) for name in names[:_MOST_CURVES]}
    ranges = study.ranges if keywords.keys() & study.ranges.keys() else {}
    return Section(
        "Comparisons",
        text,
        [_pairs(study, "Pairs of markers", result)],
        [Picture("ROC curves", curves, "roc", ranges)],
        [result.method],
    )


def between_samples(study: Study, name: str, **keywords: Any) -> Section:
    """One marker in each of the selection's separate samples."""
    samples, design = study.selection.samples(name)
    options = study.options | design | study.resampling | keywords
    options["direction"] = study.leaders[name]
    result = fastroc.compare_independent(samples, **options)
    columns: dict[str, Sequence[str]] = {
        "Group": list(samples),
        "Estimate": list(map(show.decimal, result.estimate)),
        "Cases": list(map(show.count, result.n_cases)),
        "Controls": list(map(show.count, result.n_controls)),
    }
    grids = [Grid("Groups", columns), _pairs(study, "Pairs of groups", result)]
    text = ["Differences are first minus second.", *_joint(result)]
    return Section(f"{name} by group", text, grids, methods=[result.method])


def _pairs(study: Study, caption: str, result: fastroc.Comparison) -> Grid:
    pairs, rows = result.pairs, slice(MOST_ROWS)
    interval = show.interval_heading(study.confidence_level)
    columns: dict[str, Sequence[str]] = {
        "First": list(map(str, pairs.first[rows])),
        "Second": list(map(str, pairs.second[rows])),
        "Difference": list(map(show.decimal, pairs.difference[rows])),
        interval: show.spans(pairs.low[rows], pairs.high[rows]),
        "p": list(map(show.pvalue, pairs.pvalue[rows])),
        "Adjusted p": list(map(show.pvalue, pairs.adjusted_pvalue[rows])),
        "Note": list(map(show.remark, pairs.status[rows])),
    }
    return Grid(caption, columns, result, len(pairs.first))


def _joint(result: fastroc.Comparison) -> list[str]:
    if len(result.marker) == 2 or np.isnan(result.joint.pvalue):
        return []
    return [f"The test that all are equal has p {show.equals(result.pvalue)}."]


def best_marker(study: Study) -> Section:
    selection = study.selection
    result = fastroc.select_best(selection.y, selection.X, **study.options, **study.resampling)
    rows = np.lexsort((-result.auc, -result.win_rate))[:MOST_ROWS]
    columns: dict[str, Sequence[str]] = {
        "Marker": list(map(str, result.marker[rows])),
        "AUC": list(map(show.decimal, result.auc[rows])),
        "Share of resamples won": list(map(show.decimal, result.win_rate[rows])),
        "Could be the best": ["yes" if each else "no" for each in result.contenders[rows]],
    }
    text = (
        f"The best marker is “{result.best}”, with an AUC of {show.decimal(result.apparent_auc)}. "
        f"Choosing the best in this way gives {show.decimal(result.out_of_bag_auc)} in subjects "
        "that took no part in the choice."
    )
    grid = Grid("Contenders", columns, result, len(result.marker))
    return Section("Best marker", [text], [grid], methods=[result.method])


def leaders_caveat(study: Study) -> list[str]:
    shown, screened = len(study.leaders), len(study.order)
    if shown == screened:
        return []
    return [
        f"Details are for the top {shown:,} of {screened:,} markers by AUC. Picking them from "
        "the same data flatters them, and their intervals and tests do not allow for that."
    ]
