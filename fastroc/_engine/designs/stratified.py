"""Strata of independent, equally weighted subjects."""

import numpy as np

from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.estimates import Estimates, satterthwaite
from fastroc._engine.strata import coarseness, pooled_df, pooled_sizes
from fastroc._kernels.jit import Array
from fastroc._kernels.strata import pool_summaries

from .adjusted import Adjusted
from .independent import ROUNDING


class Stratified(Adjusted):
    """Each stratum's summary holds its variance, so no row's influence is needed."""

    # What follows from the counts alone, where all markers have the same.
    _shared: Array | None = None

    def estimate(self, block: CurveBlock) -> Estimates:
        weights, out = block.stratum_weights, np.empty((6, len(block)))
        pool_summaries(block.summaries.reshape(len(block), -1), weights, out)
        is_shared = len(weights) < len(block)
        if (known := self._shared if is_shared else None) is None:
            known = _from_counts(weights, block.stratum_totals)
            self._shared = known if is_shared else None
        counts, sizes, df, blur = np.split(np.tile(known, len(block) // len(weights)), [2, 4, 6])
        # The weights' sum may miss 1 in its last digit.
        value, parts = np.minimum(out[0], 1), out[1:3] * (out[1] + out[2] > ROUNDING)
        variance = parts[0] + parts[1]
        return Estimates(
            value,
            variance,
            np.sqrt(variance),
            satterthwaite(parts, df),
            counts,
            sizes,
            sizes,
            1 - out[3],
            out[4:],
            coarseness=blur[0],
        )


def _from_counts(weights: Array, counts: Array) -> Array:
    """By class: the subjects used, their effective numbers and their df. Then the coarseness."""
    is_used = weights > 0
    df = pooled_df(weights, counts, is_used & (np.minimum(*counts) == 1))
    used = np.einsum("cms,ms->cm", counts, is_used)
    return np.vstack([used, pooled_sizes(weights, counts), df, coarseness(weights, counts[1])])
