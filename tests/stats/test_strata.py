import pickle

import anndata
import dask.array
import numpy as np
import pytest
from scipy import sparse, stats

import fastroc
from tests import naive, reference
from tests.samples import close, each_kind, scores

WEIGHTINGS = {
    "van-elteren": lambda m, n: m * n / (m + n + 1),
    "cases": lambda m, n: m,
    "pairs": lambda m, n: m * n,
    "equal": lambda m, n: 1,
}
DESIGNS = "none", "frequency", "sample_weight", "cluster"
each_design = pytest.mark.parametrize("design", DESIGNS)


def study(kind="rounded", seed=0, size=90, n_markers=3):
    """Strata of all sizes: some lack a class, and some have one case."""
    rng = np.random.default_rng(seed)
    y, strata = rng.random(size) < 0.4, rng.geometric(0.25, size)
    return y, np.column_stack([scores(rng, y, kind) for _ in range(n_markers)]), strata


def keywords(design, size, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.integers(25, size=size) if design == "cluster" else rng.integers(1, 4, size)
    return {} if design == "none" else {design: values}


def parts(y, strata, weighting="van-elteren", w=None):
    w = np.ones(len(y)) if w is None else w / w.mean()
    rows = [strata == each for each in np.unique(strata)]
    rows = [own for own in rows if 0 < y[own].sum() < own.sum()]
    weights = [WEIGHTINGS[weighting](w[own & y].sum(), w[own & ~y].sum()) for own in rows]
    return rows, np.array(weights) / np.sum(weights)


def covariance(y, X, strata, weighting="van-elteren"):
    rows, weights = parts(y, strata, weighting)
    areas = np.array([[naive.auc(y[own], x) for x in X[own].T] for own in rows])
    mean, total = weights @ areas, 0
    for own, weight, area in zip(rows, weights, areas, strict=True):
        if min(y[own].sum(), (~y[own]).sum()) > 1:
            total += weight**2 * naive.covariance(y[own], X[own])
        else:
            total += weight**2 * np.outer(area - mean, area - mean) / (1 - weight)
    return mean, total


def from_record(record):
    y, x = reference.data(record)
    return y, x, reference.dataset(record["dataset"])["stratum"]


@reference.each_record("stratified_auc")
def test_reference_areas(record):
    y, x, strata = from_record(record)
    estimate = fastroc.auc(y, x, strata=strata, strata_weights=record["args"]["weights"])
    reference.check(record, estimate=estimate)


@reference.each_record("van_elteren")
def test_reference_van_elteren(record):
    y, x, strata = from_record(record)
    result = fastroc.auc_ci(y, x, strata=strata, pvalue_method="asymptotic")
    z = stats.norm.isf(result.pvalue / 2) * np.sign(result.estimate - 0.5)
    reference.check(record, p=result.pvalue, z=z)


def test_folds_are_not_pooled():
    y, x = [1, 1, 0, 0] * 2, [3, 4, 1, 2, 7, 8, 5, 6]
    result = fastroc.auc_ci(y, x, strata=list("aaaabbbb"), strata_weights="equal")
    assert (result.estimate, result.unadjusted_auc, result.n_strata) == (1, 0.75, 2)


@each_kind
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_areas_and_covariances_match_the_definition(kind, weighting):
    for seed in range(3):
        y, X, strata = study(kind, seed)
        mean, expected = covariance(y, X, strata, weighting)
        for form in X, sparse.csc_array(X):
            options = {"strata": strata, "strata_weights": weighting}
            result, table = fastroc.delong(y, form, **options), fastroc.screen(y, form, **options)
            assert result.covariance == close(expected)
            assert [result.auc, table.auc, fastroc.auc(y, form, **options)] == close([mean] * 3)
            assert table.se**2 == close(np.diag(expected))
            assert table.unadjusted_auc == close(fastroc.auc(y, X))


@each_kind
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_curve_is_the_mean_of_the_strata(kind, is_weighted):
    y, X, strata = study(kind)
    rng, x = np.random.default_rng(0), X[:, 0]
    rows, _ = parts(y, strata)
    w = rng.lognormal(size=len(y)) if is_weighted else np.ones(len(y))
    options = {
        "strata": strata,
        "strata_weights": "cases",
        "sample_weight": w if is_weighted else None,
    }
    weights, curve = parts(y, strata, "cases", w)[1], fastroc.roc(y, x, **options)
    for at in 0.13, 0.5, 0.8, 1:
        each = [naive.point(y[own], x[own], "sensitivity", at, w[own]) for own in rows]
        assert curve.sensitivity_at(at) == close(weights @ each)
    each = [naive.partial_auc(y[own], x[own], w[own], fpr_range=(0.1, 0.4)) for own in rows]
    assert fastroc.auc(y, x, fpr_range=(0.1, 0.4), **options) == close(weights @ each)
    assert np.trapezoid(curve.tpr, curve.fpr) == close(curve.auc)
    halves = [fastroc.auc(y, x, tpr_range=half, **options) for half in [(0, 0.6), (0.6, 1)]]
    assert sum(halves) == close(curve.auc)
    first = curve.strata.stratum == curve.strata.stratum[0]
    assert curve.strata.threshold[first][1:] == close(np.unique(x[rows[0]])[::-1])


@each_kind
def test_matched_sets(kind):
    rng = np.random.default_rng(0)
    strata = np.arange(40).repeat(rng.integers(2, 7, 40))
    y = np.diff(strata, prepend=-1) > 0
    X = np.column_stack([scores(rng, y, kind) for _ in range(3)])
    table, (mean, expected) = fastroc.screen(y, X, strata=strata), covariance(y, X, strata)
    assert [table.auc, table.se**2] == close([mean, np.diag(expected)])
    assert table.to_dict() == close(fastroc.screen(y, sparse.csc_array(X), strata=strata).to_dict())


def test_frequencies_are_repeated_rows():
    y, X, strata = study()
    copies = keywords("frequency", len(y))["frequency"]
    repeated = y.repeat(copies), X.repeat(copies, axis=0)
    for call in fastroc.screen, fastroc.delong:
        expected = call(*repeated, strata=strata.repeat(copies)).to_dict()
        got = call(y, X, strata=strata, frequency=copies).to_dict()
        assert got | {"method": ""} == close(expected | {"method": ""})


@pytest.mark.parametrize("design", ["sample_weight", "cluster"])
def test_trivial_designs_change_no_variance(design):
    y, X, strata = study()
    values = np.arange(len(y)) if design == "cluster" else np.full(len(y), 0.3)
    got = fastroc.delong(y, X, strata=strata, **{design: values})
    assert got.covariance == close(covariance(y, X, strata)[1])


def test_copies_within_a_cluster_add_nothing():
    y, X, strata = study()
    options = {"strata_weights": "equal", "cluster": np.arange(len(y)).repeat(3)}
    got = fastroc.delong(y.repeat(3), X.repeat(3, axis=0), strata=strata.repeat(3), **options)
    assert got.covariance == close(covariance(y, X, strata, "equal")[1])


@each_design
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, dask.array.from_array])
def test_screen_rows_equal_single_markers_despite_gaps(design, form):
    y, X, strata = study("signed", n_markers=5)
    X[np.random.default_rng(1).random(X.shape) < [0, 0.2, 0.2, 0.5, 0]] = np.nan
    X[y, 4] = np.nan
    options = {"strata": strata, "nan_policy": "omit"} | keywords(design, len(y))
    table = fastroc.screen(y, form(X), **options)
    for at, x in enumerate(X.T[:4]):
        one = fastroc.auc_ci(y, x, **options)
        names = "se", "low", "high", "pvalue", "n_cases", "n_controls", "unadjusted_auc"
        assert [table[name][at] for name in ("auc", *names)] == close(
            [getattr(one, name) for name in ("estimate", *names)], 1e-10
        )
    assert table.status[4] == "no cases or no controls have a score"


