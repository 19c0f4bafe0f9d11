"""Effects, pairwise summaries and donors."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fastroc
from fastroc._stats.screening import pairwise
from tests.samples import close

EFFECTS = "mean", "mean_other", "detected", "detected_other", "log2_fold_change"


def cells(size=400, n_genes=12, n_groups=4, seed=0):
    rng = np.random.default_rng(seed)
    labels, donor = rng.integers(n_groups, size=size), rng.geometric(0.3, size) % 6
    means = rng.lognormal(-0.5, 1, (n_groups, n_genes))
    return labels, np.log1p(rng.poisson(means[labels])), donor


def designs(name, donor):
    values = {"frequency": donor % 3 + 1, "sample_weight": donor + 0.5}
    return {
        each: values.get(each, donor if each != "strata" else np.arange(len(donor)) % 3)
        for each in name.split()
    }


each_design = pytest.mark.parametrize(
    "design",
    ["", "frequency", "sample_weight", "strata", "donor", "donor frequency", "donor strata"],
)
each_form = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def donor_weights(y, donor):
    return 1 / pd.Series(donor).groupby([y, donor]).transform("size").to_numpy()


@each_form
@each_design
@pytest.mark.parametrize("reference", [None, [0, 3]])
def test_groups_equal_two_class_screens(form, design, reference):
    labels, X, donor = cells()
    X[::9, 2], X[:, 3] = np.nan, X[:, 3] - X[:, 4]
    options = designs(design, donor) | {"effects": True, "nan_policy": "omit"}
    table = fastroc.screen_groups(labels, form(X), groups=[2, 1], reference=reference, **options)
    for row, group in enumerate(table.group):
        others = reference or [each for each in range(4) if each != group]
        one = fastroc.screen(labels, X, pos_label=group, neg_label=others, **options)
        for name in "auc", "se", "low", "pvalue", "n_cases", *EFFECTS:
            assert getattr(table, name)[row] == close(one[name], 1e-10)


@each_form
def test_effects_by_definition(form):
    labels, X, donor = cells()
    y = labels == 1
    for options, w in ({}, np.ones(len(y))), ({"donor": donor}, donor_weights(y, donor)):
        table = fastroc.screen(y, form(X), effects=True, **options)
        means = [np.average(values[own], 0, w[own]) for values in (X, X != 0) for own in (y, ~y)]
        change = np.log2((np.expm1(means[0]) + 1e-9) / (np.expm1(means[1]) + 1e-9))
        assert [table[name] for name in EFFECTS] == close([*means, change])
    table = fastroc.screen(y, form(X), effects="log2")
    assert table.log2_fold_change == close(table.mean - table.mean_other)
    shifted = fastroc.screen(y, form(X + donor[:, None]), effects="log2", strata=donor)
    within = fastroc.screen(y, form(X), effects="log2", strata=donor)
    assert shifted.log2_fold_change == close(within.log2_fold_change)


@each_form
@pytest.mark.parametrize("design", ["", "sample_weight", "strata", "donor"])
@pytest.mark.parametrize("direction", ["higher", "auto"])
def test_pairwise_summaries(form, design, direction, monkeypatch):
    monkeypatch.setattr(pairwise, "_AREAS_PER_PASS", 100)
    labels, X, donor = cells()
    options = designs(design, donor) | {"nan_policy": "omit"}
    X[::9, 2] = np.nan if design != "donor" else 0
    table = fastroc.screen_groups(labels, form(X), pairwise=True, direction=direction, **options)
    for group in range(4):
        others, own = (
            np.delete(np.arange(4), group),
            np.broadcast_to(table.direction, (4, 12))[group],
        )
        each = np.array(
            [
                fastroc.auc(labels, X, pos_label=group, neg_label=at, direction=own, **options)
                for at in others
            ]
        )
        assert [table.min_auc[group], table.mean_auc[group], table.max_auc[group]] == close(
            [each.min(axis=0), each.mean(axis=0), each.max(axis=0)]
        )
        assert list(table.closest_group[group]) == list(others[each.argmin(axis=0)])
        ranks = np.argsort(np.argsort(-each, kind="stable")) + 1
        assert list(table.min_rank[group]) == list(ranks.min(axis=0))


def test_donors_are_weighted_clusters():
    labels, X, donor = cells()
    y = labels == 0
    table = fastroc.screen(y, sparse.csc_array(X), donor=donor)
    same = fastroc.screen(y, X, cluster=donor, sample_weight=donor_weights(y, donor))
    assert [table.auc, table.se] == close([same.auc, same.se])
    assert table.df == close(np.full(12, 5.0))
    assert fastroc.auc_ci(y, X[:, 0], donor=donor).low == close(table.low[0])


def conditions(n_donors, seed=0, n_changed=0):
    rng = np.random.default_rng(seed)
    donor = np.arange(n_donors).repeat(rng.integers(40, 200, n_donors))
    y = donor % 2 == 0
    means = rng.lognormal(0.5, 1, 600) * rng.lognormal(
        0, rng.uniform(0.05, 0.2, 600), (n_donors, 600)
    )
    means[::2, :n_changed] /= 2
    return y, rng.poisson(means[donor]), donor


def test_moderation_gains_power_and_keeps_its_size():
    y, X, donor = conditions(8, n_changed=60)
    table, alone = fastroc.screen(y, X, donor=donor), fastroc.screen(y, X, cluster=donor)
    found = table.adjusted_pvalue < 0.05
    assert found[:60].sum() > max(45, np.sum(alone.adjusted_pvalue[:60] < 0.05))
    assert 0.02 < np.mean(table.pvalue[60:] < 0.05) < 0.075
    assert list(table.pvalue < 0.05) == list((table.low > 0.5) | (table.high < 0.5))
    assert table.df.min() > 6


def test_few_donors():
    y, X, donor = conditions(4)
    assert fastroc.screen(y, X, donor=donor).pvalue.min() > 1e-4
    table = fastroc.screen(y, X, donor=np.where(y, 0, donor))
    assert np.isnan(table.pvalue).all()
    assert set(table.status) == {"no test: a class has under two donors"}
    assert not np.isnan(table.auc).any()


def test_donors_within_cell_types():
    y, X, donor = conditions(8)
    kind = np.arange(len(y)) % 2
    table = fastroc.screen(y, sparse.csr_array(X), donor=donor, by=kind, effects="linear")
    one = fastroc.screen(y[kind == 1], X[kind == 1], donor=donor[kind == 1], effects="linear")
    assert [table.pvalue[1], table.df[1], table.mean[1]] == close(
        [one.pvalue, one.df, one.mean], 1e-10
    )


@each_form
def test_total_counts(form):
    y, X, _ = conditions(4)
    totals = X.sum(axis=1)
    expected = fastroc.screen(y, np.log1p(X / totals[:, None] * np.median(totals)), effects=True)
    table = fastroc.screen(y, form(X), total_counts=totals, effects=True)
    assert [table.auc, table.mean] == close([expected.auc, expected.mean])
    assert fastroc.auc(y, X[:, 0], total_counts=totals) == close(table.auc[0])


@pytest.mark.filterwarnings("ignore")
def test_scanpy_reads_the_table_and_agrees(tmp_path):
    scanpy = pytest.importorskip("scanpy")
    labels, X, _ = cells()
    data = anndata.AnnData(
        sparse.csr_matrix(X), obs={"type": pd.Categorical(list(np.array(list("abcd"))[labels]))}
    )
    data.var_names = [f"g{at}" for at in range(12)]
    data.raw = data
    data = data[:, :5].copy()
    table = fastroc.screen_groups(
        "type", data, layer="raw", effects=True, pvalue_method="asymptotic"
    )
    assert fastroc.screen_groups(data.obs["type"], data.raw).auc == close(table.auc)
    table.to_scanpy(data, "ours")
    scanpy.tl.rank_genes_groups(data, "type", method="wilcoxon", tie_correct=True, pts=True)
    ours, theirs = (
        scanpy.get.rank_genes_groups_df(data, "b", key=key).set_index("names").sort_index()
        for key in ("ours", "rank_genes_groups")
    )
    for name in "logfoldchanges", "pct_nz_group", "pct_nz_reference":
        assert ours[name].to_numpy() == pytest.approx(theirs[name].to_numpy(), rel=1e-5)
    # scanpy has no continuity correction.
    assert ours["pvals"].to_numpy() == pytest.approx(theirs["pvals"].to_numpy(), rel=0.02)
    plot = scanpy.pl.rank_genes_groups_dotplot(
        data, key="ours", n_genes=2, dendrogram=False, return_fig=True
    )
    assert set(plot.var_names) == set(table.top(2).marker.ravel())
    data.write_h5ad(tmp_path / "kept.h5ad")


@pytest.mark.parametrize("n_groups", [2, 4])
def test_auc_classif_in_a_pipeline(n_groups):
    labels, X, _ = cells(n_groups=n_groups)
    X = np.column_stack([np.random.default_rng(0).random((400, 30)), -1.0 * (labels == 1)])
    model = make_pipeline(SelectKBest(fastroc.auc_classif, k=1), LogisticRegression())
    selector = model.fit(sparse.csr_array(X), np.array(list("abcd"))[labels])[0]
    assert list(selector.get_support(indices=True)) == [30]
    assert selector.scores_[30] == 1
    assert selector.pvalues_[:30].min() > 1e-4
