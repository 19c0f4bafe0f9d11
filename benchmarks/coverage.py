"""Measure the coverage and width of default intervals, and the size and power of default tests.

Run as `python -m benchmarks.coverage [most samples for a setting] [pattern to select rows]`.
"""

import copy
import itertools
import re
import sys
import types
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import fastroc
from benchmarks import follow_up, panels
from benchmarks.populations import SHAPES, population
from benchmarks.settings import (
    CLUSTERED,
    CONFOUNDED,
    INDEPENDENT,
    STRATIFIED,
    STRATIFIED_CLUSTERS,
    WEIGHTED,
)

FPR, TPR = {"fpr_range": (0, 0.2)}, {"tpr_range": (0.9, 1)}
POINT = {"statistic": "sensitivity", "at": 0.9}
MOST_SIZE, BATCH = 0.075, 200
BINORMAL = [each for each in INDEPENDENT if each.shape in SHAPES[:3]]


def call(function, s, rng, *populations, **options):
    if function not in (fastroc.auc_ci, fastroc.evaluate):
        options = {"n_resamples": 512, "rng": rng} | options
    return function(s.y, s.draw(rng, *populations or [s.truth]), **s.design(rng), **options)


def limits(result, truth, name="estimate", prefix=""):
    fields = name, prefix + "low", prefix + "high"
    return *(np.ravel(getattr(result, field))[0] for field in fields), truth


def one(function, truth, **options):
    return lambda s, rng: limits(call(function, s, rng, **options), truth(s.truth))


def paired(truth, **options):
    def trial(s, rng):
        pairs = call(fastroc.compare, s, rng, s.truth, s.rival, **options).pairs
        return limits(pairs, truth(s.truth) - truth(s.rival), "difference")

    return trial


def apart(s, rng, other, **options):
    samples = [(s.y, s.draw(rng, each)) for each in (s.truth, other)]
    return fastroc.compare_independent(samples, **{"n_resamples": 512, "rng": rng} | options)


def simultaneous(s, rng):
    band = call(fastroc.band, s, rng)
    truth = s.truth.tpr(band.fpr)
    return np.nan, (band.low - truth).max(), (band.high - truth).min(), 0


def pointwise(s, rng):
    rate = (0.05, 0.2, 0.5)[(s.m + len(s.shape) + int(20 * s.auc)) % 3]
    return limits(
        call(fastroc.band, s, rng, simultaneous=False, fpr=rate), s.truth.tpr(rate), "tpr"
    )


def as_cohort(s, rng):
    """The sample's prevalence is an estimate only if the classes' sizes are left to chance."""
    cohort = copy.copy(s)
    vars(cohort)["y"] = y = rng.random(len(s.y)) < s.y.mean()
    return cohort if 1 < y.sum() < len(y) - 1 else as_cohort(s, rng)


def measure(name, **options):
    def trial(s, rng):
        se, share = s.truth.tpr(0.2), options.get("prevalence", s.y.mean())
        ppv = share * se / (share * se + (1 - share) * 0.2)
        truth = {"sensitivity": se, "ppv": ppv, "youden": se - 0.2}[name]
        if name == "ppv" and not options:
            s = as_cohort(s, rng)
        table = call(fastroc.evaluate, s, rng, threshold=s.truth.threshold(0.2), **options)
        return limits(getattr(table, name), truth)

    return trial


def threshold(function, truth, **options):
    def trial(s, rng):
        return limits(call(function, s, rng, **options), truth(s.truth), "threshold", "threshold_")

    return trial


def smooth_auc(s, rng):
    return limits(call(fastroc.smooth, s, rng), s.auc, "auc")


def area(population):
    return population.area()


def partial(population):
    return population.area(0, 0.2)


def point(population):
    return population.tpr(0.1)


def youden(population):
    return population.youden_threshold()


def with_designs(name, trial, settings=INDEPENDENT, keep=lambda setting: True):
    designs = {"": settings, ", weights": WEIGHTED, ", clusters": CLUSTERED}
    return {name + each: (trial, list(filter(keep, own))) for each, own in designs.items()}


