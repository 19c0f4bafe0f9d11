import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc._engine.permutations import Permutations
from fastroc._engine.threads import Threads
from fastroc._input.reading import read_study
from tests.samples import A, Y, close, each_kind, samples


def shuffled_outcomes(y, count, **options):
    """The permutations × rows outcomes that seed 0 gives."""
    cohort = read_study(y, np.zeros(len(y)), options).cohort
    drawn = Permutations(cohort, count, 0, 0, Threads(1, False))
    bits = np.hstack(drawn._tiles[:, :, None] >> np.arange(64, dtype=np.uint64) & 1).T[:count]
    by_slot = bits if drawn._unit_of_slot is None else bits[:, drawn._unit_of_slot]
    return by_slot[:, np.argsort(cohort.order)].astype(float)


def step_down(y, X, outcomes, alternative, cluster=None):
    ranks = stats.rankdata(X, axis=0, nan_policy="omit")
    ranks = np.nan_to_num(ranks - np.nanmean(ranks, axis=0))
    units = ranks if cluster is None else (cluster == np.unique(cluster)[:, None]) @ ranks
    sums = np.vstack([y, outcomes]) @ ranks / np.maximum(np.linalg.norm(units, axis=0), 1e-9)
    observed, *permuted = np.maximum(
        {"two-sided": abs(sums), "greater": sums, "less": -sums}[alternative], 0
    )
    beaten = [
        np.sum(np.max(np.array(permuted)[:, observed <= t + 1e-9], axis=1) >= t - 1e-9)
        for t in observed
    ]
    return [(1 + max(np.array(beaten)[observed >= t])) / (1 + len(outcomes)) for t in observed]


@each_kind
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_matches_the_naive_step_down(kind, alternative):
    for rng, y, X in samples(kind, count=3, n_markers=12, least=8, sizes=(20, 80)):
        X[:, 4:], X[0, 1] = rng.permutation(X[:, 4:]), np.nan
        for cluster in None, rng.integers(12, size=len(y)) * 2 + y:
            options = {"alternative": alternative, "cluster": cluster, "nan_policy": "omit"}
            table = fastroc.screen(y, X, n_permutations=150, rng=0, **options)
            assert table.fwer_pvalue == close(
                step_down(y, X, shuffled_outcomes(y, 150, cluster=cluster), alternative, cluster)
            )


@pytest.mark.parametrize("size", [3000, 40_000])
def test_many_blocks_give_the_naive_answer(size):
    rng, y = np.random.default_rng(1), np.arange(size) % 2
    X = (
        rng.normal(size=(size, 400_000 // size))
        + y[:, None] * rng.random(400_000 // size) * 8 / size**0.5
    )
    table = fastroc.screen(y, X, n_permutations=100, rng=0)
    assert table.fwer_pvalue == close(step_down(y, X, shuffled_outcomes(y, 100), "two-sided"))


def test_every_subset_is_equally_likely():
    outcomes = shuffled_outcomes(np.arange(6) < 3, 20_000)
    counts = np.unique(outcomes, axis=0, return_counts=True)[1]
    assert len(counts) == 20
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("options", [{"sample_weight": A}, {"cluster": np.arange(12) % 6}])
def test_rows_that_cannot_be_exchanged(options):
    with pytest.raises(ValueError, match="`n_permutations`"):
        fastroc.screen(Y, A, n_permutations=100, **options)
