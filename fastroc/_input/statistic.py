"""Which number to take from a curve: its area, part of its area, or points on it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.jit import Array

from .options import choice, rates

Range: TypeAlias = tuple[float, float] | None
Scale: TypeAlias = Literal["raw", "mcclish", "mean"]
StatisticName: TypeAlias = Literal["auc", "sensitivity", "specificity"]


@dataclass(frozen=True, eq=False)
class Statistic:
    """`limits` are false positive rates, or true positive rates if `by_cases`.

    An area has two limits, or none if it is whole. Points have one limit each.
    """

    name: str
    limits: Array
    by_cases: bool = False
    scale: str = "raw"

    @property
    def is_area(self) -> bool:
        return self.name == "auc"

    @property
    def is_full_area(self) -> bool:
        return not len(self.limits)

    @property
    def size(self) -> int:
        return 1 if self.is_area else len(self.limits)

    @cached_property
    def range(self) -> tuple[float, float]:
        """The rates that an area lies between."""
        return (0.0, 1.0) if self.is_full_area else (float(self.limits[0]), float(self.limits[1]))

    @cached_property
    def most(self) -> float:
        """The largest raw value."""
        return self.range[1] - self.range[0] if self.is_area else 1.0

    @cached_property
    def span(self) -> float:
        """The whole range on the scale asked for."""
        return float(self.scaled(self.most) - self.scaled(0.0))

    def scaled(self, raw: Any) -> Any:
        """A raw value, held in its range against rounding error, on the scale asked for."""
        lesser, greater = (min, max) if type(raw) is float else (np.minimum, np.maximum)
        raw = lesser(greater(raw, 0.0), self.most)
        if self.scale == "raw" or self.is_full_area:
            return raw
        if self.scale == "mean":
            return raw / self.most
        middle = sum(self.range) / 2
        chance = self.most * (1 - middle if self.by_cases else middle)
        return (1 + (raw - chance) / (self.most - chance)) / 2

    def __str__(self) -> str:
        if self.is_full_area:
            return "AUC"
        if self.is_area:
            axis, (low, high) = "TPR" if self.by_cases else "FPR", self.range
            return f"partial AUC ({axis} {low:g} to {high:g}, {self.scale} scale)"
        if self.size > 1:
            return self.name
        other, at = (
            ("sensitivity", self.limits) if self.by_cases else ("specificity", 1 - self.limits)
        )
        return f"{self.name} at {other} {at[0]:g}"


FULL_AREA = Statistic("auc", np.empty(0))


def read_statistic(
    name: object = "auc",
    fpr_range: object = None,
    tpr_range: object = None,
    scale: object = "raw",
    at: object = None,
) -> Statistic:
    if isinstance(name, list) or getattr(name, "shape", None):
        raise InputTypeError(
            "statistic", "is an array", "pass several markers as the columns of one table"
        )
    name = choice("statistic", name, ("auc", "sensitivity", "specificity"))
    scale = choice("scale", scale, ("raw", "mcclish", "mean"))
    if name != "auc":
        other = "specificity" if name == "sensitivity" else "sensitivity"
        if fpr_range is not None or tpr_range is not None or scale != "raw":
            raise InputError(
                "statistic",
                f"is {name!r}, which is no area",
                "leave out {fpr_range}, {tpr_range} and {scale}, and pass only {at}",
            )
        if at is None:
            raise InputError(
                "at",
                "is missing",
                "pass the {other} at which to take the {name}",
                other=other,
                name=name,
            )
        points = np.atleast_1d(rates("at", at))
        return Statistic(
            name, 1 - points if name == "sensitivity" else points, name != "sensitivity"
        )
    if at is not None:
        raise InputError("at", "names a point", "set {statistic} to 'sensitivity' or 'specificity'")
    if fpr_range is not None and tpr_range is not None:
        raise InputError(None, "there are two ranges", "pass {fpr_range} or {tpr_range}, not both")
    if fpr_range is None and tpr_range is None:
        return FULL_AREA
    keyword, given = ("tpr_range", tpr_range) if fpr_range is None else ("fpr_range", fpr_range)
    limits = rates(keyword, given)
    if limits.shape != (2,) or limits[0] >= limits[1]:
        raise InputError(
            keyword, f"is {given!r}", "pass a low and a high rate, with 0 ≤ low < high ≤ 1"
        )
    if limits[1] - limits[0] == 1:
        return FULL_AREA
    return Statistic(name, limits, keyword == "tpr_range", scale)


_read_remembered = lru_cache(maxsize=64)(read_statistic)


def read_area(fpr_range: object, tpr_range: object, scale: object = "raw") -> Statistic:
    """Remembers its answers, since checking a range takes longer than a short marker's area."""
    try:
        return _read_remembered("auc", fpr_range, tpr_range, scale)
    except TypeError:
        pass  # A list cannot be remembered.
    return read_statistic("auc", fpr_range, tpr_range, scale)
