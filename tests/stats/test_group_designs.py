"""Whatever the design and the columns, each group's row is that of its own two-class screen."""

import numpy as np
import pytest
from scipy import sparse

import fastroc
from tests.samples import close

COLUMNS = [
    {},
    {"fpr_range": (0.1, 0.4), "average_precision": True, "cutoff": "youden"},
    {"tpr_range": (0.5, 1), "cutoff": "sensitivity", "min_specificity": 0.9, "direction": "auto"},
    {"cutoff": "specificity", "min_sensitivity": 1, "direction": "lower"},
    {"cutoff": "equal", "direction": "auto"},
]


def sample(rng, size=90):
    labels = np.r_[np.arange(16) % 4, rng.choice(4, size - 16, p=rng.dirichlet(np.ones(4)))]
    X = rng.normal(size=(size, 12)) + rng.normal(size=(4, 12))[labels] * np.linspace(0, 4, 12)
    X[:, ::2] = X[:, ::2].round()
    X *= rng.random(X.shape) < rng.choice([0, 0.03, 0.3, 0.7, 1], 12)
    return labels, X


@pytest.mark.parametrize(
    "design", ["", "frequency", "sample_weight", "cluster", "cluster sample_weight frequency"]
)
@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_groups_equal_their_own_screens(design, columns, form):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        (labels, X), reference = sample(rng), [None, 1][seed % 2]
        X[16:][rng.random(X[16:].shape) < 0.1 * (seed % 3 == 0)] = np.nan
        given = {
            "frequency": rng.integers(1, 4, len(X)),
            "sample_weight": rng.lognormal(size=len(X)),
            "cluster": np.r_[
                np.arange(16) // 4, rng.integers([5, 70][seed // 3], size=len(X) - 16)
            ],
        }
        options = {name: given[name] for name in design.split()} | columns | {"nan_policy": "omit"}
        table = fastroc.screen_groups(labels, form(X), reference=reference, **options)
        for row, group in enumerate(table.group):
            controls = [each for each in range(4) if each != group] if reference is None else 1
            own = fastroc.screen(labels, X, pos_label=group, neg_label=controls, **options)
            # Rounding may turn a marker that is at chance.
            clear = (abs(own.auc - 0.5) > 1e-9) | (columns.get("direction") != "auto")
            for name, values in own.to_pandas().drop(columns=["marker", "adjusted_pvalue"]).items():
                if np.ndim(found := getattr(table, name)) == 2:
                    assert found[row, clear].tolist() == close(values[clear].tolist(), 1e-8), name


def test_groups_in_several_passes(monkeypatch):
    rng = np.random.default_rng(0)
    (labels, X), cluster = sample(rng), rng.integers(9, size=90)
    for reference in None, 2:
        whole = fastroc.screen_groups(labels, X, reference=reference, cluster=cluster)
        with monkeypatch.context() as patch:
            patch.setattr("fastroc._stats.screening.screen_groups.CELLS_PER_PASS", 40)
            parts = fastroc.screen_groups(labels, X, reference=reference, cluster=cluster)
        assert parts.to_dict() == close(whole.to_dict(), 1e-10)