def adjusted(name, trial, keep=lambda setting: True):
    designs = {
        "strata": STRATIFIED,
        "strata and clusters": STRATIFIED_CLUSTERS,
        "covariates": CONFOUNDED,
    }
    return {f"{name}, {each}": (trial, list(filter(keep, own))) for each, own in designs.items()}


def at_thresholds(s, rng, name, other, **options):
    """The rival's threshold has the same specificity of 0.8."""
    cuts = [each.threshold(0.2) for each in (s.truth, other)]
    return call(fastroc.compare, s, rng, s.truth, other, statistic=name, threshold=cuts, **options)


def paired_at_thresholds(name):
    def trial(s, rng):
        rates = np.array([s.truth.tpr(0.2), s.rival.tpr(0.2)])
        if name == "ppv":
            rates = rates / (rates + 0.2 * (1 / s.y.mean() - 1))
            s = as_cohort(s, rng)
        return limits(at_thresholds(s, rng, name, s.rival).pairs, rates[0] - rates[1], "difference")

    return trial


def is_binormal(setting):
    return setting.shape in SHAPES[:3]


def is_cohort(setting):
    return is_binormal(setting) and getattr(setting, "is_mixed", True)


def has_cutoff(setting):
    return is_binormal(setting) and 0.5 < setting.auc < 0.99


# A trial gives (estimate, low, high, truth).
INTERVALS = {
    'AUC, `ci_method="wald"` (not a default)': (
        one(fastroc.auc_ci, area, ci_method="wald"),
        INDEPENDENT,
    ),
    **with_designs("AUC", one(fastroc.auc_ci, area)),
    **with_designs("Bootstrap AUC", one(fastroc.bootstrap, area)),
    **with_designs("Partial area, FPR 0 to 0.2", one(fastroc.bootstrap, partial, **FPR)),
    "Partial area, TPR 0.9 to 1": (
        one(fastroc.bootstrap, lambda p: p.area_over_sensitivity(0.9), **TPR),
        INDEPENDENT,
    ),
    **with_designs("Sensitivity at specificity 0.9", one(fastroc.bootstrap, point, **POINT)),
    **with_designs(
        "Its threshold",
        threshold(fastroc.bootstrap, lambda p: p.threshold(0.1), **POINT),
        keep=has_cutoff,
    ),
    "Pointwise band": (pointwise, INDEPENDENT),
    **with_designs("Simultaneous band", simultaneous),
    **with_designs("`evaluate`, sensitivity", measure("sensitivity"), keep=is_binormal),
    **with_designs("`evaluate`, PPV", measure("ppv"), keep=is_cohort),
    "`evaluate`, PPV at a prevalence": (measure("ppv", prevalence=0.1), BINORMAL),
    "`evaluate`, Youden's index": (measure("youden"), BINORMAL),
    **with_designs("`cutoff`, threshold", threshold(fastroc.cutoff, youden), keep=has_cutoff),
    **with_designs("`smooth`, AUC", smooth_auc, keep=is_binormal),
    **with_designs("`smooth`, threshold", threshold(fastroc.smooth, youden), keep=has_cutoff),
    **with_designs("Paired AUCs", paired(area)),
    **with_designs("Paired partial areas", paired(partial, **FPR)),
    "Paired sensitivities": (paired(point, **POINT), INDEPENDENT),
    "Independent AUCs": (
        lambda s, rng: limits(apart(s, rng, s.rival).pairs, s.auc - s.rival.area(), "difference"),
        INDEPENDENT,
    ),
    **with_designs(
        "Paired sensitivities at thresholds", paired_at_thresholds("sensitivity"), keep=is_binormal
    ),
    **with_designs("Paired PPVs at thresholds", paired_at_thresholds("ppv"), keep=is_cohort),
    **adjusted("AUC", one(fastroc.auc_ci, area)),
    **adjusted("Bootstrap AUC", one(fastroc.bootstrap, area)),
    **adjusted("Partial area, FPR 0 to 0.2", one(fastroc.bootstrap, partial, **FPR)),
    **adjusted("Sensitivity at specificity 0.9", one(fastroc.bootstrap, point, **POINT)),
    **adjusted("Simultaneous band", simultaneous),
    **adjusted("Paired AUCs", paired(area)),
    **follow_up.INTERVALS,
    **panels.INTERVALS,
}


