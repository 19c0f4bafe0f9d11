import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc._engine.designs import design_of
from fastroc._engine.resampling import Resamples
from fastroc._engine.threads import Threads
from fastroc._input.reading import read_study
from tests import naive
from tests.samples import close, samples


@pytest.mark.parametrize("kind", ["normal", "ratings"])
@pytest.mark.parametrize("direction", ["higher", "auto"])
def test_matches_choosing_in_each_resample(kind, direction):
    rng, y, X = next(samples(kind, n_markers=6, least=15, sizes=(40, 41)))
    X[:, 1], X[:, 2], X[:, 3] = X[:, 0], -X[:, 2], rng.permutation(X[:, 3])
    cohort = read_study(y, X, {}).cohort
    tile = Resamples(design_of(cohort).sampler(), 64, 0, Threads(1, False)).tiles(range(1))[0]
    counts = tile[np.argsort(cohort.order)].T
    inside, outside = (
        np.array([[naive.auc(y, x, w) for x in X.T] for w in each])
        for each in (counts, counts == 0)
    )
    flip = (inside < 0.5) & (direction == "auto")
    chosen, scored = np.where(flip, 1 - inside, inside), np.where(flip, 1 - outside, outside)
    wins = chosen == chosen.max(axis=1, keepdims=True)
    shares = wins / wins.sum(axis=1, keepdims=True)

    result = fastroc.select_best(y, X, n_resamples=64, rng=0, direction=direction)
    assert result.win_rate == close(shares.mean(axis=0))
    assert result.out_of_bag_auc == close(np.sum(shares * scored) / 64)
    assert result.auc == close(fastroc.screen(y, X, direction=direction).auc)
    assert (result.best, result.apparent_auc) == (result.auc.argmax(), result.auc.max())
    if direction == "higher":
        inside, auc = np.arcsin(inside**0.5), np.arcsin(result.auc**0.5)
        errors, least = inside - auc, 0.6 * ((1 / y.sum() + 1 / (~y).sum()) / 12) ** 0.5
        spread = np.maximum(np.mean(errors**2, axis=0) ** 0.5, least)
        lead = (errors / spread).max(axis=1) * spread[auc.argmax()]
        allowance = np.quantile(lead[:, None] - errors, 0.95, axis=0, method="inverted_cdf")
        size = min(y.sum(), (~y).sum())
        allowance *= stats.t.ppf(0.95, size - 1) / stats.norm.ppf(0.95) * (size / (size - 1)) ** 0.5
        assert result.contenders.tolist() == (auc.max() - auc <= allowance).tolist()


@pytest.mark.parametrize("design", [None, "frequency", "cluster"])
def test_the_winner_among_noise_is_not_overrated(design):
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    options = {
        "cluster": {"cluster": np.arange(100) // 4},
        "frequency": {"frequency": np.ones(100)},
    }.get(design, {})
    results = [
        fastroc.select_best(y, rng.normal(size=(100, 600)), n_resamples=128, rng=rng, **options)
        for _ in range(30)
    ]
    assert np.mean([result.apparent_auc for result in results]) > 0.66
    assert np.mean([result.out_of_bag_auc for result in results]) == pytest.approx(0.5, abs=0.02)
    assert results[0].win_rate.sum() == close(1)


def test_a_marker_that_is_nearly_all_missing_does_not_compete():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = np.c_[np.r_[0, 1, 0, 1, np.full(196, np.nan)], rng.normal(y), rng.normal(y / 4)]
    X[:50, 1] = np.nan
    result = fastroc.select_best(y, X, nan_policy="omit", rng=0)
    assert (result.best, result.win_rate[0], result.contenders[0]) == (1, 0, False)
    assert np.isnan(result.auc[0])
