"""Compile every kernel ahead of its use, for a whole level of processors."""

import contextlib
import itertools
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fastroc
from fastroc._docs import documented
from fastroc._engine.threads import LONG, allowed_cpus
from fastroc._extras import MissingExtra
from fastroc._input.options import choice
from fastroc._kernels.processors import levels_within

_ROWS = 240
_MOST_PROCESSES = 4


@documented
def warm_up(level: str | None = None) -> Path:
    """Compile and cache the kernels of every analysis, as when building an image.

    The code serves every processor of the level or a higher one, wherever the cache is moved, and
    is never loaded on another. It covers floats of 32 and 64 bits and 64-bit integers, in arrays,
    frames and sparse matrices. Other types still compile a little on first use.

    Parameters
    ----------
    level : str, optional
        One of this processor's instruction-set levels, such as "x86-64-v3". By default its highest.

    Returns
    -------
    pathlib.Path
        The cache's folder.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.warm_up("x86-64-v3")  # doctest: +SKIP
    """
    from numba.core.codegen import get_host_cpu_features

    from fastroc._kernels.cache import writable_folder

    levels, folder = levels_within(get_host_cpu_features()), writable_folder()
    settings = os.environ | {
        "NUMBA_CPU_NAME": levels[0] if level is None else choice("level", level, levels),
        "NUMBA_CPU_FEATURES": "",
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(Path(fastroc.__file__).parents[1]), *sys.path])
        ),
    }
    count = min(allowed_cpus(), _MOST_PROCESSES)

    def compile_part(part: int) -> None:
        # Numba fixes its processor when it starts, so another level needs another process.
        code = f"from {__name__} import exercise; exercise({part}, {count})"
        done = subprocess.run(
            [sys.executable, "-P", "-c", code], env=settings, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"compiling failed:\n{done.stderr}")

    with ThreadPoolExecutor(count) as pool:
        list(pool.map(compile_part, range(count)))
    return folder


def exercise(part: int, count: int) -> None:
    """Each process starts at another place, and finds what the others did in the cache."""
    calls = list(_calls())
    first = len(calls) * part // count
    for call in calls[first:] + calls[:first]:
        with contextlib.suppress(fastroc.InputError, MissingExtra):
            call()


