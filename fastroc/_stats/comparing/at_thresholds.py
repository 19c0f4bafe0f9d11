"""Paired tests of the 2 × 2 tables that fixed thresholds give."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._engine.designs.cluster_tables import of_means
from fastroc._engine.estimates import shortfall
from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.columns import is_a
from fastroc._input.options import check_size, choice, listing
from fastroc._input.statistic import Statistic
from fastroc._input.study import Study
from fastroc._kernels.arrays import add_rows_by
from fastroc._kernels.jit import Array
from fastroc._stats.adjust import adjusted
from fastroc._stats.cutoffs.evaluate import positives
from fastroc._stats.intervals import critical_values
from fastroc._stats.pvalues import log_t_pvalues
from fastroc._stats.result import first_reason

from .comparison import Plan
from .differences import Joint

_TESTS = {
    "sensitivity": "Tango's score test",
    "specificity": "Tango's score test",
    "ppv": "Kosinski's weighted generalised score test",
    "npv": "Kosinski's weighted generalised score test",
}
# The variance of each pair's difference, if its true value were the argument.
Variance = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class TableMeasure(Statistic):
    @property
    def test(self) -> str:
        return _TESTS[self.name]

    def __str__(self) -> str:
        return f"{self.name.upper() if len(self.name) == 3 else self.name} at fixed thresholds"


def read_table_measure(given: Mapping[str, Any]) -> TableMeasure:
    if given["threshold"] is None:
        raise InputError("threshold", "is missing", "pass one for each marker")
    name = choice("statistic", given["statistic"], _TESTS)
    for other in "at", "fpr_range", "tpr_range", "strata", "covariates", "by":
        if given[other] is not None:
            raise InputError(other, "does not apply at fixed thresholds", "leave it out")
    choice("method", given["method"], ["auto"])
    return TableMeasure(name, np.zeros(1))


def threshold_fields(study: Study, plan: Plan, threshold: Any) -> dict[str, Any]:
    """The fields of a `Comparison`. The joint p-value is Bonferroni's over the pairs."""
    cohort, name, size = study.cohort, plan.statistic.name, len(study.markers)
    check_size(4 * size * (len(cohort) + size), "the markers' results", "pass fewer markers")
    thresholds = enumerate(_one_each(threshold, study.markers.names.tolist()))
    called = np.array([positives(study, value, at)[cohort.order] for at, value in thresholds])
    truth = np.arange(len(cohort)) < cohort.case_slots
    if name in ("specificity", "npv"):
        called, truth = ~called, ~truth
    hits, is_rate = called & truth, name not in ("ppv", "npv")
    counted = np.broadcast_to(truth, called.shape) if is_rate else called
    weights = (
        np.ones(len(cohort)) if cohort.weights is None else cohort.weights / cohort.mean_weight
    )
    both_hit, both = ((rows * weights) @ rows.T for rows in (hits, counted))
    first, second, totals = plan.first, plan.second, both.diagonal()
    with np.errstate(invalid="ignore", divide="ignore"):
        estimate = both_hit.diagonal() / totals
        deviations = (hits - estimate[:, None] * counted) / totals[:, None]
        effect, se, df = _design_effects(cohort, deviations, counted, weights, first, second)
        own = estimate[[first, second]], totals[[first, second]] / effect
        shared = both_hit[first, second] / effect, both[first, second] / effect
        variance = _tango(*own, shared[0]) if is_rate else _kosinski(*own, *shared)
        columns = _score_tests(own[0][0] - own[0][1], variance, df, plan)
    reasons = {
        "no test: a threshold calls nobody": np.isnan(columns["difference"]),
        "no variance: too few clusters": np.isnan(columns["pvalue"]),
    }
    columns |= {"se": se, "status": first_reason(reasons)}
    joint = Joint(pvalue=float(np.fmin.reduce(adjusted(columns["pvalue"], "bonferroni"))))
    return plan.fields(estimate, columns, joint)


def _one_each(threshold: Any, names: list[Any]) -> list[Any]:
    if isinstance(threshold, Mapping) or is_a(threshold, "pandas", "Series"):
        if all(name in threshold for name in names):
            return [threshold[name] for name in names]
    elif np.shape(threshold) == (len(names),):
        return list(threshold)
    raise InputError(
        "threshold",
        "needs a value for each marker",
        "pass a list or a dict for {names}",
        names=listing(names),
    )


