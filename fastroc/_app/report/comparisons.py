"""Sections that compare markers, or one marker's groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import fastroc
from fastroc._app.names import listing

from . import text as show
from .overview import leaders_caveat
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study

_MOST_CURVES = 10


def paired(study: Study, **keywords: Any) -> Section:
    """The leading markers, and any `reference` that is not among them."""
    names = list(study.leaders)
    if keywords.get("reference", names[0]) not in names:
        names.append(keywords["reference"])
    if len(names) < 2:
        raise ValueError("a comparison needs at least two markers")
    options = study.options | study.resampling | keywords
    options["direction"] = [study.directions[name] for name in names]
    # DeLong's test draws nothing, but still checks the number of resamples.
    if not study.n_resamples and not keywords:
        del options["n_resamples"]
    result = fastroc.compare(study.selection.outcome, study.selection.subset(names), **options)
    kinds = (
        ("cases", "controls") if study.selection.has_curves else ("subjects with events", "without")
    )
    subjects = (
        f"{show.count(result.n_cases)} {kinds[0]} and {show.count(result.n_controls)} {kinds[1]}"
    )
    text = [*_verdicts(result), f"Differences are first minus second, in {subjects}."]
    if result.n_omitted:
        text.append(
            f"Subjects with a missing value are left out of both the table and the figure: "
            f"{result.n_omitted:,}."
        )
    text += [*_joint(result), *leaders_caveat(study)]
    if turned := [name for name in names if study.points_away(name)]:
        text.append(f"{listing(turned)}: {show.POINTS_AWAY}")
    compared = study.complete(names)
    drawn = names[: _MOST_CURVES * study.selection.has_curves]
    curves = {name: compared.on_marker(fastroc.roc, name) for name in drawn}
    ranges = study.ranges if keywords.keys() & study.ranges.keys() else {}
    return Section(
        "Comparisons",
        text,
        [_estimates("Marker", result), _pairs("Pairs of markers", result)],
        [Picture(f"ROC curves in those {subjects}", curves, "roc", ranges)] * bool(curves),
        [result.method],
    )


def between_samples(study: Study, name: str, **keywords: Any) -> Section:
    """One marker in each of the selection's separate samples."""
    result = study.on_marker(
        fastroc.compare, name, by=study.selection.by, **study.resampling | keywords
    )
    grids = [_estimates("Group", result), _pairs("Pairs of groups", result)]
    text = [*_verdicts(result), "Differences are first minus second.", *_joint(result)]
    return Section(f"{name} by group", text, grids, methods=[result.method])


def _estimates(heading: str, result: fastroc.Comparison) -> Grid:
    rows = slice(MOST_ROWS)
    cases, controls, _ = np.broadcast_arrays(result.n_cases, result.n_controls, result.estimate)
    columns: dict[str, Sequence[str]] = {
        heading: list(map(str, result.marker[rows])),
        "Estimate": list(map(show.decimal, result.estimate[rows])),
        "Cases": list(map(show.count, cases[rows])),
        "Controls": list(map(show.count, controls[rows])),
    }
    return Grid(f"{heading}s", columns)


def _verdicts(result: fastroc.Comparison) -> list[str]:
    """Whether each is non-inferior to the standard, if there is a margin."""
    if not result.margin:
        return []
    pairs, alpha, said = result.pairs, 1 - result.confidence_level, []
    adjusted = "adjusted " * (len(pairs.first) > 1)
    for row, pvalue in enumerate(pairs.adjusted_pvalue[:MOST_ROWS]):
        verdict = "is non-inferior" if pvalue < alpha else "is not shown to be non-inferior"
        said.append(
            f"“{pairs.first[row]}” {verdict} to the standard, “{pairs.second[row]}”, at a margin "
            f"of {result.margin:g}: the difference is {show.decimal(pairs.difference[row])}, with "
            f"a one-sided {result.confidence_level * 100:g}% lower limit of "
            f"{show.decimal(pairs.low[row])} ({adjusted}p {show.equals(pvalue)})."
        )
    return said


def _pairs(caption: str, result: fastroc.Comparison) -> Grid:
    pairs, rows = result.pairs, slice(MOST_ROWS)
    interval = show.interval_name(result)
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
