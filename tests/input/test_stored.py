"""Matrices in files, and AnnData."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse

import fastroc
from fastroc._input import sparse as sparse_input
from fastroc._input import stored
from tests.samples import close

RNG = np.random.default_rng(0)
Y = np.arange(90) % 3 == 0
X = np.round(RNG.normal(size=(90, 50)) + Y[:, None], 1) * (RNG.random((90, 50)) < 0.6)
OPTIONS = {"n_resamples": 100, "n_permutations": 100, "rng": 0}


@pytest.fixture(autouse=True)
def small_slabs(monkeypatch):
    monkeypatch.setattr(stored, "SLAB_BYTES", 5000)
    monkeypatch.setattr(stored, "_MOST_SLAB_BYTES", 20_000)
    monkeypatch.setattr(sparse_input, "_SLAB_ENTRIES", 300)


class Counting:
    def __init__(self, array):
        self.array, self.reads = array, np.zeros(array.shape, int)
        self.shape, self.dtype, self.chunks = array.shape, array.dtype, array.chunks

    def __getitem__(self, index):
        self.reads[index] += 1
        return self.array[index]


@pytest.mark.parametrize("chunks", [None, (90, 1), (16, 12), (4, 50)])
def test_files_are_read_once_and_agree_with_memory(tmp_path, chunks):
    expected = fastroc.screen(Y, X, **OPTIONS).to_dict()
    with h5py.File(tmp_path / "X.h5", "w") as file:
        arrays = [
            file.create_dataset("X", data=X, chunks=chunks),
            zarr.array(X, chunks=chunks or X.shape),
        ]
        for array in arrays:
            assert fastroc.screen(Y, array, **OPTIONS).to_dict() == close(expected)
            counting = Counting(array)
            fastroc.screen(Y, counting, **OPTIONS)
            assert (counting.reads == 1).all()
            assert fastroc.select_best(Y, counting, rng=0).to_dict() == close(
                fastroc.select_best(Y, X, rng=0).to_dict()
            )
            assert counting.reads.max() <= 3


def test_missing_values_are_counted_over_all_slabs():
    gaps = X.copy()
    gaps[[40, 7], [2, 45]] = np.nan
    with pytest.raises(ValueError, match=r"2 missing values, the first at row 7 of marker 45"):
        fastroc.screen(Y, zarr.array(gaps, chunks=(30, 5)))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("backed", [None, "r"])
def test_anndata(tmp_path, layout, backed):
    obs = pd.DataFrame(
        {"sick": Y, "donor": np.arange(90) // 2, "type": list("abc") * 30},
        index=map(str, range(90)),
    )
    genes = pd.DataFrame(index=[f"gene{index}" for index in range(50)])
    anndata.AnnData(layout(X), obs, genes, layers={"negated": layout(-X)}).write_h5ad(
        tmp_path / "cells.h5ad"
    )
    cells = anndata.read_h5ad(tmp_path / "cells.h5ad", backed=backed)
    frame = pd.DataFrame(X, columns=genes.index)

    expected = fastroc.screen(Y, frame, cluster=obs["donor"].to_numpy())
    assert fastroc.screen("sick", cells, cluster="donor").to_dict() == close(expected.to_dict())
    assert fastroc.screen("sick", cells, layer="negated").auc == close(1 - expected.auc)
    assert fastroc.screen_groups("type", cells).to_dict() == close(
        fastroc.screen_groups(list("abc") * 30, frame).to_dict()
    )
    with pytest.raises(ValueError, match="name a column of `obs`"):
        fastroc.screen("ill", cells)
    with pytest.raises(ValueError, match="'negated'"):
        fastroc.screen("sick", cells, layer="raw")
    with pytest.raises(ValueError, match="different indexes"):
        fastroc.screen(obs["sick"][::-1], cells)
