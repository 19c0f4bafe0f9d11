"""Plan a study: its size, its power, or the AUC that it can detect."""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._errors import InputError, InputTypeError
from fastroc._input.options import MAX_ROWS, Alternative, Data, integer, number, plain
from fastroc._stats.result import Record, record

from .hypothesis import (
    LEAST_AUC,
    Aucs,
    Correlation,
    CorrelationMethod,
    Hypothesis,
    Variance,
    read_hypothesis,
)

# With fewer subjects in a class, an AUC has no variance to test it by.
_FEWEST = 2


@documented
@record
class StudyPlan(Record):
    """A study's size, what it reaches, and its assumptions.

    Attributes
    ----------
    n_cases, n_controls : int
        The study's size.
    auc, null_auc
        The expected AUC or pair of them, and what a single one is tested against.
    power, width : float
        The power, and the interval's full width, that the sizes reach.
    target_power, target_width, ratio, alpha, alternative, variance
        As they were asked for.
    unrounded_n_cases : float
        Meets the target exactly, unless one subject in a class already does.
    correlation : (float, float)
        Pearson's on the normal scale, among cases and among controls.
    pilot_variance : (float, float)
        The variance that one case, and one control, gave the difference in a pilot.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.sample_size(0.75).power_at([10, 40]).round(2)
    array([0.47, 0.99])
    """

    method: str
    n_cases: int
    n_controls: int
    auc: float | tuple[float, float]
    power: float
    width: float | None
    target_power: float | None = None
    target_width: float | None = None
    unrounded_n_cases: float | None = None
    ratio: float
    null_auc: float | None
    alpha: float
    alternative: str
    variance: str
    correlation: tuple[float, float] | None
    pilot_variance: tuple[float, float] | None

    @property
    def n_subjects(self) -> int:
        """Everyone in the study. Two independent samples each have the planned size."""
        separate = self.null_auc is None and not (self.correlation or self.pilot_variance)
        return (1 + separate) * (self.n_cases + self.n_controls)

    def power_at(self, n_cases: Data) -> Any:
        """The power with one or more other numbers of cases, and controls in the same ratio."""
        m = np.asarray(n_cases)
        if m.dtype.kind not in "iuf":
            raise InputTypeError("n_cases", f"is {n_cases!r}", "pass one or more numbers")
        if not ((m >= 1) & (m < 2**53)).all():
            raise InputError("n_cases", f"is {n_cases!r}", "pass finite numbers of at least 1")
        m = m.astype(np.float64)
        assumed = Hypothesis(*(getattr(self, field.name) for field in fields(Hypothesis)))
        return plain(assumed.power(m, _controls(m, self.ratio)))

    def to_dict(self) -> dict[str, Any]:
        items = super().to_dict().items()
        return {name: list(value) if isinstance(value, tuple) else value for name, value in items}

    def _heading(self) -> list[str]:
        sizes, total = f"{self.n_cases:,} cases, {self.n_controls:,} controls", self.n_subjects
        separate = total > self.n_cases + self.n_controls
        return [self.method, sizes + f" in each sample; {total:,} subjects in all" * separate]

    def _shown(self) -> Iterator[tuple[str, Any]]:
        told = "method", "n_cases", "n_controls", "null_auc", "alpha", "alternative", "variance"
        for name, value in super()._shown():
            if name not in told:
                yield name, np.array(value) if isinstance(value, tuple) else value


@documented
def sample_size(
    auc: Aucs,
    *,
    null_auc: float = 0.5,
    power: float = 0.8,
    alpha: float = 0.05,
    ratio: float = 1,
    width: float | None = None,
    alternative: Alternative = "two-sided",
    correlation: Correlation = None,
    correlation_method: CorrelationMethod = "pearson",
    variance: Variance = "binormal",
) -> StudyPlan:
    """The fewest subjects that reach a `power`, or else an interval `width`.

    Two AUCs plan a comparison: of two samples that each have this size, or of paired markers if
    their `correlation` is given.

    Parameters
    ----------
    ratio : float
        Controls for each case.
    width : float, optional
        The wanted full width of the interval, in place of `power`.

    Returns
    -------
    StudyPlan
        The sizes, and what they reach.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.sample_size(0.75, ratio=2).n_cases
    15
    """
    assumed = read_hypothesis(
        auc, null_auc, alpha, alternative, variance, correlation, correlation_method
    )
    ratio = number("ratio", ratio, 1e-6, 1e6)
    if width is None:
        assumed.check_effect()
        wanted = number("power", power, assumed.alpha, 1)
        sizes = _smallest(
            lambda m, n: assumed.power(m, n) - wanted,
            ratio,
            ("auc", assumed.auc),
            "plan for a larger effect",
        )
        return _plan(assumed, ratio=ratio, target_power=wanted, **sizes)
    if assumed.confidence.side:
        raise InputError("alternative", f"is {alternative!r}", "a {width} needs 'two-sided'")
    widest = number("width", width, 0, 1)
    sizes = _smallest(
        lambda m, n: widest - assumed.width(m, n),
        ratio,
        ("width", widest),
        "accept a wider interval",
    )
    return _plan(assumed, ratio=ratio, target_width=widest, **sizes)


