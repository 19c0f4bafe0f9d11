import numpy as np

import fastroc
from tests import naive, reference
from tests.samples import classes, close, each_kind, samples, scores


@reference.each_record("sensitivity_at_specificity", "specificity_at_sensitivity")
def test_reference_points(record):
    ((given, at),) = record["args"].items()
    curve = fastroc.roc(*reference.data(record))
    reference.check(
        record, (curve.sensitivity_at if given == "specificity" else curve.specificity_at)(at)
    )


def test_the_ten_patients_of_nahm_2022():
    table = reference.dataset("nahm2022_table3")
    curve = fastroc.roc(table["y"], table["a"])
    assert curve.thresholds.tolist() == [np.inf, *table["a"][::-1]]
    assert curve.tp.tolist() == [0, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3]
    assert curve.fp.tolist() == [0, 0, 0, 1, 2, 3, 4, 4, 5, 6, 7]
    assert curve.auc == 17 / 21
    assert fastroc.auc_ci(table["y"], table["a"]).se ** 2 == close(2 / 49)


@each_kind
def test_matches_counting_at_each_threshold(kind):
    for _, y, x in samples(kind, least=1):
        thresholds, fpr, tpr = naive.curve(y, x)
        for sign, direction in (1, "higher"), (-1, "lower"):
            curve = fastroc.roc(y, sign * x, direction=direction)
            assert curve.thresholds[1:].tolist() == (sign * thresholds).tolist()
            assert curve.fpr == close(fpr)
            assert curve.tpr == close(tpr)
        at = np.linspace(0, 1, 11)
        assert curve.sensitivity_at(at) == close([naive.point(y, x, "sensitivity", a) for a in at])
        assert curve.specificity_at(at) == close([naive.point(y, x, "specificity", a) for a in at])


@each_kind
def test_long_curves(kind):
    rng = np.random.default_rng(1)
    y = rng.random(300_000) < 0.3
    x = scores(rng, y, kind)
    curve = fastroc.roc(y, x, workers=3)
    assert np.array_equal(curve.thresholds[1:], np.unique(x)[::-1])
    assert np.array_equal(curve.tp[1:], y.sum() - np.sort(x[y]).searchsorted(curve.thresholds[1:]))
    assert np.array_equal(curve.fp, fastroc.roc(y, x, workers=1).fp)


def test_the_first_threshold_is_beyond_every_score():
    y, x = classes([np.inf, 2], [1, 0])
    assert np.isnan(fastroc.roc(y, x).thresholds[0])
    assert fastroc.roc(y, x, direction="lower").thresholds[0] == -np.inf
