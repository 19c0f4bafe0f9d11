"""Values with their variances and the counts behind them: all that intervals and tests read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._kernels.moments import FEW


@dataclass(frozen=True)
class Estimates:
    """An entry for each curve. Arrays with two rows hold cases and then controls.

    `variance` has `df` degrees of freedom, and `se` is the one that is reported. `counts` are the
    subjects, `sizes` the independent and equally weighted subjects that they are worth, and
    `units` what they would be worth if a cluster's rows were all alike. `tied` is the share in
    the largest tie group, and `untied` each class's share outside its own.
    """

    value: Array
    variance: Array
    se: Array
    df: Array
    counts: Array
    sizes: Array
    units: Array
    tied: Array
    untied: Array
    # Limits on the logit scale need no t for `sizes` independent subjects, so this is for the rest.
    extra_df: Array | None = None
    # How far small strata may put the curve's false positive rates off.
    coarseness: Array | None = None

    @property
    def smaller(self) -> Array:
        return np.asarray(np.minimum(*self.sizes))

    @property
    def is_constant(self) -> Array:
        return self.tied >= 1 - 1e-15

    @property
    def is_doubtful(self) -> Array:
        """Whether too few subjects inform the variance for it to be taken at its word."""
        outside = np.minimum(*self.sizes * self.untied)
        fewest = np.minimum(misranked(self.value, self.smaller), outside)
        return np.asarray((fewest < FEW) | (self.variance == 0))


def misranked(share: Array, size: Array) -> Array:
    """How many subjects' worth a share is away from 0 or 1."""
    return np.asarray(size * np.minimum(share, 1 - share))


def satterthwaite(variances: Array, df: Array) -> Array:
    """The degrees of freedom of sums of rows of variances. Where all are zero, the fewest."""
    total = sum(variances)
    with np.errstate(invalid="ignore", divide="ignore"):
        combined = 1 / sum((variances / total) ** 2 / df)
    return np.asarray(np.where(total == 0, df.min(axis=0), combined))


def shortfall(df: Any, expected: Any) -> Array:
    """The degrees of freedom of the error that a variance on `df` has beyond one on `expected`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        extra = 1 / df - 1 / np.maximum(expected, 1.0)
        return np.asarray(np.where(extra > 1e-9 / df, 1 / extra, np.inf))
