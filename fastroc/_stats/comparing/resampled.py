"""What a comparison needs to know of each marker whose statistic is resampled."""

import numpy as np

from fastroc._engine.designs import Design
from fastroc._engine.sorted_block import SortedBlock
from fastroc._kernels.jit import Array
from fastroc._stats.unseen import unseen_pulls

from .comparison import Plan
from .differences import PULL_LEVEL


def resampled_fields(
    block: SortedBlock, design: Design, plan: Plan, replicates: Array
) -> dict[str, Array]:
    """A row for each marker. The replicates become `errors`, whose products are covariances."""
    raw, units = block.read(plan.statistic)[:, 0], design.units.min()
    replicates -= replicates[:, :1]
    replicates -= replicates.mean(axis=1, keepdims=True)
    replicates /= np.sqrt(plan.n_resamples - 1) if units > 1 else np.nan
    sizes, df = np.tile(design.units[:, None], len(raw)), np.full(len(raw), max(units - 1, 1))
    pulls = np.zeros((2, 2, len(raw)))
    if plan.method == "auto":
        auc = design.estimate(block)
        sizes, pulls = (
            auc.sizes,
            unseen_pulls(block.curves, auc.sizes, plan.statistic, raw, PULL_LEVEL),
        )
        if design.cohort.cluster is not None:
            # Resamples of few clusters spread too little.
            replicates /= np.sqrt(1 - 1 / max(units, 2))
            df = auc.df
    return {
        "raw": raw,
        "errors": replicates,
        "df": df,
        "sizes": sizes.T,
        "pulls": np.moveaxis(pulls, 2, 0),
    }
