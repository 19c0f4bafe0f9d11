import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

import fastroc
from tests import naive
from tests.samples import close, each_kind, samples, scores


@each_kind
def test_average_precision_matches_scikit_learn(kind):
    for rng, y, X in samples(kind, n_markers=2, least=1):
        for weights in None, rng.random(len(y)):
            expected = [
                metrics.average_precision_score(y, stats.rankdata(x), sample_weight=weights)
                for x in X.T
            ]
            assert fastroc.average_precision(y, X[:, 0], sample_weight=weights) == close(
                expected[0]
            )
            assert fastroc.screen(
                y, X, average_precision=True, sample_weight=weights
            ).average_precision == close(expected)


def test_average_precision_of_a_long_marker():
    rng = np.random.default_rng(0)
    y = rng.random(300_000) < 0.1
    x = scores(rng, y, "rounded")
    assert fastroc.average_precision(y, x) == close(metrics.average_precision_score(y, x))


def test_multiclass_auc():
    rng, labels = np.random.default_rng(1), np.array(list("bcad") * 30)
    X = special.softmax(
        np.round(rng.normal(size=(120, 4))) + (labels[:, None] == list("abcd")), axis=1
    )
    expected = metrics.roc_auc_score(labels, X, multi_class="ovo")
    assert fastroc.multiclass_auc(labels, X) == close(expected)
    assert fastroc.multiclass_auc(
        labels, pd.DataFrame(X, columns=list("abcd"))[list("dacb")]
    ) == close(expected)
    X[5, 2] = np.nan
    kept = np.arange(120) != 5
    assert fastroc.multiclass_auc(labels, X, nan_policy="omit") == fastroc.multiclass_auc(
        labels[kept], X[kept]
    )
    with pytest.raises(ValueError, match="3 columns"):
        fastroc.multiclass_auc(labels, X[:, :3])


def test_one_score_follows_the_order_of_the_classes():
    stage = np.arange(60) % 3
    x = np.random.default_rng(2).normal(size=60) + stage
    expected = np.mean(
        [
            naive.auc(stage[stage != out] == top, x[stage != out])
            for out, top in ((0, 2), (1, 2), (2, 1))
        ]
    )
    named = pd.Categorical.from_codes(stage, ["mild", "moderate", "grave"], ordered=True)
    assert fastroc.multiclass_auc(named, x) == close(expected)
    assert fastroc.multiclass_auc(stage, x, direction="lower") == close(1 - expected)


def test_missing_scores_are_counted_over_all_classes():
    labels, x = np.arange(30) % 3, np.r_[np.full(7, np.nan), np.arange(23)]
    with pytest.raises(ValueError, match="7 missing"):
        fastroc.multiclass_auc(labels, x)
    with pytest.raises(ValueError, match="7 missing"):
        fastroc.screen_groups(labels, x, reference=0, average_precision=True)