@each_design
@pytest.mark.parametrize("reference", [None, 0])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_groups_equal_two_class_screens(design, reference, form):
    _, X, strata = study("signed", size=150)
    X[::7, 1] = np.nan
    labels = np.random.default_rng(1).integers(3, size=len(X))
    options = {"strata": strata, "nan_policy": "omit", "direction": "auto"}
    options |= keywords(design, len(X))
    table = fastroc.screen_groups(labels, form(X), reference=reference, **options)
    for row, group in enumerate(table.group):
        controls = [each for each in range(3) if each != group] if reference is None else reference
        one = fastroc.screen(labels, X, pos_label=group, neg_label=controls, **options)
        for name in "auc", "se", "low", "pvalue", "n_cases", "unadjusted_auc":
            assert table[name].reshape(-1, 3)[row] == close(one[name], 1e-10)


@each_design
def test_subgroups_equal_separate_screens(design):
    y, X, strata = study(size=200)
    by, options = np.arange(200) % 3, {"strata": strata} | keywords(design, 200)
    by[np.flatnonzero(y)[:4]] = 3
    table = fastroc.screen(y, sparse.csc_array(X), by=by, **options)
    for code in range(3):
        own = {name: values[by == code] for name, values in options.items()}
        one = fastroc.screen(y[by == code], X[by == code], **own)
        for name in "auc", "low", "adjusted_pvalue", "n_controls":
            assert getattr(table, name)[code] == close(one[name])
    assert np.isnan(table.auc[3]).all()
    assert "no controls" in table.status[3, 0]


