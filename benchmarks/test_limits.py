"""Ten times the usual sizes, and inputs that defeat shortcuts, against the cost of sorting them."""

import numpy as np
import pytest

import fastroc
from benchmarks.data import cohort


def one_case(size):
    x = cohort(size)[1]
    return np.arange(size) == x.argmax(), x


def last_bits(size, *n_markers):
    y, X = cohort(size, *n_markers)
    return y, 1 + np.rint(X * 1e5) * 2.0**-52


HARD = {
    "auc of 1e8": (fastroc.auc, lambda: cohort(10**8)),
    "auc_ci of 1e8": (fastroc.auc_ci, lambda: cohort(10**8)),
    "auc_ci of 1e7 equal": (fastroc.auc_ci, lambda: (cohort(10**7)[0], np.ones(10**7))),
    "auc_ci of 1e7 in last bits": (fastroc.auc_ci, lambda: last_bits(10**7)),
    "compare of 2 x 1e7 in last bits": (fastroc.compare, lambda: last_bits(10**7, 2)),
    "auc_ci of one case in 1e7": (fastroc.auc_ci, lambda: one_case(10**7)),
    "screen of 10 x 1e6": (fastroc.screen, lambda: cohort(10, 10**6)),
    "screen of 1e6 x 3": (fastroc.screen, lambda: cohort(10**6, 3)),
}


@pytest.mark.parametrize("name", HARD)
def test_hard(race, name):
    call, make = HARD[name]
    y, X = make()
    untied = np.random.default_rng(0).random(X.shape[::-1])
    race.within(lambda: call(y, X), "a sort", lambda: np.sort(untied), None)


def test_bootstrap_of_rare_cases(race):
    plain, rare = cohort(10**6), cohort(10**6, prevalence=1e-4)
    race.within(
        lambda: fastroc.bootstrap(*rare), "equal classes", lambda: fastroc.bootstrap(*plain), 1
    )
