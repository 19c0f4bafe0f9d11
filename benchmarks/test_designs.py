import time

import numpy as np
import pytest
from scipy import sparse

import fastroc
from benchmarks.data import cells, cohort

CALLS = {
    "partial area": lambda y, x: fastroc.bootstrap(y, x, fpr_range=(0, 0.1)),
    "point": lambda y, x: fastroc.bootstrap(y, x, "sensitivity", at=0.9),
    "pointwise band": lambda y, x: fastroc.band(y, x, simultaneous=False),
    "simultaneous band": fastroc.band,
}


@pytest.mark.parametrize("name", CALLS)
def test_resampled(race, name):
    y, x = cohort(10**5)
    race.within(lambda: CALLS[name](y, x), "bootstrap", lambda: fastroc.bootstrap(y, x), 1.5)


def test_paired_bootstrap(race):
    y, X = cohort(10**5, 2)
    x = X[:, 0].copy()
    race.within(
        lambda: fastroc.compare(y, X, method="bootstrap"),
        "bootstrap",
        lambda: fastroc.bootstrap(y, x),
        2.5,
    )


@pytest.mark.parametrize("design", ["frequency", "sample_weight", "cluster"])
@pytest.mark.parametrize(("method", "size"), [("auto", 10**6), ("bootstrap", 10**5)])
def test_compare_with(race, design, method, size):
    y, X = cohort(size, 2)
    rng = np.random.default_rng(0)
    values = {
        design: rng.integers(size // 5, size=size)
        if design == "cluster"
        else rng.integers(1, 4, size)
    }
    race.within(
        lambda: fastroc.compare(y, X, method=method, **values),
        "no design",
        lambda: fastroc.compare(y, X, method=method),
        3,
    )


def test_ten_times_the_markers_against_a_reference(race):
    y, X = cohort(1000, 10_000)
    few = X[:, :1000].copy()
    race.within(
        lambda: fastroc.compare(y, X, reference=0),
        "a tenth",
        lambda: fastroc.compare(y, few, reference=0),
        13,
    )


def test_a_billion_subjects(race):
    y, x, frequency = np.repeat([1, 0], 5), np.tile(np.arange(5), 2), np.full(10, 10**8)

    def analyse():
        return [call(y, x, frequency=frequency) for call in (fastroc.auc_ci, fastroc.bootstrap)]

    race.within(analyse, "a second", lambda: time.sleep(1), 1)


@pytest.mark.parametrize("kind", ["uniform", "counts"])
@pytest.mark.parametrize(
    "extra", ["sample_weight", "cluster", "donor", "strata", "fpr_range", "cutoff"]
)
def test_screen_groups_with(race, kind, extra):
    (labels, X), rng = cells(kind), np.random.default_rng(1)
    extras = {
        "sample_weight": rng.lognormal(size=len(labels)),
        "cluster": rng.integers(20, size=len(labels)),
        "strata": rng.integers(10, size=len(labels)),
        "donor": rng.integers(20, size=len(labels)),
        "fpr_range": (0, 0.2),
        "cutoff": "youden",
    }
    race.within(
        lambda: fastroc.screen_groups(labels, X, **{extra: extras[extra]}),
        "the plain call",
        lambda: fastroc.screen_groups(labels, X),
        3,
    )


@pytest.mark.parametrize("design", ["sample_weight", "cluster"])
def test_very_sparse_screen_with(race, design):
    rng = np.random.default_rng(0)
    X = sparse.random_array((10**5, 20_000), density=0.001, format="csc", rng=rng)
    y, values = rng.random(10**5) < 0.3, rng.integers(1, 20_000, 10**5)
    race.within(
        lambda: fastroc.screen(y, X, **{design: values}),
        "the plain call",
        lambda: fastroc.screen(y, X),
        3,
    )


def test_select_best_with_frequency(race):
    (y, X), copies = cohort(500, 2000), np.random.default_rng(0).integers(1, 4, 500)
    rows = y.repeat(copies), X.repeat(copies, axis=0)
    race.within(
        lambda: fastroc.select_best(y, X, frequency=copies),
        "repeated rows",
        lambda: fastroc.select_best(*rows),
        1,
    )


def test_multiclass_auc(race):
    y, X = cohort(10**5, 10)
    labels = np.arange(len(y)) % 10
    race.within(
        lambda: fastroc.multiclass_auc(labels, X), "delong", lambda: fastroc.delong(y, X), 2
    )


@pytest.mark.parametrize(("design", "most"), [("strata", 1.5), ("by", 2), ("covariates", 4)])
def test_screen_with(race, design, most):
    (y, X), rng = cohort(1000, 20_000), np.random.default_rng(0)
    values = rng.normal(size=(1000, 3)) if design == "covariates" else rng.integers(10, size=1000)
    ours = {design: values}
    race.within(
        lambda: fastroc.screen(y, X, **ours), "the plain call", lambda: fastroc.screen(y, X), most
    )


@pytest.mark.parametrize("size", [2, 5])
def test_screen_with_matched_sets_of(race, size):
    X, rows = cohort(size * 10**5, 40)[1], np.arange(size * 10**5)
    y, sets = rows % size == 0, rows // size
    race.within(
        lambda: fastroc.screen(y, X, strata=sets),
        "the plain call",
        lambda: fastroc.screen(y, X),
        1.5,
    )
