"""What a release stored still opens whole, and its tables keep their columns."""

import json
import pickle
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from fastroc._app.cli.commands import app

from .calls import CALLS, COMMANDS

HERE = Path(__file__).parent
each_format = pytest.mark.parametrize("folder", sorted(HERE.glob("[0-9]*")), ids=lambda f: f.name)


def holds(now, then):
    if isinstance(then, dict):
        return all(holds(now[name], value) for name, value in then.items())
    return json.dumps(now) == json.dumps(then)


@each_format
@pytest.mark.parametrize("name", CALLS)
def test_pickles_open_whole(folder, name):
    result = pickle.loads((folder / "results.pickle").read_bytes())[name]
    stored, fresh = json.loads((folder / "results.json").read_text())[name], CALLS[name]()
    assert type(result) is type(fresh)
    assert holds(result.to_dict(), stored["fields"])
    assert result.to_dict().keys() == fresh.to_dict().keys()
    assert result.method in repr(result)
    assert pickle.loads(pickle.dumps(result)) == result
    if columns := stored["columns"]:
        for each in result, fresh:
            assert list(each.to_pandas())[: len(columns)] == columns


@each_format
@pytest.mark.parametrize("name", COMMANDS)
def test_new_columns_follow_the_stored_ones(folder, name, monkeypatch):
    monkeypatch.chdir(HERE.parents[1])
    output = CliRunner().invoke(app, [*COMMANDS[name].split(), "--format", "csv"]).stdout_bytes
    stored = pl.read_csv(folder / f"{name}.csv").schema
    assert list(pl.read_csv(output).schema.items())[: len(stored)] == list(stored.items())
