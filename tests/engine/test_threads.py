import signal
import threading
import time

import dask.array as da
import numpy as np
import pytest

import fastroc
from fastroc._engine import threads

Y = np.arange(1000) % 2
X = np.random.default_rng(0).normal(size=(1000, 600))


def test_progress_is_silent_off_a_terminal_unless_asked_for(capsys, monkeypatch):
    monkeypatch.setattr("fastroc._engine.progress._SECONDS_BEFORE_BAR", 0)
    fastroc.screen(Y, X)
    assert capsys.readouterr() == ("", "")
    fastroc.screen(Y, X, progress=True)
    assert "%|" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("delay", "progress", "shown"), [(0, None, True), (60, None, False), (0, False, False)]
)
def test_long_calls_show_progress_on_a_terminal(capsys, monkeypatch, delay, progress, shown):
    monkeypatch.setattr("fastroc._engine.progress._SECONDS_BEFORE_BAR", delay)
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
    few = {"sample_weight": weights, "cluster": np.arange(rows) // 2}
    assert fastroc.screen(y, X[:, :3], **few, workers=1) == fastroc.screen(
        y, X[:, :3], **few, workers=3
    )


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_the_first_tasks_error_is_raised_and_leaves_no_thread(workers):
    def task(item):
        time.sleep(0.05 * (item == 0))
        raise ValueError(item)

    pool = threads.Threads(workers, False)
    with pytest.raises(ValueError, match=r"^0$"):
        pool.map(task, range(9))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("fastroc")]
    assert pool.map(abs, [-1, -2]) == [1, 2]


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("memory", [1, 2**30])
def test_each_task_runs_once_and_results_keep_their_order(workers, memory):
    ran = []

    def task(item):
        ran.append(item)
        time.sleep(item % 3 / 2000)
        return -item

    assert threads.Threads(workers, False).map(task, range(99), memory) == [-i for i in range(99)]
    assert sorted(ran) == list(range(99))


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_a_long_pass_and_the_steps_that_it_would_still_take(workers):
    pool, heard, steps = threads.Threads(workers, False), threading.Event(), []

    def long_pass():
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        heard.wait(60)
        pool.map(steps.append, range(1000))

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        pool.run(long_pass, 10**9)
    signal.signal(signal.SIGINT, before)
    heard.set()
    for thread in threading.enumerate():
        if thread.name.startswith("fastroc"):
            thread.join()
    assert len(steps) < 20


def test_a_containers_quota_limits_threads(monkeypatch):
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 1)
    assert threads.allowed_cpus() == 1


@pytest.mark.parametrize("call", [fastroc.screen, fastroc.delong])
def test_one_worker_holds_for_dask(call):
    running, most = [], []

    def watched(block):
        running.append(None)
        time.sleep(0.01)
        most.append(len(running))
        running.pop()
        return block

    scores = da.from_array(X, (500, 100)).map_blocks(watched, meta=X[:0])
    call(Y, scores, workers=1, nan_policy="omit")
    assert max(most) == 1
