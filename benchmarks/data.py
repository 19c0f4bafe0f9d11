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
        "skewed": lambda y, x: (y, np.exp(3 * x)),
        "fortran": lambda y, x: (y, np.asfortranarray(x)),
        "pandas": lambda y, x: (pd.Series(y), (pd.Series if x.ndim == 1 else pd.DataFrame)(x)),
        "polars": lambda y, x: (pl.Series(y), (pl.Series if x.ndim == 1 else pl.DataFrame)(x)),
    }


def cells(kind, n_groups=20, n_cells=100_000, n_genes=5000, log_mean=-4):
    """Group labels and a float32 CSC matrix with about 5% non-zeros.

    "uniform" has untied values at one rate. "counts" are Poisson, with gene means over three orders
    of magnitude. "markers" are such counts, raised in one group for a fifth of the genes, and then
    divided by the cell's depth and logged.
    """
    from scipy import sparse

    rng = np.random.default_rng(0)
    labels, depth = rng.integers(n_groups, size=n_cells), rng.lognormal(0, 0.4, n_cells)
    if kind == "uniform":
        shape = n_cells, n_genes
        return labels, sparse.random_array(
            shape, density=0.05, format="csc", dtype=np.float32, rng=rng
        )
    columns = []
    for mean in np.minimum(rng.lognormal(log_mean, 1.6, n_genes), 3):
        rows = rng.integers(n_cells, size=rng.poisson(mean * n_cells))
        if kind == "markers" and rng.random() < 0.2:
            members = np.flatnonzero(labels == rng.integers(n_groups))
            rows = np.r_[rows, rng.choice(members, rng.poisson(4 * mean * len(members)))]
        rows, counts = np.unique(rows, return_counts=True)
        columns.append((np.log1p(counts / depth[rows]) if kind == "markers" else counts, rows))
    data, rows = (np.concatenate(parts) for parts in zip(*columns, strict=True))
    pointers = np.cumsum([0, *(len(rows) for _, rows in columns)], dtype=np.int32)
    return labels, sparse.csc_array(
        (data.astype(np.float32), rows.astype(np.int32), pointers), (n_cells, n_genes)
    )
