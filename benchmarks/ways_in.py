"""Time every analysis through every way in, on untidy data: `python -m benchmarks.ways_in`.

Scores are skewed and rounded, and one subject in seven is a case. Each figure is a time over that
of the same call on NumPy arrays. That call's own is given over the time to sort untied scores.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import fastroc
from benchmarks.conftest import best_time


def independent(y, x, **options):
    return fastroc.compare_independent([(y, x), (y, x)], **options)


def groups(call):
    return lambda y, X, pos_label=None, **options: call(y, X, **options)


NAMES = "auc", "auc_ci", "average_precision", "roc", "bootstrap", "band", "cutoff", "smooth"
OF_ONE = {name: getattr(fastroc, name) for name in NAMES} | {
    "evaluate": partial(fastroc.evaluate, threshold=1),
    "multiclass_auc": groups(fastroc.multiclass_auc),
    "compare_independent": independent,
}
OF_FEW = {"compare": fastroc.compare, "delong": fastroc.delong}
OF_MANY = {
    "screen": fastroc.screen,
    "screen_groups": groups(fastroc.screen_groups),
    "select_best": fastroc.select_best,
}
SIZES = [
    (OF_ONE, (300, 1), (400_000, 1)),
    (OF_FEW, (300, 3), (400_000, 3)),
    (OF_MANY, (60, 200), (2000, 3000)),
]
COMMANDS = {"auc": "auc_ci", "cutoff": "cutoff", "compare": "compare", "screen": "screen"}


def untidy(shape):
    rng = np.random.default_rng(shape)
    y = rng.permutation(shape[0]) < shape[0] / 7
    return y, np.round(rng.lognormal(0.7 * y[:, None], 1, shape), 2)


def ways_in(y, X):
    """The arguments and options for each way."""
    words, named = np.where(y, "ill", "well"), {"pos_label": "ill"}
    gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.03, np.nan, X)
    cells = anndata.AnnData(X, obs={"y": pd.Categorical(words)})
    x, gaps = (X[:, 0], gaps[:, 0]) if X.shape[1] == 1 else (X, gaps)
    return {
        "NumPy": (y, x, {}),
        "Fortran": (y, np.asfortranarray(x), {}),
        "lists": (y.tolist(), x.tolist(), {}),
        "pandas": (pd.Series(y), pd.DataFrame(X), {}),
        "pandas, text": (pd.Series(words), pd.DataFrame(X), named),
        "Polars, text": (pl.Series(words), pl.DataFrame(X), named),
        "CSC": (y, sparse.csc_array(X), {}),
        "CSR": (y, sparse.csr_array(X), {}),
        "AnnData": ("y", cells, named),
        "missing": (y, gaps, {"nan_policy": "omit"}),
    }


def library_rows():
    for calls, *shapes in SIZES:
        for shape in shapes:
            ways, untied = ways_in(*untidy(shape)), np.random.default_rng(0).random(shape[::-1])
            sort = best_time(partial(np.sort, untied))
            for name, call in calls.items():
                plain, *others = (best_time(partial(call, y, x, **o)) for y, x, o in ways.values())
                yield name, shape, [plain * 1e3, plain / sort, *(each / plain for each in others)]


def command_rows(folder):
    """Whole runs of the command, in milliseconds."""
    for command, name in COMMANDS.items():
        for shape in next(shapes for calls, *shapes in SIZES if name in calls):
            (y, X), words = untidy(shape), pl.Series("y", ["well", "ill"])
            frame = pl.DataFrame(X).insert_column(0, words.gather(y.astype(int)))
            frame.write_csv(folder / "a.csv")
            frame.write_parquet(folder / "a.parquet")
            anndata.AnnData(X, obs={"y": frame["y"].to_numpy()}).write_h5ad(folder / "a.h5ad")
            flags = "--outcome", "y", "--positive", "ill"
            runs = (
                [sys.executable, "-m", "fastroc", command, folder / f"a.{kind}", *flags]
                for kind in ("csv", "parquet", "h5ad")
            )
            run = partial(subprocess.run, check=True, capture_output=True)
            yield command, shape, [1e3 * best_time(partial(run, each)) for each in runs]


def print_table(headings, rows):
    print(f"| Call | Size | {' | '.join(headings)} |\n{'|---' * (2 + len(headings))}|")
    for name, shape, values in rows:
        cells = (f"{value:,.0f}" if value >= 10 else f"{value:.2g}" for value in values)
        print(f"| {name} | {shape[0]:,} × {shape[1]:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print_table(["ms", "× a sort", *list(ways_in(*untidy((7, 1))))[1:]], library_rows())
    with tempfile.TemporaryDirectory() as folder:
        print_table(["CSV", "Parquet", ".h5ad"], command_rows(Path(folder)))
