"""Panels: the procedure, that nothing leaks, and new cohorts."""

import pickle

import anndata
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn import ensemble, linear_model, model_selection, neighbors, svm
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastroc
from tests.samples import close

ONCE = {"n_repeats": 1, "rng": 1, "size": 3}


def study(seed=0, size=120, n_markers=30, effects=(1.2, -1, 0.8)):
    rng = np.random.default_rng(seed)
    y, X = rng.permutation(size) < 0.4 * size, rng.normal(size=(size, n_markers))
    X[:, : len(effects)] += np.outer(y, effects)
    return rng, y, X


def test_it_is_the_pipeline_that_scikit_learn_would_run():
    _, y, X = study()
    folds = model_selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=0)
    steps = make_pipeline(
        SelectKBest(fastroc.auc_classif, k=4), StandardScaler(), linear_model.LogisticRegression()
    )
    theirs = model_selection.cross_validate(
        steps, X, y, cv=folds, scoring="roc_auc", return_estimator=True
    )
    result = fastroc.panel(y, X, size=4, cv=folds)
    assert result.fold_auc == close(theirs["test_score"])
    assert result.auc == close(theirs["test_score"].mean())
    assert result.selection_rate == close(
        np.mean([each[0].get_support() for each in theirs["estimator"]], axis=0)
    )
    assert result.predict(X) == close(steps.fit(X, y).predict_proba(X)[:, 1], 1e-8)
    assert result.apparent_auc == close(fastroc.auc(y, result.predict(X)))
    logit = X[:, result.selected] @ [*result.coefficients.values()] + result.intercept
    assert 1 / (1 + np.exp(-logit)) == close(result.predict(X))
    assert np.trapezoid(result.tpr, result.fpr) == pytest.approx(result.auc, abs=0.005)


DESIGNS = {
    "plain": {},
    "sizes": {"size": [2, 6]},
    "omit": {"nan_policy": "omit"},
    "strata": {"strata": np.arange(120) % 3},
    "weights": {"sample_weight": 1 + np.arange(120) % 3},
    "baseline": {"baseline": np.arange(120) % 7},
}


@pytest.mark.parametrize("name", DESIGNS)
def test_a_subjects_score_owes_nothing_to_its_own_fold(name):
    rng, y, X = study(effects=())
    X[rng.random(X.shape) < 0.2 * (name == "omit")] = np.nan
    fold = np.arange(120) % 4
    options = ONCE | DESIGNS[name] | {"cv": model_selection.PredefinedSplit(fold)}
    before = fastroc.panel(y, X, **options)
    others = (fold == 0) & (np.arange(120) > 0)
    y[fold == 0], X[others] = ~y[fold == 0], X[others] * 3 + y[others, None]
    assert fastroc.panel(y, X, **options).scores[0] == close(before.scores[0])


@pytest.mark.parametrize("name", ["plain", "cluster", "sizes", "omit"])
def test_noise_scores_one_half(name):
    results = []
    for seed in range(25):
        rng, y, X = study(seed, 60, 100, ())
        options = ONCE | {"rng": seed, "cv": 3} | DESIGNS.get(name, {})
        X[rng.random(X.shape) < 0.2 * (name == "omit")] = np.nan
        if name == "cluster":
            options["cluster"] = rows = np.arange(60).repeat(3)
            y, X = y[rows], X[rows] + rng.normal(0, 0.1, (180, 100))
        results.append(fastroc.panel(y, X, **options))
    assert np.mean([each.auc for each in results]) == pytest.approx(0.5, abs=0.05)
    assert np.mean([each.apparent_auc for each in results]) > 0.7
    assert np.mean([each.low < 0.5 < each.high for each in results]) >= 0.88


@pytest.mark.parametrize("keyword", ["cluster", "donor", "strata"])
def test_subjects_and_matched_sets_stay_in_one_fold(keyword):
    y, X, unit = np.arange(120) % 3 == 0, study()[2], np.arange(120) // 3
    result = fastroc.panel(y, X, **{keyword: unit}, n_repeats=2, rng=1)
    assert (result.folds == result.folds[::3].repeat(3, axis=0)).all()
    assert np.bincount(result.folds[y, 0]).tolist() == [8] * 5


def test_strata_apply_to_selection_and_scoring():
    rng, y, X = study(size=300, effects=(1,))
    batch = y ^ (rng.random(300) < 0.2)
    X[:, 1] += 4 * batch
    assert fastroc.panel(y, X, **ONCE | {"size": 1}).selected.tolist() == [1]
    result = fastroc.panel(y, X, strata=batch, **ONCE | {"size": 1})
    assert result.selection_rate[0] == 1
    within = [
        fastroc.auc(y[rows], result.scores[rows], strata=batch[rows])
        for rows in np.arange(5)[:, None] == result.folds.T
    ]
    assert (result.fold_auc, result.auc) == (close(np.array(within)), close(np.mean(within)))


@pytest.mark.parametrize("keyword", ["cluster", "strata", "groups"])
def test_leaving_out_each_site(keyword):
    (_, y, X), site = study(), np.arange(120) ** 2 // 4000
    result = fastroc.panel(y, X, cv=model_selection.LeaveOneGroupOut(), **{keyword: site})
    assert result.folds[:, 0].tolist() == site.tolist()
    assert result.auc == close(fastroc.auc(y, result.scores, strata=site, strata_weights="equal"))
    assert result.low < result.auc < result.high


