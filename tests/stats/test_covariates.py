import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import fastroc
from tests import naive
from tests.samples import close
from tests.stats.test_strata import each_design, keywords


def study(size=200, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(size) < 0.4
    Z = np.column_stack([rng.normal(50 + 10 * y, 10), rng.random(size) < 0.5])
    return (
        y,
        rng.normal(size=(size, 3)) + Z @ [[0.1, 0.1, 0], [1, 0, 0]] + np.outer(y, [0, 1, 1]),
        Z,
    )


def residuals(y, X, Z, w=None):
    Z, root = np.column_stack([np.ones(len(y)), Z]), np.sqrt(~y * (1 if w is None else w))[:, None]
    return X - Z @ np.linalg.lstsq(Z * root, X * root)[0]


@each_design
def test_the_curve_is_that_of_the_controls_residuals(design):
    y, X, Z = study()
    options = keywords(design, len(y))
    R = residuals(y, X, Z, options.get("frequency", options.get("sample_weight")))
    for form in X, sparse.csr_array(X), np.asfortranarray(X):
        table = fastroc.screen(y, form, covariates=Z, fpr_range=(0, 0.2), **options)
        assert table.auc == close(fastroc.auc(y, R, **options))
        assert table.partial_auc == close(fastroc.auc(y, R, fpr_range=(0, 0.2), **options))
        assert table.unadjusted_auc == close(fastroc.auc(y, X, **options))
        assert fastroc.delong(y, form, covariates=Z, **options).se == close(table.se)


def test_strata_have_their_own_intercepts():
    y, X, Z = study()
    strata = np.arange(len(y)) % 4
    R = residuals(y, X, np.column_stack([Z, strata[:, None] == [1, 2, 3]]))
    got = fastroc.auc(y, X + strata[:, None], covariates=Z, strata=strata)
    assert got == close(fastroc.auc(y, R, strata=strata))


def test_the_variance_has_the_fits_share():
    y, X, Z = study(2000)
    r, design = residuals(y, X, Z)[:, 1], np.column_stack([np.ones(len(y)), Z])
    wins, step = naive.pair_scores(y, r), 0.3 * r[~y].std()
    slope = (naive.auc(y, r + step * y) - naive.auc(y, r - step * y)) / (2 * step)
    levers = (design[y].mean(axis=0) - design[~y].mean(axis=0)) @ np.linalg.pinv(design[~y])
    controls = (wins.mean(axis=0) - wins.mean()) / (~y).sum() - slope * levers * r[~y]
    expected = np.sqrt(wins.mean(axis=1).var() / y.sum() + controls @ controls)
    assert fastroc.auc_ci(y, X[:, 1], covariates=Z).se == pytest.approx(expected, rel=0.03)
    assert expected > 1.15 * fastroc.auc_ci(y, r).se
    lower = fastroc.auc_ci(y, -X[:, 1], covariates=Z, direction="lower")
    assert lower.se == pytest.approx(expected, rel=0.03)
    drawn = fastroc.bootstrap(y, X[:, 1], covariates=Z, rng=1)
    assert drawn.se == pytest.approx(expected, rel=0.07)


def test_frequencies_are_repeated_rows():
    y, X, Z = study()
    copies = keywords("frequency", len(y))["frequency"]
    repeated = fastroc.screen(y.repeat(copies), X.repeat(copies, 0), covariates=Z.repeat(copies, 0))
    table = fastroc.screen(y, X, covariates=Z, frequency=copies)
    assert [table.se, table.pvalue] == close([repeated.se, repeated.pvalue], 1e-9)


def test_every_container_gives_one_answer():
    y, X, Z = study()
    columns = {"age": Z[:, 0], "sex": np.where(Z[:, 1], "f", "m")}
    frame = pd.DataFrame(columns)
    expected = fastroc.auc(y, X, covariates=Z)
    for each in (
        columns,
        frame,
        frame.astype({"sex": "category"}),
        pl.DataFrame(columns),
        Z.tolist(),
    ):
        assert fastroc.auc(y, X, covariates=each) == close(expected)
    data = anndata.AnnData(X, obs=frame.rename(index=str))
    assert fastroc.auc(y, data, covariates=["age", "sex"]) == close(expected)
    assert fastroc.auc(y, data, covariates="age") == close(fastroc.auc(y, X, covariates=Z[:, 0]))
    site = np.arange(len(y)) % 3
    expected = fastroc.auc(y, X, covariates=site[:, None] == [1, 2])
    assert fastroc.auc(y, X, covariates=pd.Categorical(site)) == close(expected)


def test_each_marker_with_gaps_has_its_own_fit():
    y, X, Z = study()
    X[::5, :2] = X[1::9, 1] = Z[3, 0] = np.nan
    options = {"covariates": Z, "nan_policy": "omit"}
    table = fastroc.screen(y, X, n_resamples=100, **options)
    for at, x in enumerate(X.T):
        kept = ~np.isnan(x + Z[:, 0])
        one = fastroc.auc_ci(y[kept], x[kept], covariates=Z[kept])
        assert [table.auc[at], table.se[at], table.n_cases[at]] == close(
            [one.estimate, one.se, one.n_cases]
        )
    assert fastroc.auc(y, X, **options) == close(table.auc)
    with pytest.raises(fastroc.InputError, match="`covariates` has 1 missing"):
        fastroc.screen(y, X, covariates=Z)


def test_an_exact_fit_leaves_nothing_to_rank():
    y, _, Z = study()
    X = np.column_stack([np.full(len(y), 0.1), Z @ [0.3, 0.7] + 5])
    table = fastroc.screen(y, X, covariates=Z)
    assert [list(table.auc), list(table.status)] == [[0.5] * 2, ["constant"] * 2]


def test_rare_markers_do_not_inherit_the_covariates_auc():
    y, _, Z = study(1000)
    X = sparse.random_array((1000, 500), density=0.01, format="csc", rng=0)
    assert np.mean(fastroc.screen(y, X, covariates=Z).pvalue < 0.05) < 0.075


def test_collinear_columns_are_named():
    y, X, Z = study()
    with pytest.raises(fastroc.InputError, match=r"collinear.*'months'"):
        fastroc.auc(y, X, covariates={"years": Z[:, 0], "months": 12 * Z[:, 0]})
    with pytest.raises(fastroc.InputError, match=r"collinear.*'treated'"):
        fastroc.auc(y, X, covariates={"treated": y * Z[:, 1]})
    within = fastroc.screen(y, X, covariates=Z, by=Z[:, 1])
    own = Z[:, 1] == 0
    assert within.auc[0] == close(fastroc.auc(y[own], X[own], covariates=Z[own, 0]))
