"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fastroc
from fastroc._app.names import find, find_all, listing
from fastroc._app.planning import solve_plan

from . import flags
from .destination import Destination, check_output, save
from .flags import Adjustment, Area, Rule, Run, Source, command, flag
from .messages import say

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"fastroc {fastroc.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """ROC analysis of the markers in a data file.

    For example: fastroc screen cohort.csv --outcome diagnosis --positive M
    """


def _analyse(name: str, y: Any, scores: Any, shared: dict[str, Any], **own: Any) -> Any:
    """Call the API with the options as they were typed, since it checks every value."""
    return getattr(fastroc, name)(y, scores, **shared, **own)


def _directions(markers: list[str], direction: str, lower: list[str] | None) -> Any:
    turned = set(find_all(lower or (), markers, "lower"))
    return ["lower" if name in turned else direction for name in markers] if turned else direction


def _thresholds(given: list[str], data: Any) -> list[Any]:
    """By name, or in the markers' order. Whole numbers stay exact."""
    markers = data.markers
    parts = [each.rpartition("=") for each in given]
    names = [find(name, markers, "threshold") if name else None for name, _, _ in parts]
    if len(parts) != len(markers) or (any(names) and set(names) != set(markers)):
        raise ValueError(f"give one --threshold NAME=NUMBER for each of {listing(markers)}")
    texts = [parts[names.index(name) if any(names) else at][2] for at, name in enumerate(markers)]
    try:
        values = [int(text) if text.lstrip("-").isdecimal() else float(text) for text in texts]
    except ValueError:
        raise ValueError("--threshold takes a number, with a decimal point") from None
    for name, value in zip(markers, values, strict=True):
        data.check_threshold(name, value)
    return values


@app.command()
@command
def screen(
    *,
    source: Source,
    within: Adjustment,
    by: Annotated[
        str | None, flag("Screen within each of its subgroups.", metavar="COLUMN")
    ] = None,
    to: Destination,
    top: Annotated[
        int | None,
        typer.Option(min=0, help="Rank and keep this many markers; 0 for all. Prints 30."),
    ] = None,
    direction: flags.Directions = "higher",
    groups: flags.Groups = False,
    group: Annotated[
        list[str] | None, flag("With --groups, test only these.", metavar="LABEL")
    ] = None,
    reference: Annotated[
        list[str] | None, flag("With --groups, the controls' groups.", metavar="LABEL")
    ] = None,
    pairwise: Annotated[bool, flag("With --groups, also each against each.", "--pairwise")] = False,
    effects: Annotated[bool, flag("Add means and fold changes.", "--effects")] = False,
    score_scale: Annotated[str, flag("For --effects: log1p, linear or log2.")] = "log1p",
    area: Area,
    average_precision: Annotated[bool, flag("Add that measure.", "--average-precision")] = False,
    cutoff: Annotated[str | None, flag("Add cut-offs by a criterion, such as youden.")] = None,
    rule: Rule,
    resamples: flags.Resamples = 0,
    permutations: Annotated[int, flag("Permutations for family-wise p-values.")] = 0,
    adjust: flags.Adjust = "bh",
    ci_method: Annotated[str, flag("auto, wald, logit, newcombe or hanley-mcneil.")] = "auto",
    pvalue_method: flags.PvalueMethod = "auto",
    confidence_level: flags.Level = 0.95,
    alternative: flags.Alternative = "two-sided",
    run: Run,
) -> None:
    """Rank every marker by its AUC, with intervals and p-values."""
    from fastroc._app.files import labels

    from .terminal import screen_text

    if groups and by:
        raise ValueError(
            "--by does not apply to --groups; --strata compares groups within a column"
        )
    if (reference or group or pairwise) and not groups:
        raise ValueError("--reference, --group and --pairwise apply only with --groups")
    if top is not None and to.chosen_format() == "json":
        raise ValueError("--top does not apply to JSON, which holds the whole result")
    to.check(source.paths)
    data, _ = source.read(groups=groups, by=by, **within.keywords())
    against = data.adjustment | ({} if by is None else {"by": data.by})
    if groups:
        against["pairwise"], known = pairwise, labels.names(data.y)
        for name, given in ("reference", reference), ("groups", group):
            found = [labels.find_label(label, known, name) for label in given or ()]
            against[name] = found[0] if len(found) == 1 else found or None
    result = _analyse(
        "screen_groups" if groups else "screen",
        data.outcome,
        data.X,
        data.options | against | vars(area) | rule.keywords() | run.keywords(),
        direction=direction,
        average_precision=average_precision,
        effects=effects and score_scale,
        cutoff=cutoff,
        n_resamples=resamples,
        n_permutations=permutations,
        adjust=adjust,
        ci_method=ci_method,
        pvalue_method=pvalue_method,
        confidence_level=confidence_level,
        alternative=alternative,
    )
    if top is not None and to.chosen_format():
        result = result.top(top or result.auc.size)
    to.send(result, data, lambda result: screen_text(result, 30 if top is None else top))


