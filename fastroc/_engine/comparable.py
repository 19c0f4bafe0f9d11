"""The pairs of subjects that a C-index compares."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fastroc._input.follow_up import FollowUp
from fastroc._kernels import concordance as kernels
from fastroc._kernels.concordance import FAN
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
        is_plain = cohort.weights is None and not cohort.estimand.is_uno
        dtype = (np.uint16 if len(cohort) < 2**16 else np.uint32) if is_plain else np.float64
        self.subjects, cases = np.zeros((len(cohort), 3), dtype), slice(cohort.case_slots)
        self.subjects[:, 1] = 1 if cohort.weights is None else cohort.weights
        self.subjects[cases, 2] = self.subjects[cases, 1]
        if cohort.estimand.is_uno:
            self.subjects[cases, 2] *= cohort.inverse_survival()[cohort.is_case] ** 2
        self.tops, self.shares = np.empty(cohort.n_strata, np.intp), np.empty((2, len(cohort)))
        rows = cohort.time, cohort.slots, cohort.case_slots, cohort.row_edges
        kernels.describe_pairs(*rows, self.subjects, self.tops, self.shares)
        self._pairs = cohort.by_stratum(self.shares[0])[0]
        self.weights = _stratum_weights(self._pairs, cohort)
        self.scales, self._steps = self.weights / self._pairs, _STEPS.astype(dtype)
        self.shares *= (
            self.scales if cohort.stratum is None else self.scales[cohort.stratum_of_slot]
        )
        everyone, events = cohort.by_stratum(cohort.weights), self.subjects[cases, 2]
        self._totals = np.array(
            [everyone.sum(axis=0), np.add.reduceat(events, cohort.edges[0, :-1], dtype=float)]
        )

    def measure(
        self,
        ranked: Ranked,
        censoring: CensoringError | None,
        threads: Threads,
        out: Array | None = None,
    ) -> Concordances:
        """The results for markers with missing scores mean nothing."""
        shape = len(ranked[2]) // len(self.tops), len(self.subjects)
        values = threads.buffer("balances", shape) if out is None else out
        losses, described = (
            np.zeros((shape[0], shape[1] if censoring else 0)),
            np.empty((3, shape[0], len(self.tops))),
        )
        tree = threads.buffer(
            "tree", (int(self.tops.max()) // (FAN - 1) + 8, kernels.ROW), self.subjects.dtype
        )
        if (ranked[2][:, 2] < ranked[2][:, 3]).any():
            values[:] = 0
        kernels.count_pairs(
            ranked,
            self.subjects,
            self.tops,
            self.scales,
            self._steps,
            tree,
            values,
            losses,
            described,
        )
        of_strata = _snapped(described[0] / self._pairs)
        value = np.clip(0.5 + (of_strata - 0.5) @ self.weights, 0, 1)
        kernels.centre(value, self.shares, values)
        if censoring is not None:
            censoring.add(2 * (np.outer(1 - value, self.shares[0]) - losses), values)
        untied = (1 - _snapped(described[1:] / self._totals[:, None])) @ self.weights
        return Concordances(value, of_strata, values, untied[[0, 1, 0]])


def _snapped(shares: Array) -> Array:
    """Sums of weights, taken in another order, miss a half or a whole in their last digits."""
    nearest = np.rint(2 * shares) / 2
    return np.where(np.abs(shares - nearest) < 1e-13, nearest, shares)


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
