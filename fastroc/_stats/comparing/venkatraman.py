"""Compare whole ROC curves by permutation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.options import Seed, generator
from fastroc._kernels import venkatraman as kernels
from fastroc._kernels.jit import Array
from fastroc._kernels.ranking import OPENS_TIE
from fastroc._stats.adjust import adjusted
from fastroc._stats.result import OK

from .comparison import Plan
from .differences import Joint

MAX_SUBJECTS = 10**7
# Subjects permuted in one task, over all its permutations.
_TASK_SIZE = 2**20
# Tied data are tested under this many random orders of their ties, each with its own permutations.
_TIE_BREAKS = 100

# Each subject's tie group, and whether it is a control.
Sample = tuple[Array, Array]
# Gives the permuted statistic for each seed.
Permute = Callable[[Array], Array]


def check_permutable(cohort: Cohort) -> None:
    if cohort.has_design:
        raise InputError(
            "method",
            f"is 'venkatraman', which is not valid with {cohort.design_terms}",
            "use 'auto' or 'bootstrap'",
        )
    if cohort.counts.sum() > MAX_SUBJECTS:
        raise InputError(
            "method",
            f"is 'venkatraman', which permutes at most {MAX_SUBJECTS:,} subjects",
            "use 'auto' or 'bootstrap'",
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
        copies = cohort.copies
        groups.append(
            np.repeat(by_slot.max() - by_slot, 1 if copies is None else copies.astype(np.intp))
        )
    return np.array(groups)


def as_sample(groups: Array, cohort: Cohort) -> Sample:
    return groups, (np.arange(len(groups)) >= cohort.counts[0]).view(np.uint8)


def _inverse(permutation: Array) -> Array:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


def _steps(sample: Sample) -> Array:
    """The cases and controls in each tie group."""
    groups, is_control = sample
    return np.bincount(2 * groups + is_control, minlength=2 * groups.max() + 2).reshape(-1, 2)


def paired_test(pair: list[Sample]) -> tuple[float, Permute]:
    """Only untied markers can be permuted."""
    size, cases_by_rank = len(pair[0][0]), []
    for sample in pair:
        cases, controls = np.c_[[0, 0], _steps(sample).T.cumsum(axis=1)]
        cases_by_rank.append(np.interp(np.arange(size), cases + controls, cases))
    subjects = np.zeros((2, size), np.int32)
    subjects[0, pair[0][0]] = subjects[1, pair[1][0]] = np.arange(size)

    def permute(seeds: Array) -> Array:
        out = np.empty(len(seeds))
        room = (np.empty(size // 32 + 1, np.uint64), np.empty(2 * size, np.int8))
        kernels.paired(subjects, int(cases[-1]), seeds, *room, out)
        return out

    return 2 * np.abs(np.subtract(*cases_by_rank)).sum(), permute


def unpaired_test(pair: list[Sample]) -> tuple[float, Permute]:
    steps = list(map(_steps, pair))
    pooled = steps[0].sum(axis=0) + steps[1].sum(axis=0)
    shares = pooled / pooled.sum()
    # Ranks depend on a sample's prevalence, so each is put on the scale of the pooled one.
    quantiles = [(np.cumsum(own, axis=0) - own / 2) / own.sum(axis=0) @ shares for own in steps]
    level = _inverse(np.argsort(np.concatenate(quantiles), kind="stable"))
    observed, room = np.zeros((2, len(level), 2), np.intp), (2, len(level) + 2, 2)
    observed[0, level[: len(steps[0])]], observed[1, level[len(steps[0]) :]] = steps

    def permute(seeds: Array) -> Array:
        out = np.empty(len(seeds))
        kernels.unpaired(observed, shares[0], seeds, np.empty_like(observed), np.empty(room), out)
        return out

    return kernels.distance(observed, shares[0], np.empty(room)), permute


def permutation_fields(
    plan: Plan, samples: list[Sample], auc: Array, paired: bool, rng: Seed, threads: Threads
) -> dict[str, Any]:
    """The fields of a `Comparison`. The joint p-value is Bonferroni's over the pairs."""
    test, source = paired_test if paired else unpaired_test, generator(rng)
    seeds = source.integers(2**64, size=(plan.n_resamples, 4), dtype=np.uint64)

    def count_as_large(pair: list[Sample], seeds: Array) -> int:
        observed, permute = test(pair)
        step = max(1, _TASK_SIZE // len(pair[0][0]))
        permuted = threads.map(
            permute, [seeds[at : at + step] for at in range(0, len(seeds), step)]
        )
        return int(np.count_nonzero(np.concatenate(permuted) >= observed * (1 - 1e-10) - 1e-15))

    statistic, pvalue = np.empty((2, len(plan.first)))
    for index, markers in enumerate(zip(plan.first, plan.second, strict=True)):
        pair = [samples[marker] for marker in markers]
        if all(groups.max() + 1 == len(groups) for groups, _ in pair):
            count = count_as_large(pair, seeds)
        else:
            shares = np.array_split(seeds, min(_TIE_BREAKS, len(seeds)))
            count = sum(count_as_large(_break_ties(pair, paired, source), some) for some in shares)
        statistic[index], pvalue[index] = test(pair)[0], (1 + count) / (1 + len(seeds))

    columns = {name: np.full(len(pvalue), np.nan) for name in ("se", "low", "high", "df")}
    columns |= {
        "statistic": statistic,
        "pvalue": pvalue,
        "log10_pvalue": np.log10(pvalue),
        "status": np.full(len(pvalue), OK, object),
    }
    columns["difference"] = auc[plan.first] - auc[plan.second]
    return plan.fields(auc, columns, Joint(pvalue=float(adjusted(pvalue, "bonferroni").min())))


def _break_ties(pair: list[Sample], paired: bool, rng: np.random.Generator) -> list[Sample]:
    """Midranks of large ties are not exchangeable between markers, but random ranks are."""
    lots, untied = [rng.permutation(len(groups)) for groups, _ in pair[: 1 if paired else 2]], []
    for (groups, is_control), lot in zip(pair, (lots[0], lots[-1]), strict=True):
        size = len(groups)
        order = lot[np.sort(groups[lot] * size + np.arange(size)) % size]
        untied.append((_inverse(order), is_control))
    return untied
