"""Load the reference records and check results against them."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parent
RECORDS = [json.loads(line) for line in (FOLDER / "values.jsonl").read_text().splitlines()]


def each_record(*quantities, where=lambda record: True):
    chosen = [record for record in RECORDS if record["quantity"] in quantities and where(record)]
    assert chosen
    ids = [f"{r['quantity']}-{r['dataset']}-{r['args'].get('method', '')}" for r in chosen]
    return pytest.mark.parametrize("record", chosen, ids=ids)


@functools.cache
def dataset(name):
    return np.genfromtxt(FOLDER / "data" / f"{name}.csv", delimiter=",", names=True)


def data(record):
    """The outcomes and the marker or markers of a record."""
    table = dataset(record["dataset"])
    if "marker" in record:
        return table["y"], table[record["marker"]]
    return table["y"], np.column_stack([table[name] for name in record["markers"]])


def alternative(record):
    return record["args"].get("alternative", "two.sided").replace(".", "-")


def check(record, value=None, **values):
    """Assert that every expected value of the record is matched."""
    expected = record.get("values", {"value": record.get("value")})
    for name, want in expected.items():
        got = value if name == "value" else values[name]
        slack = 0 if name == "p" else record["tolerance"]["abs"]
        assert np.shape(got) == np.shape(want), name
        np.testing.assert_allclose(got, want, record["tolerance"]["rel"], slack, err_msg=name)
