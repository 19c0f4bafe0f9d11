"""Frequencies, sampling weights and clusters."""

import numpy as np
import pytest
from scipy import sparse

import fastroc
from tests import naive
from tests.samples import A, B, Y, classes, close, each_kind, samples, scores


def numbers(result):
    """A result's fields, less those that describe the design."""
    fields = result.to_dict()
    return {name: fields[name] for name in fields.keys() - {"method", "case_covariance"}}


def test_worked_examples():
    table = fastroc.auc_ci(*classes([2, 4, 5], [1, 3, 4]), frequency=[2, 1, 3, 1, 2, 2])
    assert (table.estimate, table.se**2, table.n_cases) == close((0.7, 0.03197222, 6), 1e-8)
    twice = fastroc.auc_ci(np.tile(Y, 2), np.tile(A, 2), cluster=list("abcdefghijkl") * 2)
    assert twice.se**2 == close(2 / 135)


@each_kind
def test_frequencies_equal_repeated_rows(kind):
    for rng, y, X in samples(kind, count=5, n_markers=3, least=5, sizes=(12, 100)):
        copies = rng.integers(0, 5, len(y)) + (np.arange(len(y)) % 2)
        rows = np.repeat(np.arange(len(y)), copies)
        for call, x, options in [
            (fastroc.roc, X[:, 0], {}),
            (fastroc.auc_ci, X[:, 0], {}),
            (fastroc.band, X[:, 0], {}),
            (fastroc.bootstrap, X[:, 0], {"rng": 0, "n_resamples": 64}),
            (fastroc.delong, X, {}),
            (fastroc.compare, X, {}),
            (fastroc.screen, X, {"fpr_range": (0, 0.3)}),
        ]:
            expected = numbers(call(y[rows], x[rows], **options))
            assert numbers(call(y, x, **options, frequency=copies)) == close(expected, 1e-9)