def test_what_markers_add_to_a_baseline():
    rng, y, X = study(size=400)
    known = pd.DataFrame({"age": rng.normal(size=400) + y, "sex": rng.choice(["f", "m"], 400)})
    result = fastroc.panel(y, X, baseline=known, **ONCE)
    assert result.added_auc.estimate == close(result.auc - result.baseline_auc)
    assert result.added_auc.low > 0.05
    assert list(result.coefficients)[3:] == ["age", "sex = m"]
    men = (known["sex"] == "m").to_numpy()
    assert result.predict(X[men], known[men].iloc[:, ::-1]) == close(result.predict(X, known)[men])
    assert fastroc.panel(y, X[:, 3:], baseline=known, **ONCE).added_auc.low < 0
    with pytest.raises(fastroc.InputError, match="holds 'x' in 'sex'"):
        result.predict(X, known.assign(sex="x"))
    with pytest.raises(fastroc.InputError, match="`baseline` was part"):
        result.predict(X)


def test_a_new_cohort_is_matched_by_name():
    _, y, X = study()
    frame = pd.DataFrame(X).add_prefix("g")
    result = pickle.loads(pickle.dumps(fastroc.panel(y, frame, **ONCE)))
    want = result.model.predict_proba(frame[result.selected].to_numpy())[:, 1]
    for new in (
        frame.iloc[:, ::-1],
        frame[sorted(result.selected)].assign(note="text"),
        X,
        anndata.AnnData(frame.rename(index=str)),
    ):
        assert result.predict(new) == close(want)
    for new, message in (
        (frame.drop(columns="g0"), "lacks or repeats 'g0'"),
        (X[:, :3], "3 columns"),
        (frame.mask(frame > 2), "missing"),
    ):
        with pytest.raises(fastroc.InputError, match=message):
            result.predict(new)


@pytest.mark.parametrize("model", [None, ensemble.RandomForestClassifier(5), svm.SVC()])
def test_one_seed_gives_one_answer(model):
    X = np.maximum((data := study(n_markers=3000))[2], 0)
    options = ONCE | {"model": model, "cv": model_selection.StratifiedKFold(3, shuffle=True)}
    first = fastroc.panel(data[1], X, workers=1, **options)
    for same in X, sparse.csr_array(X), da.from_array(X, (60, 1000)):
        assert fastroc.panel(data[1], same, workers=2, **options) == first


def test_permutations():
    options = ONCE | {"cv": 2, "n_permutations": 19}
    assert fastroc.panel(*study()[1:], **options).pvalue == 0.05
    rng, y, X = study(effects=())
    batch = y ^ (rng.random(120) < 0.2)
    assert fastroc.panel(y, X + 3 * batch[:, None], strata=batch, **options).pvalue > 0.05
    rows = np.arange(120).repeat(2)
    assert fastroc.panel(y[rows], X[rows], cluster=rows, **options).pvalue > 0.05


def test_a_horizon_works_through_its_weights():
    rng, _, X = study(size=300)
    onset, contact = rng.exponential(np.exp(X[:, 5])), rng.exponential(2, 300)
    y = fastroc.Survival(np.minimum(onset, contact), onset < contact).at(1)
    result = fastroc.panel(y, X, n_permutations=3, **ONCE | {"size": 1})
    assert result.selected.tolist() == [5]
    assert result.apparent_auc == close(fastroc.auc(y, -X[:, 5]))
    assert np.isnan(result.scores).sum() == result.n_censored


def test_missing_scores_are_imputed_and_counted():
    _, y, X = study()
    X[:4, 0] = np.nan
    with pytest.raises(fastroc.InputError, match="4 missing values"):
        fastroc.panel(y, X, **ONCE)
    result = fastroc.panel(y, X, nan_policy="omit", **ONCE)
    assert (result.n_imputed, "imputed" in result.method) == (4, True)
    assert result.predict(X) == close(
        result.predict(np.where(np.isnan(X), np.nanmedian(X, axis=0), X))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"cv": 50},
            "48 cases, too few for 50 folds.* so 50 would do, or set `cv` to 48",
        ),
        ({"cv": model_selection.KFold(), "cluster": np.arange(120) % 20}, "also trains on"),
        ({"cv": model_selection.LeaveOneOut()}, "no fold that tests both"),
        ({"cv": model_selection.GroupKFold()}, "splits by groups"),
        ({"groups": np.arange(120) % 4}, "is for a splitter"),
        ({"model": svm.SVC}, "scikit-learn estimator"),
        ({"model": neighbors.KNeighborsClassifier(), "sample_weight": np.ones(120)}, "no weights"),
        ({"baseline": [np.nan] + [1, 2] * 59 + [3]}, "`baseline` has 1 missing"),
        ({"size": 0}, "`size` is 0"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(fastroc.InputError, match=message):
        fastroc.panel(*study()[1:], **options)


def test_figures():
    result = fastroc.panel(*study()[1:], **ONCE | {"size": [1, 3], "cv": 2})
    curve, sizes, rates = (
        fastroc.plot(result, kind, ax=Figure().add_subplot())
        for kind in (None, "size", "selection")
    )
    assert curve.lines[1].get_ydata() == close(result.tpr)
    assert sizes.lines[0].get_ydata() == close(result.size_auc)
    assert sum(bar.get_width() for bar in rates.patches) == close(result.selection_rate.sum())
