"""Screen a million cells from disk, and measure the time and the peak resident memory.

Run as `python -m benchmarks.atlas FOLDER`. It needs 5 GB there, and 5 GB in `TMPDIR`.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.data import cells

SHAPE, PIECES = (10**6, 20_000), 40
SCREEN = "--outcome type --groups --effects --pairwise --normalize none --output {}"
ON_DASK = """
import sys, anndata, dask.distributed, fastroc, h5py
if __name__ == "__main__":
    with dask.distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        with h5py.File(sys.argv[1]) as file:
            labels = anndata.io.read_elem(file["obs/type"])
            X = anndata.experimental.read_elem_lazy(file["X"], chunks=(-1, 200))
            fastroc.screen_groups(labels, X, effects=True, pairwise=True)
"""


def write(path, layout):
    """Counts that are about 2.5% non-zero, a piece repeated along the file's major axis."""
    is_csr = layout == "csr"
    shape = (SHAPE[0] // PIECES, SHAPE[1]) if is_csr else (SHAPE[0], SHAPE[1] // PIECES)
    piece = sparse.csc_matrix(cells("counts", 20, *shape, log_mean=-4.8)[1]).asformat(layout)
    piece.indptr = piece.indptr.astype(np.int64)
    labels = pd.Categorical(np.random.default_rng(0).integers(20, size=SHAPE[0]).astype(str))
    with h5py.File(path, "w") as file:
        frame = pd.DataFrame({"type": labels}, index=np.arange(SHAPE[0]).astype(str))
        anndata.io.write_elem(file, "obs", frame)
        anndata.io.write_elem(file, "var", pd.DataFrame(index=np.arange(SHAPE[1]).astype(str)))
        anndata.io.write_elem(file, "X", piece)
        for _ in range(PIECES - 1):
            anndata.io.sparse_dataset(file["X"]).append(piece)
    return piece.nnz * PIECES


def measure(name, *arguments):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, name
    print(
        f"| {name} | {time.perf_counter() - started:.0f} | {usage.ru_maxrss / 1024:,.0f} |",
        flush=True,
    )


def main(folder):
    folder = Path(folder)
    print("| Way | Seconds | Largest process (MB) |\n|---|---|---|")
    for layout in "csr", "csc":
        path = folder / f"atlas-{layout}.h5ad"
        entries = write(path, layout)
        options = SCREEN.format(folder / "markers.parquet").split()
        measure(
            f"Command, {layout.upper()}, {entries:.1e} entries",
            "-m",
            "fastroc",
            "screen",
            path,
            *options,
        )
        if layout == "csc":
            (folder / "on_dask.py").write_text(ON_DASK)
            measure("Two Dask workers, CSC", folder / "on_dask.py", path)
        path.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
