"""What the smooth models are fitted to, and what they hand back."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from fastroc._engine.curve_block import lazy
from fastroc._engine.designs import Design, design_of
from fastroc._engine.designs.independent import describe
from fastroc._engine.estimates import Estimates
from fastroc._engine.sorted_block import SortedBlock
from fastroc._errors import InputError
from fastroc._input.options import Confidence
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array
from fastroc._stats.bisection import first_that_holds
from fastroc._stats.cutoffs.evaluate import positives
from fastroc._stats.cutoffs.table_limits import Cells
from fastroc._stats.intervals import critical_values

Fields: TypeAlias = dict[str, Any]


class NoFit(Exception):
    """The data do not determine the model. The message becomes the result's status."""


@dataclass(frozen=True)
class Sample:
    """One sorted marker, and what is asked of its curve.

    Models are fitted to Kish's effective numbers of rows. A design multiplies their variances:
    those of areas by the `area_effect`, and that of the cut-off by the `cutoff_effect`.
    """

    block: SortedBlock
    area: Statistic
    confidence: Confidence

    @property
    def sign(self) -> float:
        return float(self.block.signs[0])

    @lazy
    def design(self) -> Design:
        return design_of(self.block.cohort)

    @lazy
    def auc(self) -> Estimates:
        return self.design.estimate(self.block)

    @lazy
    def sizes(self) -> Array:
        return np.asarray(
            self.design.class_sums(1) / self.design.class_sums(2) * self.design.class_sums(1)
        )[:, 0]

    @lazy
    def curve(self) -> tuple[Array, Array]:
        (tp, fp), (m, n) = self.block.curves[0], self.sizes
        if self.block.cohort.sample_weight is None:
            return tp, fp
        return tp / tp[-1] * m, fp / fp[-1] * n

    @lazy
    def area_effect(self) -> float:
        if not self.block.cohort.has_design:
            return 1.0
        unweighted = np.sum(describe(self.block.summaries)[3][:, 0] / (self.sizes - 1))
        if not self.auc.variance[0] > 0:
            return float((self.sizes / self.auc.units[:, 0]).max())
        return max(float(self.auc.variance[0] / unweighted), 1.0)

    @lazy
    def area_z(self) -> float:
        """What an area's standard error, as the model gives it, is multiplied by for a limit."""
        if not self.block.cohort.has_design:
            return self.confidence.z
        return float(critical_values(self.confidence, self.auc.extra_df)[0] * self.area_effect**0.5)

    @lazy
    def cutoff_effect(self) -> float:
        """A shift that a cluster's classes share leaves the area alone, but moves the cut-off."""
        block = self.block
        if block.cohort.cluster is None:
            return 1.0
        (tp, fp), (m, n) = self.curve, self.sizes
        threshold = block.thresholds(0, np.array([max((tp * n - fp * m).argmax(), 1)]))[0]
        cells = Cells(block.cohort, positives(block.study, threshold))
        rates = cells.proportion("sensitivity"), cells.proportion("specificity")
        effects = self.sizes / [rate.cautious_size(self.confidence) for rate in rates]
        return 1 + float(max(effects.max() - 1, 0)) * (1 + abs(rates[0].correlation(rates[1])))

    @property
    def cutoff_z(self) -> float:
        return self.confidence.z * math.sqrt(self.cutoff_effect)

    def counts(self, points: Array | slice = slice(None)) -> Array:
        """Rows of cases and controls between some points of the curve."""
        return np.array([np.diff(totals[points]) for totals in self.curve], np.float64)

    def pooled(self, most: int) -> Array:
        """Points that cut the curve into `most` or fewer parts, of like length along both axes."""
        length = len(self.curve[0])
        if length <= most + 1:
            return np.arange(length)
        return np.unique(self.nearest(np.linspace(0, 1, most + 1), 0.5 / self.sizes))

    def nearest(self, targets: Array, weights: Array) -> Array:
        """The first points at which a weighted sum of the two counts reaches each target."""
        tp, fp = self.curve

        def reached(points: Array) -> Array:
            # The slack absorbs rounding in the sum.
            return np.asarray(
                weights[0] * tp[points] + weights[1] * fp[points] >= targets * (1 - 1e-14)
            )

        return first_that_holds(reached, 0, len(tp) - 2, len(targets))

    def scores(self, model: str) -> Array:
        """The distinct scores from the most suspicious, for a model that computes with them."""
        found = "categories or numbers that float64 cannot hold"
        if not self.block.scores.levels:
            scores = self.block.thresholds(0)[1:]
            if max(abs(scores[0]), abs(scores[-1])) < 1e150:
                return scores
            found = "scores that are infinite or too large to square"
        raise InputError(
            "x",
            f"holds {found}, which the {model} model cannot use",
            "use 'semiparametric' or 'hull', which need only ranks",
        )

    def observed(self, point: int, strict: int, lenient: int) -> Fields:
        """The fields for a cut-off and its limits, from points of the curve."""
        points = np.clip([point, strict, lenient], 1, len(self.curve[0]) - 1)
        threshold, *limits = self.block.thresholds(0, points).tolist()
        return cutoff_fields(threshold, *limits[:: int(self.sign)])


def cutoff_fields(threshold: Any, low: Any, high: Any) -> Fields:
    return {"threshold": threshold, "threshold_low": low, "threshold_high": high}


def mean_and_variance(values: Array, counts: Array) -> tuple[float, float]:
    size = counts.sum()
    mean = np.einsum("i,i", values, counts) / size
    deviations = values - mean
    return float(mean), float(np.einsum("i,i,i", deviations, deviations, counts) / (size - 1))


def spread_on_grid(positions: Array, counts: Array, size: int) -> Array:
    """Each row of counts, shared between the two integers around each position."""
    below = positions.astype(np.intp)
    fraction, grid = positions - below, np.empty((len(counts), size))
    for row, weights in zip(grid, counts, strict=True):
        upper = np.bincount(below, weights * fraction, size)
        row[:] = np.bincount(below, weights, size) - upper
        row[1:] += upper[:-1]
    return np.maximum(grid, 0)
