import anndata
import h5py
import illico
import numpy as np
import pytest
import scranpy
from scipy import sparse
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastroc
from benchmarks.data import cells, cohort


@pytest.mark.parametrize(
    ("kind", "layout", "n_groups", "target"),
    [
        ("uniform", "csc", 20, 6),
        ("uniform", "csr", 20, 5),
        ("counts", "csc", 20, 4),
        ("markers", "csc", 20, 1),
        ("counts", "csc", 2000, 1),
        ("markers", "csc", 2000, 1),
    ],
)
def test_screen_groups(race, kind, layout, n_groups, target):
    labels, X = cells(kind, n_groups)
    reference = None
    if n_groups > 100:
        labels[:5000], reference = 0, "0"
    data = anndata.AnnData(sparse.csc_matrix(X).asformat(layout), obs={"group": labels.astype(str)})
    data.strings_to_categoricals()

    def peer():
        return illico.asymptotic_wilcoxon(data, kind != "counts", "group", reference, n_threads=2)

    def ours(**options):
        return fastroc.screen_groups("group", data, reference=reference, **options)

    result = ours(pvalue_method="asymptotic")
    expected = peer().loc[result.group[0]]["p_value"].to_numpy()
    assert np.allclose(result.pvalue[0], np.where(result.status[0] == "constant", 1, expected))
    race.against(ours, "illico", peer, target)


@pytest.mark.parametrize("call", ["permutations", "select_best"])
def test_resampled_screen(race, call):
    y, X = cohort(500, 20_000)
    X[:, 100:] -= y[:, None]
    calls = {
        "permutations": lambda: fastroc.screen(y, X, n_permutations=10_000),
        "select_best": lambda: fastroc.select_best(y, X),
    }
    race.within(
        calls[call], "a bootstrap screen", lambda: fastroc.screen(y, X, n_resamples=2000), 3
    )


@pytest.mark.parametrize("shape", [(1000, 200_000), (10_000, 20_000)], ids=["markers", "samples"])
def test_ten_times_the(race, shape):
    large, small = cohort(*shape), cohort(1000, 20_000)
    race.within(lambda: fastroc.screen(*large), "a tenth", lambda: fastroc.screen(*small), 13)


def test_four_gigabytes_on_disk(race, tmp_path):
    y, part = cohort(10_000, 5000)
    with h5py.File(tmp_path / "X.h5", "w") as file:
        X = file.create_dataset("X", (10_000, 50_000), np.float64, chunks=(1000, 250))
        for start in range(0, 50_000, 5000):
            X[:, start : start + 5000] = part
        race.within(
            lambda: fastroc.screen(y, X), "a tenth in memory", lambda: fastroc.screen(y, part), 20
        )
    (tmp_path / "X.h5").unlink()


@pytest.mark.parametrize("n_blocks", [1, 4])
def test_marker_table(race, n_blocks):
    labels, X = cells("markers")
    block = np.arange(len(labels)) % n_blocks if n_blocks > 1 else None
    by_gene = X.T.tocsr()

    def peer():
        # Equal weights are the ones that both can give to blocks of any size.
        options = {"block": block, "block_weight_policy": "equal", "num_threads": 2}
        return scranpy.score_markers(by_gene, labels, **options)

    def ours():
        options = {} if block is None else {"strata": block, "strata_weights": "equal"}
        return fastroc.screen_groups(labels, X, effects=True, pairwise=True, **options)

    table, theirs = ours(), peer()
    for name in "min", "mean", "max":
        assert np.allclose(getattr(table, f"{name}_auc")[0], theirs["auc"][0][name])
    assert np.allclose(table.mean.T, theirs["mean"])
    race.against(ours, "scranpy", peer, 4)


def test_panel(race):
    y, X = cohort(1000, 20_000)
    X[:, 10:] -= y[:, None]
    race.within(lambda: fastroc.panel(y, X, rng=1), "screen", lambda: fastroc.screen(y, X), 15)


def test_panel_beside_a_pipeline(race):
    y, X = cohort(1000, 20_000)
    X[:, 10:] -= y[:, None]
    # The F test is the fastest choice of markers that scikit-learn has.
    steps = make_pipeline(SelectKBest(k=5), StandardScaler(), LogisticRegression())

    def peer():
        return cross_val_score(steps, X, y, scoring="roc_auc")

    assert abs(peer().mean() - fastroc.panel(y, X, rng=1).auc) < 0.01
    race.against(lambda: fastroc.panel(y, X, rng=1), "scikit-learn", peer, 2, 10)