def _calls() -> Iterator[Callable[[], object]]:
    """Every analysis in every design, of which some do not combine, and then every layout."""
    from scipy import sparse

    rng, rows = np.random.default_rng(0), np.arange(_ROWS)
    y, time = rows % 3 == 0, rng.exponential(size=_ROWS)
    X = rng.normal(size=(_ROWS, 20)) + np.outer(y, np.arange(20) / 5)
    X[:, 10:] = np.round(X[:, 10:]) * (rng.random((_ROWS, 10)) < np.geomspace(0.02, 1, 10))
    weights, units = rng.uniform(1, 2, _ROWS), rows // 6
    designs: list[dict[str, Any]] = [
        {},
        {"frequency": rows % 2 + 1},
        {"frequency": rows % 2 * 5000 + 1},
        {"frequency": rows % 2 * 50 + 1},
        {"sample_weight": weights},
        {"cluster": units},
        {"cluster": units, "sample_weight": weights},
        {"donor": units},
        {"strata": rows % 2},
        {"strata": rows // 3},
        {"strata": rows % 2, "cluster": units},
        {"strata": rows % 2, "sample_weight": weights},
        {"covariates": time},
    ]
    timed = fastroc.Survival(time, ~y)
    studies = [(y, design) for design in designs]
    outcomes = timed, fastroc.Survival(time, ~y, weighting="uno"), timed.at(1)
    studies += itertools.product(outcomes, [designs[at] for at in (0, 4, 5, 8)])
    for outcome, design in studies:
        yield from _analyses(outcome, X, design)
    gaps = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    for design, scores in itertools.product(designs, (X, sparse.csc_array(gaps))):
        options = design | {"effects": True, "nan_policy": "omit"}
        for more in {}, {"pairwise": True}, {"cutoff": "youden"}, {"n_resamples": 2}:
            yield partial(fastroc.screen_groups, rows % 4, scores, **options, **more)
        yield partial(fastroc.screen, y, scores, **options, n_resamples=2)
    yield partial(fastroc.multiclass_auc, rows % 3, X[:, :3].copy())
    yield partial(fastroc.auc_ci, y[:20], X[:20, 0].copy(), pvalue_method="exact")
    yield partial(
        fastroc.compare_independent,
        [(y, X[:, 0]), (y, X[:, 1])],
        method="venkatraman",
        n_resamples=2,
    )
    for dtype in np.float64, np.float32, np.int64:
        yield from _layouts(y, (X * 9).astype(dtype), weights)
    many, long = np.arange(LONG + 3) % 3 == 0, rng.normal(size=LONG + 3)
    for analysis in fastroc.auc, fastroc.auc_ci, fastroc.roc:
        yield partial(analysis, many, long)
    yield partial(fastroc.auc_ci, fastroc.Survival(np.abs(long), many), long)
    yield partial(fastroc.screen, many[: 2**15], long[: 2**15, None], n_permutations=2)


def _analyses(y: Any, X: Any, design: dict[str, Any]) -> Iterator[Callable[[], object]]:
    x, few = X[:, 1].copy(), {"n_resamples": 2}
    calls: list[tuple[Any, Any, dict[str, Any]]] = [
        (fastroc.auc, x, {"fpr_range": (0, 0.2)}),
        (fastroc.auc_ci, x, {}),
        (fastroc.roc, x, {}),
        (fastroc.band, x, {}),
        (fastroc.bootstrap, x, few),
        (fastroc.bootstrap, x, few | {"statistic": "sensitivity", "at": 0.9}),
        (fastroc.bootstrap, x, few | {"tpr_range": (0.8, 1)}),
        (fastroc.compare, X[:, :2].copy(), {}),
        (fastroc.compare, X[:, :2].copy(), few | {"method": "venkatraman"}),
        (fastroc.compare, X[:, :2].copy(), {"statistic": "ppv", "threshold": [0, 0]}),
        (fastroc.screen, X, few | {"fpr_range": (0, 0.2), "direction": "auto"}),
        (fastroc.screen, X, {"cutoff": "youden", "average_precision": True}),
        (fastroc.screen, X, {"n_permutations": 2}),
        (fastroc.select_best, X, few),
    ]
    if not design.keys() & {"donor", "strata", "covariates"}:
        calls += [(fastroc.cutoff, x, few), (fastroc.average_precision, x, {})]
        calls += [
            (fastroc.smooth, x, few | {"model": model})
            for model in ("semiparametric", "normal", "kernel", "hull")
        ]
    if "covariates" not in design:
        calls.append((fastroc.panel, X, {"cv": 2, "n_repeats": 1}))
    return (
        partial(analysis, y, scores, **design, **options) for analysis, scores, options in calls
    )


def _layouts(y: Any, X: Any, weights: Any) -> Iterator[Callable[[], object]]:
    """Frames give arrays in columns, and often ones that cannot be written to."""
    from scipy import sparse

    for scores, is_fixed in itertools.product(
        (X, np.asfortranarray(X), X[:, :-1], X[:, 0].copy(), X[:, 0]), (False, True)
    ):
        scores, classes = scores.view(), y.view()
        scores.flags.writeable = not is_fixed
        for outcomes in classes, classes.astype(np.int64):
            outcomes.flags.writeable = not is_fixed
            yield partial(fastroc.auc, outcomes, scores)
        yield partial(fastroc.screen, y, scores, effects=True)
        yield partial(fastroc.screen, y, scores, sample_weight=weights)
    for kind, index in itertools.product(
        (sparse.csc_array, sparse.csr_array), (np.int32, np.int64)
    ):
        matrix = kind(X)
        matrix.indices, matrix.indptr = matrix.indices.astype(index), matrix.indptr.astype(index)
        yield partial(fastroc.screen_groups, np.arange(_ROWS) % 4, matrix, effects=True)
