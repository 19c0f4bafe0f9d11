"""Times, horizons and competing events, through the commands."""

import json
import shlex

import numpy as np
import pytest
from typer.testing import CliRunner

import fastroc
from fastroc._app.cli.commands import app
from tests import reference
from tests.samples import close

TABLE = reference.dataset("competing")
X = np.column_stack([TABLE[name] for name in "abc"])
ANY, FIRST = "--positive 1 --positive 2 --negative 0", "--cause 1 --horizon 3"


def run(command, flags, name="competing"):
    file = str(reference.FOLDER / "data" / f"{name}.csv")
    usual = [
        command,
        file,
        "--outcome",
        "event",
        "--time",
        "time",
        "--exclude",
        "site",
        "--exclude",
        "family",
    ]
    return CliRunner().invoke(app, usual + shlex.split(flags), catch_exceptions=False)


def test_the_commands_give_the_librarys_numbers():
    y, deaths = fastroc.Survival(TABLE["time"], TABLE["event"]), TABLE["event"] > 0

    def answer(command, flags):
        return json.loads(run(command, f"{flags} --format json").stdout)

    uno = fastroc.Survival(TABLE["time"], deaths, until=5, weighting="uno")
    assert answer("screen", f"{ANY} --until 5 --weighting uno")["se"] == close(
        fastroc.screen(uno, X).se.tolist()
    )
    assert answer("compare", FIRST)["pvalue"] == close(fastroc.compare(y.at(3, cause=1), X).pvalue)
    assert (
        answer("cutoff", f"{FIRST} --marker a")["threshold"]
        == fastroc.cutoff(y.at(3, cause=1), X[:, 0]).threshold
    )
    over_time = fastroc.auc_ci(y.at([3, 5], cause=1), X[:, 0])
    assert answer("auc", f"{FIRST} --horizon 5 --marker a")["low"] == close(over_time.low.tolist())
    assert "Harrell's C: " in run("screen", "", "follow_up").stdout


@pytest.mark.parametrize(
    ("flags", "shown"), [(ANY, "Markers by C-index"), (FIRST, "Cut-off for a")]
)
def test_the_report(tmp_path, flags, shown):
    run(
        "report",
        f"{flags} --top 2 --resamples 100 --output {shlex.quote(str(tmp_path / 'r.html'))}",
    )
    html = (tmp_path / "r.html").read_text("utf-8")
    assert shown in html
    assert "AUC against time" in html
    assert 'class="error"' not in html


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("screen", "", "give --cause and --horizon"),
        ("screen", "--cause 1", "give --horizon"),
        ("screen", "--cause 1 --horizon 999", "nobody is followed beyond it"),
        ("cutoff", f"{ANY} --marker a", "choose a --horizon"),
    ],
)
def test_refusals(command, flags, message):
    assert message in run(command, flags).stderr
