"""What paired and independent comparisons share: their options and their result."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from fastroc._docs import documented
from fastroc._engine.influences import Influences
from fastroc._engine.threads import Threads
from fastroc._errors import InputError
from fastroc._input.options import Confidence, check_size, choice, listing, number, resamples
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array
from fastroc._stats.adjust import ADJUSTMENTS, adjusted
from fastroc._stats.result import Result, Table, record

from .differences import Differences, Joint, joint_test, pair_tests

Method: TypeAlias = Literal["auto", "delong", "bootstrap", "venkatraman"]
Adjustment: TypeAlias = Literal["bh", "by", "holm", "bonferroni", "none"]

_METHODS = {
    "auto": "DeLong's covariance with t and F reference distributions",
    "delong": "DeLong's large-sample test",
    "bootstrap": "a large-sample test on the covariance of {:,} stratified bootstrap resamples",
    "venkatraman": "Venkatraman's test with {:,} permutations",
}
_GUARDED = "t and F tests on {:,} stratified bootstrap resamples, allowing for unseen subjects"


@documented
@record
class Pairs(Table):
    """A row for each pair of a `Comparison`.

    Attributes
    ----------
    first, second, difference : ndarray
        The two names, and the first's estimate less the second's.
    statistic, df : ndarray
        The t statistic and its degrees of freedom, which are infinite for a z test.

    Examples
    --------
    {study}
    >>> fastroc.compare(y, X).pairs.second
    array([1, 2, 2])
    """

    first: Array
    second: Array
    difference: Array
    se: Array
    low: Array
    high: Array
    statistic: Array
    df: Array
    pvalue: Array
    adjusted_pvalue: Array
    status: Array
    log10_pvalue: Array

    def __setstate__(self, fields: dict[str, Any]) -> None:
        with np.errstate(divide="ignore"):
            # Format 1 had no logarithm.
            vars(self).update({"log10_pvalue": np.log10(fields["pvalue"])} | fields)


@documented
@record
class Comparison(Result):
    """The result of a comparison.

    Attributes
    ----------
    pairs : Pairs
        The differences.
    joint : Joint
        The test that all are equal.
    pvalue : float
        The pair's if there is only one, and otherwise the joint test's.

    Examples
    --------
    {study}
    >>> fastroc.compare(y, X).estimate.round(2)
    array([0.83, 0.75, 0.56])
    """

    marker: Array
    estimate: Array
    pairs: Pairs
    joint: Joint
    pvalue: float
    margin: float
    confidence_level: float
    alternative: str
    unadjusted_auc: Array | None = None

    def to_pandas(self) -> Any:
        """The table of pairs."""
        return self.pairs.to_pandas()

    def to_polars(self) -> Any:
        """The table of pairs."""
        return self.pairs.to_polars()


@dataclass(frozen=True)
class Plan:
    """The checked options of a comparison, and the indexes of its pairs."""

    names: Array
    first: Array
    second: Array
    statistic: Statistic
    method: str
    margin: float
    adjust: str
    n_resamples: int
    confidence: Confidence

    @property
    def is_resampled(self) -> bool:
        return self.method == "bootstrap" or not self.statistic.is_full_area

    def describe(self, design: str, test: str = "") -> str:
        subject = "ROC curves" if self.method == "venkatraman" else self.statistic
        method = _GUARDED if self.method == "auto" and self.is_resampled else _METHODS[self.method]
        method = test or method
        parts = [f"{design} comparison of {subject} by {method.format(self.n_resamples)}"]
        if self.method != "venkatraman":
            parts.append(f"{self.confidence}s")
        if self.confidence.side:
            parts.append(f"alternative {self.confidence.alternative}, margin {self.margin:g}")
        if len(self.first) > 1:
            parts.append(f"{ADJUSTMENTS[self.adjust]} adjustment")
        return "; ".join(parts)

    def test(
        self, influences: Influences, threads: Threads, pulls: Array | None = None, df: Any = np.inf
    ) -> dict[str, Any]:
        """The fields of a `Comparison`. The named methods' pairs take `df`, and no guards."""
        is_default = self.method == "auto"
        influences = influences if is_default else influences.as_reported()
        differences = Differences(
            self.statistic, influences, self.second[-1], threads, pulls if is_default else None
        )
        pairs = self.first, self.second, self.confidence, self.margin, None if is_default else df
        columns = threads.run(lambda: pair_tests(differences, *pairs), 16 * len(self.first))
        joint = joint_test(differences, small_sample=is_default)
        if (
            is_default
            and not self.confidence.side
            and not np.isnan([joint.pvalue, *columns["pvalue"]]).any()
        ):
            joint = replace(joint, pvalue=_reconciled(joint.pvalue, columns["pvalue"]))
        return self.fields(self.statistic.scaled(influences.estimate), columns, joint)

    def fields(self, estimate: Array, columns: dict[str, Array], joint: Joint) -> dict[str, Any]:
        pairs = Pairs(
            first=self.names[self.first],
            second=self.names[self.second],
            adjusted_pvalue=adjusted(columns["pvalue"], self.adjust),
            **columns,
        )
        return {
            "marker": self.names,
            "estimate": estimate,
            "pairs": pairs,
            "joint": joint,
            "pvalue": float(pairs.pvalue[0]) if len(self.first) == 1 else joint.pvalue,
            "margin": self.margin,
            **self.confidence.fields(),
        }


