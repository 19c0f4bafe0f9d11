import dataclasses
import inspect
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import fastroc
from tests.samples import A, B, Y

FRAME = pd.DataFrame({"<b>first</b>": A, "second": B})
CALLS = {
    "roc": lambda: fastroc.roc(Y, A),
    "auc_ci": lambda: fastroc.auc_ci(Y, A),
    "delong": lambda: fastroc.delong(Y, FRAME),
    "compare": lambda: fastroc.compare(Y, FRAME),
    "bootstrap": lambda: fastroc.bootstrap(Y, A, rng=0),
    "screen": lambda: fastroc.screen(Y, FRAME),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_describe_and_export_themselves(name):
    result = CALLS[name]()
    assert pickle.loads(pickle.dumps(result)) == result
    assert b"fastroc._" not in pickle.dumps(result)
    exported = json.loads(json.dumps(result.to_dict()))
    assert (exported["pos_label"], exported["direction"]) == (1, "higher")
    assert result.method in repr(result)
    assert "6 cases (1), 6 controls" in repr(result)
    assert "<b>" not in result._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.method = "other"
    if hasattr(result, "to_pandas"):
        assert result.to_pandas().to_dict("list") == result.to_polars().to_dict(as_series=False)


def test_screen_columns():
    assert CALLS["screen"]().to_pandas().columns.tolist() == [
        *("marker", "auc", "se", "low", "high", "pvalue", "log10_pvalue", "adjusted_pvalue"),
        *("n_cases", "n_controls", "status"),
    ]


def test_points_have_a_row_each():
    frame = fastroc.bootstrap(Y, A, "sensitivity", at=[0.5, 1], rng=0).to_pandas()
    assert frame[["at", "estimate", "threshold"]].to_numpy().tolist()[1] == [1, 0.5, 8]


def test_markers_may_be_named_by_tuples():
    table = fastroc.screen(
        Y, FRAME.set_axis(pd.MultiIndex.from_product([["a"], ["b", "c"]]), axis=1)
    )
    assert table.to_pandas()["marker"].tolist() == [("a", "b"), ("a", "c")]
    assert table.to_polars()["marker"].to_list() == [["a", "b"], ["a", "c"]]


def test_screens_print_their_best_rows():
    labels = np.arange(90) % 3
    X = np.random.default_rng(0).normal(size=(90, 40))
    X[:, 37:] += 5 * np.eye(3)[labels]
    table = fastroc.screen(labels == 2, X)
    assert repr(table).splitlines()[3].split()[0] == "39"
    assert table.top(5).auc.tolist() == sorted(table.auc, reverse=True)[:5]
    groups = fastroc.screen_groups(labels, X)
    assert groups.top(1).to_pandas()[["group", "marker"]].to_numpy().tolist() == [
        [0, 37],
        [1, 38],
        [2, 39],
    ]
    rows = [line.split()[:2] for line in repr(groups).splitlines()]
    assert all([str(group), str(37 + group)] in rows for group in range(3))


@pytest.mark.parametrize("name", [name for name in fastroc.__all__ if name[0].isupper()])
def test_classes_show_their_source(name):
    assert f"class {name}" in inspect.getsource(getattr(fastroc, name))
