import polars as pl

import fastroc
from fastroc._app.export import to_bytes
from tests.samples import A, Y


def test_results_with_one_threshold_export():
    table = pl.read_csv(to_bytes(fastroc.evaluate(Y, A, 5), "csv"))
    assert table["threshold", "tp", "sensitivity"].row(0) == (5, 5, 5 / 6)
    fit = fastroc.smooth(Y, A, "normal")
    assert pl.read_csv(to_bytes(fit, "csv"))["tpr"].to_list() == fit.tpr.tolist()
