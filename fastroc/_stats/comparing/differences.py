"""Tests and intervals for differences between estimates, in pairs and jointly."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.covariance import products, sum_squares
from fastroc._engine.estimates import misranked, satterthwaite
from fastroc._engine.influences import Influences
from fastroc._engine.threads import Threads
from fastroc._input.options import Confidence
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import FEW
from fastroc._stats.auc_ci import TOO_FEW
from fastroc._stats.intervals import critical_values
from fastroc._stats.pvalues import log_t_pvalues
from fastroc._stats.result import OK, Record, first_reason, record

# The joint test costs the cube of the markers.
MAX_JOINT_MARKERS = 500
# A marker that misranks fewer subjects than this gets a floor under its differences' variances.
VERY_FEW = 2
# The level at which the pull of unseen subjects is turned into a variance.
PULL_LEVEL = Confidence(0.95, "two-sided")
# Relative to the variances that it comes from, a smaller one is rounding error.
_ROUNDING = 1e-24
_NO_VARIANCE = "no test: the difference is not zero but its variance is"


@documented
@record
class Joint(Record):
    """The test that all markers of a `Comparison` are equal.

    Attributes
    ----------
    statistic, df, denominator_df : float
        F with its degrees of freedom, or χ² if the denominator's are infinite.
    pvalue : float
        The p-value.

    Examples
    --------
    {study}
    >>> fastroc.compare(y, X).joint.df
    2
    """

    statistic: float = np.nan
    df: int = 0
    denominator_df: float = np.nan
    pvalue: float = np.nan
    status: str = OK


class Differences:
    """The differences between raw estimates of a statistic, given their influences.

    Those are overwritten with their differences from the `base` estimate's, so that shared error
    cancels exactly. `pulls` are (down, up) × estimates, from `unseen_pulls`.
    """

    def __init__(
        self,
        statistic: Statistic,
        influences: Influences,
        base: int,
        threads: Threads,
        pulls: Array | None = None,
    ) -> None:
        self.statistic, self.base, self.threads = statistic, base, threads
        self.raw, self.df, self.sizes = influences.estimate, influences.df, influences.sizes
        self._values, self._parts, values = influences.values, influences.parts, influences.values
        # As standard errors. One of the counted class matters only if the markers differ on it.
        self.pulls = (
            np.zeros((2, len(self.raw)))
            if pulls is None
            else np.hypot(pulls[:, 0] / 2, pulls[:, 1]) / PULL_LEVEL.z
        )
        # Variances under this are rounding error. It is NaN if they are undefined.
        self.noise = _ROUNDING * np.einsum("i,i", values[base], values[base]) + 1e-32
        values[:base] -= values[base]
        values[base + 1 :] -= values[base]
        values[base] = 0
        self.reported: Differences | None = None
        if influences.reported is not None:
            self.reported = Differences(statistic, influences.as_reported(), base, threads)

    @cached_property
    def covariances(self) -> Array:
        """Each part of the covariance of the differences from the base."""
        return products(self._values, self._parts, self.threads)

    def variances(self, first: Array, second: Array) -> Array:
        """Pairs × parts of the variance of each difference."""
        if len(self.raw) > MAX_JOINT_MARKERS and (second == self.base).all():
            parts = sum_squares(self._values, self._parts)[first]
        else:
            own = self.covariances.diagonal(axis1=1, axis2=2).T
            parts = own[first] + own[second] - 2 * self.covariances[:, first, second].T
            # Between near twins, that subtraction loses the digits that matter.
            twins = np.flatnonzero((parts < 1e-5 * own[first]).any(axis=1))
            for some in np.array_split(twins, 1 + len(twins) * self._values.shape[1] // 2**20):
                differences = self._values[first[some]] - self._values[second[some]]
                parts[some] = sum_squares(differences, self._parts)
        parts[parts < self.noise] = 0
        return parts

    @property
    def misranked(self) -> Array:
        """How many subjects' worth each estimate is from the nearer end of its range."""
        statistic = self.statistic
        sizes = (
            np.minimum(*self.sizes)
            if statistic.is_full_area
            else self.sizes[int(statistic.by_cases)]
        )
        return misranked(self.raw / statistic.most, sizes)


