"""Flags that several commands share, each declared once."""

import functools
import inspect
import secrets
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fastroc._app.names import counted, listing

from .messages import one_message, say

if TYPE_CHECKING:
    from fastroc._app.files.dataset import Selection


def flag(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar)


Direction = Annotated[str, flag("Scores that indicate a case: higher or lower.")]
Directions = Annotated[str, flag("higher, lower, or auto to orient each marker.")]
Lower = Annotated[
    list[str] | None, flag("A marker whose low scores indicate a case.", metavar="NAME")
]
Baseline = Annotated[
    list[str] | None,
    flag("A known predictor that a panel must add to; repeat for more.", metavar="COLUMN"),
]
Level = Annotated[float, flag("Level of the intervals.")]
Alternative = Annotated[str, flag("two-sided, greater or less.")]
Adjust = Annotated[str, flag("Adjustment of p-values: bh, by, holm, bonferroni or none.")]
Resamples = Annotated[int, flag("Number of bootstrap resamples.")]
Prevalence = Annotated[float | None, flag("The population's share of cases.")]
Criterion = Annotated[str, flag("youden, closest, cost, sensitivity, specificity and more.")]
Groups = Annotated[bool, flag("Take each outcome in turn as the cases.", "--groups")]
ProportionMethod = Annotated[str, flag("auto, wilson or clopper-pearson.")]
PvalueMethod = Annotated[str, flag("auto, asymptotic, exact or brunner-munzel.")]


@dataclass(frozen=True)
class Source:
    file: Annotated[
        Path,
        Argument(help="Text, Excel, Parquet, SPSS, Stata, SAS or .h5ad; - for standard input."),
    ]
    outcome: Annotated[str, flag("The column, or row, of outcomes.", metavar="COLUMN")]
    positive: Annotated[
        list[str] | None,
        flag("The outcome of a case, unless 1 or true; repeat for more.", metavar="LABEL"),
    ] = None
    negative: Annotated[
        list[str] | None,
        flag("The outcome of a control; other classes are left out.", metavar="LABEL"),
    ] = None
    time: Annotated[
        str | None, flag("Lengths of follow-up; --outcome is then the event.", metavar="COLUMN")
    ] = None
    horizon: Annotated[
        list[float] | None,
        flag("Cases have the event by this time. Without it, the C-index.", metavar="TIME"),
    ] = None
    cause: Annotated[
        str | None, flag("The event of interest, where others compete.", metavar="LABEL")
    ] = None
    until: Annotated[float | None, flag("The C-index counts events up to this time.")] = None
    weighting: Annotated[str, flag("The C-index's: harrell or uno.")] = "harrell"
    marker: Annotated[
        list[str] | None,
        flag("A marker to use, or repeated, several. By default, all.", metavar="NAME"),
    ] = None
    exclude: Annotated[
        list[str] | None, flag("A column to leave out; repeat for more.", metavar="NAME")
    ] = None
    omit_missing: Annotated[bool, flag("Leave out missing values.", "--omit-missing")] = False
    cluster: Annotated[str | None, flag("The subject that rows share.", metavar="COLUMN")] = None
    frequency: Annotated[str | None, flag("Subjects in each row.", metavar="COLUMN")] = None
    sample_weight: Annotated[str | None, flag("Sampling weights.", metavar="COLUMN")] = None
    samples: Annotated[Path | None, flag("A sample sheet, which is joined by ID.")] = None
    sample_id: Annotated[str | None, flag("The sheet's column of IDs.", metavar="COLUMN")] = None
    sample_name: Annotated[
        str | None, flag("What the data call a sample, with {} for its ID.", metavar="PATTERN")
    ] = None
    markers_in: Annotated[str | None, flag("rows or columns, if the file leaves it unclear.")] = (
        None
    )
    marker_id: Annotated[
        str | None,
        flag("What names markers in rows; by default the first column.", metavar="COLUMN"),
    ] = None
    where: Annotated[
        list[str] | None, flag("Keep these rows, or with != the others.", metavar="COLUMN=VALUE")
    ] = None
    long: Annotated[
        tuple[str, str, str] | None,
        flag("The columns of a table with a row for each value.", metavar="SAMPLE MARKER VALUE"),
    ] = None
    sheet: Annotated[str | None, flag("The Excel sheet, if several have the outcome.")] = None
    layer: Annotated[str | None, flag("The .h5ad layer, or raw. By default, X.")] = None
    normalize: Annotated[
        str | None, flag("total divides counts by each sample's total, and none leaves them.")
    ] = None
    decimal: Annotated[str | None, flag("The decimal mark, if the file leaves it unclear.")] = None
    separator: Annotated[str | None, flag("comma, semicolon, tab or space, likewise.")] = None
    encoding: Annotated[str | None, flag("The text's encoding, such as shift_jis.")] = None

    @property
    def paths(self) -> list[Path]:
        return [self.file, *([self.samples] if self.samples else [])]

    def read(self, **design: Any) -> tuple["Selection", list[str]]:
        """The data to analyse, and notes on how the file was read. `design` is for `select`."""
        from fastroc._app.files.opening import open_dataset
        from fastroc._app.files.reading import Reading

        if design.get("groups") and (self.positive or self.negative):
            raise ValueError("--positive and --negative do not apply to --groups; use --reference")
        reading = vars(self).keys() & vars(Reading()).keys()
        roles = [
            self.time,
            self.cluster,
            self.frequency,
            self.sample_weight,
            *map(design.get, ("by", "donor", "strata")),
        ]
        roles += [*design.get("covariates", ()), *design.get("baseline", ())]
        dataset = open_dataset(
            self.file,
            labels=list(filter(None, roles)),
            **{name: getattr(self, name) for name in reading},
        )
        data = dataset.select(
            self.outcome,
            self.positive,
            self.negative,
            markers=self.marker or None,
            exclude=self.exclude or (),
            cluster=self.cluster,
            frequency=self.frequency,
            sample_weight=self.sample_weight,
            omit_missing=self.omit_missing,
            normalize=self.normalize,
            follow_up=self._follow_up(),
            **design,
        )
        say(f"Read {dataset.n_rows:,} samples ({', '.join(dataset.notes)}).")
        for note in data.notes:
            say(note)
        if data.unused:
            # Whoever names the markers expects the rest to be left.
            most = 8 if self.marker else 100
            say(counted("Not used as markers", data.unused, most))
        return data, dataset.notes

    def _follow_up(self) -> Any:
        from fastroc._app.files.follow_up import FollowUp

        if self.time is not None:
            return FollowUp(self.time, self.horizon or (), self.cause, self.until, self.weighting)
        if self.horizon or self.cause or self.until is not None or self.weighting != "harrell":
            raise ValueError("--horizon, --cause, --until and --weighting need --time")
        return None

    def read_one(self, **design: Any) -> tuple["Selection", Any]:
        """The data, and the scores of their only marker."""
        data, _ = self.read(**design)
        if len(data.markers) > 1:
            raise ValueError(
                f"choose one of {listing(data.markers)} with --marker, or use `fastroc screen`"
            )
        return data, data.column(data.markers[0])