def _design_effects(
    cohort: Cohort, deviations: Array, counted: Array, weights: Array, first: Array, second: Array
) -> tuple[Array, Array, Array]:
    """For each pair: its variance over that of equal subjects, its se, and the design's df."""

    def of_pairs(values: Array, weights: Any) -> Array:
        products = (values * weights) @ values.T
        parts = products[first, first] + products[second, second]
        return np.where((v := parts - 2 * products[first, second]) < 1e-12 * parts, 0, v)

    squares = weights**2 / (1 if cohort.copies is None else cohort.copies)
    equal, variance = of_pairs(deviations, weights), of_pairs(deviations, squares)
    # Where two tests agree throughout, only the weights can tell what the subjects are worth.
    unseen = counted @ squares / (sizes := counted @ weights)
    effect = np.where(equal > 0, variance / equal, np.maximum(unseen[first], unseen[second]))
    if cohort.cluster is None:
        return effect, np.sqrt(variance), np.full(len(first), np.inf)
    cluster, bounds = cohort.clusters_by_kind
    sums, totals = np.zeros((2, len(counted), bounds[-1]))
    add_rows_by(cluster, deviations * weights, sums)
    add_rows_by(cluster, counted * weights, totals)
    corrections, units, df = map(np.array, zip(*map(of_means, totals), strict=True))
    clustered, worst = of_pairs(sums * corrections[:, 0], 1), sizes / units[:, 0]
    effect = (
        np.maximum(np.where(equal > 0, clustered / equal, worst[first]), effect / 4) + 0 * clustered
    )
    df = shortfall(np.minimum(df[first], df[second]), sizes[first] / effect - 1)
    return effect, np.sqrt(clustered), df


def _tango(rates: Array, sizes: Array, both: Array) -> Variance:
    """Tango (1998): the discordant shares are estimated under each hypothesis."""
    size = sizes[0]
    only_first, only_second = np.maximum(rates - both / size, 0)

    def variance(delta: Array) -> Array:
        slope = (2 - only_first + only_second) * delta - only_first - only_second
        root = np.sqrt(np.maximum(slope**2 + 8 * only_second * delta * (1 - delta), 0))
        return np.asarray(((root - slope) / 2 + delta * (1 - delta)) / size)

    return variance


def _kosinski(values: Array, sizes: Array, both_right: Array, both: Array) -> Variance:
    """Kosinski's (2013) pooled variance, with the two values moved apart by each hypothesis."""
    shares, gap = sizes / sizes.sum(axis=0), np.abs(values[0] - values[1])
    pooled = (values * shares).sum(axis=0)
    # Tests that happened to agree could still differ in a few subjects.
    slope = np.maximum(pooled, 1 - pooled) / sizes.min(axis=0)

    def variance(delta: Array) -> Array:
        p, q = np.clip(pooled + delta * shares[::-1] * [[1], [-1]], 0, 1)
        shared = both_right * (1 - p) * (1 - q) + (both - both_right) * p * q
        own = p * (1 - p) / sizes[0] + q * (1 - q) / sizes[1] - 2 * shared / sizes.prod(axis=0)
        return np.asarray(np.maximum(own, slope * np.maximum(np.abs(delta) - gap, 0)))

    return variance


def _score_tests(difference: Array, variance: Variance, df: Array, plan: Plan) -> dict[str, Array]:
    """The limits are the hypotheses that the test just rejects."""
    confidence, limits = plan.confidence, []
    null = np.full(len(difference), -confidence.side * plan.margin)
    difference = np.where(np.abs(difference) < 1e-14, 0, difference)
    statistic = np.where(
        difference == null, 0 * variance(null), (difference - null) / np.sqrt(variance(null))
    )
    log_p = log_t_pvalues(statistic, df, confidence.side)
    critical = critical_values(confidence, df)
    for end in -1, 1:
        inside, outside = difference + 0 * statistic, np.full(len(difference), end)
        for _ in range(50):
            middle = (inside + outside) / 2
            holds = (middle - difference) ** 2 <= critical**2 * variance(middle)
            inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
        limits.append(inside)
    low, high = confidence.bounded(limits[0], limits[1], -1.0, 1.0)
    return {
        "difference": difference,
        "low": low,
        "high": high,
        "statistic": statistic,
        "df": df,
        "pvalue": np.exp(log_p),
        "log10_pvalue": log_p / math.log(10),
    }
