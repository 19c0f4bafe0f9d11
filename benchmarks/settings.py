"""The studies that the simulations draw."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special, stats

from benchmarks.populations import SHAPES, outcomes, population
from tests.naive import cluster_df


@dataclass(frozen=True)
class Independent:
    shape: str
    auc: float
    m: int
    n: int

    least_coverage = 0.92

    def __str__(self):
        return f"{self.shape}, AUC {self.auc}, {self.m} + {self.n}"

    @property
    def truth(self):
        return population(self.shape, self.auc)

    @property
    def rival(self):
        return population(self.shape, self.auc - 0.1 if self.auc > 0.5 else 0.6)

    @cached_property
    def y(self):
        return outcomes(self.m, self.n)

    @property
    def is_large(self):
        return min(self.m, self.n) >= 50 and self.auc <= 0.9

    @property
    def widest(self):
        """The target for relative width, if there is one."""
        if self.auc > 0.9 or min(self.m, self.n) < 25:
            return None
        return 1.2 if self.is_large else 1.4

    def design(self, rng):
        return {}

    def latent(self, rng):
        return rng.standard_normal(len(self.y))

    def draw(self, rng, *populations):
        """A column from each population, with a latent correlation of 0.5."""
        shared = self.latent(rng)
        columns = [
            each.scores(self.y, (shared + self.latent(rng)) / 2**0.5) for each in populations
        ]
        return np.column_stack(columns)


class Weighted(Independent):
    @property
    def widest(self):
        # Such weights leave 70% of the subjects' worth.
        return super().widest and (
            1.2 if min(self.m, self.n) > 70 else 1.4 if self.is_large else None
        )

    def design(self, rng):
        return {"sample_weight": rng.lognormal(0, 0.6, len(self.y))}


@dataclass(frozen=True)
class Clustered(Independent):
    """`m` clusters of `n` rows on average. Half of a mixed cluster's effect is each class's own."""

    is_mixed: bool
    is_equal: bool
    correlation: float

    def __str__(self):
        kind = ("equal" if self.is_equal else "unequal") + (
            " mixed" if self.is_mixed else " one-class"
        )
        return (
            f"AUC {self.auc}, {self.m} {kind} clusters of {self.n}, correlation {self.correlation}"
        )

    @property
    def least_coverage(self):
        return 0.88 if self.m < 10 else 0.92

    @cached_property
    def cluster(self):
        sizes = np.exp(
            0.8 * (not self.is_equal) * special.ndtri((np.arange(self.m) + 0.5) / self.m)
        )
        return np.repeat(
            np.arange(self.m), np.ceil(sizes / sizes.mean() * self.n - 1e-9).astype(int)
        )

    @cached_property
    def y(self):
        return (np.arange(len(self.cluster)) if self.is_mixed else self.cluster) % 2 == 0

    @property
    def is_large(self):
        return self.m >= 20

    @cached_property
    def widest(self):
        shares = (np.bincount(self.cluster, own) / own.sum() for own in (self.y, ~self.y))
        return 1.2 * stats.t.ppf(0.975, cluster_df(*shares)) / 1.96

    def design(self, rng):
        return {"cluster": self.cluster}

    def latent(self, rng):
        shared, own = rng.standard_normal(self.m), rng.standard_normal((self.m, 2))
        effect = (shared[self.cluster] + own[self.cluster, self.y * 1]) / 2**0.5
        return self.correlation**0.5 * effect + (1 - self.correlation) ** 0.5 * super().latent(rng)


@dataclass(frozen=True)
class Stratified(Independent):
    """`count` strata of `m` cases and `n` controls, or if `is_lopsided` every other the reverse."""

    count: int
    is_lopsided: bool = False

    def __str__(self):
        return f"{super().__str__()} in each of {self.count} strata"

    @cached_property
    def y(self):
        own = outcomes(self.m, self.n)
        return np.concatenate(
            [own ^ (self.is_lopsided and at % 2 == 1) for at in range(self.count)]
        )

    @property
    def is_large(self):
        return min(self.m, self.n) * self.count >= 50 and self.auc <= 0.9

    @property
    def widest(self):
        return Independent(self.shape, self.auc, self.y.sum(), (~self.y).sum()).widest

    def design(self, rng):
        return {"strata": np.arange(len(self.y)) // (self.m + self.n)}

    def draw(self, rng, *populations):
        return super().draw(rng, *populations) + self.design(rng)["strata"][:, None]


@dataclass(frozen=True)
class StratifiedClusters(Stratified):
    """Each subject gives three rows, with a correlation of 0.5."""

    @cached_property
    def y(self):
        return np.tile(outcomes(self.m, self.n), self.count).repeat(3)

    widest = None

    def design(self, rng):
        subject = np.arange(len(self.y)) // 3
        return {"strata": subject // (self.m + self.n), "cluster": subject}

    def latent(self, rng):
        return (rng.standard_normal(len(self.y) // 3).repeat(3) + super().latent(rng)) / 2**0.5


class Confounded(Independent):
    """Three covariates add to the scores, and cases are a standard deviation higher on one."""

    def draw(self, rng, *populations):
        covariates = rng.standard_normal((len(self.y), 3)) + np.outer(self.y, [1, 0, 0])
        vars(self)["covariates"] = covariates
        return super().draw(rng, *populations) + covariates.sum(axis=1, keepdims=True)

    def design(self, rng):
        return {"covariates": self.covariates}


def _independent(kind, shapes, aucs, sizes):
    return [kind(shape, auc, *size) for shape, auc, size in itertools.product(shapes, aucs, sizes)]


_AUCS, _BOTH = (0.5, 0.75, 0.9), (True, False)
_SIZES = (10, 10), (10, 200), (25, 25), (50, 50), (200, 30), (400, 400)
INDEPENDENT = _independent(Independent, SHAPES, (*_AUCS, 0.99), _SIZES)
WEIGHTED = _independent(Weighted, SHAPES[:2] + SHAPES[4:], _AUCS, _SIZES[::3] + _SIZES[4:])
CLUSTERED = [
    Clustered("equal", auc, *each)
    for auc in _AUCS
    for each in [
        *itertools.product((4, 8, 20, 40), [50], _BOTH, _BOTH, (0, 0.2)),
        *itertools.product((20, 100), [3], _BOTH, [False], [0.5]),
    ]
]
_STRATA = (
    (1, 1, 15),
    (1, 1, 40),
    (1, 4, 100),
    (2, 3, 30),
    (3, 20, 8, True),
    (10, 20, 5),
    (50, 50, 4),
)
STRATIFIED = _independent(Stratified, SHAPES[:2] + SHAPES[4:5], _AUCS, _STRATA)
STRATIFIED_CLUSTERS = _independent(StratifiedClusters, SHAPES[:1], _AUCS, _STRATA[1:6])
CONFOUNDED = _independent(Confounded, SHAPES[:4], _AUCS, _SIZES[1:])
