"""Seeded inputs for the timings."""

import numpy as np


def cohort(size, n_markers=None, prevalence=0.5):
    """Normal scores, shifted by 1 for cases."""
    rng = np.random.default_rng(size)
    y = rng.random(size) < prevalence
    X = rng.standard_normal((size, n_markers or 1)) + y[:, None]
    return y, X if n_markers else X[:, 0]


def awkward_forms():
    """Ways to spoil a plain cohort, none of which should cost much."""
    import pandas as pd
    import polars as pl

    def in_order(y, x):
        order = np.argsort(x if x.ndim == 1 else x[:, 0])
        return y[order], x[order]

    return {
        "ties": lambda y, x: (y, np.round(x, 1)),
        "rare": lambda y, x: cohort(len(y), *x.shape[1:], prevalence=0.01),
        "sorted": in_order,
        "float32": lambda y, x: (y, x.astype(np.float32)),
        "integers": lambda y, x: (y.astype(int), (x * 1000).astype(int)),
        "fortran": lambda y, x: (y, np.asfortranarray(x)),
        "pandas": lambda y, x: (pd.Series(y), (pd.Series if x.ndim == 1 else pd.DataFrame)(x)),
        "polars": lambda y, x: (pl.Series(y), (pl.Series if x.ndim == 1 else pl.DataFrame)(x)),
    }
