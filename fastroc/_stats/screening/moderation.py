"""Share what markers tell of their variance between few donors, as limma does (Smyth 2004)."""

from dataclasses import dataclass, replace

import numpy as np

from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.estimates import Estimates
from fastroc._input.study import Study
from fastroc._kernels.jit import Array

from .measure import Area, Fields

# Fewer markers cannot tell a prior.
_LEAST_MARKERS = 30
# Few donors cannot show how far some markers stray, so the prior counts at most this many times
# as much as they do.
_MOST_PRIOR = 2
_TOO_FEW = "no test: a class has under two donors"
_KEPT = "variance", "df", "tied", "extra_df"
_PAIRS = "sizes", "units", "untied"


@dataclass
class ModeratedArea(Area):
    """The limits and tests wait until all markers are in."""

    def describe(self, study: Study) -> str:
        is_shared = len(study.markers) >= _LEAST_MARKERS
        return super().describe(study) + "; variances moderated across markers" * is_shared

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        fields = self.counts(block, auc) | {"auc": auc.value, "se": auc.se}
        fields |= {name: getattr(auc, name) for name in _KEPT}
        return fields | {f"{name} {at}": getattr(auc, name)[at] for name in _PAIRS for at in (0, 1)}

    def finish(self, columns: Fields) -> None:
        shape = columns["auc"].shape
        kept = {name: columns.pop(name).reshape(shape[0], -1) for name in (*_KEPT, "auc", "se")}
        kept["value"] = kept.pop("auc")
        for name in _PAIRS:
            kept[name] = np.array([columns.pop(f"{name} {at}") for at in (0, 1)]).reshape(
                2, shape[0], -1
            )
        groups = [
            self._finished(
                Estimates(
                    **{name: each[..., at] for name, each in kept.items()},
                    counts=kept["sizes"][..., at],
                )
            )
            for at in range(kept["value"].shape[1])
        ]
        for name in groups[0]:
            columns[name] = np.stack([each[name] for each in groups], axis=-1).reshape(shape)

    def _finished(self, auc: Estimates) -> Fields:
        assert self.cohort is not None
        fields = self.inference.measure(None, auc := moderated(auc), self.cohort)
        lacks_donors = np.isnan(auc.variance) & ~np.isnan(auc.value)
        fields["status"][lacks_donors] = _TOO_FEW
        for name in "pvalue", "log10_pvalue":
            fields[name][lacks_donors] = np.nan
        return fields | {"df": np.where(np.isnan(auc.variance), np.nan, auc.df)}


def moderated(auc: Estimates) -> Estimates:
    """Variances are compared on the logit scale, relative to those of shuffled outcomes."""
    from scipy import special

    with np.errstate(invalid="ignore", divide="ignore"):
        slope = (auc.value * (1 - auc.value)) ** 2
        shuffled = 1 - auc.tied**3
        ratio = auc.variance / slope / shuffled
    known = (ratio > 0) & (ratio < np.inf)
    if np.count_nonzero(known) < _LEAST_MARKERS:
        return auc
    half, detected = auc.df[known] / 2, _trend_terms(1 - auc.tied, known)
    logs = np.log(ratio[known]) - special.digamma(half) + np.log(half)
    coefficients, _, rank, _ = np.linalg.lstsq(detected[known], logs)
    trend = detected @ coefficients
    spread = np.sum((logs - trend[known]) ** 2) / (len(logs) - rank)
    prior_df = _prior_df(
        spread - special.polygamma(1, half).mean(), _MOST_PRIOR * 2 * np.median(half)
    )
    prior = np.exp(trend + special.digamma(prior_df / 2) - np.log(prior_df / 2))
    # Classes that do not overlap show nothing of their variance on this scale.
    own_df = np.where(slope > 0, auc.df, 0)
    df = prior_df + own_df
    ratio = (prior_df * prior + own_df * np.where(known, ratio, 0)) / df + 0 * auc.variance
    variance = ratio * shuffled * slope
    # The guards for small counts then see classes of the size that this variance implies.
    sizes, untied = np.tile(8 / (3 * ratio), (2, 1)), np.ones(auc.untied.shape)
    guards = {"sizes": sizes, "untied": untied, "tied": 1.0 * auc.is_constant}
    return replace(auc, variance=variance, se=np.sqrt(variance), df=df, extra_df=df, **guards)


def _trend_terms(detected: Array, known: Array) -> Array:
    """A cubic in the log of the detection rate, which is flat beyond the markers that fit it."""
    logs = np.log(np.clip(detected, detected[known].min(), detected[known].max()))
    if (span := np.ptp(logs[known])) < 0.1:
        return np.ones((len(logs), 1))
    return np.vander(np.nan_to_num(logs - logs[known].mean()) / span, 4)


def _prior_df(excess: float, most: float) -> float:
    """The degrees of freedom of a χ² whose logarithm has this variance."""
    from scipy import special

    grid = np.geomspace(most, 0.1, 400)
    return float(np.interp(excess, special.polygamma(1, grid / 2), grid))
