import numpy as np
import pytest
from scipy import sparse, stats

import fastroc
from tests.engine.test_resampling import DESIGNS, check_replicates
from tests.samples import classes, close, each_kind, samples

EVERYTHING = {"fpr_range": (0.1, 0.6), "average_precision": True, "n_resamples": 70, "rng": 0}


def thinned(rng, X):
    return np.where(rng.random(X.shape) < rng.random(X.shape[1]), X, 0)


def untidy(X, rng):
    """CSR with halves of entries as duplicates, stored zeros, and shuffled 64-bit indices."""
    rows, columns = np.nonzero((X != 0) | (rng.random(X.shape) < 0.2))
    rows, columns, data = np.tile(rows, 2), np.tile(columns, 2), np.tile(X[rows, columns] / 2, 2)
    order = np.lexsort([rng.random(len(rows)), rows])
    matrix = sparse.csr_array(
        (data[order], columns[order], rows[order].searchsorted(range(len(X) + 1))), X.shape
    )
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


@each_kind
@pytest.mark.parametrize("layout", [sparse.csc_array, sparse.csr_matrix, sparse.coo_array])
def test_sparse_equals_dense(kind, layout):
    for rng, y, X in samples(kind, count=4, n_markers=6, least=8, sizes=(20, 200)):
        X = thinned(rng, X)
        X[:, 0], X[rng.integers(len(y)), 1] = 0, np.nan
        y = np.ma.masked_where(np.arange(len(y)) == 3, y)
        shared = {"nan_policy": "omit", "direction": rng.choice(["higher", "lower"], 6)}
        designs = [make(rng, len(y)) for make in DESIGNS.values()]
        for options in {"n_permutations": 70}, *designs:
            expected = fastroc.screen(y, X, **EVERYTHING, **shared, **options).to_dict()
            assert fastroc.screen(
                y, layout(X), **EVERYTHING, **shared, **options
            ).to_dict() == close(expected, 1e-9)
        assert fastroc.delong(y, layout(X), **shared).covariance == close(
            fastroc.delong(y, X, **shared).covariance
        )


@pytest.mark.parametrize("design", DESIGNS)
def test_replicates_of_sparse_markers(design):
    for rng, y, X in samples("signed", count=3, n_markers=2, least=6, sizes=(20, 300)):
        X[rng.random(len(y)) < 0.1, 1] = np.nan
        check_replicates(y, X, sparse.csc_array(X), DESIGNS[design](rng, len(y)), stratified=True)


@pytest.mark.parametrize("transposed", [False, True])
def test_untidy_matrices_agree_with_scipy_and_are_left_alone(transposed):
    rng, y, X = next(samples("signed", n_markers=7, least=20, sizes=(80, 81)))
    matrix = untidy(X.T, rng).T if transposed else untidy(X, rng)
    before = [array.copy() for array in (matrix.data, matrix.indices, matrix.indptr)]
    table = fastroc.screen(y, matrix, pvalue_method="asymptotic")
    expected = stats.mannwhitneyu(X[y], X[~y])
    assert [table.auc * y.sum() * (~y).sum(), table.pvalue] == close(list(expected))
    assert all(map(np.array_equal, before, (matrix.data, matrix.indices, matrix.indptr)))


def test_signed_data_with_a_stored_zero():
    y, x = classes([-2, 0, 0, 3], [-1, 0, -3, 1])
    stored = sparse.csc_array((x, np.arange(8), [0, 8]))
    assert fastroc.auc(y, stored) == fastroc.auc(y, sparse.csr_array(x[:, None])) == [0.625]
    assert fastroc.roc(y, stored) == fastroc.roc(y, x)


@pytest.mark.parametrize("layout", [sparse.csc_array, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.int64, np.longdouble])
def test_wide_types_stay_exact(layout, dtype):
    y = [1, 1, 1, 0, 0, 0]
    x = np.array([2**60 + 1, 0, -(2**60), 2**60, 0, -(2**60) - 1]).astype(dtype)
    assert fastroc.roc(y, layout(x[:, None])) == fastroc.roc(y, x)


@pytest.mark.parametrize("layout", [sparse.csc_array, sparse.csr_array])
def test_errors(layout):
    matrix = layout([[1, 0], [0, np.nan], [2, np.nan]])
    with pytest.raises(ValueError, match=r"2 missing values, the first at row 1 of marker 1"):
        fastroc.screen([0, 1, 1], matrix)
    matrix.indices[0] = 10**6
    with pytest.raises(ValueError, match="outside its shape"):
        fastroc.screen([0, 1, 1], matrix)


def test_a_matrix_far_too_large_to_be_dense():
    size = 10**6
    table = fastroc.screen(np.arange(size) % 2, sparse.eye_array(size, 50_000, format="csr"))
    assert table.auc[:2] == close([0.5 - 1 / size, 0.5 + 1 / size])
