"""How long Ctrl-C can wait: the longest time in which a call runs no signal handler."""

import contextlib
import signal
import time

import numpy as np
import pytest
from scipy import sparse

import fastroc
from benchmarks.conftest import ROWS
from benchmarks.data import cohort

# A call that lasts longer is interrupted.
SECONDS = 6
MANY = {"n_resamples": 10**6}


def one(call, *arguments, **options):
    return lambda y, X, **more: call(y, X[:, 0], *arguments, **options, **more)


def every(call, **options):
    return lambda y, X, **more: call(y, X, **options, **more)


def with_design(call, name, most):
    return lambda y, X, **more: call(y, X, **{name: np.arange(len(y)) % most + 1}, **more)


def halves(y, X, **more):
    return fastroc.compare_independent([(y, X[:, 0]), (y, X[:, 1])], **more)


def groups(y, X, **more):
    return fastroc.screen_groups(np.arange(len(y)) % 500, X, **more)


LONG_CALLS = {
    "auc": ((10**8, 1), one(fastroc.auc)),
    "auc_ci": ((10**8, 1), one(fastroc.auc_ci)),
    "auc_ci, weights": ((3 * 10**7, 1), with_design(fastroc.auc_ci, "sample_weight", 5)),
    "auc_ci, clusters": ((3 * 10**7, 1), with_design(fastroc.auc_ci, "cluster", 10**6)),
    "exact tests": ((200, 1000), every(fastroc.screen, pvalue_method="exact")),
    "exact test": ((250, 1), one(fastroc.auc_ci, pvalue_method="exact")),
    "roc": ((10**8, 1), one(fastroc.roc)),
    "cutoff": ((10**8, 1), one(fastroc.cutoff)),
    "cutoff, resamples": ((10**7, 1), one(fastroc.cutoff, **MANY)),
    "bootstrap": ((3 * 10**7, 1), one(fastroc.bootstrap)),
    "bootstrap, resamples": ((100, 1), one(fastroc.bootstrap, n_resamples=10**7)),
    "bootstrap, frequency": ((10**6, 1), with_design(fastroc.bootstrap, "frequency", 10**4)),
    "band": ((10**7, 1), one(fastroc.band, simultaneous=False)),
    "smooth": ((3 * 10**7, 1), one(fastroc.smooth)),
    "smooth, kernel": ((3 * 10**7, 1), one(fastroc.smooth, "kernel", **MANY)),
    "compare": ((3 * 10**7, 2), every(fastroc.compare)),
    "compare, all pairs": ((1000, 4000), every(fastroc.compare)),
    "compare, Venkatraman": ((10**7, 2), every(fastroc.compare, method="venkatraman")),
    "compare_independent": ((3 * 10**7, 2), halves),
    "delong": ((20_000, 8000), every(fastroc.delong)),
    "screen": ((100, 2 * 10**6), every(fastroc.screen)),
    "screen, resamples": ((1000, 20_000), every(fastroc.screen, **MANY)),
    "screen, permutations": ((10**6, 20), every(fastroc.screen, n_permutations=10**4)),
    "screen, CSR": ((10**5, 1000), every(fastroc.screen)),
    "screen_groups": ((10**4, 20_000), groups),
    "select_best": ((10**6, 20), every(fastroc.select_best)),
}


def longest_wait(call):
    heard = [time.perf_counter()]

    def hear(*_):
        heard.append(time.perf_counter())
        if heard[-1] > heard[0] + SECONDS:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, hear)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    return np.diff([*heard, time.perf_counter()]).max()


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c(name):
    shape, call = LONG_CALLS[name]
    y, X = cohort(*shape)
    X = sparse.csr_array(X) if "CSR" in name else X
    wait = max(longest_wait(lambda n=n: call(y, X, workers=n)) for n in (1, 2))
    task = f"Ctrl-C in {name}, {shape[0]:,} × {shape[1]:,}"
    ROWS.append([task, f"{wait * 1e3:,.0f}", "", "", "≤ 1 s" + " (missed)" * bool(wait > 1)])
