"""Batches of ROC curves, and the statistics that are read off them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fastroc._input.statistic import Statistic
from fastroc._kernels import curves as kernels
from fastroc._kernels import moments
from fastroc._kernels.jit import Array


@dataclass(frozen=True)
class Curves:
    """Curve k is `tp` against `fp` over `spans[k]`, and `totals[k]` its cases and controls.

    `key_at` gives the sort keys of points. A long curve's piece has the whole curve's totals.
    """

    tp: Array
    fp: Array
    spans: Array
    totals: Array
    key_at: Callable[[Array | slice], Array]
    weighted: bool = False

    @classmethod
    def whole(
        cls,
        tp: Array,
        fp: Array,
        spans: Array,
        key_at: Callable[[Array | slice], Array],
        weighted: bool = False,
    ) -> "Curves":
        ends, totals = spans[:, 1] - 1, np.empty((len(spans), 2))
        totals[:, 0], totals[:, 1] = tp[ends], fp[ends]
        return cls(tp[: ends[-1] + 1], fp[: ends[-1] + 1], spans, totals, key_at, weighted)

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, curve: int) -> tuple[Array, Array]:
        points = slice(*self.spans[curve])
        return self.tp[points], self.fp[points]

    def of(self, curve: int) -> "Curves":
        return replace(self, spans=self.spans[[curve]], totals=self.totals[[curve]])

    def pairs(self) -> Array:
        """The pairs won by the case and by the control, for each curve."""
        out = np.empty((len(self), 2))
        kernels.count_pairs(self.tp, self.fp, self.spans, out)
        return out

    def partial_areas(self, area: Statistic) -> Array:
        out = np.empty(len(self))
        kernels.partial_areas(
            self.tp, self.fp, self.spans, self.totals, *area.range, area.by_cases, out
        )
        return out

    def average_precisions(self) -> Array:
        out = np.empty(len(self))
        kernels.average_precisions(self.tp, self.fp, self.spans, self.totals, out)
        return out

    def summaries(self) -> Array:
        out = np.empty(len(self), moments.SUMMARY)
        if moments.summarise(self.tp, self.fp, self.spans, out) or self.weighted:
            moments.summarise_ties(self.tp, self.fp, self.spans, self.totals, self.weighted, out)
        return out


def read_curves(curves: Curves, statistic: Statistic) -> Array:
    """Curves × statistics raw values."""
    if statistic.is_full_area:
        return share_won(*curves.pairs().T)[:, None]
    if statistic.is_area:
        return curves.partial_areas(statistic)[:, None]
    return np.array([read_points(*curves[at], statistic)[0] for at in range(len(curves))])


def share_won(wins: Array, losses: Array) -> Array:
    """The AUC. Unlike wins / pairs it cannot pass 1, whatever rounding weights bring."""
    with np.errstate(invalid="ignore"):
        return np.asarray(wins / (wins + losses))


def turning_points(tp: Array, fp: Array) -> Array:
    """Which points are not inside a run of one class. The others add nothing to a curve's shape."""
    turns = np.ones(len(tp), bool)
    turns[1:-1] = (tp[2:] > tp[:-2]) & (fp[2:] > fp[:-2])
    return turns


def read_points(tp: Array, fp: Array, points: Statistic) -> tuple[Array, Array]:
    """A curve's value at each of the points, and the last of its own points before each."""
    values, before = np.empty(points.size), np.empty(points.size, np.intp)
    kernels.values_at(tp, fp, points.limits, points.by_cases, before, values)
    return values, before
