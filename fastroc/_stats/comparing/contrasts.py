"""Tests and intervals for differences between estimates, in pairs and jointly."""

from functools import cached_property
from typing import Any

import numpy as np

from fastroc._engine.covariance import products, satterthwaite, sum_squares
from fastroc._engine.precision import misranked
from fastroc._engine.threads import Threads
from fastroc._input.options import Confidence
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array
from fastroc._stats.auc_ci import TOO_FEW
from fastroc._stats.bootstrap_limits import few_counts
from fastroc._stats.pvalues import log_t_pvalues
from fastroc._stats.result import OK, Record, first_reason, record

# The joint test costs the cube of the markers.
MAX_JOINT_MARKERS = 500
# A marker that misranks fewer subjects than this gets a floor under its differences' variances.
VERY_FEW = 2
# Relative to the variances that it comes from, a smaller one is rounding error.
_ROUNDING = 1e-24
_NO_VARIANCE = "no test: the difference is not zero but its variance is"


@record
class Joint(Record):
    """The test that all markers are equal: F on `df` and `denominator_df`, or else χ² on `df`."""

    statistic: float = np.nan
    df: int = 0
    denominator_df: float = np.nan
    pvalue: float = np.nan
    status: str = OK


class Estimates:
    """Raw estimates of a statistic, and their errors' `values` and `strata` as in `Deviations`.

    `sizes` holds the effective size of the smaller class behind each. The errors are overwritten
    with their differences from those of the `base` estimate, so that shared error cancels exactly.
    """

    def __init__(
        self,
        statistic: Statistic,
        raw: Array,
        sizes: Array,
        errors: tuple[Array, tuple[slice, ...], Array],
        base: int,
        threads: Threads,
    ) -> None:
        self.statistic, self.raw, self.sizes, self.base = statistic, raw, sizes, base
        self._values, self._strata, self.df = errors
        values, self.threads = self._values, threads
        # Variances under this are rounding error. It is NaN if they are undefined.
        self.noise = _ROUNDING * np.einsum("i,i", values[base], values[base]) + 1e-32
        values[:base] -= values[base]
        values[base + 1 :] -= values[base]
        values[base] = 0

    @cached_property
    def covariances(self) -> Array:
        """Each stratum's part of the covariance of the differences from the base."""
        return products(self._values, self._strata, self.threads)

    def difference_variances(self, first: Array, second: Array) -> Array:
        """Pairs × strata parts of the variance of each difference."""
        if len(self.raw) > MAX_JOINT_MARKERS and (second == self.base).all():
            parts = sum_squares(self._values, self._strata)[first]
        else:
            own = self.covariances.diagonal(axis1=1, axis2=2).T
            parts = own[first] + own[second] - 2 * self.covariances[:, first, second].T
            # Between near twins, that subtraction loses the digits that matter.
            twins = np.flatnonzero((parts < 1e-5 * own[first]).any(axis=1))
            for some in np.array_split(twins, 1 + len(twins) * self._values.shape[1] // 2**20):
                differences = self._values[first[some]] - self._values[second[some]]
                parts[some] = sum_squares(differences, self._strata)
        parts[parts < self.noise] = 0
        return parts


def pair_tests(
    estimates: Estimates,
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
    from scipy import special

    statistic, raw = estimates.statistic, estimates.raw
    span = float(statistic.scaled(statistic.most) - statistic.scaled(0.0))
    stretch = span / statistic.most
    difference = (raw[first] - raw[second]) * stretch
    difference[np.abs(difference) < 1e-15 * span] = 0
    parts = estimates.difference_variances(first, second)
    size, variance = np.abs(difference), parts.sum(axis=1) * stretch**2
    growth = floor = np.zeros(len(first))
    if df is None:
        df = satterthwaite(parts, estimates.df)
        growth, floor = span * _binomial_slopes(estimates, first, second, variance == 0, margin)
    df = np.where(np.isnan(variance), np.nan, df)
    untestable = (variance == 0) & ((difference != 0) | ((margin > 0) & (growth == 0)))

    usable = np.where(untestable, np.nan, variance)
    floored = np.maximum(usable, floor * size)
    with np.errstate(invalid="ignore", divide="ignore"):
        null_variance = floored + growth * np.maximum(margin - size, 0.0)
        t = (difference + confidence.side * margin) / np.sqrt(null_variance)
        same = (usable == 0) & (margin == 0)
        t[same] = 0
        pvalue = np.where(same, 1.0, np.exp(log_t_pvalues(t, df, confidence.side)))

        # The limits are the hypotheses that this test just rejects.
        critical = -special.stdtrit(df, confidence.tail)
        plain, extra = critical * np.sqrt(floored), critical**2 * growth / 2
        away = extra + np.hypot(extra, plain)
        across = extra + np.sqrt(extra**2 + plain**2 - 4 * extra * size)
        toward = np.where((plain >= size) & (across >= 2 * size), across, plain)
    below, above = np.where(difference < 0, (away, toward), (toward, away))
    low, high = confidence.bounded(difference - below, difference + above, -span, span)
    return {
        "difference": difference,
        "se": np.sqrt(variance),
        "low": low,
        "high": high,
        "statistic": t,
        "df": df,
        "pvalue": pvalue,
        "status": first_reason({TOO_FEW: np.isnan(variance), _NO_VARIANCE: untestable}),
    }


def _binomial_slopes(
    estimates: Estimates, first: Array, second: Array, flat: Array, margin: float
) -> Array:
    """The variance for each unit of difference: beyond the estimate, and as a floor up to it.

    One overlooked subject moves a point by 1 / size, and on average moves an AUC by half that.
    """
    statistic, sizes = estimates.statistic, estimates.sizes
    few = very_few = few_counts(statistic, estimates.raw, sizes, sizes)
    slope = 1 / np.minimum(sizes[first], sizes[second])
    if statistic.is_full_area:
        count, slope = misranked(estimates.raw, sizes), slope / 2
        # A test against a margin has all of its error in one skewed tail.
        few, very_few = few | (count < 20 * bool(margin)), count < VERY_FEW
    return np.where(
        [few[first] | few[second] | flat, very_few[first] | very_few[second]], slope, 0.0
    )


def joint_test(estimates: Estimates, *, small_sample: bool) -> Joint:
    """Wald's χ², or with `small_sample` Krishnamoorthy and Yu's (2004) F, on a pseudo-inverse."""
    from scipy import special

    if len(estimates.raw) > MAX_JOINT_MARKERS:
        return Joint(status=f"no joint test of over {MAX_JOINT_MARKERS} markers")
    differences, parts = estimates.raw - estimates.raw[estimates.base], estimates.covariances
    covariance = parts.sum(axis=0)
    if np.isnan(covariance).any():
        return Joint(status=TOO_FEW)
    # Scaling first keeps a precise contrast from passing for rounding error beside a noisy one.
    scale = np.sqrt(np.where(np.diag(covariance) > estimates.noise, np.diag(covariance), 1.0))
    eigenvalues, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    kept = eigenvalues > 1e-10
    whiten = axes[:, kept] / np.sqrt(eigenvalues[kept]) / scale[:, None]
    rank, chi2 = int(kept.sum()), float(np.sum((differences @ whiten) ** 2))
    if rank == 0:
        if np.abs(differences).max() > 1e-15:
            return Joint(status=_NO_VARIANCE)
        return Joint(statistic=0.0, pvalue=1.0)
    if not small_sample:
        return Joint(
            statistic=chi2, df=rank, denominator_df=np.inf, pvalue=float(special.chdtrc(rank, chi2))
        )

    shares = [whiten.T @ part @ whiten for part in parts]
    terms = np.array([np.vdot(share, share) + np.trace(share) ** 2 for share in shares])
    nu = float((rank + rank**2) / np.sum(terms / estimates.df))
    if 2 * rank > estimates.df.min():
        # A class too small to span the contrasts seems to matter less than it does.
        nu = min(nu, float(satterthwaite(parts.trace(axis1=1, axis2=2), estimates.df)))
    if rank > 1 and estimates.statistic.is_full_area:
        # Near-perfect markers owe their covariance to a few subjects, however many there are.
        count = misranked(estimates.raw, estimates.sizes).mean()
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
