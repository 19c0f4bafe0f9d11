"""Run the analysis that a form asks for."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fastroc._app.planning import solve_plan
from fastroc._app.report import comparisons, markers, overview
from fastroc._app.report import text as show
from fastroc._app.report.document import render_report
from fastroc._app.report.parts import Document, Grid, Picture, Section, attempt
from fastroc._app.report.study import Study

from .form import Form, read_standard, read_statistic
from .store import Upload


def analyse(form: Form, study: Study, upload: Upload) -> list[Section]:
    def each(build: Callable[..., Section], **keywords: Any) -> list[Section]:
        sections = [
            attempt(name, partial(build, study, name, **keywords)) for name in study.leaders
        ]
        caveat = overview.leaders_caveat(study)
        return [Section("", caveat), *sections] if caveat else sections

    match form.text("analysis"):
        case "screen":
            return [overview.subjects(study), overview.screening(study)]
        case "curves":
            return each(markers.curve, simultaneous=form.text("band") != "pointwise")
        case "bootstrap":
            return each(markers.resampled, **read_statistic(form, study))
        case "compare":
            test = form.texts("method") | read_statistic(form, study) | read_standard(form, study)
            if form.text("by"):
                return each(comparisons.between_samples, **test)
            return [comparisons.paired(study, **test)]
        case "cutoff":
            return each(markers.cut, **form.numbers("threshold"))
        case "smooth":
            return each(markers.smoothed, **form.texts("model", "transform"))
        case "best":
            return [overview.best_marker(study)]
        case "report":
            html = render_report(study, upload.name, upload.notes, upload.credit)
            text = "The report is one file that opens in any browser, and prints to PDF from there."
            return [Section("Report", [text], document=Document("Report", html))]
    raise ValueError("choose an analysis")


def plan_study(form: Form) -> Section:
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
    return Section(
        "Study plan",
        [
            f"The study has {plan.n_cases:,} cases and {plan.n_controls:,} controls{each}: "
            f"{plan.n_subjects:,} subjects in all."
        ],
        grids=[Grid("Plan", {heading: [cell] for heading, cell in cells.items()}, plan)],
        pictures=[Picture("Power by number of cases", plan, "power")],
        methods=[plan.method],
    )
