"""Small worked examples, and seeded samples built to find faults."""

import numpy as np
import pytest

Y = np.array([1] * 6 + [0] * 6)
A = np.array([3, 5, 6, 8, 9, 9, 1, 2, 3, 4, 5, 7])
B = np.array([2, 7, 4, 5, 3, 8, 3, 1, 6, 4, 2, 5])
C = np.array([1, 4, 2, 6, 3, 5, 2, 5, 1, 6, 4, 3.5])

KINDS = "normal", "ratings", "rounded", "adjacent", "extremes", "zeros", "signed", "separated"
each_kind = pytest.mark.parametrize("kind", KINDS)


def classes(cases, controls):
    return np.array([1] * len(cases) + [0] * len(controls)), np.array([*cases, *controls], float)


def outcomes(rng, size, least=2):
    return rng.permutation(size) < rng.integers(least, size - least + 1)


def scores(rng, y, kind):
    x = rng.normal(size=len(y)) + y
    extremes = [-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.inf]
    return {
        "normal": x,
        "ratings": np.clip(np.round(x), -1, 2),
        "rounded": np.round(x, 1),
        "adjacent": rng.choice([-1, 1], len(y)) * (1 + np.round(abs(x) * 30) * 2.0**-52),
        "extremes": rng.choice(extremes, len(y)),
        "zeros": np.maximum(x - 1.2, 0),
        "signed": np.round(x) * (rng.random(len(y)) < 0.4),
        "separated": x + 100 * y,
    }[kind]


def samples(kind, count=12, n_markers=None, least=2, sizes=(5, 200)):
    """Yield (rng, y, scores), with one marker or else `n_markers` columns."""
    rng = np.random.default_rng(KINDS.index(kind))
    for _ in range(count):
        y = outcomes(rng, int(np.exp(rng.uniform(*np.log(sizes)))), least)
        X = np.column_stack([scores(rng, y, kind) for _ in range(n_markers or 1)])
        yield rng, y, X if n_markers else X[:, 0]


class _Each(list):
    __array_ufunc__ = None

    def __eq__(self, actual):
        return list(actual) == list(self)


def close(expected, tolerance=1e-12):
    if isinstance(expected, str):
        return expected
    if isinstance(expected, dict):
        return {name: close(value, tolerance) for name, value in expected.items()}
    if isinstance(expected, list | tuple):
        return _Each(close(value, tolerance) for value in expected)
    return pytest.approx(expected, rel=tolerance * 100, abs=tolerance, nan_ok=True)
