"""How Numba libraries break in pipelines, each tried in a new process."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest
from numba.core.codegen import get_host_cpu_features

import fastroc
from fastroc._kernels.processors import levels_within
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


def test_stale_cache_files_are_pruned(tmp_path):
    cache, code = {"NUMBA_CACHE_DIR": str(tmp_path)}, "print(fastroc.auc(y, X[:, 0]))"
    output(start(code, **cache))
    files = sorted(tmp_path.rglob("*.nbc"))
    for path in files:
        path.rename(path.with_name(path.name.rsplit(".", 3)[0] + ".0.0.nbc"))
    output(start(code, **cache))
    assert sorted(tmp_path.rglob("*.nbc")) == files


@pytest.mark.parametrize(
    "change",
    [
        "sys.modules['numba.core.runtime'].__dict__.pop('rtsys')",
        "del caching.NullCache",
        "del sys.modules['numba.core.codegen'].JITCodeLibrary",
    ],
)
def test_changed_numba_internals_cost_only_the_cache(change):
    code = f"""
import numba
from numba.core import caching
numba.njit(lambda: 0)()
{change}
print(fastroc.auc([0, 1], [1, 2]))
"""
    assert output(start(code)) == 1


@pytest.mark.parametrize(
    ("setting", "call", "message"),
    [
        ("NUMBA_DISABLE_JIT", "areas()", "RuntimeError.*cannot run with NUMBA_DISABLE_JIT"),
        (
            "NUMBA_BOUNDSCHECK",
            "jit.jit(lambda a: lanes.store(a, 0, lanes.load(a, 1, 8)))(X[0, :15])",
            "IndexError",
        ),
    ],
)
def test_debugging_settings(setting, call, message):
    code = f"""
from fastroc._kernels import jit, lanes
try:
    {call}
except Exception as error:
    print(json.dumps(repr(error)))
"""
    assert re.match(message, output(start(code, **{setting: "1"})))


def test_cached_kernels_load_without_the_compiler():
    code = "areas(); print(json.dumps('scipy.linalg' in sys.modules))"
    output(start(code))
    assert not output(start(code))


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


PAST_A_LIMIT = [
    "fastroc.auc(np.broadcast_to(True, 2**31), ones(2**31))",
    "fastroc.auc(range(2**31), range(2**31))",
    "fastroc.auc(y, X[:, 0], frequency=np.full(400, 10**10))",
    "fastroc.bootstrap(y, X[:, 0], n_resamples=10**12)",
    "fastroc.bootstrap(y, X[:, 0], 'sensitivity', at=np.linspace(0, 1, 10**5))",
    "fastroc.compare(y, ones(400, 50_000))",
    "fastroc.compare(np.arange(10**6) % 2, ones(10**6, 1000))",
    "fastroc.compare(y, X[:, :2], method='venkatraman', frequency=np.full(400, 10**8))",
    "fastroc.compare_independent([(y, X[:, 0])] * 5000)",
    "fastroc.delong(y, ones(400, 50_000))",
    "fastroc.screen(y, ones(400, 10**10))",
    "fastroc.screen(np.arange(10**6) % 2, ones(10**6, 2), n_permutations=10**7)",
    "fastroc.screen_groups(np.arange(10**4) // 2, ones(10**4, 10**5))",
    "fastroc.auc_ci(np.arange(10**5) % 2, np.arange(10**5), pvalue_method='exact')",
    "fastroc.multiclass_auc(np.arange(10**4) // 2, np.arange(10**4))",
    "fastroc.sample_size(0.5 + 1e-12)",
]


def test_input_past_a_limit_is_refused_before_memory_runs_out():
    code = f"""
import resource
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
ones, messages = lambda *shape: np.broadcast_to(1.0, shape), []
for source in {PAST_A_LIMIT}:
    try:
        eval(source)
    except ValueError as error:
        messages.append(str(error))
print(json.dumps(messages))
"""
    messages = output(start(code, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1"))
    assert len(messages) == len(PAST_A_LIMIT)
    assert all(
        re.search("limit|at most|to 10,000,000|too long|needs over", each) for each in messages
    )


LONG_CALLS = [
    "fastroc.bootstrap(np.tile(y, size), rng.random(400 * size), n_resamples=count)",
    "fastroc.screen(y, np.tile(X, size // 100 + 1), n_resamples=count)",
    "fastroc.screen(y, np.tile(X, size // 100 + 1), n_permutations=count)",
    "fastroc.compare(y, X[:, :2], method='venkatraman', n_resamples=5 * count)",
    "fastroc.select_best(y, X, n_resamples=count)",
    "fastroc.cutoff(y, X[:, 0], n_resamples=5 * count)",
    "fastroc.smooth(y, X[:, 0], 'kernel', n_resamples=5 * count)",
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


@pytest.mark.skipif("x86-64-v2" not in levels_within(get_host_cpu_features()), reason="needs x86")
def test_a_cache_serves_its_level_anywhere_and_no_lower_one(tmp_path):
    job = "print(fastroc.auc(y, X[:, :2]).tolist())"
    output(
        start(
            job,
            NUMBA_CACHE_DIR=str(tmp_path / "built"),
            NUMBA_CPU_NAME="x86-64-v2",
            NUMBA_CPU_FEATURES="",
        )
    )
    (tmp_path / "built").rename(tmp_path / "moved")
    shutil.copytree(PACKAGE, tmp_path / "fastroc", ignore=shutil.ignore_patterns("__pycache__"))
    code = """
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    fastroc.auc(y, X[:, :2])
print(len(compiled.buffer))
"""
    second = "+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3"

    def compiles(name, features):
        cache = str(tmp_path / "moved")
        return output(
            start(
                code,
                tmp_path,
                NUMBA_CACHE_DIR=cache,
                NUMBA_CPU_NAME=name,
                NUMBA_CPU_FEATURES=features,
            )
        )

    assert (
        compiles(None, None)
        == compiles("nehalem", second)
        == 0
        < compiles("core2", "+sse3,-popcnt")
    )


def test_warm_up_compiles_for_a_level_in_other_processes(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(
        subprocess,
        "run",
        lambda command, env, **_: started.append(env) or subprocess.CompletedProcess(command, 0),
    )
    assert fastroc.warm_up() == tmp_path / "fastroc"
    assert {(each["NUMBA_CPU_NAME"], each["NUMBA_CPU_FEATURES"]) for each in started} == {
        (levels_within(get_host_cpu_features())[0], "")
    }
    with pytest.raises(fastroc.InputError, match="`level` is 'other'"):
        fastroc.warm_up("other")


def test_compiling_is_announced_once_in_a_notebook(tmp_path):
    code = """
import contextlib, io
sys.modules["ipykernel"] = sys
with contextlib.redirect_stderr(io.StringIO()) as said:
    fastroc.auc(y, X[:, 0])
print(said.getvalue().count("happens once"))
"""
    assert [output(start(code, NUMBA_CACHE_DIR=str(tmp_path))) for _ in range(2)] == [1, 0]
