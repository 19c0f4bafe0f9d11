"""Adjust p-values for the number of tests."""

import numpy as np

from fastroc._kernels.jit import Array

ADJUSTMENTS = {
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "none": "no",
}


def adjusted(pvalues: Array, method: str) -> Array:
    """NaN p-values stay NaN and are not counted as tests."""
    count = np.count_nonzero(~np.isnan(pvalues))
    if method in ("none", "bonferroni"):
        return np.asarray(np.minimum(pvalues * (1 if method == "none" else count), 1.0))
    order, ranks = np.argsort(pvalues)[:count], np.arange(1, count + 1)
    if method == "holm":
        stepped = np.maximum.accumulate(pvalues[order] * ranks[::-1])
    else:
        tests = count * (np.sum(1 / ranks) if method == "by" else 1)
        stepped = np.minimum.accumulate((pvalues[order] * (tests / ranks))[::-1])[::-1]
    out = np.full(len(pvalues), np.nan)
    out[order] = np.minimum(stepped, 1.0)
    return out
