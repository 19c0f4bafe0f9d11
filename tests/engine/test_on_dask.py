import os
import signal
import sys

import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy import sparse

import fastroc
from fastroc._input import markers
from tests.samples import close

RNG = np.random.default_rng(0)
LABELS = np.arange(300) % 3
X = np.round(RNG.normal(size=(300, 400)) + (LABELS == 1)[:, None] / 2, 1) * (
    RNG.random((300, 400)) < 0.5
)
OPTIONS = {"n_resamples": 100, "n_permutations": 100, "fpr_range": (0, 0.5), "rng": 0}


@pytest.fixture(scope="module")
def client():
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**settings) as cluster, Client(cluster) as connected:
        yield connected


@pytest.fixture(autouse=True)
def small_slabs(monkeypatch):
    monkeypatch.setattr(markers, "_LEAST_SLAB_BYTES", 50_000)
    monkeypatch.setattr(markers, "SLAB_BYTES", 200_000)


@pytest.mark.parametrize("chunks", [(300, 400), (70, 400), (300, 7), (100, 150)])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_any_chunking_gives_the_same_table(client, chunks, layout):
    array, y = dask.array.from_array(X, chunks).map_blocks(layout), LABELS == 1
    assert fastroc.screen(y, array, **OPTIONS).to_dict() == close(
        fastroc.screen(y, X, **OPTIONS).to_dict()
    )
    assert fastroc.screen_groups(LABELS, array).adjusted_pvalue == close(
        fastroc.screen_groups(LABELS, X).adjusted_pvalue
    )


def test_select_best_and_errors(client):
    array, y = dask.array.from_array(X, (300, 100)), LABELS == 1
    assert fastroc.select_best(y, array, rng=0).to_dict() == close(
        fastroc.select_best(y, X, rng=0).to_dict()
    )
    with pytest.raises(ValueError, match=f"{np.sum(X > 3):,} missing values"):
        fastroc.screen(y, dask.array.where(array > 3, np.nan, array))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_worker_killed_midway(client, tmp_path):
    note, parent = tmp_path / "killed", os.getpid()

    def die_once(values, block_id=None):
        if block_id == (0, 5) and os.getpid() != parent and not note.exists():
            note.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return values

    array, y = dask.array.from_array(X, (300, 40)).map_blocks(die_once, dtype=float), LABELS == 1
    assert fastroc.screen(y, array, **OPTIONS).to_dict() == close(
        fastroc.screen(y, X, **OPTIONS).to_dict()
    )
    assert note.exists()
