"""Sections that compare markers, or one marker's groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import fastroc
from fastroc._app.names import listing

from . import text as show
from .interactive import curves_chart
from .overview import leaders_caveat
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study

_MOST_CURVES = 10


def paired(study: Study, has_chart: bool = True, **keywords: Any) -> Section:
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
    subjects = show.subjects(result)
    text = [f"Differences are first minus second, in {subjects}."]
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
        lead=_finding(study, result, keywords),
        charts=[curves_chart(curves, study.rule.get("prevalence"))] * (has_chart and bool(curves)),
    )


def between_samples(study: Study, name: str, **keywords: Any) -> Section:
    """One marker in each of the selection's separate samples."""
    result = study.on_marker(
        fastroc.compare, name, by=study.selection.by, **study.resampling | keywords
    )
    grids = [_estimates("Group", result), _pairs("Pairs of groups", result)]
    text = ["Differences are first minus second.", *_joint(result)]
    return Section(
        f"{name} by group",
        text,
        grids,
        methods=[result.method],
        lead=_finding(study, result, keywords),
    )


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


def _finding(study: Study, result: fastroc.Comparison, keywords: dict[str, Any]) -> str:
    """The clearest pair, and how many differ."""
    if result.margin:
        return " ".join(_verdicts(result))
    pairs, alpha = result.pairs, 1 - result.confidence_level
    row, count = int(np.argsort(pairs.pvalue)[0]), len(pairs.first)
    quantity = keywords.get(
        "statistic", "partial AUC" if keywords.keys() & study.ranges.keys() else study.quantity
    )
    first, second = (f"“{names[row]}”" for names in (pairs.first, pairs.second))
    pvalue, difference = pairs.adjusted_pvalue[row], pairs.difference[row]
    verdict = f"so that of {first if difference > 0 else second} is the higher"
    if keywords.get("method") == "venkatraman":
        verdict = "so their curves differ"
    if not pvalue < alpha:
        verdict = "which does not show a difference, nor rule out one within that interval"
    lead = (
        f"Pairs that differ: {np.count_nonzero(pairs.adjusted_pvalue < alpha):,} of {count:,}. For "
        "the clearest, the"
        if count > 1
        else "The"
    )
    return (
        f"{lead} {quantity} of {first} less that of {second} was "
        f"{show.with_limits(difference, pairs.low[row], pairs.high[row], study)}, with "
        f"{'adjusted ' * (count > 1)}p {show.equals(pvalue)}, {verdict}."
    )


def _verdicts(result: fastroc.Comparison) -> list[str]:
    """Whether each is non-inferior to the standard."""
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
