"""Each group against each other one, summarised as scran does."""

import itertools
from collections.abc import Iterator

import numpy as np

from fastroc._engine.blocks import BLOCK_SIZE, Limits
from fastroc._engine.group_pairs import GroupPairs
from fastroc._engine.ranking import rank_dense
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.cohort import Cohort
from fastroc._input.groups import Groups
from fastroc._input.study import Study
from fastroc._kernels.jit import Array

from .measure import Fields, Measure
from .table import fill_tables

# The AUCs that one pass over the markers keeps: 128 MB of them.
_AREAS_PER_PASS = 2**24


class PairScreener:
    """Keeps every pair's AUC for some tested groups, since ranks need all of a pair's markers."""

    measures: tuple[Measure, ...] = ()

    def __init__(self, groups: Groups, tested: list[int], others: list[int]) -> None:
        self.tested, self._others, self._labels = tested, others, groups.labels[others]
        self._pairs = GroupPairs(groups.study.cohort, groups.codes, tested)
        self.limits = Limits(most=2 * BLOCK_SIZE // self._pairs.size)

    def measure(self, block: SortedBlock) -> tuple[Fields, None]:
        return {"areas": self._pairs.areas(block)}, None

    def summarise(self, table: Fields, turned: Array, threads: Threads) -> list[Fields]:
        """A table for each tested group, whose markers may have been `turned`."""
        areas, size = table.pop("areas"), turned.shape[1]
        everyone, signs = (
            Cohort(size, np.zeros(size, bool), None),
            np.full(len(self._others), -1, np.float32),
        )

        def summarise_group(at: int) -> Fields:
            own = areas[:, self._others, at]
            own[:, np.equal(self._others, self.tested[at])] = np.nan
            own[turned[at]] = 1 - own[turned[at]]
            order = rank_dense(own, everyone, signs, threads).slots.reshape(-1, size)
            ranks, is_known = np.empty(order.shape), own == own
            np.put_along_axis(ranks, order, np.arange(1.0, size + 1), 1)
            count, least = is_known.sum(axis=1), np.fmin.reduce(own, axis=1)
            closest = self._labels[(own == least[:, None]).argmax(axis=1)]
            return {
                "min_auc": least,
                "mean_auc": own.sum(axis=1, where=is_known) / np.where(count, count, np.nan),
                "max_auc": np.fmax.reduce(own, axis=1),
                "min_rank": np.fmin.reduce(ranks, axis=0, where=is_known.T, initial=np.nan),
                "closest_group": np.where(count, closest, None),
            }

        return threads.map(summarise_group, range(len(self.tested)), 64 * areas[..., 0].size)


def pair_screeners(groups: Groups, tested: list[int], others: list[int]) -> Iterator[PairScreener]:
    each = len(groups.labels) * max(len(groups.study.markers), 8 * groups.study.cohort.n_strata)
    step = max(1, _AREAS_PER_PASS // each)
    for first in range(0, len(tested), step):
        yield PairScreener(groups, tested[first : first + step], others)


def pairwise_fields(
    study: Study,
    filled: list[tuple[PairScreener, Fields]],
    remaining: Iterator[PairScreener],
    turned: Array,
    threads: Threads,
) -> Fields:
    """Groups × markers summaries. Each of the `remaining` screeners takes a pass of its own."""
    tables: list[Fields] = []
    later = ((each, fill_tables(study, [each], threads)[0]) for each in remaining)
    for screener, table in itertools.chain(filled, later):
        tables += screener.summarise(table, turned[len(tables) :], threads)
    return {name: np.array([table[name] for table in tables]) for name in tables[0]}
