"""From command to result, against a process that starts up and has Polars read the same file."""

import subprocess
import sys

import polars as pl
import pytest

from benchmarks.conftest import best_time
from benchmarks.data import cohort

# Start-up is the imports and a first call, which loads the compiled kernels.
START_UP = """
import fastroc, polars, typer
fastroc.screen([0, 1] * 150, [[i / 7, -i / 7] for i in range(300)])
"""


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("rows", "markers", "case"), [(300, 20_000, "M"), (10**7, 1, "M"), (10**7, 1, "1")]
)
def test_screen_a_csv(race, tmp_path, rows, markers, case):
    y, X = cohort(rows, markers)
    outcome = pl.Series("y", [{"M": "B", "1": "0"}[case], case]).gather(y.astype(int))
    path = tmp_path / "data.csv"
    pl.DataFrame(X.reshape(rows, -1)).insert_column(0, outcome).write_csv(path, float_precision=6)
    flags = "--outcome", "y", "--positive", case, "--output", tmp_path / "result.csv"
    start_up = best_time(lambda: python("-c", START_UP))
    reading = best_time(lambda: pl.read_csv(path))
    race.within(
        lambda: python("-m", "fastroc", "screen", path, *flags),
        "start-up and Polars' reading",
        lambda: python("-c", f"{START_UP}polars.read_csv({str(path)!r})"),
        # The goal is start-up plus twice the reading.
        round((start_up + 2 * reading) / (start_up + reading), 2),
    )
