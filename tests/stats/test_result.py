import dataclasses
import json
import pickle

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
