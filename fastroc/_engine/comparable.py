"""The pairs of subjects that a C-index compares."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fastroc._input.follow_up import FollowUp
from fastroc._kernels import concordance as kernels
from fastroc._kernels.concordance import FAN, UNTIED, WON
from fastroc._kernels.design_sums import Ranked
from fastroc._kernels.jit import Array

from .censoring import CensoringError
from .threads import Threads

_BELOW = np.tri(FAN, k=-1)
_STEPS = np.block([[_BELOW, 0 * _BELOW], [0 * _BELOW, _BELOW.T]])


class Concordances(NamedTuple):
    """By marker: the C-index, each stratum's, the influences by slot, and the untied shares."""

    value: Array
    of_strata: Array
    influences: Array
    untied: Array


class ComparablePairs:
    """`shares` is each slot's share of all pairs: as the event, and as the later subject."""

    def __init__(self, cohort: FollowUp) -> None:
        edges, is_case, time = cohort.row_edges, cohort.is_case, cohort.time
        opens = is_case.copy()
        opens[1:] &= (time[1:] != time[:-1]) | ~is_case[:-1]
        counted = np.cumsum(opens, dtype=np.int32)
        before = counted[edges[:-1]] - opens[edges[:-1]]
        levels = counted - is_case - before.repeat(np.diff(edges))
        self.tops = levels[edges[1:] - 1].astype(np.intp)

        is_plain = cohort.weights is None and not cohort.estimand.is_uno
        dtype = (np.uint16 if len(cohort) < 2**16 else np.uint32) if is_plain else np.float64
        self.subjects, cases = np.zeros((len(cohort), 3), dtype), slice(cohort.case_slots)
        self.subjects[:, 0] = levels[cohort.order]
        self.subjects[:, 1] = 1 if cohort.weights is None else cohort.weights
        self.subjects[cases, 2] = self.subjects[cases, 1]
        if cohort.estimand.is_uno:
            self.subjects[cases, 2] *= cohort.inverse_survival()[is_case] ** 2
        self._steps, self.scales = _STEPS.astype(dtype), np.ones(len(self.tops))

        # Scores that all tie win half of the pairs.
        ranked = (
            cohort.slots,
            np.zeros(len(cohort), np.uint8),
            np.column_stack([edges[:-1]] * 2 + [edges[1:]] * 2),
        )
        self.shares = np.zeros((2, len(cohort)))
        pairs = (
            2 * self._count(ranked, self.shares[1:], self.shares[:1], Threads(1, False))[0, :, WON]
        )
        self.weights = _stratum_weights(pairs, cohort)
        self.scales = self.weights / pairs
        self.shares[1] += self.shares[0]
        self.shares *= 2 * (
            self.scales if cohort.stratum is None else self.scales[cohort.stratum_of_slot]
        )
        self._both = self.shares[0] + self.shares[1]

    def _count(self, ranked: Ranked, balances: Array, losses: Array, threads: Threads) -> Array:
        shape = int(self.tops.max()) // (FAN - 1) + 8, kernels.ROW
        tree = threads.buffer("tree", shape, self.subjects.dtype)
        described = np.empty((len(balances), len(self.tops), kernels.DESCRIBED))
        kernels.count_pairs(
            ranked,
            self.subjects,
            self.tops,
            self.scales,
            self._steps,
            tree,
            balances,
            losses,
            described,
        )
        return described

    def measure(
        self, ranked: Ranked, censoring: CensoringError | None, threads: Threads
    ) -> Concordances:
        """Of markers with no missing scores. The influences lie in the thread's buffer."""
        shape = len(ranked[2]) // len(self.tops), len(self.subjects)
        values, losses = (
            threads.buffer("balances", shape),
            np.zeros((shape[0], shape[1] if censoring else 0)),
        )
        values[:] = 0
        described = self._count(ranked, values, losses, threads)
        of_strata = np.minimum(described[..., WON] / self.weights, 1)
        # Sums of many small shares miss a round value in their last digits.
        of_strata = np.where(
            np.abs(of_strata - (near := np.rint(2 * of_strata) / 2)) < 1e-13, near, of_strata
        )
        value = np.clip(0.5 + (of_strata - 0.5) @ self.weights, 0, 1)
        kernels.centre(value, self.shares[0], self._both, values)
        if censoring is not None:
            censoring.add(2 * (np.outer(1 - value, self.shares[0]) - losses), values)
        untied = (self.weights @ described[..., UNTIED:]).T
        return Concordances(value, of_strata, values, untied[[0, 1, 0]])


def _stratum_weights(pairs: Array, cohort: FollowUp) -> Array:
    if cohort.stratum is None:
        return np.ones(1)
    events, others = cohort.by_stratum(cohort.weights)
    by_name = {
        "van-elteren": pairs / (events + others + cohort.mean_weight),
        "cases": events,
        "pairs": pairs,
    }
    weights = by_name.get(cohort.strata_weights, np.ones(len(pairs)))
    return np.asarray(weights / weights.sum())


_KNOWN: "WeakKeyDictionary[FollowUp, ComparablePairs]" = WeakKeyDictionary()


def comparable_pairs(cohort: FollowUp) -> ComparablePairs:
    """All blocks of a cohort share them."""
    if cohort not in _KNOWN:
        _KNOWN[cohort] = ComparablePairs(cohort)
    return _KNOWN[cohort]