def test_comparing_subgroups():
    y, X, _ = study(size=200)
    by, x = np.where(np.arange(200) % 2, "men", "women"), X[:, 0]
    samples = {name: (y[by == name], x[by == name]) for name in ("men", "women")}
    assert fastroc.compare(y, x, by=by) == fastroc.compare_independent(samples)
    # Each subject is in both subgroups, so this is a paired comparison.
    both = np.tile(y, 2), X[:, :2].T.ravel()
    linked = fastroc.compare(*both, by=np.arange(400) // 200, cluster=np.arange(400) % 200)
    assert linked.pairs.se == close(fastroc.compare(y, X[:, :2]).pairs.se)


@each_design
def test_the_table_of_strata(design):
    y, X, _ = study(size=300)
    strata, options = np.arange(300) % 3, keywords(design, 300)
    strata[np.flatnonzero(y)[:2]] = 9
    result = fastroc.auc_ci(y, X[:, 0], strata=strata, **options)
    assert (result.n_strata, result.n_strata_omitted) == (3, 1)
    assert result.strata.weight @ result.strata.auc == close(result.estimate)
    own = {name: values[strata == 1] for name, values in options.items()}
    one = fastroc.auc_ci(y[strata == 1], X[strata == 1, 0], **own)
    assert [result.strata[name][1] for name in ("auc", "low", "n_cases")] == close(
        [one.estimate, one.low, one.n_cases]
    )
    assert result.heterogeneity_pvalue > 0.001
    turned = np.where(strata == 1, -X[:, 0], X[:, 0])
    assert fastroc.auc_ci(y, turned, strata=strata, **options).heterogeneity_pvalue < 1e-4
    assert pickle.loads(pickle.dumps(result)) == result
    assert "1 more lack a class" in repr(result)
    assert len(result.to_pandas()) == 1


def test_a_confounded_outcome_is_refused():
    with pytest.raises(fastroc.InputError, match="wholly confounded"):
        fastroc.auc([0, 0, 1, 1], [1, 2, 3, 4], strata=list("aabb"))


@pytest.mark.parametrize(
    ("design", "size"),
    [(design, 100) for design in DESIGNS] + [("none", 3), ("sample_weight", 3), ("cluster", 3)],
)
def test_resamples_spread_as_the_variance_says(design, size):
    rng, strata = np.random.default_rng(0), np.arange(600) // size
    y = np.arange(600) % 3 == 0
    x = np.maximum(rng.normal(size=600) + y + rng.normal(size=200)[strata], 0)
    options = {"strata": strata} | keywords(design, 600)
    if design == "cluster":
        options["cluster"] = np.arange(600) // 6
    one, drawn = fastroc.auc_ci(y, x, **options), fastroc.bootstrap(y, x, rng=1, **options)
    assert drawn.replicates.mean() == pytest.approx(one.estimate, abs=one.se / 5)
    assert drawn.se == pytest.approx(one.se, rel=0.12)
    for extra in {"fpr_range": (0, 0.999)}, {"tpr_range": (0.001, 1)}:
        most = fastroc.bootstrap(y, x, rng=1, **options, **extra)
        assert most.replicates == pytest.approx(drawn.replicates, abs=0.004)
    X = np.column_stack([x, -x])
    dense, thin = (
        fastroc.screen(y, each, n_resamples=200, fpr_range=(0, 0.5), rng=1, **options)
        for each in (X, sparse.csc_array(X))
    )
    assert [thin.bootstrap_low, thin.partial_high] == close(
        [dense.bootstrap_low, dense.partial_high]
    )


def test_every_analysis_sees_through_a_batch_effect():
    rng = np.random.default_rng(0)
    batch = np.arange(400) % 2
    y = rng.random(400) < np.where(batch, 0.8, 0.2)
    X = rng.normal(size=(400, 2)) + np.column_stack([3 * batch, 0.8 * y])
    data = anndata.AnnData(X, obs={"y": y, "batch": batch})
    table = fastroc.screen("y", data, strata="batch", n_permutations=500, rng=1)
    assert table.unadjusted_auc[0] > 0.75
    assert list(table.fwer_pvalue < 0.01) == list(table.pvalue < 0.01) == [False, True]
    assert fastroc.select_best(y, X, strata=batch, rng=1).best == 1
    for options in {}, {"fpr_range": (0, 0.3)}, {"statistic": "specificity", "at": 0.5}:
        assert fastroc.compare(y, X, strata=batch, rng=1, **options).pairs.high[0] < 0
    for simultaneous in True, False:
        band = fastroc.band(y, X[:, 0], strata=batch, simultaneous=simultaneous, rng=1, fpr=0.3)
        assert band.low < 0.3 < band.high


@pytest.mark.parametrize("cluster", [None, np.arange(48) // 2])
def test_permutations_match_shuffling_within_strata(cluster):
    rng, strata = np.random.default_rng(3), np.arange(48) // [16] + (np.arange(48) > 39)
    y = np.isin(np.arange(48) // 2 % 4, [0]) | (np.arange(48) < 6)
    x = np.maximum(rng.normal(size=48) + 0.6 * y + strata - 1, 0)
    step, observed = 1 if cluster is None else 2, abs(fastroc.auc(y, x, strata=strata) - 0.5)
    shuffles = (
        y[::step][np.lexsort((rng.random(48 // step), strata[::step]))] for _ in range(1500)
    )
    null = [abs(fastroc.auc(each.repeat(step), x, strata=strata) - 0.5) for each in shuffles]
    options = {"strata": strata, "cluster": cluster, "n_permutations": 20_000, "rng": 1}
    table = fastroc.screen(y, sparse.csc_array(x[:, None]), **options)
    assert table.fwer_pvalue[0] == pytest.approx(
        np.mean(np.array(null) >= observed - 1e-12), abs=0.035
    )


@pytest.mark.parametrize(("size", "found"), [(500, 2), (500, 5), (20, 8)])
def test_the_tail_of_a_rare_marker_is_near_the_exact_one(size, found):
    n_strata, n_cases = 4, size // 5
    y = np.tile(np.arange(size) < n_cases, n_strata)
    hits = min(found // 2 + 1, n_cases)
    x = np.tile(
        np.isin(np.arange(size), [*range(hits), *range(size - found + hits, size)]), n_strata
    )
    law = [1]
    for _ in range(n_strata):
        law = np.convolve(law, stats.hypergeom.pmf(np.arange(found + 1), size, found, n_cases))
    exact = 2 * law[hits * n_strata :].sum()
    pvalue = fastroc.auc_ci(y, x, strata=np.arange(len(y)) // size).pvalue
    assert exact / 1.3 < pvalue < exact * 2


def test_matched_pairs_get_the_sign_test():
    y, x = np.tile([1, 0], 20), np.tile([1, 0], 20) * np.repeat([1, -1], [30, 10])
    pvalue = fastroc.auc_ci(y, x, strata=np.arange(40) // 2).pvalue
    assert pvalue == pytest.approx(stats.binomtest(15, 20).pvalue, rel=0.1)


@pytest.mark.parametrize("pairs", [6, 13, 50, 200])
def test_a_perfect_marker_in_matched_pairs(pairs):
    y, sets = np.tile([1, 0], pairs), np.arange(2 * pairs) // 2
    worse = np.r_[0, 1, y[2:]]
    for outcome in y, fastroc.Survival(5 - 4 * y, y).at(3):
        table = fastroc.screen(outcome, np.column_stack([y, worse]), strata=sets)
        assert table.auc[0] == pytest.approx(1)
        assert 1 > table.low[0] > table.low[1]
        assert table.pvalue[0] < table.pvalue[1]