def discriminates(s, rng, is_null):
    return call(fastroc.auc_ci, s, rng, population(s.shape, 0.5) if is_null else s.truth)


def differ(count=2, **options):
    def trial(s, rng, is_null):
        others = [s.truth] * (count - 1)
        return call(fastroc.compare, s, rng, *others, s.truth if is_null else s.rival, **options)

    return trial


def cross(s, rng, is_null):
    other = population(SHAPES[SHAPES.index(s.shape) - 1], s.auc if is_null else s.rival.area())
    return call(fastroc.compare, s, rng, s.truth, other)


def non_inferior(s, rng, is_null):
    pair = sorted([s.truth, s.rival if is_null else s.truth], key=area)
    return call(fastroc.compare, s, rng, *pair, margin=0.1, alternative="greater")


def differ_at(name):
    return lambda s, rng, is_null: at_thresholds(s, rng, name, s.truth if is_null else s.rival)


def heterogeneous(s, rng, is_null):
    design = s.design(rng)
    x = s.draw(rng, s.truth, s.truth if is_null else population(s.shape, s.auc - 0.2))
    result = fastroc.auc_ci(s.y, np.where(design["strata"] % 2, *x.T), **design)
    return types.SimpleNamespace(pvalue=result.heterogeneity_pvalue)


def differ_apart(**options):
    return lambda s, rng, is_null: apart(s, rng, s.truth if is_null else s.rival, **options)


PERMUTED = {"method": "venkatraman", "n_resamples": 100}
# Each permutation test of tied scores breaks the ties a hundred times.
UNTIED = [each for each in INDEPENDENT if each.shape in SHAPES[:2] and each.m < 400]
# A trial gives a result with a p-value, under the null or else under an alternative.
TESTS = {
    **with_designs("No discrimination", discriminates, keep=lambda s: s.auc == 0.75),
    'Paired AUCs, `method="delong"` (not a default)': (differ(method="delong"), INDEPENDENT),
    **with_designs("Paired AUCs", differ()),
    "Paired AUCs, curves that cross": (cross, INDEPENDENT),
    "Non-inferiority": (non_inferior, INDEPENDENT),
    "Joint, 3 AUCs": (differ(3), INDEPENDENT),
    "Joint, 3 AUCs, clusters": (differ(3), CLUSTERED),
    "Joint, 10 AUCs": (differ(10), INDEPENDENT),
    **with_designs("Paired partial areas", differ(**FPR)),
    "Joint, 5 partial areas": (differ(5, **FPR), INDEPENDENT),
    "Paired sensitivities": (differ(**POINT), INDEPENDENT),
    "Independent AUCs": (differ_apart(), INDEPENDENT),
    "Independent partial areas": (differ_apart(**FPR), INDEPENDENT),
    **with_designs(
        "Paired sensitivities at thresholds", differ_at("sensitivity"), keep=is_binormal
    ),
    **with_designs("Paired PPVs at thresholds", differ_at("ppv"), keep=is_binormal),
    **adjusted("No discrimination", discriminates, keep=lambda s: s.auc == 0.75),
    **adjusted("Paired AUCs", differ()),
    "Heterogeneity of strata": (heterogeneous, [each for each in STRATIFIED if each.m > 1]),
    "Venkatraman, paired": (differ(**PERMUTED), UNTIED),
    "Venkatraman, independent": (differ_apart(**PERMUTED), UNTIED),
    **follow_up.TESTS,
}