@app.command()
@command
def auc(
    *,
    source: Source,
    within: Adjustment,
    to: Destination,
    direction: flags.Direction = "higher",
    area: Area,
    resamples: Annotated[
        int | None, flag("Use a bootstrap of this size. A partial area takes 2,000 by default.")
    ] = None,
    ci_method: Annotated[
        str, flag("auto, wald, logit, newcombe, hanley-mcneil; bootstrap: percentile, bca, basic.")
    ] = "auto",
    pvalue_method: flags.PvalueMethod = "auto",
    confidence_level: flags.Level = 0.95,
    alternative: flags.Alternative = "two-sided",
    run: Run,
) -> None:
    """One marker's full or partial AUC, with its interval."""
    to.check(source.paths)
    own: dict[str, Any]
    if not resamples and area == Area():
        name, own = "auc_ci", {"pvalue_method": pvalue_method, "workers": run.workers}
    elif pvalue_method != "auto":
        raise ValueError("--pvalue-method does not apply to a bootstrap, which gives no p-value")
    else:
        name, own = "bootstrap", vars(area) | run.keywords()
        own["n_resamples"] = 2000 if resamples is None else resamples
    data, scores = source.read_one(**within.keywords())
    result = _analyse(
        name,
        data.outcome,
        scores,
        data.options | data.adjustment | own,
        direction=direction,
        ci_method=ci_method,
        confidence_level=confidence_level,
        alternative=alternative,
    )
    to.send(result, data)


@app.command()
@command
def compare(
    *,
    source: Source,
    within: Adjustment,
    to: Destination,
    direction: flags.Direction = "higher",
    lower: flags.Lower = None,
    by: Annotated[
        str | None, flag("Compare one marker between its groups.", metavar="COLUMN")
    ] = None,
    reference: Annotated[str | None, flag("Compare each of the others with this one.")] = None,
    margin: Annotated[float, flag("Tolerated loss, with a one-sided --alternative.")] = 0,
    method: Annotated[str, flag("auto, delong, bootstrap or venkatraman.")] = "auto",
    statistic: Annotated[str, flag("auc, sensitivity, specificity, ppv or npv.")] = "auc",
    threshold: Annotated[
        list[str] | None, flag("Each marker's fixed threshold.", metavar="[NAME=]NUMBER")
    ] = None,
    at: Annotated[float | None, flag("For a sensitivity, the specificity; and vice versa.")] = None,
    area: Area,
    resamples: flags.Resamples = 2000,
    adjust: flags.Adjust = "holm",
    confidence_level: flags.Level = 0.95,
    alternative: flags.Alternative = "two-sided",
    run: Run,
) -> None:
    """Compare markers on the same subjects, or one marker between groups."""
    from fastroc._app.files import labels

    from .terminal import comparison_text

    to.check(source.paths)
    if by is None:
        data, _ = source.read(**within.keywords())
        scores, names = data.X, data.markers
    else:
        data, scores = source.read_one(by=by, **within.keywords())
        names = labels.names(data.by)  # type: ignore[arg-type]
    result = _analyse(
        "compare",
        data.outcome,
        scores,
        data.options | data.adjustment | vars(area) | run.keywords(),
        by=data.by,
        threshold=_thresholds(threshold, data) if threshold else None,
        direction=_directions(data.markers, direction, lower),
        reference=None if reference is None else find(reference, names, "reference"),
        margin=margin,
        method=method,
        statistic=statistic,
        at=at,
        n_resamples=resamples,
        adjust=adjust,
        confidence_level=confidence_level,
        alternative=alternative,
    )
    to.send(result, data, comparison_text)