def pair_tests(
    differences: Differences,
    first: Array,
    second: Array,
    confidence: Confidence,
    margin: float,
    df: Any = None,
) -> dict[str, Any]:
    """The columns of a table of pairs, on Satterthwaite's degrees of freedom unless given `df`.

    A small sample can miss the few subjects whom a marker misranks, and then understates the
    variance. So unless `df` is given, the variance there acts like a binomial one: it is at least
    proportional to the difference, and grows for hypotheses further from zero than the estimate.
    """
    statistic, raw = differences.statistic, differences.raw
    span, stretch = statistic.span, statistic.span / statistic.most
    difference = (raw[first] - raw[second]) * stretch
    difference[np.abs(difference) < 1e-15 * span] = 0
    parts, reported = differences.variances(first, second), differences.reported
    size, variance = np.abs(difference), parts.sum(axis=1) * stretch**2
    se = np.sqrt(variance) if reported is None else np.sqrt(reported.variances(first, second)[:, 0])
    growth = floor = np.zeros(len(first))
    if df is None:
        df = satterthwaite(parts.T, differences.df[:, None])
        growth, floor = span * _binomial_slopes(differences, first, second, variance == 0, margin)
    df = np.where(np.isnan(variance), np.nan, df)
    # The variances of hypotheses below the estimate, and above it.
    pulls = np.maximum(differences.pulls[:, first], differences.pulls[::-1, second]) * stretch
    sides = variance + pulls**2
    is_flat = sides.max(axis=0) == 0
    untestable = is_flat & ((difference != 0) | ((margin > 0) & (growth == 0)))
    sides = np.maximum(np.where(untestable, np.nan, sides), floor * size)

    with np.errstate(invalid="ignore", divide="ignore"):
        gap = difference + confidence.side * margin
        t = gap / np.sqrt(np.where(gap > 0, *sides) + growth * np.maximum(margin - size, 0.0))
        same = (variance == 0) & (difference == 0) & (margin == 0)
        t[same] = 0
        log_p = np.where(same, 0.0, log_t_pvalues(t, df, confidence.side))

        # The limits are the hypotheses that this test just rejects.
        critical = critical_values(confidence, df)
        plain, extra = critical * np.sqrt(sides), critical**2 * growth / 2
        away = extra + np.hypot(extra, plain)
        across = extra + np.sqrt(extra**2 + plain**2 - 4 * extra * size)
        toward = np.where((plain >= size) & (across >= 2 * size), across, plain)
    below, above = np.where(difference < 0, (away[0], toward[1]), (toward[0], away[1]))
    low, high = confidence.bounded(difference - below, difference + above, -span, span)
    return {
        "difference": difference,
        "se": se,
        "low": low,
        "high": high,
        "statistic": t,
        "df": df,
        "pvalue": np.exp(log_p),
        "log10_pvalue": log_p / math.log(10),
        "status": first_reason({TOO_FEW: np.isnan(variance), _NO_VARIANCE: untestable}),
    }


def _binomial_slopes(
    differences: Differences, first: Array, second: Array, flat: Array, margin: float
) -> Array:
    """The variance for each unit of difference: beyond the estimate, and as a floor up to it.

    One overlooked subject moves a point by 1 / size, and on average moves an AUC by half that.
    """
    count, sizes = differences.misranked, np.minimum(*differences.sizes)
    slope, few, very_few = 1 / np.minimum(sizes[first], sizes[second]), count < FEW, count < 0
    if differences.statistic.is_full_area:
        # A test against a margin has all of its error in one skewed tail.
        slope, few, very_few = slope / 2, few | (count < 20 * bool(margin)), count < VERY_FEW
    return np.where(
        [few[first] | few[second] | flat, very_few[first] | very_few[second]], slope, 0.0
    )


def joint_test(differences: Differences, *, small_sample: bool) -> Joint:
    """Wald's χ², or with `small_sample` Krishnamoorthy and Yu's (2004) F, on a pseudo-inverse."""
    from scipy import special

    if len(differences.raw) > MAX_JOINT_MARKERS:
        return Joint(status=f"no joint test of over {MAX_JOINT_MARKERS} markers")
    gaps, parts = differences.raw - differences.raw[differences.base], differences.covariances
    covariance = parts.sum(axis=0)
    if np.isnan(covariance).any():
        return Joint(status=TOO_FEW)
    # Scaling first keeps a precise contrast from passing for rounding error beside a noisy one.
    scale = np.sqrt(np.where(np.diag(covariance) > differences.noise, np.diag(covariance), 1.0))
    eigenvalues, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    kept = eigenvalues > 1e-10
    whiten = axes[:, kept] / np.sqrt(eigenvalues[kept]) / scale[:, None]
    rank, chi2 = int(kept.sum()), float(np.sum((gaps @ whiten) ** 2))
    if rank and differences.pulls.any():
        # Each marker's pull is its own, so the base's is in every difference.
        pulls = (differences.pulls**2).max(axis=0) / 2
        others = np.arange(len(gaps)) != differences.base
        added = (
            whiten.T
            @ ((np.diag(pulls) + pulls[differences.base]) * np.outer(others, others))
            @ whiten
        )
        chi2 = float(gaps @ whiten @ np.linalg.solve(np.eye(rank) + added, gaps @ whiten))
    if rank == 0:
        if np.abs(gaps).max() > 1e-15:
            return Joint(status=_NO_VARIANCE)
        return Joint(statistic=0.0, pvalue=1.0)
    if not small_sample:
        return Joint(
            statistic=chi2, df=rank, denominator_df=np.inf, pvalue=float(special.chdtrc(rank, chi2))
        )

    shares = [whiten.T @ part @ whiten for part in parts]
    terms = np.array([np.vdot(share, share) + np.trace(share) ** 2 for share in shares])
    nu = float((rank + rank**2) / np.sum(terms / differences.df))
    if 2 * rank > differences.df.min():
        # A class too small to span the contrasts seems to matter less than it does.
        nu = min(nu, float(satterthwaite(parts.trace(axis1=1, axis2=2), differences.df)))
    if rank > 1 and differences.statistic.is_full_area:
        # Near-perfect markers owe their covariance to a few subjects, however many there are.
        count = differences.misranked.mean()
        nu = min(nu, max(20 * count, 100 + rank))
    remaining = nu - rank + 1
    if remaining < 1 - 1e-9:
        return Joint(df=rank, status="no joint test: too few subjects for this many markers")
    f = chi2 * remaining / (nu * rank)
    return Joint(
        statistic=f,
        df=rank,
        denominator_df=remaining,
        pvalue=float(special.fdtrc(rank, remaining, f)),
    )
