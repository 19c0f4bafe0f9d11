"""Compare whole ROC curves by permutation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._engine.blocks import SortedBlock
from .._engine.threads import Threads
from .._input.cohort import Cohort
from .._kernels import venkatraman as kernels
from .._kernels.jit import Array
from .._kernels.ranking import OPENS_TIE
from .adjust import adjusted
from .comparison import Plan
from .contrasts import Joint
from .result import OK

MAX_SUBJECTS = 10**7
# Subjects permuted in one task, over all its permutations.
_TASK_SIZE = 2**20

# Gives the observed statistic of a pair, and a function from seeds to permuted statistics.
Test = Callable[[int, int], tuple[float, Callable[[Array], Array]]]


def check_permutable(cohort: Cohort) -> None:
    if cohort.has_design:
        raise ValueError(
            "`method` is 'venkatraman', which is not valid with `sample_weight` or `cluster`, "
            "since such rows cannot be exchanged; use 'auto' or 'bootstrap'"
        )
    if cohort.counts.sum() > MAX_SUBJECTS:
        raise ValueError(
            f"`method` is 'venkatraman', which permutes at most {MAX_SUBJECTS:,} subjects; "
            "use 'auto' or 'bootstrap'"
        )


def tie_groups(block: SortedBlock) -> Array:
    """For each marker, each subject's tie group from 0 for the least suspicious, cases first."""
    ranking, cohort, groups = block.ranking, block.cohort, []
    for start, zeros, stop, _ in ranking.bounds:
        descending = np.cumsum(ranking.marks[start:stop] // OPENS_TIE, dtype=np.intp)
        by_slot = np.zeros(len(cohort), np.intp)
        if zeros >= 0:
            by_slot[:] = 1 + (descending[zeros - start - 1] if zeros > start else 0)
            descending[zeros - start :] += 1
        by_slot[ranking.slots[start:stop]] = descending
        copies = cohort.by_slot(cohort.frequency)
        groups.append(
            np.repeat(by_slot.max() - by_slot, 1 if copies is None else copies.astype(np.intp))
        )
    return np.array(groups)


def _merge_levels(first: Array, second: Array) -> tuple[Array, Array]:
    """Where each tie group of two markers falls among all, and the levels' ascending values."""
    values = np.concatenate([first, second])
    order = np.argsort(values, kind="stable")
    return np.argsort(order), values[order]


def paired_test(groups: Array, n_cases: int) -> Test:
    is_control = (np.arange(len(groups[0])) >= n_cases).astype(np.intp)

    def test(first: int, second: int) -> tuple[float, Callable[[Array], Array]]:
        sizes = [np.bincount(groups[marker]) for marker in (first, second)]
        level, midranks = _merge_levels(*(2 * np.cumsum(size) - size for size in sizes))
        levels = np.array([level[groups[first]], level[len(sizes[0]) + groups[second]]])

        def statistics(seeds: Array, exchange: bool = True) -> Array:
            out, counts = np.empty(len(seeds)), np.empty((2, len(level), 2), np.intp)
            kernels.paired(
                levels, is_control, midranks, exchange, seeds, counts, np.empty(levels.shape), out
            )
            return out

        return statistics(np.ones((1, 4), np.uint64), exchange=False)[0], statistics

    return test


def unpaired_test(steps: list[Array]) -> Test:
    """`steps` holds each sample's (cases, controls) in each tie group, least suspicious first."""

    def test(first: int, second: int) -> tuple[float, Callable[[Array], Array]]:
        pair = steps[first], steps[second]
        pooled = pair[0].sum(axis=0) + pair[1].sum(axis=0)
        shares = pooled / pooled.sum()
        # Ranks depend on a sample's prevalence, so each is put on the scale of the pooled one.
        quantiles = [(np.cumsum(own, axis=0) - own / 2) / own.sum(axis=0) @ shares for own in pair]
        level = _merge_levels(*quantiles)[0]
        observed = np.zeros((2, len(level), 2), np.intp)
        observed[0, level[: len(pair[0])]], observed[1, level[len(pair[0]) :]] = pair
        room = 2, len(level) + 2, 2

        def statistics(seeds: Array) -> Array:
            out = np.empty(len(seeds))
            kernels.unpaired(
                observed, shares[0], seeds, np.empty_like(observed), np.empty(room), out
            )
            return out

        return kernels.distance(observed, shares[0], np.empty(room)), statistics

    return test


def permutation_fields(
    plan: Plan, test: Test, auc: Array, n_subjects: int, rng: np.random.Generator, threads: Threads
) -> dict[str, Any]:
    """The fields of a `Comparison`. The joint p-value is Bonferroni's over the pairs."""
    seeds = rng.integers(2**64, size=(plan.n_resamples, 4), dtype=np.uint64)
    step = max(1, _TASK_SIZE // n_subjects)
    batches = [seeds[start : start + step] for start in range(0, len(seeds), step)]

    def run(index: int) -> tuple[float, float]:
        observed, statistics = test(plan.first[index], plan.second[index])
        permuted = np.concatenate(threads.map(statistics, batches))
        return observed, (1 + np.count_nonzero(permuted >= observed * (1 - 1e-10) - 1e-15)) / (
            1 + len(seeds)
        )

    statistic, pvalue = np.array([run(index) for index in range(len(plan.first))]).T
    columns = {name: np.full(len(pvalue), np.nan) for name in ("se", "low", "high", "df")}
    columns |= {
        "difference": auc[plan.first] - auc[plan.second],
        "statistic": statistic,
        "pvalue": pvalue,
    }
    columns["status"] = np.full(len(pvalue), OK, object)
    return plan.fields(auc, columns, Joint(pvalue=float(adjusted(pvalue, "bonferroni").min())))
