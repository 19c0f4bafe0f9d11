"""Run the analysis that a form asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import fastroc
from fastroc._app.files.dataset import Dataset
from fastroc._app.planning import solve_plan
from fastroc._app.report import comparisons, groups, markers, over_time, overview, panels
from fastroc._app.report import text as show
from fastroc._app.report.document import methods_paragraph, render_report
from fastroc._app.report.interactive import curves_chart
from fastroc._app.report.labels import as_label
from fastroc._app.report.parts import Document, Grid, Part, Picture, Section, attempt
from fastroc._app.report.study import Study

from .choices import read_standard, read_statistic, read_study, read_thresholds
from .form import Form
from .store import Upload


@dataclass(frozen=True)
class Results:
    sections: list[Section]
    methods: str
    notes: Sequence[str] = ()

    @property
    def parts(self) -> list[tuple[Section, Part]]:
        """What can be downloaded, in an order that the same choices always give."""
        return [
            (each, part)
            for each in self.sections
            for part in (*each.grids, *each.pictures, each.document)
            if part
        ]


def analyse(
    form: Form, upload: Upload, dataset: Dataset, progress: Callable[[float], None]
) -> Results:
    study = read_study(form, dataset, progress)
    sections = _sections(form, study, upload, dataset)
    has_methods = any(section.methods for section in sections)
    return Results(
        sections, methods_paragraph(sections, study) if has_methods else "", study.selection.notes
    )


def _sections(form: Form, study: Study, upload: Upload, dataset: Dataset) -> list[Section]:
    def each(build: Callable[..., Section], **keywords: Any) -> list[Section]:
        sections = [
            attempt(name, partial(build, study, name, **keywords)) for name in study.leaders
        ]
        caveat = overview.leaders_caveat(study)
        return [*sections, Section("", caveat)] if caveat else sections

    match form.text("analysis", "screen"):
        case "screen":
            subgroups = [] if study.selection.by is None else [overview.by_subgroup(study)]
            return [overview.screening(study), *subgroups, overview.subjects(study)]
        case "curves":
            band = {"simultaneous": form.text("band") != "pointwise"}
            return [markers.together(study, **band), *each(markers.curve, **band)]
        case "bootstrap":
            return each(markers.resampled, **read_statistic(form, study))
        case "compare":
            test = form.texts("method") | read_statistic(form, study) | read_standard(form, study)
            if not form.text("between"):
                return [comparisons.paired(study, **test)]
            if study.selection.by is None:
                raise ValueError(f"choose the {as_label('by')}")
            return each(comparisons.between_samples, **test)
        case "cutoff":
            given = read_thresholds(form, study)
            sections = [markers.cut(study, name, threshold=value) for name, value in given.items()]
            bare = study.unadjusted
            curves = {
                name: bare.on_marker(fastroc.roc, name) for name in given or study.leaders[:10]
            }
            chart = Section(
                "Try other cut-offs", charts=[curves_chart(curves, study.rule.get("prevalence"))]
            )
            return [*(sections or each(markers.cut)), chart]
        case "smooth":
            return each(markers.smoothed, **form.texts("model", "transform"))
        case "best":
            return [overview.best_marker(study)]
        case "panel":
            return [panels.combined(study)]
        case "groups":
            return [groups.group_markers(study)]
        case "time" if study.selection.follow_up:
            return [over_time.auc_over_time(study)]
        case "report":
            notes = [f"{dataset.n_rows:,} samples", *dataset.notes]
            html = render_report(study, upload.name, notes, upload.credit)
            text = "The report is one file that opens in any browser, and prints to PDF from there."
            return [Section("Report", [text], document=Document("Report", html))]
    raise ValueError("choose an analysis that suits the study")


def plan_study(form: Form) -> Results:
    goal = form.text("goal", "size")
    keywords: dict[str, Any] = form.numbers("alpha", "null_auc", "other_auc", "power", "ratio")
    if form.text("correlation"):
        keywords["correlation"] = (form.number("correlation"),) * 2
    if goal in ("power", "detectable"):
        keywords |= {name: form.integer(name) for name in ("n_cases", "n_controls")}
    needed = {"detectable": (), "width": ("auc", "width")}.get(goal, ("auc",))
    keywords |= {name: form.number(name) for name in needed}
    plan = solve_plan(**keywords)
    aucs = plan.auc if isinstance(plan.auc, tuple) else (plan.auc,)
    each = " in each sample" * (plan.n_subjects > plan.n_cases + plan.n_controls)
    cells = {
        f"Cases{each}": show.count(plan.n_cases),
        f"Controls{each}": show.count(plan.n_controls),
        "AUC": " against ".join(map(show.decimal, aucs)),
        "Power": show.decimal(plan.power),
        "Interval width": show.decimal(plan.width) if plan.width else "",
        "Subjects in all": show.count(plan.n_subjects),
    }
    aim = (
        f"an interval {show.decimal(plan.width)} wide"
        if goal == "width" and plan.width
        else f"a power of {plan.power:.0%}"
    )
    section = Section(
        "Study plan",
        lead=f"For an AUC of {cells['AUC']}, {plan.n_cases:,} cases and "
        f"{plan.n_controls:,} controls{each} give {aim}: {plan.n_subjects:,} subjects in all.",
        grids=[Grid("Plan", {heading: [cell] for heading, cell in cells.items()}, plan)],
        pictures=[Picture("Power by number of cases", plan, "power")],
        methods=[plan.method],
    )
    return Results([section], methods_paragraph([section], None))
