"""Measure the power that studies of the planned size reach with the default tests.

Run as `python -m benchmarks.planned_power [studies for each comparison]`. Plans for one AUC get
four times as many.
"""

import itertools
import sys

import numpy as np

import fastroc
from benchmarks.discoveries import show
from benchmarks.populations import correlated, outcomes, population

RATIOS = 0.25, 1, 4
SINGLES = {
    0.5: (0.6, 0.65, 0.7, 0.75, 0.8),
    0.7: (0.6, 0.8, 0.85, 0.9),
    0.8: (0.7, 0.9, 0.95),
    0.9: (0.8, 0.95, 0.98),
}
PAIRS = (0.75, 0.6), (0.9, 0.8), (0.95, 0.85), (0.97, 0.93), (0.99, 0.96)
CORRELATIONS = None, (0.5, 0.5), (0.8, 0.6)


def single_power(rng, plan, studies):
    y = outcomes(plan.n_cases, plan.n_controls)
    X = population("equal", plan.auc).scores(y, rng.standard_normal((len(y), studies)))
    table = fastroc.screen(y, X, workers=1)
    if plan.null_auc == 0.5:
        return np.mean(table.pvalue <= plan.alpha)
    return np.mean((table.low > plan.null_auc) | (table.high < plan.null_auc))


def pair_pvalue(rng, plan):
    sizes = plan.n_cases, plan.n_controls
    y, classes = outcomes(*sizes), zip(sizes, plan.correlation or (0, 0), strict=True)
    latent = np.vstack([correlated(rng, size, 2, correlation) for size, correlation in classes])
    markers = [population("equal", plan.auc[at]).scores(y, latent[:, at]) for at in (0, 1)]
    if plan.correlation:
        return fastroc.compare(y, np.column_stack(markers), workers=1).pvalue
    return fastroc.compare_independent([(y, x) for x in markers], workers=1).pvalue


def report(design, plan, reached):
    sizes, miss = f"{plan.n_cases} + {plan.n_controls}", f"{100 * (reached - plan.power):+.1f}"
    show(design, str(plan.auc), sizes, plan.power, reached, miss)


def main(studies=1000):
    rng, studies = np.random.default_rng(0), int(studies)
    print("| Design | AUC | Classes | Planned | Reached | Points |\n|---|---|---|---|---|---|")
    for null, aucs in SINGLES.items():
        for auc, ratio in itertools.product(aucs, RATIOS):
            plan = fastroc.sample_size(auc, null_auc=null, ratio=ratio)
            if plan.n_cases >= 20:
                report(f"against {null}", plan, single_power(rng, plan, 4 * studies))
    for correlation, aucs, ratio in itertools.product(CORRELATIONS, PAIRS, RATIOS):
        plan = fastroc.sample_size(aucs, correlation=correlation, ratio=ratio)
        if min(plan.n_cases, plan.n_controls) >= 40:
            reached = np.mean([pair_pvalue(rng, plan) <= plan.alpha for _ in range(studies)])
            report(f"paired {correlation}" if correlation else "independent", plan, reached)


if __name__ == "__main__":
    main(*sys.argv[1:])
