"""Rank the 30 features of the Wisconsin breast cancer data, and compare the best three."""

from pathlib import Path

import numpy as np

import fastroc

cells = np.loadtxt(Path(__file__).with_name("wdbc.csv"), dtype=str, delimiter=",")
names, diagnosis, features = cells[0, 1:], cells[1:, 0], cells[1:, 1:].astype(float)

table = fastroc.screen(diagnosis, features, pos_label="M", n_resamples=2000, rng=0)
ranked = np.argsort(-table.auc)
print(f"{'marker':<25}{'AUC':<7}{'DeLong 95%':<16}{'bootstrap 95%':<16}adjusted p")
for at in ranked:
    delong = f"{table.low[at]:.3f} to {table.high[at]:.3f}"
    bootstrap = f"{table.bootstrap_low[at]:.3f} to {table.bootstrap_high[at]:.3f}"
    print(
        f"{names[at]:<25}{table.auc[at]:<7.3f}{delong:<16}{bootstrap:<16}{table.adjusted_pvalue[at]:.2g}"
    )

best = ranked[:3]
print("\n" + ", ".join(f"{index} = {name}" for index, name in enumerate(names[best])))
print(fastroc.compare(diagnosis, features[:, best], pos_label="M"))
