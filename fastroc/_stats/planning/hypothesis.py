"""What a planned study expects and tests, and its power at any size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from fastroc._errors import InputError
from fastroc._input.options import Confidence, choice, number
from fastroc._stats.comparing.delong import Delong

from .guards import difference_floor, interval_reach
from .variance import VARIANCES, auc_variance, difference_variance

Aucs: TypeAlias = float | Sequence[float] | Delong
Correlation: TypeAlias = float | Sequence[float] | Delong | None
CorrelationMethod: TypeAlias = Literal["pearson", "kendall"]
Variance: TypeAlias = Literal["binormal", "hanley-mcneil", "obuchowski"]

# Nearer to zero than this, an AUC loses its variance and its mirror image to rounding.
LEAST_AUC = 1e-15


@dataclass(frozen=True)
class Hypothesis:
    """Checked assumptions, which `StudyPlan` repeats and describes."""

    auc: float | tuple[float, float]
    null_auc: float | None
    alpha: float
    alternative: str
    variance: str
    correlation: tuple[float, float] | None
    pilot_variance: tuple[float, float] | None

    @property
    def effect(self) -> float:
        if isinstance(self.auc, tuple):
            return self.auc[0] - self.auc[1]
        assert self.null_auc is not None
        return self.auc - self.null_auc

    @property
    def confidence(self) -> Confidence:
        return Confidence(1 - self.alpha, self.alternative)

    def check_effect(self) -> None:
        null = "the second AUC" if self.null_auc is None else f"the null AUC, {self.null_auc}"
        if self.effect == 0:
            raise InputError(
                "auc",
                f"is {self.auc}, no different from {null}",
                "pass the AUC that you hope to show, or plan for a {width}",
            )
        if self.effect * self.confidence.side < 0:
            raise InputError(
                "alternative",
                f"is {self.alternative!r} but the AUC, {self.auc}, lies on the other side of "
                f"{null}",
                "use the opposite side or 'two-sided'",
            )

    def se(self, m: Any, n: Any, *, null: bool = False) -> Any:
        """The standard error of the effect. A pair's null puts both AUCs at their mean."""
        if self.pilot_variance is not None:
            return np.sqrt(self.pilot_variance[0] / m + self.pilot_variance[1] / n)
        if isinstance(self.auc, tuple):
            aucs = (sum(self.auc) / 2,) * 2 if null else self.auc
            return np.sqrt(difference_variance(self.variance, aucs, self.correlation, m, n))
        assert self.null_auc is not None
        return np.sqrt(auc_variance(self.variance, self.null_auc if null else self.auc, m, n))

    def power(self, m: Any, n: Any) -> Any:
        """The chance of rejecting the null in the direction of the effect."""
        from scipy import special

        z, se = self.confidence.z, self.se(m, n)
        critical = z * self.se(m, n, null=True)

        def beyond(least: Any) -> Any:
            return special.ndtr((abs(self.effect) - np.maximum(critical, least)) / se)

        # A published model gives its published answer. Ours describe the default tests.
        if self.variance not in ("binormal", "pilot") or self.null_auc == 0.5:
            return beyond(0)
        if isinstance(self.auc, tuple):
            chance, least = difference_floor(self.auc, self.confidence, m, n)
            return chance * beyond(least) + (1 - chance) * beyond(0)
        assert self.null_auc is not None
        return beyond(interval_reach(self.auc, self.null_auc, z, m, n))

    def width(self, m: Any, n: Any) -> Any:
        return 2 * self.confidence.z * self.se(m, n)

    def __str__(self) -> str:
        paired = self.correlation or self.pilot_variance
        design = f"Two {'paired' if paired else 'independent'} AUCs"
        if self.correlation:
            cases, controls = self.correlation
            design += f" (correlation {cases:.3g} among cases and {controls:.3g} among controls)"
        if self.null_auc is not None:
            design = f"One AUC against {self.null_auc:g}"
        model = VARIANCES.get(self.variance, "DeLong's variance in a pilot study")
        side = f"one-sided ({self.alternative})" if self.confidence.side else "two-sided"
        return f"{design}, {side} at level {self.alpha:g}, with {model}"


def read_hypothesis(
    auc: Aucs,
    null_auc: float,
    alpha: float,
    alternative: str,
    variance: str,
    correlation: Correlation,
    correlation_method: str,
) -> Hypothesis:
    alternative = Confidence.read(0.95, alternative).alternative
    # The tail is recovered from 1 - alpha, which has no digits left for a smaller one.
    alpha = number("alpha", alpha, 1e-15, 1 if alternative == "two-sided" else 0.5)
    null_auc = number("null_auc", null_auc, LEAST_AUC, 1)
    variance = choice("variance", variance, VARIANCES)
    choice("correlation_method", correlation_method, ("pearson", "kendall"))

    pilot = None
    if isinstance(auc, Delong):
        if correlation is not None:
            raise InputError("correlation", "is given, but the pilot sets it", "leave it out")
        pilot, auc = _read_pilot("auc", auc), auc.auc.tolist()
    elif isinstance(correlation, Delong):
        pilot, correlation = _read_pilot("correlation", correlation), None
    if pilot:
        if variance != "binormal":
            raise InputError("variance", f"is {variance!r}, but the pilot sets it", "leave it out")
        variance = "pilot"

    aucs = _one_or_two("auc", auc, LEAST_AUC)
    if len(aucs) == 1:
        if pilot or correlation is not None:
            raise InputError("correlation", "is given for one AUC", "give {second_auc} too")
        return Hypothesis(aucs[0], null_auc, alpha, alternative, variance, None, None)
    if null_auc != 0.5:
        raise InputError(
            "null_auc", f"is {null_auc}, but a pair's null is equality", "leave it out"
        )
    latent = None
    if correlation is not None:
        given = _one_or_two("correlation", correlation, -1)
        if correlation_method == "kendall":
            given = [math.sin(math.pi * tau / 2) for tau in given]
        latent = given[0], given[-1]
    return Hypothesis((aucs[0], aucs[1]), None, alpha, alternative, variance, latent, pilot)


def _one_or_two(name: str, value: object, low: float) -> list[float]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return [number(name, value, low, 1)]
    if len(value) != 2:
        raise InputError(name, f"holds {len(value):,} values", "pass a number or a pair")
    return [number(name, each, low, 1) for each in value]


def _read_pilot(name: str, pilot: Delong) -> tuple[float, float]:
    """The variance that one case, and one control, give the difference."""
    if len(pilot.auc) != 2:
        raise InputError(name, f"is a pilot of {len(pilot.auc):,} markers", "give `delong` two")
    if pilot.case_covariance is None:
        raise InputError(
            name,
            "is a clustered pilot, whose variance does not split by class",
            "pass `correlation=(among cases, among controls)`",
        )
    contrast = np.array([1, -1])
    whole, cases = (
        contrast @ part @ contrast for part in (pilot.covariance, pilot.case_covariance)
    )
    if not whole > 1e-12 * np.trace(pilot.covariance):
        raise InputError(
            name,
            "is a pilot whose difference has no variance",
            "use a larger one, or pass `correlation=(among cases, among controls)`",
        )
    return (
        float(max(cases, 0) * pilot.n_cases),
        float(max(whole - cases, 0) * pilot.n_controls),
    )
