import fast_cindex
import numpy as np
import pytest
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

import fastroc


def study(size, n_markers=1):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(size, n_markers))
    onset, contact = rng.exponential(np.exp(-X[:, 0])), rng.exponential(2, size)
    return np.minimum(onset, contact), onset <= contact, X


@pytest.mark.parametrize(
    ("shape", "least"), [((10**6, 1), 4), ((1000, 20_000), 15)], ids=["one", "screen"]
)
def test_c_index(race, shape, least):
    time, event, X = study(*shape)
    y, some = fastroc.Survival(time, event), -X[:, :500].T.copy()

    def peer():
        return [fast_cindex.cindex(time, x, event) for x in some]

    assert np.allclose(fastroc.auc(y, X[:, :500]), np.ravel(peer()))
    call = fastroc.screen if len(some) > 1 else fastroc.auc_ci
    race.against(lambda: call(y, X), "fast-cindex", peer, least, shape[1] / len(some))


@pytest.mark.parametrize(
    ("shape", "least"), [((10**6, 1), 30), ((1000, 20_000), 150)], ids=["one", "screen"]
)
def test_horizon(race, shape, least):
    time, event, X = study(*shape)
    y, records, some = (
        fastroc.Survival(time, event).at(1),
        Surv.from_arrays(event, time),
        X[:, :50].T.copy(),
    )

    def peer():
        return [cumulative_dynamic_auc(records, records, x, 1.0)[0][0] for x in some]

    assert np.allclose(fastroc.auc(y, X[:, :50]), peer())
    call = fastroc.screen if len(some) > 1 else fastroc.auc_ci
    race.against(lambda: call(y, X), "scikit-survival", peer, least, shape[1] / len(some))


@pytest.mark.parametrize(("estimand", "most"), [("harrell", 5), ("uno", 5), ("horizon", 3)])
def test_screen_by(race, estimand, most):
    time, event, X = study(1000, 20_000)
    y = fastroc.Survival(time, event, weighting="uno" if estimand == "uno" else "harrell")
    y = y.at(1) if estimand == "horizon" else y
    race.within(
        lambda: fastroc.screen(y, X), "the plain call", lambda: fastroc.screen(event, X), most
    )
