"""Simulated studies for panels, and the trials of their rows in the table of error rates."""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

import fastroc


@dataclass(frozen=True)
class Screened:
    """Independent normal markers, of which the first have the `effects`. Two in five are cases."""

    size: int
    n_markers: int
    effects: tuple[float, ...]

    least_coverage, widest = 0.92, 1.4

    def __str__(self):
        return f"{self.size} subjects, {self.n_markers} markers, {len(self.effects)} of them true"

    @property
    def shifts(self):
        """The last is the baseline's."""
        return np.r_[self.effects, np.zeros(self.n_markers - len(self.effects)), 1]

    def draw(self, rng, size):
        y = np.arange(size) < 0.4 * size
        return y, rng.normal(size=(size, self.n_markers + 1)) + np.outer(y, self.shifts)


@cache
def _truth(s, has_baseline):
    """The mean true AUC of the procedure, trained on four fifths of a study."""
    rng, aucs = np.random.default_rng(0), []
    for _ in range(1000):
        y, X = s.draw(rng, s.size * 4 // 5)
        chosen = [*np.argsort(-np.abs(fastroc.auc(y, X[:, :-1]) - 0.5))[:5], *[-1] * has_baseline]
        spread = X[:, chosen].std(axis=0)
        slopes = LogisticRegression().fit(X[:, chosen] / spread, y).coef_[0] / spread
        aucs.append(special.ndtr(slopes @ s.shifts[chosen] / np.sqrt(2 * slopes @ slopes)))
    return np.mean(aucs)


def _auc(s, rng):
    y, X = s.draw(rng, s.size)
    result = fastroc.panel(y, X[:, :-1], rng=rng)
    return result.auc, result.low, result.high, _truth(s, False)


def _added(s, rng):
    y, X = s.draw(rng, s.size)
    added = fastroc.panel(y, X[:, :-1], baseline=X[:, -1], rng=rng).added_auc
    return added.estimate, added.low, added.high, _truth(s, True) - special.ndtr(0.5**0.5)


_SHAPES, _EFFECTS = ((60, 300), (120, 12), (300, 300)), ((), (0.5,) * 5, (0.9,) * 3)
_SETTINGS = [Screened(*shape, effects) for shape, effects in itertools.product(_SHAPES, _EFFECTS)]
INTERVALS = {"`panel`": (_auc, _SETTINGS), "`panel`, added AUC": (_added, _SETTINGS)}
