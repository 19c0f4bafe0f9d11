import threading

import numpy as np
import pytest

import fastroc
from fastroc._engine import threads

Y = np.arange(1000) % 2
X = np.random.default_rng(0).normal(size=(1000, 600))


def test_progress_is_silent_off_a_terminal_unless_asked_for(capsys, monkeypatch):
    monkeypatch.setattr(threads, "_SECONDS_BEFORE_BAR", 0)
    fastroc.screen(Y, X)
    assert capsys.readouterr() == ("", "")
    fastroc.screen(Y, X, progress=True)
    assert "%|" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("delay", "progress", "shown"), [(0, None, True), (60, None, False), (0, False, False)]
)
def test_long_calls_show_progress_on_a_terminal(capsys, monkeypatch, delay, progress, shown):
    monkeypatch.setattr(threads, "_SECONDS_BEFORE_BAR", delay)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    fastroc.screen(Y, X, progress=progress)
    assert ("%|" in capsys.readouterr().err) == shown


def test_no_thread_outlives_a_call():
    fastroc.screen(Y, X, workers=4)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("fastroc")]


def test_the_environment_limits_threads(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.allowed_cpus() == 1


@pytest.mark.parametrize("rows", [20_000, 270_000])
def test_tall_blocks_give_the_same_bits_for_any_workers(rows):
    rng = np.random.default_rng(1)
    y, X = rng.random(rows) < 0.3, np.round(rng.normal(size=(rows, 17)), 3)
    resampling, weights = {"n_resamples": 70, "rng": 0}, rng.random(rows)
    for call, options in [
        (fastroc.select_best, resampling),
        (
            fastroc.screen,
            {"n_permutations": 70, "rng": 0, "fpr_range": (0, 0.3), "cutoff": "youden"},
        ),
        (fastroc.screen, {"sample_weight": weights}),
        (fastroc.compare, {"sample_weight": weights}),
        (fastroc.compare, {"method": "bootstrap", **resampling}),
    ]:
        assert call(y, X, **options, workers=1) == call(y, X, **options, workers=8)
