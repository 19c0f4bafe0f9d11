"""The calls and commands whose results are kept as samples of each stored format.

`python -m tests.stored.calls FOLDER` writes them with the fastroc that is in use.
"""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

import fastroc

Y = np.array([1] * 6 + [0] * 6)
A = np.array([3, 5, 6, 8, 9, 9, 1, 2, 3, 4, 5, 7])
X = np.c_[A, [2, 7, 4, 5, 3, 8, 3, 1, 6, 4, 2, 5], [1, 4, 2, 6, 3, 5, 2, 5, 1, 6, 4, 3]]
FEW = {"n_resamples": 20, "rng": 0}
EXTRAS = {"fpr_range": (0, 0.5), "average_precision": True, "cutoff": "youden", **FEW}

CALLS = {
    "roc": lambda: fastroc.roc(Y, A),
    "measures": lambda: fastroc.roc(Y, A).measures(0.1),
    "auc_ci": lambda: fastroc.auc_ci(Y, A),
    "bootstrap": lambda: fastroc.bootstrap(Y, A, **FEW),
    "points": lambda: fastroc.bootstrap(Y, A, "sensitivity", at=[0.5, 0.8], **FEW),
    "band": lambda: fastroc.band(Y, A, fpr=[0.1, 0.5]),
    "delong": lambda: fastroc.delong(Y, X),
    "compare": lambda: fastroc.compare(Y, X),
    "independent": lambda: fastroc.compare_independent({"a": (Y, A), "b": (Y, X[:, 1])}),
    "screen": lambda: fastroc.screen(Y, X, n_permutations=20, **EXTRAS),
    "groups": lambda: fastroc.screen_groups(list("abc") * 4, X, reference="c"),
    "select_best": lambda: fastroc.select_best(Y, X, **FEW),
    "evaluate": lambda: fastroc.evaluate(Y, A, 5),
    "cutoff": lambda: fastroc.cutoff(Y, A, **FEW),
    "smooth": lambda: fastroc.smooth(Y, A, "hull", **FEW),
    "plan": lambda: fastroc.sample_size((0.85, 0.75), correlation=(0.5, 0.5)),
}
DATA = "examples/wdbc.csv --outcome diagnosis --positive M --marker mean_area"
COMMANDS = {
    "screen": f"screen {DATA} --cutoff youden",
    "groups": "screen examples/wdbc.csv --outcome diagnosis --groups --marker mean_area",
    "auc": f"auc {DATA}",
    "partial": f"auc {DATA} --fpr-range 0 0.1 --resamples 20 --seed 0",
    "compare": f"compare {DATA} --marker mean_texture",
    "cutoff": f"cutoff {DATA} --resamples 20 --seed 0",
    "plan": "sample-size --auc 0.8",
}


def write(folder):
    results = {name: call() for name, call in CALLS.items()}
    (folder / "results.pickle").write_bytes(pickle.dumps(results, 4))
    contents = {
        name: {
            "fields": result.to_dict(),
            "columns": list(result.to_pandas()) if hasattr(result, "to_pandas") else None,
        }
        for name, result in results.items()
    }
    lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in contents.items()]
    (folder / "results.json").write_text("{" + ",\n".join(lines) + "}\n")
    for name, command in COMMANDS.items():
        arguments = [*command.split(), "--output", folder / f"{name}.csv"]
        subprocess.run([sys.executable, "-m", "fastroc", *arguments], check=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
