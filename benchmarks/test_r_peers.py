"""Against R's packages, each timed inside R so that neither its start nor the transfer counts."""

import shutil
import subprocess

import numpy as np
import pytest

import fastroc
from benchmarks.data import cohort

CURVE = "pROC::roc(y, X[, {}], levels = 0:1, direction = '<')"
FIRST, SECOND = CURVE.format(1), CURVE.format(2)
CUTPOINTR = (
    "cutpointr::cutpointr(X[, 1], y, pos_class = 1, direction = '>=', silent = TRUE, "
    "metric = cutpointr::youden, boot_runs = {})$optimal_cutpoint"
)

# The shape, our call, a number from its result, R's code for it, and R's share of the work.
TASKS = {
    "auc_ci": ((10**6,), fastroc.auc_ci, "low", f"pROC::ci.auc({FIRST})[1]", 1),
    "compare": (
        (10**6, 2),
        lambda y, X: fastroc.compare(y, X).pairs,
        "statistic",
        f"pROC::roc.test({FIRST}, {SECOND})$statistic",
        1,
    ),
    "bootstrap": (
        (10**5,),
        fastroc.bootstrap,
        "estimate",
        f"pROC::ci.auc({FIRST}, method = 'bootstrap', boot.n = 200, progress = 'none')[2]",
        0.1,
    ),
    "venkatraman": (
        (2000, 2),
        lambda y, X: fastroc.compare(y, X, method="venkatraman").pairs,
        "statistic",
        f"pROC::roc.test({FIRST}, {SECOND}, method = 'venkatraman', boot.n = 200, "
        "progress = 'none')$statistic",
        0.1,
    ),
    "cutoff": ((10**6,), fastroc.cutoff, "threshold", CUTPOINTR.format(0), 1),
    "cutoff with resamples": (
        (10**4,),
        lambda y, x: fastroc.cutoff(y, x, n_resamples=2000),
        "threshold",
        CUTPOINTR.format(200),
        0.1,
    ),
    "screen with partial area": (
        (1000, 20_000),
        lambda y, X: fastroc.screen(y, X, fpr_range=(0, 0.1)),
        "auc",
        "genefilter::rowpAUCs(t(X[, 1:2000]), factor(y), p = 0.1)@AUC[1]",
        0.1,
    ),
}


def in_r(code, y, X, folder):
    """The value of some code, and the least time of two runs."""
    package, path = code.partition(":")[0], folder / "data"
    np.column_stack([y, X]).T.tofile(path)
    script = f"""
    if (!requireNamespace('{package}', quietly = TRUE)) quit(status = 3)
    data <- matrix(readBin('{path}', 'double', {y.size + X.size}), {len(y)})
    y <- data[, 1]; X <- data[, -1, drop = FALSE]
    run <- function() system.time(value <<- {code})[['elapsed']]
    seconds <- min(run(), run())
    cat(format(value, digits = 15), seconds)
    """
    done = shutil.which("Rscript") and subprocess.run(
        ["Rscript", "-"], input=script, capture_output=True, text=True, check=False
    )
    if not done or done.returncode == 3:
        pytest.skip(f"needs R with {package}")
    assert done.returncode == 0, done.stderr
    return package, *map(float, done.stdout.split())


@pytest.mark.parametrize("name", TASKS)
def test_r(race, tmp_path, name):
    shape, call, field, code, share = TASKS[name]
    y, X = cohort(*shape)
    package, value, seconds = in_r(code, y, X, tmp_path)
    assert np.ravel(getattr(call(y, X), field))[0] == pytest.approx(value, rel=1e-3)
    race.against_time(lambda: call(y, X), package, seconds / share, 2)
