"""Measure the coverage of default intervals and the size of default tests.

Run as `python -m benchmarks.coverage [most samples for a setting] [text to select rows]`.
"""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np

import fastroc
from benchmarks.populations import SHAPES, correlated, outcomes, population

AUCS = 0.5, 0.75, 0.9, 0.99
SIZES = (10, 10), (10, 200), (50, 50), (200, 30), (1000, 1000)
FPR, TPR = {"fpr_range": (0, 0.2)}, {"tpr_range": (0.9, 1)}
POINT = {"statistic": "sensitivity", "at": 0.9}


@dataclass
class Setting:
    shape: str
    auc: float
    m: int
    n: int
    rng: np.random.Generator

    def __post_init__(self):
        self.y, self.truth = outcomes(self.m, self.n), population(self.shape, self.auc)
        self.rival = population(self.shape, self.auc - 0.05 if self.auc > 0.5 else 0.55)
        self.resampling = {"n_resamples": 1024, "rng": self.rng}

    def one(self):
        return self.y, self.truth.scores(self.y, self.rng.standard_normal(len(self.y)))

    def alike(self, count):
        return self.y, self.truth.scores(self.y, correlated(self.rng, len(self.y), count))

    def beside(self, other):
        first, second = correlated(self.rng, len(self.y), 2).T
        return self.y, np.c_[self.truth.scores(self.y, first), other.scores(self.y, second)]

    def reshaped(self):
        """A population with the same AUC and another curve."""
        return population(SHAPES[SHAPES.index(self.shape) - 1], self.auc)

    def designed(self, kind):
        """A sample whose subjects give 1 to 4 alike rows each, or have unequal weights."""
        if kind == "sample_weight":
            return *self.one(), {kind: self.rng.lognormal(0, 0.6, len(self.y))}
        subject = np.repeat(np.arange(len(self.y)), self.rng.integers(1, 5, len(self.y)))
        shared, own = self.rng.standard_normal(len(self.y)), self.rng.standard_normal(len(subject))
        y = self.y[subject]
        return y, self.truth.scores(y, (shared[subject] + own) / 2**0.5), {kind: subject}


def holds(result, truth):
    """Whether an interval holds the truth, or NaN if there is no interval."""
    low, high = np.ravel(result.low), np.ravel(result.high)
    return np.nan if np.isnan(low).any() else ((low - 1e-9 <= truth) & (truth <= high + 1e-9)).all()


def rejects(result):
    return result.pvalue < 0.05


def in_band(s):
    result = fastroc.band(*s.one())
    return holds(result, s.truth.tpr(result.fpr))


def designed(kind, call, **options):
    def trial(s):
        y, x, design = s.designed(kind)
        extra = s.resampling if call is fastroc.bootstrap else {}
        result = call(y, x, **design, **options, **extra)
        return holds(result, s.truth.area(*options.get("fpr_range", ())))

    return trial


def designed_test(kind):
    def trial(s):
        y, x, design = s.designed(kind)
        return rejects(fastroc.auc_ci(y, x, **design)) if s.auc == 0.5 else np.nan

    return trial


def difference(truth, **options):
    def trial(s):
        result = fastroc.compare(*s.beside(s.rival), **options, **s.resampling)
        return holds(result.pairs, truth(s.truth) - truth(s.rival))

    return trial


def non_inferior(s):
    y, X = s.beside(s.rival)
    worse_first = X[:, ::-1] if s.auc > 0.5 else X
    return rejects(fastroc.compare(y, worse_first, margin=0.05, alternative="greater"))


def same_distribution(s):
    y, x = s.one()
    return rejects(fastroc.auc_ci(y, s.rng.permutation(x)))


def apart(s, other):
    return [s.one(), (s.y[::-1], other.scores(s.y[::-1], s.rng.standard_normal(len(s.y))))]


def by_permutation(call, draw):
    return lambda s: rejects(call(*draw(s), method="venkatraman", n_resamples=100, rng=s.rng))


