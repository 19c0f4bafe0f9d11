"""Strata of independent, equally weighted subjects."""

import numpy as np

from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.estimates import Estimates, satterthwaite
from fastroc._engine.strata import coarseness, pooled_df, pooled_sizes, weighted_mean

from .adjusted import Adjusted
from .independent import describe


class Stratified(Adjusted):
    """Each stratum's summary holds its variance, so no row's influence is needed."""

    def estimate(self, block: CurveBlock) -> Estimates:
        weights = block.stratum_weights
        areas, tied, counts, spreads, untied = (
            each.reshape(*each.shape[:-1], *weights.shape) for each in describe(block.summaries)
        )
        value = np.minimum(weighted_mean(weights, areas), 1)
        is_lone = (np.minimum(*counts) == 1) & (weights > 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = spreads / (counts - 1)
            if is_lone.any():
                between = (areas - value[:, None]) ** 2 / (1 - weights)
                parts = np.where(is_lone, [between, 0 * between], parts)
                untied = np.where(is_lone, 1 - tied, untied)
        parts = weighted_mean(weights * weights, parts)
        variance, sizes = parts[0] + parts[1], pooled_sizes(weights, counts)
        return Estimates(
            value,
            variance,
            np.sqrt(variance),
            satterthwaite(parts, pooled_df(weights, counts, is_lone)),
            np.einsum("cms,ms->cm", counts, weights > 0),
            sizes,
            sizes,
            1 - weighted_mean(weights, 1 - tied),
            weighted_mean(weights, untied),
            coarseness=coarseness(weights, counts[1]),
        )