def _reconciled(joint: float, pairs: Array) -> float:
    """A lone pair's test is the joint one, and a clear pair shows that not all are equal.

    Bonferroni's test at a hundredth of the level adds at most that much to the joint test's size.
    """
    return float(pairs[0] if len(pairs) == 1 else min(joint, 100 * len(pairs) * pairs.min()))


def read_plan(argument: str, names: Array, statistic: Statistic, given: Mapping[str, Any]) -> Plan:
    """The plan that a comparison's arguments ask for. `argument` holds what is compared."""
    confidence = Confidence.read(given["confidence_level"], given["alternative"])
    method = choice("method", given["method"], _METHODS)
    if statistic.size > 1:
        raise InputError("at", f"has {statistic.size} points", "compare at one point at a time")
    if not statistic.is_full_area and method not in ("auto", "bootstrap"):
        raise InputError(
            "method",
            f"is {method!r}, which cannot compare {statistic}",
            "use 'bootstrap' or 'auto'",
        )
    margin = number("margin", given["margin"])
    if not 0 <= margin < statistic.span:
        raise InputError(
            "margin",
            f"is {margin:g}",
            "pass the size of the tolerated loss, from 0 to under {value:g}, the whole range of "
            "the {statistic}",
            value=statistic.span,
            statistic=statistic,
        )
    if margin and not confidence.side:
        raise InputError(
            "margin", "needs a one-sided test", "set {alternative} to 'greater' or 'less'"
        )
    if method == "venkatraman" and confidence.side:
        raise InputError(
            None, "Venkatraman's test has no direction", "leave out {alternative} and {margin}"
        )
    first, second = _read_pairs(argument, names, given["reference"])
    adjust, count = (
        choice("adjust", given["adjust"], ADJUSTMENTS),
        resamples("n_resamples", given["n_resamples"]),
    )
    if method == "bootstrap" or not statistic.is_full_area:
        check_size(len(names) * count, "the replicates", "lower {n_resamples}")
    return Plan(names, first, second, statistic, method, margin, adjust, count, confidence)


def _read_pairs(argument: str, names: Array, reference: Hashable) -> tuple[Array, Array]:
    count = len(names)
    if count < 2:
        raise InputError(
            argument, f"holds {count} marker{'s' * (count != 1)}", "pass at least two to compare"
        )
    if reference is None:
        check_size(
            12 * count * (count - 1),
            f"all pairs of {count:,} markers",
            "set {reference}, or pass fewer",
        )
        first, second = np.triu_indices(count, 1)
        return first, second
    matches = [index for index, name in enumerate(names.tolist()) if name == reference]
    if not matches and isinstance(reference, int | np.integer) and -count <= reference < count:
        matches = [int(reference) % count]
    if len(matches) != 1:
        raise InputError(
            "reference",
            f"is {reference!r}, which names {len(matches)} of the markers ({listing(names)})",
            "pass one marker's name or position",
        )
    return np.delete(np.arange(count), matches[0]), np.full(count - 1, matches[0])
