from decimal import Decimal
from fractions import Fraction

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from tests.samples import A, B, Y, close

LETTERS = list("zyxwvutsrq")
NEAR = {"longdouble": 1 + A * np.finfo(np.longdouble).eps}
FORMS = {
    **{
        code: A.astype(code)
        for code in ("i1", "u1", "i2", "u2", "i4", "u4", "u8", "f2", "f4", ">f8", ">i4", "O")
    },
    **NEAR,
    "list": A.tolist(),
    "tuple": tuple(A),
    "strided": np.repeat(A, 2)[::2],
    "reversed": A[::-1].copy()[::-1],
    "unaligned": np.frombuffer(b"\0" + A.tobytes(), A.dtype, offset=1),
    "large int32": (A + 2**30).astype(np.int32),
    "large int64": A + 2**60,
    "large uint64": A.astype(np.uint64) + np.uint64(2**64 - 20),
    "huge ints": [int(a) + 2**80 for a in A],
    "ints and a float": [0.5 if a == 1 else int(a) + 2**60 for a in A],
    "decimals": [1 + Decimal(int(a)) / 10**20 for a in A],
    "fractions": [Fraction(int(a), 3) for a in A],
    "masked": np.ma.array(A),
    "pandas": pd.Series(A),
    "nullable": pd.Series(A + 2**60, dtype="Int64"),
    "ordered": pd.Series(pd.Categorical.from_codes(A, LETTERS, ordered=True)),
    "polars": pl.Series(A + 2**60),
    "polars decimal": pl.Series([Decimal(int(a)) / 10 for a in A]),
    "enum": pl.Series([LETTERS[a] for a in A], dtype=pl.Enum(LETTERS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_scores_rank_exactly_in_their_own_type(form):
    x = FORMS[form]
    assert fastroc.auc(Y, x) == 5 / 6
    assert fastroc.auc(Y, x, direction="lower") == 1 / 6
    assert fastroc.delong(Y, x).covariance[0, 0] == close(2 / 135)
    values = x.tolist() if isinstance(x, np.ndarray) else list(x)
    assert fastroc.roc(Y, x).thresholds[1:].tolist() == [
        values[A.tolist().index(a)] for a in range(9, 0, -1)
    ]


def test_boolean_scores():
    assert fastroc.auc(Y, A > 4) == fastroc.auc(Y, pl.Series(A > 4)) == 0.75


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_keep_each_column_exact(library):
    frame = library.DataFrame({"a": A + 2**60, "b": B / 10, "c": A > 4, "d": A.astype(np.uint8)})
    for names in "abcd", "ab", "bd":
        table = fastroc.screen(Y, frame[list(names)])
        assert table.marker.tolist() == list(names)
        assert table.auc.tolist() == [{"b": 2 / 3, "c": 0.75}.get(name, 5 / 6) for name in names]


def test_matrices_of_other_kinds(tmp_path):
    X = np.c_[A, B]
    np.save(tmp_path / "X.npy", X)
    repeated = pd.DataFrame(X, columns=["gene", "gene"])
    for form in (
        X + 2**60,
        X.astype(object),
        X.tolist(),
        repeated,
        np.load(tmp_path / "X.npy", mmap_mode="r"),
    ):
        assert fastroc.auc(Y, form).tolist() == [5 / 6, 2 / 3]


GAPS = {
    "nan": [2, np.nan, 6, 1, 3, 5],
    "negative nan": np.array([2, -np.nan, 6, 1, 3, 5]),
    "none": [2, None, 6, 1, 3, 5],
    "masked": np.ma.masked_equal([2, 0, 6, 1, 3, 5], 0),
    "masked large": np.ma.masked_equal([2, 0, 6, 1, 3, 5], 0) + 2**60,
    "na": pd.Series([2, pd.NA, 6, 1, 3, 5], dtype="Int64"),
    "object na": pd.Series([2, pd.NA, 6, 1, 3, 5], dtype=object),
    "category": pd.Categorical([2, None, 6, 1, 3, 5], ordered=True),
    "null": pl.Series([2, None, 6, 1, 3, 5]),
}


@pytest.mark.parametrize("form", GAPS)
@pytest.mark.parametrize(
    "call", [fastroc.auc, fastroc.roc, fastroc.delong, fastroc.screen, fastroc.bootstrap]
)
def test_missing_scores_raise_or_are_omitted(form, call):
    y = [1, 1, 1, 0, 0, 0]
    with pytest.raises(
        ValueError, match=r"1 missing value, the first at row 1; use nan_policy='omit'"
    ):
        call(y, GAPS[form])
    result = call(y, GAPS[form], nan_policy="omit")
    assert getattr(result, "auc", getattr(result, "estimate", result)) == close(2 / 3)
    assert getattr(result, "n_cases", 2) == 2


def test_paired_analyses_omit_whole_rows():
    X = np.ma.array(np.c_[A, B])
    X[7, 0] = X[2, 1] = np.ma.masked
    with pytest.raises(ValueError, match=r"2 missing values, the first at row 2 of marker 1"):
        fastroc.compare(Y, X)
    result, kept = fastroc.compare(Y, X, nan_policy="omit"), ~X.mask.any(axis=1)
    assert result.pairs == fastroc.compare(Y[kept], X.data[kept]).pairs
    assert result.n_omitted == 2


@pytest.mark.parametrize(
    "x",
    [
        A.astype(str),
        A + 1j,
        list("abcdefghijkl"),
        pd.Categorical(list("abcdefghijkl")),
        None,
        "scores",
        set(A),
    ],
)
def test_what_cannot_be_ranked_is_a_type_error(x):
    with pytest.raises(TypeError, match="`x`"):
        fastroc.auc(Y, x)


def test_a_text_column_is_named():
    with pytest.raises(TypeError, match=r"X\['id'\]"):
        fastroc.screen(Y, pd.DataFrame({"a": A, "id": list("abcdefghijkl")}))


def test_masks_survive_dask_and_lists():
    y, x = [0, 0, 1, 1, 0, 1], np.ma.masked_equal([1.0, 2, 3, 4, 9999, 5], 9999)
    X = np.ma.column_stack([x, x])
    for scores in da.from_array(x, 2), da.from_array(X, (2, 1)), list(X):
        assert np.all(fastroc.auc(y, scores, nan_policy="omit") == 1)
    masked = da.from_array(np.ma.masked_array(y, x.mask))
    assert fastroc.auc(masked, x.data, nan_policy="omit") == 1


def test_arrow_integers_with_nulls_stay_exact():
    y, x = [0, 1, 0], pa.array([2**60, 2**60 + 1, None])
    for scores in x, pa.chunked_array([x]), pa.table({"a": x, "b": x}), x.dictionary_encode():
        assert np.all(fastroc.auc(pa.array(y), scores, nan_policy="omit") == 1)
    ordered = pa.DictionaryArray.from_arrays([0, 1, 0], ["low", "high"], ordered=True)
    assert fastroc.auc(y, ordered) == 1