def is_close(rate, limit, count):
    """Whether more samples could move an error rate across its limit."""
    return -1.5 < (rate - limit) / (limit * (1 - limit) / count) ** 0.5 < 3


def interval_rates(name, index, most):
    """A setting's coverage, and its relative width where that has a target and a meaning."""
    (trial, settings), rng, rows = INTERVALS[name], np.random.default_rng(index), np.empty((0, 4))
    s = settings[index]
    while len(rows) < most:
        rows = np.r_[rows, [trial(s, rng) for _ in range(BATCH)]]
        estimate, low, high, truth = rows[~np.isnan(rows[:, 1:]).any(axis=1)].T
        if len(truth) < len(rows) / 2:
            return np.nan, np.nan
        coverage, width = np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)), np.nan
        # An estimate that is mostly 0 or 1 has no spread to compare a width with.
        if (
            s.widest
            and np.unique(estimate, return_counts=True)[1].max() < 0.3 * len(estimate)
            and np.isfinite(estimate).all()
        ):
            width = np.median(high - low) / np.diff(np.quantile(estimate, [0.025, 0.975]))[0]
        is_wide = abs(width / (s.widest or 1) - 1) < 1.5 / len(rows) ** 0.5 and len(rows) < most / 2
        if not is_wide and not is_close(1 - coverage, 1 - s.least_coverage, len(rows)):
            break
    return coverage, width


def test_rates(name, index, most):
    """A setting's size and, for large ones at an AUC of 0.75, its power."""
    (trial, settings), rng, rejected = TESTS[name], np.random.default_rng(index), []
    s = settings[index]
    while not rejected or (
        len(rejected) < most and is_close(np.mean(rejected), MOST_SIZE, len(rejected))
    ):
        rejected += [trial(s, rng, True).pvalue < 0.05 for _ in range(BATCH)]
    if not (s.is_large and s.auc == 0.75):
        return np.mean(rejected), np.nan
    return np.mean(rejected), np.mean([trial(s, rng, False).pvalue < 0.05 for _ in range(BATCH)])


def share(count, total):
    return f"{np.sum(count)} of {np.sum(total)}" if np.sum(total) else ""


def interval_cells(settings, coverage, width):
    least, widest = np.array([(s.least_coverage, s.widest or np.nan) for s in settings]).T
    has_width = ~np.isnan(width)
    return (
        f"{np.nanmean(coverage):.3f}",
        f"{np.nanmin(coverage):.3f}",
        share(coverage < least, ~np.isnan(coverage)),
        f"{np.nanmedian(width):.2f}" if has_width.any() else "",
        share(width > widest, has_width),
        settings[np.nanargmin(coverage)],
    )


def test_cells(settings, size, power):
    large = [s.is_large for s in settings]
    cells = size[large].mean(), size.max()
    over = share(size > MOST_SIZE, size >= 0)
    return (
        *(f"{cell:.3f}" for cell in cells),
        over,
        f"{np.nanmean(power):.2f}",
        settings[size.argmax()],
    )


TABLES = [
    (
        INTERVALS,
        interval_rates,
        interval_cells,
        "Interval | Coverage | Worst | Under target | Width | Over target | Worst setting",
    ),
    (TESTS, test_rates, test_cells, "Test | Size | Worst | Over target | Power | Worst setting"),
]


def main(samples=3000, pattern=""):
    with ProcessPoolExecutor() as pool:
        for rows, rates, cells, heading in TABLES:
            print(f"\n| {heading} |\n{'|---' * (heading.count('|') + 1)}|")
            for name, (_, settings) in rows.items():
                if re.search(pattern, f"{heading.split()[0]} {name}"):
                    arguments = (
                        itertools.repeat(name),
                        range(len(settings)),
                        itertools.repeat(int(samples)),
                    )
                    measured = np.array(list(pool.map(rates, *arguments))).T
                    print(
                        "|",
                        " | ".join(map(str, [name, *cells(settings, *measured)])),
                        "|",
                        flush=True,
                    )


if __name__ == "__main__":
    main(*sys.argv[1:])