@app.command()
@command
def cutoff(
    *,
    source: Source,
    to: Destination,
    direction: flags.Direction = "higher",
    criterion: flags.Criterion = "youden",
    rule: Rule,
    resamples: flags.Resamples = 0,
    ci_method: flags.ProportionMethod = "auto",
    confidence_level: flags.Level = 0.95,
    run: Run,
) -> None:
    """Choose one marker's threshold, and measure how it performs."""
    from .terminal import cutoff_text

    to.check(source.paths)
    data, scores = source.read_one()
    result = _analyse(
        "cutoff",
        data.outcome,
        scores,
        data.options | rule.keywords() | run.keywords(),
        direction=direction,
        criterion=criterion,
        n_resamples=resamples,
        ci_method=ci_method,
        confidence_level=confidence_level,
    )
    to.send(result, data, cutoff_text)
    area = _analyse(
        "auc_ci", data.outcome, scores, data.options, direction=direction, workers=run.workers
    )
    if area.high < 0.5:
        other = "lower" if direction == "higher" else "higher"
        say(f"The AUC is {area.estimate:.3f}, below chance. Try --direction {other}.")


@app.command()
@command
def evaluate(
    *,
    source: Source,
    to: Destination,
    threshold: Annotated[str, flag("The least positive score.", metavar="NUMBER")],
    direction: flags.Direction = "higher",
    prevalence: flags.Prevalence = None,
    ci_method: flags.ProportionMethod = "auto",
    confidence_level: flags.Level = 0.95,
) -> None:
    """Measure how one marker performs at a fixed threshold."""
    from .terminal import cutoff_text

    to.check(source.paths)
    data, scores = source.read_one()
    result = _analyse(
        "evaluate",
        data.outcome,
        scores,
        data.options,
        threshold=_thresholds([threshold], data)[0],
        direction=direction,
        prevalence=prevalence,
        ci_method=ci_method,
        confidence_level=confidence_level,
    )
    to.send(result, data, cutoff_text)


@app.command()
@command
def panel(
    *,
    source: Source,
    within: Adjustment,
    to: Destination,
    size: Annotated[
        list[int] | None, flag("Markers in the panel, 5 by default; repeat to choose among sizes.")
    ] = None,
    baseline: flags.Baseline = None,
    cv: Annotated[int, flag("The number of folds.")] = 5,
    leave_out: Annotated[
        str | None, flag("Or make a fold of each of its values.", metavar="COLUMN")
    ] = None,
    repeats: Annotated[int, flag("How often to split anew.")] = 10,
    permutations: Annotated[int, flag("Permutations for a p-value.")] = 0,
    direction: flags.Directions = "auto",
    confidence_level: flags.Level = 0.95,
    run: Run,
) -> None:
    """Combine the best markers, and cross-validate the whole procedure."""
    if within.covariate:
        raise ValueError("--covariate does not apply to a panel; use --baseline")
    to.check(source.paths)
    data, _ = source.read(by=leave_out, baseline=baseline or (), **within.keywords())
    folds: dict[str, Any] = {"cv": cv}
    if leave_out is not None:
        from sklearn.model_selection import LeaveOneGroupOut

        folds = {"cv": LeaveOneGroupOut(), "groups": data.by}
    result = _analyse(
        "panel",
        data.outcome,
        data.X,
        data.options | data.adjustment | folds | run.keywords(),
        size=size or 5,
        baseline=data.baseline or None,
        n_repeats=repeats,
        n_permutations=permutations,
        direction=direction,
        confidence_level=confidence_level,
    )
    to.send(result, data)


