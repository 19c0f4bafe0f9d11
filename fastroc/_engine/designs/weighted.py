"""Sampling weights."""

import numpy as np

from fastroc._engine.curve_block import CurveBlock, lazy
from fastroc._engine.estimates import Estimates, satterthwaite, shortfall
from fastroc._kernels import design_sums
from fastroc._kernels.jit import Array

from .independent import ROUNDING, Design, by_curve, describe


class Weighted(Design):
    """Independent subjects with sampling weights."""

    def estimate(self, block: CurveBlock) -> Estimates:
        value, tied, totals, spreads, untied = describe(block.summaries)
        ranking, contrast = block.ranking, self.contrast
        sums = np.stack([self.code_sums(power, ranking) for power in (1, 2)], axis=2)
        squares = np.zeros((len(ranking), 4, contrast.n_tested))
        design_sums.weighted_squares(
            ranking.arrays,
            contrast.codes,
            self._two_powers,
            sums,
            contrast.pooled,
            self._means(block.summaries),
            np.zeros((2, contrast.n_codes + 2, 2)),
            squares,
        )
        counts, *powers = (self.class_sums(power, block) for power in (0, 1, 2, 4))
        sizes, parts_df = self._sizes_and_df(powers)
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = by_curve(squares[:, 2:].transpose(1, 0, 2)) / (totals[0] * totals[1]) ** 2
            parts = np.maximum(parts, 0) * (spreads > ROUNDING) * (counts / (counts - 1))
        variance, df = parts[0] + parts[1], satterthwaite(parts, parts_df)
        extra_df = shortfall(df, satterthwaite(parts, np.fmax(sizes - 1, 1.0)))
        se = np.sqrt(variance)
        return Estimates(value, variance, se, df, counts, sizes, sizes, tied, untied, extra_df)

    @lazy
    def _two_powers(self) -> Array:
        return np.column_stack([self._powers(1), self._powers(2)])  # type: ignore[list-item]
