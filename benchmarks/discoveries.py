"""Measure false discoveries in screens of pure noise, and the honesty of `select_best`.

Run as `python -m benchmarks.discoveries [screens for each setting]`.
"""

import sys

import numpy as np
from scipy import sparse

import fastroc
from benchmarks.populations import correlated, outcomes, population

N_MARKERS = 1500


def noise(rng, n_rows, kind):
    if kind == "correlated":
        return correlated(rng, n_rows, N_MARKERS)
    detected = rng.random((n_rows, N_MARKERS), np.float32) < np.geomspace(0.001, 0.3, N_MARKERS)
    X = sparse.csc_array(detected, dtype=float)
    X.data = rng.lognormal(size=X.nnz) if kind == "rare" else 1.0 + rng.poisson(0.4, X.nnz)
    return X


def any_discovery(pvalues):
    return (pvalues <= 0.05).any(axis=-1)


def show(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def main(screens=400):
    rng, screens = np.random.default_rng(0), int(screens)
    print("| Noise | Classes | FDR, normal tail | FDR | Family-wise |\n|---|---|---|---|---|")
    for kind in "correlated", "rare", "rare counts":
        for m, n in (10, 10), (20, 2000), (100, 2000), (300, 300):
            y, found = outcomes(m, n), []
            for _ in range(screens):
                X = noise(rng, m + n, kind)
                table = fastroc.screen(y, X, n_permutations=199, rng=rng)
                normal = fastroc.screen(y, X, pvalue_method="asymptotic")
                found.append(
                    any_discovery(
                        np.array([normal.adjusted_pvalue, table.adjusted_pvalue, table.fwer_pvalue])
                    )
                )
            show(kind, f"{m} + {n}", *np.mean(found, axis=0))
        labels = np.arange(2000) // 20
        tables = (
            fastroc.screen_groups(labels, noise(rng, 2000, kind)) for _ in range(screens // 20)
        )
        show(
            kind,
            "100 groups of 20",
            "",
            np.mean([any_discovery(t.adjusted_pvalue) for t in tables]),
            "",
        )

    print("\n| True AUCs | Classes | Apparent | Out of bag | Best is a contender | Contenders |")
    print("|---|---|---|---|---|---|")
    for best, others in (0.5, 0.5), (0.72, 0.7), (0.8, 0.7), (0.96, 0.95):
        for m, n in (15, 15), (20, 200), (100, 100):
            y, rows = outcomes(m, n), []
            for _ in range(screens):
                X = population("equal", others).scores(
                    y, latent := correlated(rng, m + n, 200, 0.3)
                )
                X[:, 0] = population("equal", best).scores(y, latent[:, 0])
                result = fastroc.select_best(y, X, n_resamples=512, rng=rng)
                rows.append(
                    [
                        result.apparent_auc,
                        result.out_of_bag_auc,
                        result.contenders[0],
                        result.contenders.sum(),
                    ]
                )
            apparent, honest, held, size = np.mean(rows, axis=0)
            show(f"{best} and 199 of {others}", f"{m} + {n}", apparent, honest, held, round(size))


if __name__ == "__main__":
    main(*sys.argv[1:])
