"""Simulated follow-up, and the trials of its rows in the table of error rates."""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, special

import fastroc

_NORMAL = special.ndtri((np.arange(2000) + 0.5) / 2000)


@dataclass(frozen=True)
class Followed:
    """The hazard is exp(`effect` × a normal score). A `design` adds to the plain study."""

    effect: float
    censored: float
    size: int
    design: str = ""

    least_coverage = 0.92
    # What `coverage` asks of a setting whose power it measures.
    auc = 0.75

    def __str__(self):
        return f"log hazard ratio {self.effect}, {self.size} subjects, {self.censored:.0%} censored"

    @property
    def is_large(self):
        return self.size * (1 - self.censored) >= 50

    @property
    def widest(self):
        return (1.5 if self.design == "cluster" else 1.2) if self.is_large else None

    def draw(self, rng, estimand, size=None):
        """The outcome, a marker, two worse ones, a useless one, and the design's keywords."""
        size, rate = size or self.size, _censoring_rate(self.effect, self.censored)
        normal, rows, design = rng.standard_normal((5, size)), np.arange(size), {}
        if self.design == "cluster":
            design["cluster"] = rows // 5
            normal = (normal + rng.standard_normal((5, size))[:, rows // 5]) / 2**0.5
        onset = -np.log(special.ndtr(normal[4])) * np.exp(-self.effect * normal[0])
        contact, X = (
            rng.exponential(1 / rate, size),
            (normal[:4] + np.outer([0, 1, 1, 0], normal[0])).T,
        )
        if self.design == "strata":
            design["strata"] = rows % 4
            X = X + design["strata"][:, None]
        if self.design == "sample_weight":
            design["sample_weight"] = rng.lognormal(0, 0.7, size)
        time, event, end = np.minimum(onset, contact), onset <= contact, 1 / (1 + rate)
        # Studies that could not be analysed are drawn again.
        if np.count_nonzero(event & (time <= end)) < 3 or np.count_nonzero(time > end) < 3:
            return self.draw(rng, estimand, size)
        y = fastroc.Survival(
            time,
            event,
            until=end if estimand == "uno" else None,
            weighting="uno" if estimand == "uno" else "harrell",
        )
        return y.at(end) if estimand == "horizon" else y, X, design


@cache
def _censoring_rate(effect, share):
    return optimize.brentq(
        lambda rate: np.mean(rate / (rate + np.exp(effect * _NORMAL))) - share, 1e-3, 1e3
    )


@cache
def _truth(effect, censored, estimand):
    """From 2 × 10⁶ subjects: the first two markers' values, and a sensitivity and a PPV."""
    y, X, _ = Followed(effect, censored, 2 * 10**6).draw(np.random.default_rng(0), estimand)
    values = dict(zip(("first", "second"), fastroc.auc(y, X[:, :2]), strict=True))
    if estimand == "horizon":
        table = fastroc.evaluate(y, X[:, 0], 0.5)
        values |= {"sensitivity": table.sensitivity.estimate, "ppv": table.ppv.estimate}
        values["partial"] = fastroc.auc(y, X[:, 0], fpr_range=(0, 0.2))
    return values


def _interval(estimand, name):
    def trial(s, rng):
        (y, X, design), truth = s.draw(rng, estimand), _truth(s.effect, s.censored, estimand)
        drawing = {"n_resamples": 512, "rng": rng}
        if name == "paired":
            pairs = fastroc.compare(y, X[:, :2], **design).pairs
            return (
                pairs.difference[0],
                pairs.low[0],
                pairs.high[0],
                truth["first"] - truth["second"],
            )
        if name in ("sensitivity", "ppv"):
            result = getattr(fastroc.evaluate(y, X[:, 0], 0.5, **design), name)
        elif name == "first":
            result = fastroc.auc_ci(y, X[:, 0], **design)
        else:
            area = {"fpr_range": (0, 0.2)} if name == "partial" else {}
            result = fastroc.bootstrap(y, X[:, 0], **drawing, **area, **design)
        return result.estimate, result.low, result.high, truth.get(name, truth["first"])

    return trial


def _test(estimand, is_paired):
    def trial(s, rng, is_null):
        y, X, design = s.draw(rng, estimand)
        if is_paired:
            return fastroc.compare(y, X[:, 1:3] if is_null else X[:, :2], **design)
        return fastroc.auc_ci(y, X[:, 3 if is_null else 1], **design)

    return trial


def _settings(designs, sizes):
    each = itertools.product((0, 0.7, 1.5), (0.2, 0.5, 0.8), sizes, designs)
    return [Followed(*setting) for setting in each]


_PLAIN = _settings([""], (40, 100, 400))
_DESIGNED = _settings(["sample_weight", "cluster", "strata"], (100, 400))
_NAMES = {"harrell": "Harrell's C", "uno": "Uno's C", "horizon": "AUC at a horizon"}
INTERVALS, TESTS = {}, {}
for _estimand, _name in _NAMES.items():
    INTERVALS |= {
        _name: (_interval(_estimand, "first"), _PLAIN),
        f"{_name}, weights, clusters or strata": (_interval(_estimand, "first"), _DESIGNED),
        f"{_name}, bootstrap": (_interval(_estimand, "bootstrap"), _PLAIN),
        f"{_name}, paired": (_interval(_estimand, "paired"), _PLAIN),
    }
    TESTS |= {
        _name: (_test(_estimand, False), _PLAIN[9:]),
        f"{_name}, weights, clusters or strata": (_test(_estimand, False), _DESIGNED[18:36]),
        f"{_name}, paired": (_test(_estimand, True), _PLAIN[9:]),
    }
for _name, _key in ("Partial area", "partial"), ("Sensitivity", "sensitivity"), ("PPV", "ppv"):
    INTERVALS[f"{_name} at a horizon"] = _interval("horizon", _key), _PLAIN