INTERVALS = {
    'AUC, `ci_method="wald"` (not a default)': lambda s: holds(
        fastroc.auc_ci(*s.one(), ci_method="wald"), s.auc
    ),
    "AUC": lambda s: holds(fastroc.auc_ci(*s.one()), s.auc),
    "AUC, clusters": designed("cluster", fastroc.auc_ci),
    "AUC, sampling weights": designed("sample_weight", fastroc.auc_ci),
    "Bootstrap AUC": lambda s: holds(fastroc.bootstrap(*s.one(), **s.resampling), s.auc),
    "Bootstrap AUC, clusters": designed("cluster", fastroc.bootstrap),
    "Bootstrap AUC, sampling weights": designed("sample_weight", fastroc.bootstrap),
    "Partial area, FPR 0 to 0.2": lambda s: holds(
        fastroc.bootstrap(*s.one(), **FPR, **s.resampling), s.truth.area(0, 0.2)
    ),
    "Partial area, TPR 0.9 to 1": lambda s: holds(
        fastroc.bootstrap(*s.one(), **TPR, **s.resampling), s.truth.area_over_sensitivity(0.9)
    ),
    "Sensitivity at specificity 0.9": lambda s: holds(
        fastroc.bootstrap(*s.one(), **POINT, **s.resampling), s.truth.tpr(0.1)
    ),
    "Specificity at sensitivity 0.8": lambda s: holds(
        fastroc.bootstrap(*s.one(), "specificity", at=0.8, **s.resampling), s.truth.specificity(0.8)
    ),
    "Simultaneous band": in_band,
    "Paired difference of AUCs": difference(lambda p: p.area()),
    "Paired difference of partial areas": difference(lambda p: p.area(0, 0.2), **FPR),
    "Paired difference of sensitivities": difference(lambda p: p.tpr(0.1), **POINT),
    "Independent difference of AUCs": lambda s: holds(
        fastroc.compare_independent(apart(s, s.rival)).pairs, s.auc - s.rival.area()
    ),
}
TESTS = {
    "No discrimination": same_distribution,
    "No discrimination, clusters": designed_test("cluster"),
    "No discrimination, sampling weights": designed_test("sample_weight"),
    'Paired AUCs, `method="delong"` (not a default)': lambda s: rejects(
        fastroc.compare(*s.alike(2), method="delong")
    ),
    "Paired AUCs": lambda s: rejects(fastroc.compare(*s.alike(2))),
    "Paired AUCs, curves that cross": lambda s: rejects(fastroc.compare(*s.beside(s.reshaped()))),
    "Non-inferiority, margin 0.05": non_inferior,
    "Joint, 3 markers": lambda s: rejects(fastroc.compare(*s.alike(3))),
    "Joint, 10 markers": lambda s: rejects(fastroc.compare(*s.alike(10))),
    "Joint, 30 markers": lambda s: rejects(fastroc.compare(*s.alike(30))),
    "Paired partial areas": lambda s: rejects(fastroc.compare(*s.alike(2), **FPR, **s.resampling)),
    "Joint, 5 partial areas": lambda s: rejects(
        fastroc.compare(*s.alike(5), **FPR, **s.resampling)
    ),
    "Paired sensitivities": lambda s: rejects(
        fastroc.compare(*s.alike(2), **POINT, **s.resampling)
    ),
    "Independent AUCs": lambda s: rejects(fastroc.compare_independent(apart(s, s.truth))),
    "Independent partial areas": lambda s: rejects(
        fastroc.compare_independent(apart(s, s.truth), **FPR, **s.resampling)
    ),
    "Venkatraman, paired": by_permutation(fastroc.compare, lambda s: s.alike(2)),
    "Venkatraman, independent": by_permutation(
        fastroc.compare_independent, lambda s: [apart(s, s.truth)]
    ),
}
SETTINGS = [(shape, auc, *size) for shape, auc, size in itertools.product(SHAPES, AUCS, SIZES)]


def rate(name, index, most):
    """Settings get 250 samples, and up to `most` while they might miss their limit."""
    setting = Setting(*SETTINGS[index], np.random.default_rng(index))
    trial, limit = (INTERVALS[name], 0.08) if name in INTERVALS else (TESTS[name], 0.07)
    results = np.empty(0)
    while len(results) < most:
        results = np.append(results, [trial(setting) for _ in range(250)])
        if np.isnan(results).all():
            return np.nan
        errors = 1 - np.nanmean(results) if name in INTERVALS else np.nanmean(results)
        if not -1.3 < (errors - limit) / (limit * (1 - limit) / len(results)) ** 0.5 < 4:
            break
    return np.nanmean(results)


def main(samples=4000, selection=""):
    with ProcessPoolExecutor() as pool:
        for rows, heading in (
            (INTERVALS, "Interval | Mean | Worst | Under 0.92"),
            (TESTS, "Test | Mean | Worst | Over 0.07"),
        ):
            print(f"\n| {heading} | Worst setting |\n|---|---|---|---|---|")
            for name in (
                name for name in rows if any(text in name for text in selection.split("|"))
            ):
                arguments = (
                    itertools.repeat(name),
                    range(len(SETTINGS)),
                    itertools.repeat(int(samples)),
                )
                rates = np.array(list(pool.map(rate, *arguments)))
                worst = np.nanargmin(rates) if rows is INTERVALS else np.nanargmax(rates)
                misses = np.sum(rates < 0.92 if rows is INTERVALS else rates > 0.07)
                where = "{}, AUC {}, {} + {}".format(*SETTINGS[worst])
                count = np.sum(~np.isnan(rates))
                print(
                    f"| {name} | {np.nanmean(rates):.3f} | {rates[worst]:.3f} "
                    f"| {misses} of {count} | {where} |"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
