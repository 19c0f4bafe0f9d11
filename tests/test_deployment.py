"""How Numba libraries break in pipelines, each tried in a new process."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fastroc
from tests.samples import close

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux process controls")

PACKAGE = Path(fastroc.__file__).parent
SETUP = """
import json, os, sys, numpy as np, fastroc
rng = np.random.default_rng(0)
y = np.arange(400) % 3 == 0
X = np.round(rng.normal(size=(400, 700)) * 20) + 10 * y[:, None]

def areas(dtype="f8"):
    return fastroc.auc(y, X.astype(dtype)).tolist()
"""


def start(code, folder=PACKAGE.parent, **environment):
    # Settings of None are removed.
    settings = {
        name: value for name, value in (os.environ | environment).items() if value is not None
    }
    return subprocess.Popen(
        [sys.executable, "-c", SETUP + code],
        cwd=folder,
        env=settings,
        stdout=subprocess.PIPE,
        text=True,
    )


def output(process):
    text = process.communicate(timeout=300)[0]
    assert process.returncode == 0
    return json.loads(text)


@pytest.fixture(scope="module")
def expected():
    namespace = {}
    exec(SETUP, namespace)
    return namespace["areas"]()


def test_nowhere_to_write_a_cache(tmp_path, expected):
    # Files in the place of folders stop even root from writing.
    shutil.copytree(PACKAGE, tmp_path / "fastroc", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "fastroc" / "_kernels" / "__pycache__"
    blocked.touch()
    homeless = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": None}
    assert output(start("print(areas())", tmp_path, **homeless)) == expected
    assert not list(tmp_path.rglob("*.nbc"))


def test_first_runs_at_once_and_then_a_damaged_cache(tmp_path, expected):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    dtypes = ["f8", "f4", "i8", "i4", "i2", "i1", "f2", ">f8"]
    processes = [start(f"print(areas({dtype!r}))", **cache) for dtype in dtypes]
    assert [output(process) for process in processes] == [expected] * 8
    every = f"print([areas(dtype) for dtype in {dtypes}])"
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
    assert output(start(every, **cache)) == [expected] * 8
    assert files == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")} != {}

    for index, path in enumerate(sorted(files)):
        content = path.read_bytes()
        path.write_bytes(
            [b"", content[:-50], content[:2000] + bytes(500) + content[2500:]][index % 3]
        )
    assert output(start("print(areas())", **cache)) == expected


def test_process_pools_and_python_threads_after_use(expected):
    code = """
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
results = [areas()]
for method in "fork", "spawn":
    with multiprocessing.get_context(method).Pool(2) as pool:
        results += [each.tolist() for each in pool.starmap(fastroc.auc, [(y, X)] * 2)]
with ThreadPoolExecutor(8) as pool:
    results += pool.map(areas, ["f8", "f4"] * 8)
print(results)
"""
    assert output(start(code)) == [expected] * 21


def test_one_allowed_cpu_starts_no_thread(expected):
    code = """
import threading
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
threading.Thread.start = None
print(areas())
"""
    assert output(start(code)) == expected


def test_seeded_results_without_wide_vector_instructions(tmp_path):
    code = """
table = fastroc.screen(y, X[:, :20], n_resamples=200, n_permutations=200, rng=1)
print(json.dumps([table.to_dict(), fastroc.compare(y, X[:, :3]).to_dict()]))
"""
    from numpy._core._multiarray_umath import __cpu_dispatch__

    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__), "NUMBA_CPU_NAME": "generic"}
    processes = start(code), start(code, **plain)
    assert output(processes[1]) == close(output(processes[0]), 1e-12)


LONG_CALLS = [
    "fastroc.bootstrap(np.tile(y, size), rng.random(400 * size), n_resamples=count)",
    "fastroc.screen(y, np.tile(X, size // 100 + 1), n_resamples=count)",
    "fastroc.screen(y, np.tile(X, size // 100 + 1), n_permutations=count)",
    "fastroc.compare(y, X[:, :2], method='venkatraman', n_resamples=count)",
]


@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_interrupts_long_calls(workers):
    code = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
for source in {LONG_CALLS}:
    call = eval("lambda size, count: " + source)
    call(1, 64)
    print("ready", flush=True)
    try:
        call(2000, 2 * 10**6)
    except KeyboardInterrupt:
        print("interrupted", flush=True)
"""
    with start(code, OMP_NUM_THREADS=workers, NUMBA_NUM_THREADS=None) as process:
        for _ in LONG_CALLS:
            assert process.stdout.readline() == "ready\n"
            time.sleep(0.7)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
    assert process.returncode == 0