@app.command()
@command
def sample_size(
    *,
    auc: Annotated[float | None, flag("The AUC that you expect.")] = None,
    other_auc: Annotated[float | None, flag("Plan a comparison with this AUC.")] = None,
    correlation: Annotated[
        tuple[float, float] | None, flag("Of two paired markers.", metavar="CASES CONTROLS")
    ] = None,
    null_auc: Annotated[float, flag("The AUC to rule out.")] = 0.5,
    power: Annotated[float | None, flag("The power to reach; 0.8 by default.")] = None,
    width: Annotated[float | None, flag("Plan for an interval this wide instead.")] = None,
    ratio: Annotated[float | None, flag("Controls for each case; 1 by default.")] = None,
    cases: Annotated[int | None, flag("With --controls, a size that is already fixed.")] = None,
    controls: Annotated[int | None, flag("See --cases.")] = None,
    alpha: Annotated[float, flag("The test's level.")] = 0.05,
    alternative: flags.Alternative = "two-sided",
    to: Destination,
) -> None:
    """Plan a study's size, power or detectable AUC."""
    to.check()
    aims = {"power": power, "width": width, "ratio": ratio, "correlation": correlation}
    test = {"null_auc": null_auc, "alpha": alpha, "alternative": alternative}
    to.send(solve_plan(auc, other_auc, cases, controls, **aims, **test))


@app.command()
@command
def report(
    *,
    source: Source,
    within: Adjustment,
    by: Annotated[str | None, flag("Also compare its subgroups.", metavar="COLUMN")] = None,
    groups: flags.Groups = False,
    output: Annotated[Path, flag("The HTML file to write.", "--output", "-o")] = Path(
        "report.html"
    ),
    title: Annotated[str | None, flag("By default, the data file's name.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Markers to show in detail.")] = 5,
    panel: Annotated[
        list[int] | None, flag("Add a panel of this size; repeat to choose.", metavar="SIZE")
    ] = None,
    baseline: flags.Baseline = None,
    direction: flags.Directions = "higher",
    lower: flags.Lower = None,
    criterion: flags.Criterion = "youden",
    prevalence: flags.Prevalence = None,
    resamples: flags.Resamples = 2000,
    confidence_level: flags.Level = 0.95,
    run: Run,
) -> None:
    """Write the whole analysis, with figures, as one HTML file."""
    from fastroc._app.report.document import render_report
    from fastroc._app.report.study import Study

    if (panel or baseline) and (within.covariate or groups or (source.time and not source.horizon)):
        raise ValueError(
            "--panel does not combine with --covariate, --groups, or --time without --horizon"
        )
    check_output(output, source.paths)
    data, notes = source.read(groups=groups, by=by, baseline=baseline or (), **within.keywords())
    study = Study(
        selection=data,
        direction=_directions(data.markers, direction, lower),
        rule={"criterion": criterion, "prevalence": prevalence},
        confidence_level=confidence_level,
        n_resamples=resamples,
        top=top,
        panel={"size": panel or top} if panel or baseline else None,
        workers=run.workers,
        seed=run.seed or 0,
    )
    save(output, render_report(study, title or source.file.name, notes).encode())


@app.command()
@command
def warm_up(
    *, level: Annotated[str | None, flag("Such as x86-64-v3. By default, this processor's.")] = None
) -> None:
    """Compile every analysis now, as when building an image."""
    say("Compiling, which takes a few minutes.")
    say(f"The compiled code is in {fastroc.warm_up(level)}.")


@app.command()
@command
def serve(
    *,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    max_upload_mb: Annotated[int, typer.Option(min=1, help="Largest file, once unpacked.")] = 200,
) -> None:
    """Analyse files in a browser, on this computer."""
    from fastroc._app.web.server import serve

    serve(port, max_upload_mb)
