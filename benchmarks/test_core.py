import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import anndata
import illico
import MLstatkit
import numba_mwu
import numpy as np
import pytest
import rapidstats
import scors
import scranpy
from sklearn import metrics

import fastroc
from benchmarks.conftest import best_time
from benchmarks.data import awkward_forms, cohort


@pytest.mark.parametrize(("size", "target"), [(100, 1), (10**4, 2), (10**6, 5), (10**7, 10)])
def test_auc(race, size, target):
    y, x = cohort(size)
    assert fastroc.auc(y, x) == pytest.approx(scors.roc_auc(y, x))
    race.against(lambda: fastroc.auc(y, x), "scors", lambda: scors.roc_auc(y, x), target)


@pytest.mark.parametrize("size", [100, 3000, 10**5, 10**6])
@pytest.mark.parametrize("variant", ["plain", "ties", "weights", "range", "average precision"])
def test_variant(race, variant, size):
    y, x = cohort(size)
    x, weights = x.round(1) if variant == "ties" else x, np.random.default_rng(0).random(size)
    ours, peer = {
        "weights": (
            partial(fastroc.auc, sample_weight=weights),
            partial(scors.roc_auc, weights=weights),
        ),
        "range": (
            partial(fastroc.auc, fpr_range=(0, 0.1), scale="mcclish"),
            partial(scors.roc_auc, max_fpr=0.1),
        ),
        "average precision": (fastroc.average_precision, scors.average_precision),
    }.get(variant, (fastroc.auc, scors.roc_auc))
    assert ours(y, x) == pytest.approx(peer(y, x))
    race.against(lambda: ours(y, x), "scors", lambda: peer(y, x), 1 if size == 100 else 2)


def test_roc(race):
    y, x = cohort(10**6)
    assert np.allclose(fastroc.roc(y, x).tpr, metrics.roc_curve(y, x, drop_intermediate=False)[1])
    race.against(lambda: fastroc.roc(y, x), "scikit-learn", lambda: metrics.roc_curve(y, x), 10)


@pytest.mark.parametrize(("size", "most"), [(300, 12), (10**6, 1.5)])
def test_auc_ci(race, size, most):
    y, x = cohort(size)
    race.within(lambda: fastroc.auc_ci(y, x), "auc", lambda: fastroc.auc(y, x), most)


def test_compare(race):
    y, X = cohort(10**6, 2)
    a, b = X.T.copy()
    assert fastroc.compare(y, X, method="delong").pvalue == pytest.approx(
        MLstatkit.Delong_test(y, a, b)[1]
    )
    race.against(
        lambda: fastroc.compare(y, X), "MLstatkit", lambda: MLstatkit.Delong_test(y, a, b), 100
    )


def test_delong_of_ten(race):
    y, X = cohort(10**6, 10)
    two = X[:, :2].copy()
    race.within(lambda: fastroc.delong(y, X), "two markers", lambda: fastroc.delong(y, two), 5)


@pytest.mark.parametrize(
    ("size", "peer_resamples", "target"), [(10**3, 2000, 200), (10**5, 200, 300), (10**6, 50, 200)]
)
def test_bootstrap(race, size, peer_resamples, target):
    y, x = cohort(size)

    def peer(method):
        return rapidstats.Bootstrap(peer_resamples, sampling_method=method, chunksize=50).roc_auc(
            y, x
        )

    ours = fastroc.bootstrap(y, x)
    assert peer("poisson")[::2] == pytest.approx((ours.low, ours.high), abs=1.5 * ours.se)
    method = min(("poisson", "multinomial"), key=lambda method: best_time(lambda: peer(method)))
    race.against(
        lambda: fastroc.bootstrap(y, x),
        "rapidstats",
        lambda: peer(method),
        target,
        2000 / peer_resamples,
    )


def test_screen(race):
    y, X = cohort(1000, 20_000)

    def peer():
        return numba_mwu.mannwhitneyu_columns(X[y], X[~y])

    assert np.allclose(fastroc.screen(y, X).log10_pvalue, np.log10(peer().pvalue))
    race.against(lambda: fastroc.screen(y, X), "numba-mwu", peer, 10)


def test_screen_against_scranpy(race):
    y, X = cohort(1000, 20_000)
    others = ("group_mean", "group_detected", "cohens_d", "delta_mean", "delta_detected")
    only_auc = {f"compute_{name}": False for name in others}

    def peer():
        return scranpy.score_markers(X.T, y.astype(int), num_threads=2, **only_auc)

    assert np.allclose(fastroc.screen(y, X).auc, peer()["auc"][1]["mean"])
    race.against(lambda: fastroc.screen(y, X), "scranpy", peer, 5)


def test_screen_float32(race):
    y, X = cohort(1000, 20_000)
    cells = anndata.AnnData(X := X.astype(np.float32), obs={"group": np.where(y, "a", "b")})

    def peer():
        return illico.asymptotic_wilcoxon(cells, False, "group", n_threads=2)

    assert np.allclose(fastroc.screen(y, X).log10_pvalue, np.log10(peer().loc["a"]["p_value"]))
    race.against(lambda: fastroc.screen(y, X), "illico", peer, 7)


def test_screen_bootstrap(race):
    y, X = cohort(500, 20_000)
    race.within(
        lambda: fastroc.screen(y, X, n_resamples=2000), "screen", lambda: fastroc.screen(y, X), 50
    )


@pytest.mark.parametrize("form", awkward_forms())
@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ("auc_ci", (10**6,)),
        ("compare", (10**6, 2)),
        ("bootstrap", (10**5,)),
        ("screen", (1000, 20_000)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_form(race, call, shape, form):
    plain, function = cohort(*shape), getattr(fastroc, call)
    awkward = awkward_forms()[form](*plain)
    race.within(lambda: function(*awkward), "plain input", lambda: function(*plain), 1.5)


def run(code, **environment):
    data = "import numpy as np; y = np.arange(100) % 2; x = np.arange(100.0); "
    subprocess.run([sys.executable, "-c", data + code], check=True, env=os.environ | environment)


def test_new_process(race):
    peer = "from sklearn.metrics import roc_auc_score; roc_auc_score(y, x)"
    race.against(
        lambda: run("import fastroc; fastroc.auc_ci(y, x)"), "scikit-learn", lambda: run(peer), 1
    )


def test_new_process_with_an_empty_cache(race):
    def first_run():
        with tempfile.TemporaryDirectory() as folder:
            run("import fastroc; fastroc.auc_ci(y, x)", NUMBA_CACHE_DIR=folder)

    race.within(first_run, "a second", lambda: time.sleep(1), 10)
