"""The keywords that analyses share, and checks for simple arguments."""

import math
import numbers
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal, TypeAlias, TypedDict, cast

import numpy as np

from fastroc._docs import documented
from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.jit import Array

# Lists, NumPy arrays, pandas and Polars objects and more: see docs/input.md.
Data: TypeAlias = Any
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | None
Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Labels: TypeAlias = Hashable | Sequence[Hashable] | Array
Direction: TypeAlias = str | Sequence[str] | Mapping[Any, str] | Array
Watch: TypeAlias = bool | Callable[[float], object] | None
NanPolicy: TypeAlias = Literal["raise", "omit"]
StrataWeights: TypeAlias = Literal["van-elteren", "cases", "pairs", "equal"] | None

MAX_ROWS = 2**31 - 1
MAX_RESAMPLES = 10**7
# Numbers that one result may hold: 4 GB of them.
MAX_NUMBERS = 500_000_000


@documented
class Options(TypedDict, total=False):
    """The keywords that every analysis of data accepts, as a type for dicts of them.

    Examples
    --------
    {study}
    >>> options: fastroc.Options = {"direction": "lower"}
    >>> round(fastroc.auc(y, X[:, 0], **options), 2)
    0.17
    """

    pos_label: Labels
    neg_label: Labels
    direction: Direction
    nan_policy: NanPolicy
    frequency: Data
    sample_weight: Data
    cluster: Data
    total_counts: Data
    layer: str | None
    workers: int | None
    progress: Watch


class Keywords(Options, total=False):
    """`Options`, and those that only some analyses take."""

    strata: Data
    strata_weights: StrataWeights
    covariates: Data
    by: Data
    donor: Data


def shared_options(arguments: Mapping[str, Any]) -> Keywords:
    """The shared keywords among a public function's `locals()`."""
    return cast(Keywords, {name: arguments.get(name) for name in Keywords.__optional_keys__})


def listing(values: Collection[Any], most: int = 6) -> str:
    """The first few values, as a message shows them."""
    shown = [repr(plain(value)) for value, _ in zip(values, range(most), strict=False)]
    return ", ".join(shown) + (", ..." if len(values) > most else "")


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that it holds."""
    return value.item() if isinstance(value, np.generic) else value


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(
            name, f"is {value!r}", "use one of {choices}", choices=listing(allowed, len(allowed))
        )
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputTypeError(name, f"is {value!r}", "pass True or False")
    return bool(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A real number strictly between two bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputTypeError(name, f"is {value!r}", "pass a number")
    if not low < float(value) < high:
        raise InputError(
            name,
            f"is {plain(value)}",
            "pass a number above {low} and below {high}",
            low=low,
            high=high,
        )
    return float(value)


def integer(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputTypeError(name, f"is {value!r}", "pass an integer")
    if not least <= int(value) <= most:
        raise InputError(
            name,
            f"is {value}",
            "pass an integer from {least:,} to {most:,}",
            least=least,
            most=most,
        )
    return int(value)


def resamples(name: str, value: object, *, optional: bool = False) -> int:
    """A number of resamples, or 0 for none where they are optional."""
    if optional and integer(name, value, 0, MAX_RESAMPLES) == 0:
        return 0
    return integer(name, value, 2, MAX_RESAMPLES)


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        remedy = "pass a non-negative integer or a numpy.random.Generator"
        kind = InputTypeError if isinstance(error, TypeError) else InputError
        raise kind("rng", f"is {rng!r}", remedy) from None


def rates(name: str, value: object) -> Array:
    """A number or a sequence of numbers from 0 to 1."""
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise InputTypeError(name, f"is {value!r}", "pass numbers from 0 to 1")
    if array.ndim > 1 or not array.size or not ((array >= 0) & (array <= 1)).all():
        raise InputError(name, f"is {value!r}", "pass one or more numbers from 0 to 1")
    return array.astype(np.float64)


def check_size(size: int, what: str, remedy: str) -> None:
    if size > MAX_NUMBERS:
        raise InputError(
            None, f"{what} would take {size:,} numbers, over the limit of {MAX_NUMBERS:,}", remedy
        )


@dataclass(frozen=True)
class Confidence:
    """A confidence level, and the side that intervals and tests look to."""

    level: float
    alternative: str

    @classmethod
    def read(cls, confidence_level: object, alternative: object = "two-sided") -> "Confidence":
        alternative = choice("alternative", alternative, ("two-sided", "greater", "less"))
        least = 0 if alternative == "two-sided" else 0.5
        return cls(number("confidence_level", confidence_level, least, 1), alternative)

    @property
    def side(self) -> int:
        return {"two-sided": 0, "greater": 1, "less": -1}[self.alternative]

    @property
    def tail(self) -> float:
        """The probability beyond each limit."""
        return (1 - self.level) / (1 if self.side else 2)

    @property
    def z(self) -> float:
        return -NormalDist().inv_cdf(self.tail)

    def bounded(self, low: Array, high: Array, least: Any = 0.0, most: Any = 1.0) -> Array:
        """The limits held in their range, whose end is the open side of a one-sided interval."""
        limits = np.minimum(np.maximum((low, high), least), most)
        if self.side:
            open_side, edge = (1, most) if self.side > 0 else (0, least)
            limits[open_side] = np.where(np.isnan(limits[1 - open_side]), np.nan, edge)
        return np.asarray(limits)

    def fields(self) -> dict[str, Any]:
        return {"confidence_level": self.level, "alternative": self.alternative}

    def __str__(self) -> str:
        return f"{self.level * 100:g}% {'one-sided ' if self.side else ''}interval"
