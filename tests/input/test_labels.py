"""Two of several classes, and the class of each score column."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import linear_model, metrics, model_selection

import fastroc
from tests.samples import close

RNG = np.random.default_rng(0)
GRADE = RNG.choice(["none", "mild", "severe", "unknown"], 120)
X = RNG.normal(size=(120, 2)) + (GRADE == "severe")[:, None]
ANALYSES = [
    name
    for name in fastroc.__all__
    if name.islower() and "pos_label" in inspect.signature(getattr(fastroc, name)).parameters
]


@pytest.mark.parametrize("name", ANALYSES)
def test_shared_keywords_are_real(name):
    parameters = inspect.signature(getattr(fastroc, name)).parameters
    assert fastroc.Options.__optional_keys__ <= parameters.keys()
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())


@pytest.mark.parametrize("container", [np.asarray, list, pd.Categorical, pl.Series])
@pytest.mark.parametrize("name", ["roc", "auc_ci", "cutoff", "screen", "compare"])
def test_other_classes_are_left_out_and_counted(name, container):
    call, kept = getattr(fastroc, name), GRADE != "unknown"
    scores = np.where(kept[:, None], X, np.nan)[:, slice(2) if name in ("screen", "compare") else 0]
    cluster = np.where(kept, np.arange(120) // 2, np.nan)
    labels = {"pos_label": ["mild", "severe"], "neg_label": "none"}
    found = call(container(GRADE), scores, cluster=cluster, **labels).to_dict()
    expected = call(GRADE[kept] != "none", scores[kept], cluster=cluster[kept]).to_dict()
    expected |= {"pos_label": ("mild", "severe"), "n_excluded": np.count_nonzero(~kept)}
    assert repr(found) == repr(expected | {"n_excluded": int(expected["n_excluded"])})


def test_one_class_may_go_unnamed():
    y, x = [0, 1, 2, 2, None], [1, 3, 2, 4, 0]
    assert fastroc.auc(y, x, pos_label=[1, 2], nan_policy="omit") == 1
    result = fastroc.auc_ci(y, x, neg_label=(0, 1), nan_policy="omit", frequency=[1, 1, 1, 1, 7])
    assert (result.estimate, result.pos_label, result.n_omitted) == (0.75, 2, 7)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"pos_label": "severe"}, "`neg_label`"),
        ({"pos_label": ["severe", "mild"]}, "also holds 'none', 'unknown'; set `neg_label`"),
        ({"neg_label": "none"}, "set `pos_label`"),
        ({"pos_label": ["severe", "milld"], "neg_label": "none"}, "milld"),
        ({"pos_label": [], "neg_label": "none"}, r"is \[\]"),
        ({"pos_label": "none", "neg_label": ["none", "mild"]}, "both hold 'none'"),
    ],
)
def test_unclear_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        fastroc.auc(GRADE, X[:, 0], **labels)


def test_a_list_of_labels_serves_every_sample():
    samples = [(GRADE[:60], X[:60, 0]), (GRADE[60:], X[60:, 0])]
    labels = {"pos_label": ["mild", "severe"], "neg_label": "none"}
    result = fastroc.compare_independent(samples, **labels)
    assert result.estimate == close([fastroc.auc(*sample, **labels) for sample in samples])
    assert result.n_excluded == np.count_nonzero(GRADE == "unknown")
    with pytest.raises(ValueError, match="entry for 'b'"):
        fastroc.compare_independent(samples, cluster={"b": np.arange(60)}, **labels)


def test_scikit_learn_passes_weights_on():
    y, weights = GRADE == "severe", np.random.default_rng(1).lognormal(0, 2, 120)
    ours = metrics.make_scorer(fastroc.auc, response_method="decision_function")
    searches = (
        model_selection.GridSearchCV(linear_model.LogisticRegression(), {"C": [1]}, scoring=each)
        for each in (ours, "roc_auc")
    )
    found, expected = (each.fit(X, y, sample_weight=weights).best_score_ for each in searches)
    assert found == close(expected)


@pytest.fixture(scope="module")
def twelve():
    rng, codes = np.random.default_rng(2), np.arange(360) % 12
    features, labels = rng.normal(size=(360, 12)) + 2 * np.eye(12)[codes], codes.astype(str)
    model = linear_model.LogisticRegression().fit(features, labels)
    scores = model.predict_proba(features)
    return labels, scores, model.classes_, metrics.roc_auc_score(labels, scores, multi_class="ovo")


def test_columns_follow_names_or_classes_or_scikit_learn(twelve):
    labels, scores, classes, expected = twelve
    order = np.argsort(classes.astype(int))
    assert fastroc.multiclass_auc(labels, scores) == close(expected)
    assert fastroc.multiclass_auc(labels, pd.DataFrame(scores)) == close(expected)
    named = pd.DataFrame(scores[:, order], columns=classes[order])
    assert fastroc.multiclass_auc(labels, named) == close(expected)
    assert fastroc.multiclass_auc(labels, scores[:, order], classes=classes[order]) == close(
        expected
    )
    # A fold may lack a class that the model knows.
    some = labels != "3"
    assert 0.9 < fastroc.multiclass_auc(labels[some], scores[some], classes=classes) < 1


def test_two_plausible_orders_need_classes(twelve):
    labels, scores, classes, expected = twelve
    unsorted = pd.Categorical(labels, classes[::-1])
    for arguments in [
        (unsorted, scores),
        (labels, scores[:, np.argsort(classes.astype(int))]),
        (labels, scores[:, 0]),
        (labels, pd.DataFrame(scores, columns=[f"p_{name}" for name in classes[::-1]])),
        (labels, pd.DataFrame(scores, columns=["other", *classes[:-1]])),
    ]:
        with pytest.raises(ValueError, match="`classes"):
            fastroc.multiclass_auc(*arguments)
    assert fastroc.multiclass_auc(unsorted, scores, classes=classes) == close(expected)


@pytest.mark.parametrize("odd", ["well", "other", None, pd.NA, np.nan])
def test_a_long_column_of_two_words_may_end_in_a_third(odd):
    words = pd.Series(["well", "ill", "well"] * 1000 + [odd], dtype=object)
    result = fastroc.auc_ci(
        words, np.arange(3001), pos_label="ill", neg_label="well", nan_policy="omit"
    )
    assert (result.n_cases, result.n_controls) == (1000, 2000 + (str(odd) == "well"))
