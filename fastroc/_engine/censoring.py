"""What follows from estimating the censoring: in influences, and in resamples."""

from dataclasses import dataclass

import numpy as np

from fastroc._input.follow_up import FollowUp
from fastroc._kernels import censoring as kernels
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES

from .samplers import Sampler
from .threads import Threads


class CensoringError:
    """One more censoring raises the weights of all later subjects. `fixed` strata ignore that."""

    def __init__(self, cohort: FollowUp, fixed: Array | None = None) -> None:
        self._everyone = rows = cohort.everyone
        self._described, self._sources = np.empty((len(rows), 3)), np.full(len(rows), -1, np.int32)
        self._sources[cohort.rows_of_slots] = np.arange(len(cohort), dtype=np.int32)
        # Nothing after the end matters, so those who outlive it need no order.
        time = np.where(rows.time > rows.estimand.end, np.inf, rows.time)
        kernels.describe_censoring(
            time, rows.is_censored, rows.row_weights, rows.row_edges, self._described
        )
        if fixed is not None and fixed.any():
            self._described[fixed.repeat(np.diff(rows.row_edges))] = 0

    def add(self, weighted: Array, out: Array, own: float = 0.0) -> None:
        """From influences by the cohort's slots, add to those by everyone's."""
        rows = self._everyone
        kernels.add_censoring_errors(
            weighted, self._sources, rows.slots, rows.row_edges, self._described, own, out
        )

    def joined(self, weighted: Array, out: Array) -> Array:
        out[:] = 0
        self.add(weighted, out, 1.0)
        return out


def drawn_weights(sampler: Sampler, cohort: FollowUp, tile: Array) -> Array:
    """Rows × lanes weights of a cohort in the resamples of its sampler's tile."""
    units = cohort.slots if sampler.unit_of_slot is None else sampler.unit_of_slot[cohort.slots]
    weights = tile.take(units, 0).astype(np.float32)
    if sampler.weights is not None:
        weights *= (sampler.weights[cohort.slots] / cohort.mean_weight).astype(np.float32)[:, None]
    return weights


@dataclass(frozen=True, kw_only=True)
class CensoredSampler(Sampler):
    """Draws everyone, and estimates the censoring again. A tile holds factors for the weights."""

    inner: Sampler
    everyone: FollowUp
    rows: Array
    scales: Array

    @classmethod
    def around(cls, inner: Sampler, cohort: FollowUp) -> "CensoredSampler":
        size, everyone = len(cohort), cohort.everyone
        assert cohort.weights is not None
        scales = (1 if inner.weights is None else everyone.mean_weight) / cohort.weights
        return cls(
            size,
            cohort.case_slots,
            np.array([0, size]),
            np.arange(size, dtype=np.uint32),
            weights=cohort.weights,
            inner=inner,
            everyone=everyone,
            rows=cohort.rows_of_slots,
            scales=scales.astype(np.float32)[:, None],
        )

    @property
    def dtype(self) -> type:
        return np.float32

    @property
    def scratch_bytes(self) -> int:
        return self.inner.scratch_bytes + 10 * LANES * len(self.everyone)

    def draw(self, seed: Array, tile: Array, threads: Threads) -> None:
        self._weigh(self._counts(seed, threads), tile)

    def leave_out(self, seed: Array, drawn: Array, tile: Array) -> None:
        counts = self._counts(seed, Threads(1, False))
        self.inner.leave_out(seed, counts.copy(), counts)
        self._weigh(counts, tile)

    def _counts(self, seed: Array, threads: Threads) -> Array:
        counts = threads.buffer("everyone's counts", (self.inner.n_units, LANES), self.inner.dtype)
        self.inner.draw(seed, counts, threads)
        return counts

    def _weigh(self, counts: Array, tile: Array) -> None:
        weights = drawn_weights(self.inner, self.everyone, counts)
        weights *= self.everyone.inverse_survival(weights)
        weights.take(self.rows, 0, tile, "clip")
        tile *= self.scales
