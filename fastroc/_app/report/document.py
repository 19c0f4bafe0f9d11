"""A whole analysis as one self-contained HTML file."""

import base64
import hashlib
import importlib.metadata
import platform
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import fastroc

from . import comparisons, groups, markers, over_time, overview, panels
from .interactive import plotly_script
from .parts import Section, attempt, render
from .study import Study

_FIGURES = Path(__file__).parents[1] / "static" / "figures.js"
_LIBRARIES = "NumPy", "SciPy", "Numba", "Matplotlib"


def render_report(study: Study, title: str, notes: list[str], credit: str = "") -> str:
    """Screen every selected marker, and detail the study's `top` ones by AUC."""
    if study.selection.classes is None:
        sections, caveat = [groups.group_markers(study)], []
    else:
        sections, caveat = _two_classes(study), overview.leaders_caveat(study)
    has_charts = any(section.charts for section in sections)
    scripts = [path.read_text("utf-8") for path in (plotly_script(), _FIGURES) if has_charts]
    digests = (
        base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts
    )
    return render(
        "report.html",
        scripts=scripts,
        allowed=" ".join(f"'sha256-{each}'" for each in digests) or "'none'",
        title=title,
        notes=[*notes, *(note.removesuffix(".") for note in study.selection.notes)],
        credit=credit,
        sections=sections,
        methods=" ".join([methods_paragraph(sections, study), *caveat]),
    )


def _two_classes(study: Study) -> list[Section]:
    _check_rule(**study.rule)
    sections = [overview.subjects(study), overview.screening(study)]
    if study.selection.has_curves:
        sections.append(attempt("ROC curves", partial(markers.together, study)))
    if len(study.leaders) > 1:
        sections.append(attempt("Comparisons", partial(comparisons.paired, study, has_chart=False)))
    if study.panel is not None:
        sections.append(attempt("Panel", partial(panels.combined, study)))
    if study.selection.follow_up is not None:
        sections.append(attempt("AUC over time", partial(over_time.auc_over_time, study)))
    for name in study.leaders:
        if study.selection.has_curves:
            sections.append(attempt(f"ROC curve of {name}", partial(markers.curve, study, name)))
            sections.append(attempt(f"Cut-off for {name}", partial(markers.cut, study, name)))
        if study.selection.by is not None:
            between = partial(comparisons.between_samples, study, name)
            sections.append(attempt(f"{name} by group", between))
    return sections


def methods_paragraph(sections: Iterable[Section], study: Study | None) -> str:
    methods = [*dict.fromkeys(method for section in sections for method in section.methods)]
    methods += study.design_methods if study else []
    libraries = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES)
    software = (
        f"Computed with fastroc {fastroc.__version__} "
        f"(Python {platform.python_version()}, {libraries})"
    )
    seeded = f" and the random seed {study.seed}" if study else ""
    return " ".join(f"{sentence}." for sentence in [*methods, software + seeded])


def _check_rule(criterion: str = "youden", **options: Any) -> None:
    """Raise for a bad rule now, or it would be shown as every marker's own failure."""
    # Unlike `cutoff`, a screen does not raise when no threshold qualifies.
    try:
        fastroc.screen([0, 0, 1, 1], [[0], [2], [1], [3]], cutoff=criterion, **options)
    except fastroc.InputError as error:
        error.argument = "criterion" if error.argument == "cutoff" else error.argument
        raise
