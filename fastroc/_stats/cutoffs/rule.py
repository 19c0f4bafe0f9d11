"""A criterion with its constraints and settings, which picks points of curves."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from fastroc._docs import documented
from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.options import Options, choice, number, rates
from fastroc._kernels.jit import Array

from .counts import Counts, read_prevalence
from .criteria import CRITERIA, Criterion, Formula, Settings

CriterionName: TypeAlias = str | Callable[..., Any]
Costs: TypeAlias = Mapping[str, float] | None

# Values closer than this, relative to their size, differ only by rounding.
_ROUNDING = 1e-13
_MOST_IN_FRACTIONS = 1000
_CELLS = "tp", "fp", "tn", "fn"
_CONSTRAINED = "sensitivity", "specificity", "ppv", "npv"


@documented
class CutoffOptions(Options, total=False):
    """`Options`, and the keywords for choosing a cut-off.

    Examples
    --------
    {study}
    >>> options: fastroc.CutoffOptions = {"min_sensitivity": 0.9}
    >>> fastroc.cutoff(y, X[:, 0], **options).sensitivity.estimate >= 0.9
    True
    """

    prevalence: float | None
    costs: Costs
    target: float | None
    min_sensitivity: float | None
    min_specificity: float | None
    min_ppv: float | None
    min_npv: float | None


@dataclass(frozen=True)
class Rule:
    """`costs` are those of a false positive and a false negative, net of the right call's."""

    name: str
    criterion: Criterion
    prevalence: float | None
    costs: tuple[Fraction, Fraction]
    target: float | None
    least: dict[str, float]

    def __str__(self) -> str:
        settings = {"target": self.target, "prevalence": self.prevalence}
        parts = [f"{name} {value:g}" for name, value in settings.items() if value is not None]
        parts += [f"{name} at least {value:g}" for name, value in self.least.items()]
        if self.costs[0] != self.costs[1]:
            parts.append(
                f"a false negative costing {float(self.costs[1] / self.costs[0]):g} false positives"
            )
        return ", ".join([f"criterion {self.name}", *parts])

    @property
    def corners_suffice(self) -> bool:
        """Whether the best point must be a corner."""
        return self.criterion.monotone and self.target is None

    def check(self, cohort: Cohort) -> None:
        if self.name == "chi_squared" and cohort.has_design:
            raise InputError(
                None,
                "the criterion 'chi_squared' is not valid with sampling weights or clusters",
                "use another",
            )

    def optimal(
        self, tp: Array, fp: Array, subject: Any, auc: Any = None, *, exactly: bool = False
    ) -> Array:
        """Which points are best. Each curve runs down the first axis, from (0, 0) to its end.

        Curves that skip points need their `auc`, as a function.
        `exactly` settles the near-ties of one curve of whole counts in rational arithmetic.
        """
        counts = Counts(tp, fp, tp[-1], fp[-1], self.prevalence)
        costs = float(self.costs[0]), float(self.costs[1])
        settings = Settings(*costs, auc or (lambda: _auc(tp, fp)), subject)
        with np.errstate(invalid="ignore", divide="ignore"):
            allowed: Any = True if self.criterion.nobody else (tp > 0) | (fp > 0)
            for name, least in self.least.items():
                allowed = allowed & (getattr(counts, name) >= least - _ROUNDING)
            for step, formula in enumerate((self._formula(self.target), *self._tie_breakers)):
                values = np.where(allowed, formula(counts, settings), np.nan)
                if step:
                    values = np.where(allowed & np.isnan(values), -np.inf, values)
                best = np.fmax.reduce(values, axis=0)
                slack = np.where(np.isfinite(best), _ROUNDING * np.maximum(abs(best), 1), 0)
                allowed = values >= best - slack
                if exactly and not step and np.isfinite(best) and self.name in CRITERIA:
                    self._settle(tp, fp, allowed)
        return np.asarray(allowed)

    def last_optimal(self, tp: Array, fp: Array, subject: Any, auc: Any = None) -> Array:
        """The index of each curve's most sensitive best point, or -1 if it has none."""
        numbers = np.arange(1, len(tp) + 1, dtype=np.int32)[:, None]
        return np.asarray((self.optimal(tp, fp, subject, auc) * numbers).max(axis=0) - 1)

    def _formula(self, target: Any) -> Formula:
        if target is None:
            return self.criterion.formula
        return lambda counts, _: -abs(getattr(counts, str(self.criterion.measure)) - target)

    @property
    def _tie_breakers(self) -> tuple[Formula, ...]:
        is_ratio = self.target is not None and self.name.startswith("lr_")
        return () if is_ratio else self.criterion.then

    def _settle(self, tp: Array, fp: Array, tied: Array) -> None:
        points = np.flatnonzero(tied)
        if not 1 < len(points) <= _MOST_IN_FRACTIONS:
            return
        cases, controls = Fraction(tp[-1]), Fraction(fp[-1])
        exact = (np.array(list(map(Fraction, counts[points]))) for counts in (tp, fp))
        counts = Counts(next(exact), next(exact), cases, controls, _as_written(self.prevalence))

        def auc() -> Fraction:
            pairs = 2 * cases * controls
            return round(Fraction(float(_auc(tp, fp))) * pairs) / pairs

        values = self._formula(_as_written(self.target))(
            counts, Settings(*self.costs, auc, Fraction(1))
        )
        tied[points] = values == values.max()

    def nearest(self, tp: Array, fp: Array) -> tuple[int, dict[str, float]]:
        """The point of one curve that falls least short of the constraints, and its values."""
        counts = Counts(tp[1:], fp[1:], tp[-1], fp[-1], self.prevalence)
        with np.errstate(invalid="ignore", divide="ignore"):
            values = {name: getattr(counts, name) for name in self.least}
        shortfall = sum(
            np.maximum(least - np.nan_to_num(values[name]), 0) for name, least in self.least.items()
        )
        point = int(np.argmin(shortfall))
        return point + 1, {name: float(each[point]) for name, each in values.items()}