@documented
def power(
    auc: Aucs,
    n_cases: int,
    n_controls: int,
    *,
    null_auc: float = 0.5,
    alpha: float = 0.05,
    alternative: Alternative = "two-sided",
    correlation: Correlation = None,
    correlation_method: CorrelationMethod = "pearson",
    variance: Variance = "binormal",
) -> StudyPlan:
    """The power of a study of a given size.

    Returns
    -------
    StudyPlan
        The plan, with its `power`.

    Examples
    --------
    >>> import fastroc
    >>> round(fastroc.power(0.7, 30, 60).power, 2)
    0.89
    """
    assumed = read_hypothesis(
        auc, null_auc, alpha, alternative, variance, correlation, correlation_method
    )
    assumed.check_effect()
    m, n = _read_sizes(n_cases, n_controls)
    return _plan(assumed, m, n, ratio=n / m)


@documented
def detectable_auc(
    n_cases: int,
    n_controls: int,
    *,
    null_auc: float = 0.5,
    other_auc: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    alternative: Alternative = "two-sided",
    correlation: Correlation = None,
    correlation_method: CorrelationMethod = "pearson",
    variance: Variance = "binormal",
) -> StudyPlan:
    """The nearest AUC above `null_auc` that a study detects, or below for `alternative="less"`.

    Parameters
    ----------
    other_auc : float, optional
        The AUC to compare with. The plan's `auc` is then (detectable, other).

    Returns
    -------
    StudyPlan
        The plan, with its `auc`.

    Examples
    --------
    >>> import fastroc
    >>> round(fastroc.detectable_auc(30, 60).auc, 2)
    0.68
    """
    from scipy import optimize

    if other_auc is None and correlation is not None:
        raise InputError("correlation", "is given for one AUC", "pass {other_auc} to compare with")
    name, given = ("null_auc", null_auc) if other_auc is None else ("other_auc", other_auc)
    start = number(name, given, LEAST_AUC, 1)

    def with_other(auc: float) -> float | tuple[float, float]:
        return auc if other_auc is None else (auc, start)

    null = read_hypothesis(
        with_other(start), null_auc, alpha, alternative, variance, correlation, correlation_method
    )
    m, n = _read_sizes(n_cases, n_controls)
    wanted = number("power", power, null.alpha, 1)

    def surplus(auc: float) -> float:
        return float(replace(null, auc=with_other(auc)).power(m, n)) - wanted

    # Power need not rise all the way to a perfect marker, so walk out to the first crossing.
    steps = np.linspace(start, 1e-9 if alternative == "less" else 1 - 1e-9, 65).tolist()
    beyond = next((auc for auc in steps if surplus(auc) >= 0), None)
    if beyond is None:
        raise InputError(
            "power",
            f"is {wanted}, which no AUC reaches with {m:,} cases and {n:,} controls",
            "plan for more subjects or less power",
        )
    found = start if beyond == start else optimize.brentq(surplus, start, beyond, xtol=1e-15)
    return _plan(replace(null, auc=with_other(found)), m, n, ratio=n / m, target_power=wanted)


def _read_sizes(n_cases: object, n_controls: object) -> tuple[int, int]:
    m = integer("n_cases", n_cases, _FEWEST, MAX_ROWS)
    return m, integer("n_controls", n_controls, _FEWEST, MAX_ROWS)


def _controls(n_cases: Any, ratio: float) -> Any:
    # 1.1 × 50 is a little over 55 in floating point.
    return np.maximum(np.ceil(ratio * n_cases * (1 - 1e-14)), _FEWEST)


def _smallest(
    surplus: Callable[[Any, Any], Any], ratio: float, cause: tuple[str, object], remedy: str
) -> dict[str, Any]:
    """The least sizes, whole and unrounded, at which a rising `surplus` is not negative."""
    from scipy import optimize

    def unrounded(m: float) -> float:
        return float(surplus(m, ratio * m))

    least, most = max(1, 1 / ratio), int(MAX_ROWS / max(1, ratio))
    if not unrounded(most) >= 0:
        raise InputError(
            cause[0], f"is {cause[1]}, which needs over {MAX_ROWS:,} in a class", remedy
        )
    sizes = range(_FEWEST, most + 1)
    m = sizes[bisect.bisect_left(sizes, True, key=lambda m: surplus(m, _controls(m, ratio)) >= 0)]
    root = least if unrounded(least) >= 0 else optimize.brentq(unrounded, least, most, maxiter=500)
    return {"m": m, "n": int(_controls(m, ratio)), "unrounded_n_cases": float(root)}


def _plan(assumed: Hypothesis, m: int, n: int, **others: Any) -> StudyPlan:
    return StudyPlan(
        method=str(assumed),
        n_cases=m,
        n_controls=n,
        power=float(assumed.power(m, n)),
        width=None if assumed.confidence.side else float(assumed.width(m, n)),
        **asdict(assumed),
        **others,
    )
