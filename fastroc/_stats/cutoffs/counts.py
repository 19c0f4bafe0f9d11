"""The 2 × 2 table, and the one definition of each measure that follows from it."""

from dataclasses import dataclass
from typing import Any

from fastroc._input.options import number

MEASURES = (
    *("sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative"),
    *("accuracy", "odds_ratio", "youden", "nnm"),
)


def read_prevalence(prevalence: object) -> float | None:
    return None if prevalence is None else number("prevalence", prevalence, 0, 1)


@dataclass(frozen=True)
class Counts:
    """Numbers or arrays, of floats or of fractions. `prevalence` replaces the sample's own.

    A measure is NaN or infinite where its formula divides by zero.
    """

    tp: Any
    fp: Any
    cases: Any
    controls: Any
    prevalence: Any = None

    @property
    def fn(self) -> Any:
        return self.cases - self.tp

    @property
    def tn(self) -> Any:
        return self.controls - self.fp

    @property
    def sensitivity(self) -> Any:
        return self.tp / self.cases

    @property
    def specificity(self) -> Any:
        return self.tn / self.controls

    @property
    def share_of_cases(self) -> Any:
        """The prevalence in use."""
        return self.prevalence or self.cases / (self.cases + self.controls)

    @property
    def population(self) -> "Counts":
        """The table at the prevalence: as shares, or this one if the sample's is used."""
        if (share := self.prevalence) is None:
            return self
        return Counts(
            share * self.sensitivity, (1 - share) * (self.fp / self.controls), share, 1 - share
        )

    @property
    def ppv(self) -> Any:
        table = self.population
        return table.tp / (table.tp + table.fp)

    @property
    def npv(self) -> Any:
        table = self.population
        return table.tn / (table.tn + table.fn)

    @property
    def lr_positive(self) -> Any:
        return self.tp * self.controls / (self.fp * self.cases)

    @property
    def lr_negative(self) -> Any:
        return self.fn * self.controls / (self.tn * self.cases)

    @property
    def accuracy(self) -> Any:
        table = self.population
        return (table.tp + table.tn) / (table.cases + table.controls)

    @property
    def odds_ratio(self) -> Any:
        return self.tp * self.tn / (self.fp * self.fn)

    @property
    def youden(self) -> Any:
        return self.sensitivity - self.fp / self.controls

    @property
    def nnm(self) -> Any:
        """The number needed to misdiagnose."""
        table = self.population
        return (table.cases + table.controls) / (table.fp + table.fn)
