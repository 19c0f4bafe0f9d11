import numpy as np
import pytest

import fastroc
from benchmarks.data import cohort


@pytest.mark.parametrize("name", ["semiparametric", "normal", "log", "box-cox", "kernel", "hull"])
def test_smooth(race, name):
    y, x = cohort(10**6)
    options = {"model": name}
    if name in ("log", "box-cox"):
        x, options = np.exp(x), {"model": "normal", "transform": name}
    race.within(lambda: fastroc.smooth(y, x, **options), "roc", lambda: fastroc.roc(y, x), 20)