@each_kind
def test_weights_and_clusters_match_their_formulas(kind):
    for rng, y, X in samples(kind, n_markers=2, least=8, sizes=(20, 150)):
        weights, cluster = rng.lognormal(size=len(y)), rng.integers(len(y) // 2, size=len(y))
        for w, c in (weights, None), (None, cluster), (weights, cluster):
            result = fastroc.delong(y, X, sample_weight=w, cluster=c)
            assert result.auc == close([naive.auc(y, x, w) for x in X.T])
            assert result.covariance == close(naive.design_covariance(y, X, w, c), 1e-14)
            assert fastroc.screen(y, X, sample_weight=w, cluster=c).se == close(result.se)
        assert fastroc.roc(y, X[:, 0], sample_weight=weights).tpr == close(
            naive.curve(y, X[:, 0], weights)[2]
        )


@each_kind
@pytest.mark.parametrize("factor", [1e-200, 0.37, 1e200])
def test_rescaling_sampling_weights_changes_nothing(kind, factor):
    for rng, y, X in samples(kind, count=3, n_markers=3, least=4, sizes=(12, 100)):
        w = rng.lognormal(size=len(y))
        for call, options in (fastroc.screen, {"n_resamples": 64, "rng": 0}), (fastroc.compare, {}):
            expected = numbers(call(y, X, **options, sample_weight=w))
            assert numbers(call(y, X, **options, sample_weight=w * factor)) == close(expected, 1e-9)


@each_kind
def test_clusters_of_one_and_equal_weights_equal_delong(kind):
    for rng, y, X in samples(kind, count=5, n_markers=3):
        for design in {"cluster": rng.permutation(len(y))}, {"sample_weight": np.full(len(y), 0.3)}:
            assert numbers(fastroc.compare(y, X, **design)) == close(
                numbers(fastroc.compare(y, X)), 1e-9
            )
            result, plain = fastroc.auc_ci(y, X[:, 0], **design), fastroc.auc_ci(y, X[:, 0])
            assert (result.se, result.low, result.high) == close((plain.se, plain.low, plain.high))


def test_designs_combine():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 3 == 0
    x, copies = scores(rng, y, "rounded"), rng.integers(1, 4, 60)
    for name, values in ("sample_weight", rng.lognormal(size=60)), ("cluster", np.arange(60) // 2):
        repeated = fastroc.auc_ci(
            *(np.repeat(v, copies) for v in (y, x)), **{name: np.repeat(values, copies)}
        )
        assert numbers(fastroc.auc_ci(y, x, frequency=copies, **{name: values})) == close(
            numbers(repeated)
        )


@pytest.mark.parametrize("name", ["sample_weight", "cluster", "frequency"])
def test_a_screen_with_missing_scores_equals_single_calls(name):
    for rng, y, X in samples("rounded", count=4, n_markers=4, least=15, sizes=(40, 100)):
        X[rng.random(X.shape) < 0.25] = np.nan
        options = {name: rng.integers(1, 30, len(y)), "nan_policy": "omit"}
        table = fastroc.screen(y, X, **options)
        for index, x in enumerate(X.T):
            single = fastroc.auc_ci(y, x, **options)
            for field in "se", "low", "high", "pvalue", "n_cases", "n_controls":
                assert getattr(table, field)[index] == close(getattr(single, field))


@pytest.mark.parametrize("name", ["sample_weight", "cluster", "frequency"])
def test_the_bootstrap_agrees_with_the_designs_variance(name):
    rng = np.random.default_rng(1)
    cluster = np.repeat(np.arange(300), 4)
    y = rng.random(1200) < rng.beta(0.5, 0.5, 300)[cluster]
    X = rng.normal(size=(300, 2))[cluster] + rng.normal(size=(1200, 2)) / 2 + y[:, None]
    design = {name: cluster if name == "cluster" else rng.geometric(0.1, 1200)}
    resampling = {"n_resamples": 10_000, "rng": 0}
    single = fastroc.bootstrap(y, X[:, 0], **design, **resampling)
    assert single.se == pytest.approx(fastroc.auc_ci(y, X[:, 0], **design).se, rel=0.04)
    paired = fastroc.compare(y, X, method="bootstrap", **design, **resampling)
    assert paired.pairs.se == pytest.approx(fastroc.compare(y, X, **design).pairs.se, rel=0.04)


def test_a_billion_subjects_in_ten_rows():
    y, x = np.repeat([1, 0], 5), np.tile(np.arange(5), 2)
    copies = np.array([3, 7, 10, 14, 16, 17, 13, 10, 6, 4]) * 10**7
    result = fastroc.auc_ci(y, x, frequency=copies)
    resampled = fastroc.bootstrap(y, x, frequency=copies, rng=0)
    assert (result.estimate, result.n_cases) == close((naive.auc(y, x, copies), 5 * 10**8))
    assert resampled.se == pytest.approx(result.se, rel=0.06)
    simultaneous = fastroc.band(y, x, frequency=copies)
    assert 0 < np.max(simultaneous.high - simultaneous.low) < 1e-3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": A - 2}, "holds -1.0 at row 6"),
        ({"sample_weight": np.where(Y, 1, np.inf)}, "finite"),
        ({"frequency": [None] + [1] * 11}, "holds nan at row 0"),
        ({"sample_weight": np.zeros(12)}, "zero for every row"),
        ({"sample_weight": Y}, "only one class"),
        ({"frequency": A / 2}, "whole numbers"),
        ({"frequency": A * 10**12}, "the limit"),
        ({"frequency": A[1:]}, "one for each"),
        ({"cluster": Y}, "at least two clusters"),
        ({"cluster": [None, *range(11)]}, "`cluster` has 1 missing"),
        ({"cluster": A, "pvalue_method": "exact"}, "not valid with"),
    ],
)
def test_bad_designs(options, message):
    with pytest.raises(ValueError, match=message):
        fastroc.auc_ci(Y, A, **options)


def test_permutation_of_curves_refuses_designs():
    with pytest.raises(ValueError, match="not valid with"):
        fastroc.compare(Y, np.c_[A, B], method="venkatraman", sample_weight=A)


@pytest.mark.parametrize("design", ["sample_weight", "cluster", "sample_weight cluster frequency"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("seed", range(20))
def test_an_omitted_row_changes_nothing(design, form, seed):
    rng, y = np.random.default_rng(seed), np.arange(40) % 2 == 0
    x, gone = np.maximum(rng.normal(y - 0.8), 0), rng.permutation(40) < 6
    given = {
        "sample_weight": np.where(gone, 100, rng.lognormal(size=40)),
        "cluster": np.where(gone, 0, rng.integers(12, size=40) * 2 + y * (seed % 2)),
        "frequency": rng.integers(1, 3, 40),
    }
    given = {name: given[name] for name in design.split()}
    options = {"cutoff": "odds_ratio", "nan_policy": "omit"}
    found = fastroc.screen(y, form(np.where(gone, np.nan, x)[:, None]), **given, **options)
    kept = {name: values[~gone] for name, values in given.items()}
    expected = fastroc.screen(y[~gone], x[~gone, None], **kept, **options)
    assert found.to_dict() == close(expected.to_dict(), 1e-9)
