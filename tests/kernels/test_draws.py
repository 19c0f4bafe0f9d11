import itertools

import numpy as np
import pytest
from scipy import stats

from fastroc._kernels import draws
from fastroc._kernels.lanes import LANES


def resamples(strata, n_tiles, seed=0):
    """Units × resamples counts."""
    rng = np.random.default_rng(seed)
    tiles = np.empty((n_tiles, strata[-1], LANES), np.uint8)
    for tile in tiles:
        words = rng.integers(2**64, size=4 * draws.STREAMS + 4, dtype=np.uint64)
        sizes = np.repeat(np.diff(strata)[:, None], LANES, axis=1)
        draws.draw_tile(np.array(strata), sizes, words, np.empty(LANES, np.int64), tile)
    return np.hstack(tiles)


def test_generator_is_numpys_sfc64():
    generator = np.random.SFC64(1)
    state = tuple(generator.state["state"]["state"])
    for expected in generator.random_raw(5):
        word, state = draws.sfc64(tuple(map(np.uint64, state)))
        assert word == expected


@pytest.mark.parametrize("size", [4, 16, 60])
def test_leading_counts_follow_the_multinomial_law(size):
    counts = resamples([0, size], 4000)[:3].astype(int)
    cells = [cell for cell in itertools.product(range(4), repeat=3) if sum(cell) <= size]
    law = stats.multinomial(size, [1 / size] * 3 + [1 - 3 / size])
    expected = np.array([law.pmf([*cell, size - sum(cell)]) for cell in cells]) * counts.shape[1]
    observed = np.array([np.sum((cell == counts.T).all(axis=1)) for cell in cells])
    rest = counts.shape[1] - observed.sum(), counts.shape[1] - expected.sum()
    assert stats.chisquare([*observed, rest[0]], [*expected, rest[1]]).pvalue > 0.001


def test_large_strata_keep_their_size_and_their_rare_counts():
    counts = resamples([0, 20_000, 20_000, 20_001], 60)
    assert (counts[:-1].sum(axis=0) == 20_000).all()
    assert (counts[-1] == 1).all()
    observed = np.bincount(np.minimum(counts[:-1].ravel(), 9))
    law = stats.binom(20_000, 1 / 20_000)
    assert (
        stats.chisquare(observed, observed.sum() * np.r_[law.pmf(range(9)), law.sf(8)]).pvalue
        > 0.001
    )
    assert np.abs(np.corrcoef(counts[:, :128].T) - np.eye(128)).max() < 5 / 20_000**0.5