def _auc(tp: Array, fp: Array) -> Any:
    return np.trapezoid(tp, fp, axis=0) / (tp[-1] * fp[-1])


def _as_written(value: float | None) -> Any:
    """0.1 as one tenth."""
    return None if value is None else Fraction(repr(value))


def read_rule(criterion: object, argument: str, arguments: Mapping[str, Any]) -> Rule | None:
    """The rule that a call's `arguments` give, or None without a criterion."""
    own = CutoffOptions.__optional_keys__ - Options.__optional_keys__
    given = {name: arguments[name] for name in sorted(own) if arguments.get(name) is not None}
    if criterion is None:
        for name in given:
            raise InputError(name, "is for choosing a cut-off", "set {cutoff} to a criterion too")
        return None
    if callable(criterion):
        name = f"given by {getattr(criterion, '__name__', 'a function')}"
        chosen = _own_criterion(criterion)
    else:
        name = choice(argument, criterion, CRITERIA)
        chosen = CRITERIA[name]
    target = number("target", given["target"], -1e-300) if "target" in given else None
    if target is not None and chosen.measure is None:
        raise InputError(
            "target", f"does not apply to the criterion {name}", "name a measure, such as 'ppv'"
        )
    least = {}
    for measure in _CONSTRAINED:
        if (keyword := f"min_{measure}") in given:
            least[measure] = float(rates(keyword, number(keyword, given[keyword])))
    costs = _read_costs(given.get("costs"), name, chosen)
    return Rule(name, chosen, read_prevalence(given.get("prevalence")), costs, target, least)


def _read_costs(costs: Any, name: str, criterion: Criterion) -> tuple[Fraction, Fraction]:
    if costs is None and criterion.costs != "needed":
        return Fraction(1, 2), Fraction(1, 2)
    if criterion.costs == "unused":
        raise InputError(
            "costs", f"does not apply to the criterion {name}", "use 'cost' or 'kappa'"
        )
    if not isinstance(costs, Mapping) or not {"fp", "fn"} <= costs.keys() <= set(_CELLS):
        raise InputError(
            "costs",
            f"is {costs!r}",
            "give a number for each of 'fp' and 'fn', and optionally 'tp' and 'tn'",
        )
    tp, fp, tn, fn = (_as_written(number("costs", costs.get(cell, 0))) for cell in _CELLS)
    if fp <= tn or fn <= tp:
        raise InputError("costs", f"is {costs!r}", "each error must cost more than the right call")
    return (fp - tn) / (fp - tn + fn - tp), (fn - tp) / (fp - tn + fn - tp)


def _own_criterion(function: Callable[..., Any]) -> Criterion:
    by_name = set(_CELLS) <= inspect.signature(function).parameters.keys()

    def formula(counts: Counts, _: Settings) -> Array:
        cells = {cell: np.array(getattr(counts, cell)) for cell in _CELLS}
        values = np.asarray(function(**cells) if by_name else function(*cells.values()), np.float64)
        if values.shape != counts.tp.shape:
            raise InputError(
                None,
                f"the criterion returned shape {values.shape} for counts of shape "
                f"{counts.tp.shape}",
                "return one value to maximise for each count",
            )
        return values

    return Criterion(formula)