@dataclass(frozen=True)
class Adjustment:
    donor: Annotated[str | None, flag("Whose cell each row is.", metavar="COLUMN")] = None
    strata: Annotated[
        str | None, flag("Compare within these batches, sites or matched sets.", metavar="COLUMN")
    ] = None
    strata_weights: Annotated[str | None, flag("van-elteren, cases, pairs or equal.")] = None
    covariate: Annotated[
        list[str] | None, flag("A column to adjust for; repeat for more.", metavar="COLUMN")
    ] = None

    def keywords(self) -> dict[str, Any]:
        keywords = dict(vars(self))
        return {"covariates": keywords.pop("covariate") or ()} | keywords


@dataclass(frozen=True)
class Area:
    fpr_range: Annotated[
        tuple[float, float] | None, flag("Partial area over 1 - specificity.", metavar="LOW HIGH")
    ] = None
    tpr_range: Annotated[
        tuple[float, float] | None, flag("Partial area over sensitivity.", metavar="LOW HIGH")
    ] = None
    scale: Annotated[str, flag("Scale of a partial area: raw, mcclish or mean.")] = "raw"


@dataclass(frozen=True)
class Rule:
    prevalence: Prevalence = None
    cost: Annotated[
        list[str] | None, flag("As in --cost fp=1 --cost fn=5; also tp, tn.", metavar="CELL=NUMBER")
    ] = None
    target: Annotated[float | None, flag("Come closest to this value of the criterion.")] = None
    min_sensitivity: Annotated[float | None, flag("Least sensitivity of a cut-off.")] = None
    min_specificity: Annotated[float | None, flag("Least specificity of a cut-off.")] = None
    min_ppv: Annotated[float | None, flag("Least positive predictive value.")] = None
    min_npv: Annotated[float | None, flag("Least negative predictive value.")] = None

    def keywords(self) -> dict[str, Any]:
        keywords = dict(vars(self))
        pairs = [each.partition("=") for each in keywords.pop("cost") or ()]
        try:
            return keywords | {"costs": {cell: float(value) for cell, _, value in pairs} or None}
        except ValueError:
            raise ValueError("--cost takes a cell and a number, as in --cost fn=5") from None


@dataclass(frozen=True)
class Run:
    seed: Annotated[
        int | None, Option(min=0, help="Makes resampling repeatable. By default, one is drawn.")
    ] = None
    workers: Annotated[int | None, flag("Threads to use. By default, one for each CPU.")] = None

    def keywords(self) -> dict[str, Any]:
        return {"rng": self.seed, "workers": self.workers}


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as flags, and handle failures."""
    own = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(function)
    def run(**given: Any) -> None:
        if given.get("seed", 0) is None:
            given["seed"] = secrets.randbelow(10**9)
        options = dict(given)
        for name, group in groups.items():
            given[name] = group(**{member: given.pop(member) for member in members[name]})
        if "to" in given:
            given["to"].record = {
                "command": function.__name__.replace("_", "-"),
                "seed": options.get("seed"),
                "options": options,
            }
        with one_message():
            function(**given)

    flat = [
        each.replace(kind=each.KEYWORD_ONLY)
        for parameter in own
        for each in members.get(parameter.name, {parameter.name: parameter}).values()
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run
