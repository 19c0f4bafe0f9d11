"""Populations with known ROC curves, for the simulations."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

SHAPES = "equal", "wide cases", "wide controls", "skewed", "zero-inflated", "ratings"
_SPREADS = {"wide cases": 3.0, "wide controls": 1 / 3}
_GRID = special.ndtr(np.linspace(-9, 9, 20_001))


@dataclass(frozen=True)
class Population:
    """Controls are standard normal on a latent scale, and cases are moved up by `shift`."""

    shape: str
    shift: float

    @property
    def cuts(self):
        """Latent boundaries. Scores under the first tie, and for ratings all between two do."""
        if self.shape == "ratings":
            return np.array([-1.0, -0.3, 0.3, 1.0]) + self.shift / 2
        return np.array([special.ndtri(0.7)])

    def scores(self, y, latent):
        """Turn standard normal draws, one row for each outcome, into scores."""
        y = y.reshape(-1, *[1] * (latent.ndim - 1))
        if self.shape == "skewed":
            return -special.log_ndtr(-latent) * np.where(y, np.exp(self.shift), 1)
        x = np.where(y, latent * _SPREADS.get(self.shape, 1) + self.shift, latent)
        if self.shape == "ratings":
            return np.digitize(x, self.cuts).astype(float)
        return np.maximum(x - self.cuts[0], 0) if self.shape == "zero-inflated" else x

    def tpr(self, fpr):
        if self.shape == "skewed":
            return fpr ** np.exp(-self.shift)
        latent = special.ndtr((self.shift + special.ndtri(fpr)) / _SPREADS.get(self.shape, 1))
        if self.shape not in ("ratings", "zero-inflated"):
            return latent
        knots = (np.r_[0, special.ndtr(shift - self.cuts[::-1]), 1] for shift in (0, self.shift))
        polygon = np.interp(fpr, *knots)
        return polygon if self.shape == "ratings" else np.where(fpr < 0.3, latent, polygon)

    @functools.cache  # noqa: B019
    def area(self, low=0, high=1):
        fpr = low + (high - low) * _GRID
        return np.trapezoid(self.tpr(fpr), fpr)

    def threshold(self, fpr):
        """Of a binormal population."""
        return -special.ndtri(fpr)

    @functools.cache  # noqa: B019
    def youden_threshold(self):
        return self.threshold(_GRID[(self.tpr(_GRID) - _GRID).argmax()])

    def _specificity(self, sensitivity):
        return 1 - np.interp(sensitivity, self.tpr(_GRID), _GRID)

    @functools.cache  # noqa: B019
    def specificity(self, sensitivity):
        return self._specificity(sensitivity)

    @functools.cache  # noqa: B019
    def area_over_sensitivity(self, low):
        tpr = low + (1 - low) * _GRID
        return np.trapezoid(self._specificity(tpr), tpr)


@functools.cache
def population(shape, auc):
    return Population(
        shape, optimize.brentq(lambda shift: Population(shape, shift).area() - auc, -1, 9)
    )


def outcomes(n_cases, n_controls):
    return np.arange(n_cases + n_controls) < n_cases


def correlated(rng, n_rows, n_markers, correlation=0.5):
    """Standard normal columns with equal correlations."""
    shared, own = rng.standard_normal((n_rows, 1)), rng.standard_normal((n_rows, n_markers))
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
