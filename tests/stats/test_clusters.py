"""Few, large clusters: intervals that are honest and sharp, and tests that agree with them."""

import numpy as np
import pytest
from scipy import sparse, stats

import fastroc
from tests import naive
from tests.samples import close, each_kind, samples


def sites(rng, n_sites, size, correlation, n_markers=1, shift=0.95):
    """Each site moves each class on its own."""
    site, y = rng.integers(n_sites, size=size), rng.random(size) < 0.4
    effects = rng.normal(size=(n_sites, 2, n_markers))[site, y * 1] * correlation**0.5
    noise = rng.normal(size=(size, n_markers)) * (1 - correlation) ** 0.5
    return y, effects + noise + shift * y[:, None], site


@each_kind
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_the_variance_and_its_df_match_their_formulas(kind, form):
    for rng, y, X in samples(kind, n_markers=2, least=15, sizes=(40, 150)):
        weights, cluster = (
            rng.lognormal(size=len(y)),
            rng.integers(rng.choice([4, 30]), size=len(y)),
        )
        design = {"sample_weight": weights, "cluster": cluster}
        (first, df), (second, _) = (naive.corrected_influences(y, x, weights, cluster) for x in X.T)
        if first @ first > 1e-20:
            t = (naive.auc(y, X[:, 0], weights) - 0.5) / (first @ first) ** 0.5
            table = fastroc.screen(y, form(X), pvalue_method="brunner-munzel", **design)
            assert table.pvalue[0] == close(2 * stats.t.sf(abs(t), df), 1e-9)
        pairs, reported = (
            fastroc.compare(y, form(X), **design).pairs,
            naive.design_covariance(y, X, weights, cluster),
        )
        assert (pairs.df[0], pairs.se[0] ** 2) == close(
            (df, np.array([1, -1]) @ reported @ [1, -1]), 1e-9
        )
        if kind in ("normal", "rounded"):
            assert abs(pairs.statistic[0]) <= abs(pairs.difference[0]) / np.linalg.norm(
                first - second
            ) * (1 + 1e-9)


def test_large_sites_that_do_not_differ_cost_little():
    y, X, site = sites(np.random.default_rng(0), 5, 60_000, 0, 2)

    def widths(**design):
        results = [
            fastroc.auc_ci(y, X[:, 0], **design),
            fastroc.compare(y, X, **design).pairs,
            fastroc.bootstrap(y, X[:, 0], n_resamples=256, rng=0, **design),
            fastroc.bootstrap(y, X[:, 0], "sensitivity", at=0.9, n_resamples=256, rng=0, **design),
            fastroc.evaluate(y, X[:, 0], 0.5, **design).ppv,
            fastroc.band(y, X[:, 0], fpr=0.2, **design),
            fastroc.smooth(y, X[:, 0], **design),
        ]
        return np.array([np.ravel(each.high - each.low)[0] for each in results])

    assert (widths(cluster=site) < 2.5 * widths()).all()


@pytest.mark.parametrize(("n_sites", "correlation"), [(4, 0), (6, 0.1), (20, 0.3)])
def test_coverage_width_size_and_agreement(n_sites, correlation):
    rng = np.random.default_rng(n_sites)
    y, X, site = sites(rng, n_sites, 900, correlation, 2000)
    table, truth = fastroc.screen(y, X, cluster=site), stats.norm.cdf(0.95 / 2**0.5)
    assert 0.92 < np.mean((table.low < truth) & (truth < table.high)) < 0.985
    ideal = (
        np.diff(np.quantile(table.auc, [0.025, 0.975]))[0] * stats.t.ppf(0.975, n_sites - 1) / 1.96
    )
    assert np.median(table.high - table.low) < 1.2 * ideal
    assert np.mean(table.pvalue < 0.05) > 0.65
    null = fastroc.screen(y, X - 0.95 * y[:, None], cluster=site)
    assert 0.02 < np.mean(null.pvalue < 0.05) < 0.075
    for each in table, null:
        assert ((each.pvalue < 0.05) == ((each.low > 0.5) | (each.high < 0.5))).all()


def test_a_weighted_predictive_value_takes_its_own_variance():
    # Controls were sampled at one in twenty, so the many cases add little to the error.
    y, x = np.repeat([1, 1, 0, 0], [80, 20, 40, 360]), np.repeat([1, 0, 1, 0], [80, 20, 40, 360])
    ppv = fastroc.evaluate(y, x, 1, sample_weight=np.where(y, 1, 20)).ppv
    se = ppv.estimate * (1 - ppv.estimate) * (1 / 80 + 1 / 40) ** 0.5
    assert ppv.high - ppv.low == pytest.approx(2 * 1.96 * se, rel=0.02)


@pytest.mark.parametrize("model", ["semiparametric", "normal", "kernel", "hull"])
def test_smooth_curves_take_designs(model):
    y, X, site = sites(np.random.default_rng(1), 30, 600, 0.5)
    plain, options = fastroc.smooth(y, X, model, rng=0), {"model": model, "rng": 0}
    equal = fastroc.smooth(y, X, sample_weight=np.full(600, 0.3), **options)
    assert (equal.auc, equal.low, equal.threshold) == close(
        (plain.auc, plain.low, plain.threshold), 1e-8
    )
    clustered = fastroc.smooth(y, X, cluster=site, **options)
    assert clustered.auc == plain.auc
    assert clustered.se / plain.se == close(
        fastroc.auc_ci(y, X, cluster=site).se / fastroc.auc_ci(y, X).se, 0.02
    )
    copies = np.where(X[:, 0] > 1, 3, 1)
    weighted, repeated = (
        fastroc.smooth(y, X, **{name: copies}, **options) for name in ("sample_weight", "frequency")
    )
    assert weighted.auc == pytest.approx(repeated.auc, abs=0.01)
    assert weighted.se > repeated.se
