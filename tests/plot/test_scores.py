import numpy as np
import pandas as pd
import pytest

import fastroc

from .figures import X, Y, draw, legend, line, ticks

GRADES = pd.cut(pd.Series(X), 3, labels=["_low", "$mid^$", "high"])
INFINITE = np.r_[np.inf, X[1:-1], -np.inf]
SCORES = {
    "continuous": X,
    "rounded": X.round(),
    "boolean": X > 0,
    "constant": 0 * X,
    "infinite": INFINITE,
    "only infinite": np.where(X > 0, np.inf, -np.inf),
    "huge": X * 3e307,
    "large integers": 2**62 + (X * 100).astype(int),
    "wide integers": (X * 1000).astype(int) * 2**50 + 1,
    "categories": GRADES,
}


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("name", SCORES)
def test_any_scores_are_all_shown(name, direction):
    curve = fastroc.roc(Y, SCORES[name], direction=direction)
    layers = [curve, fastroc.cutoff(Y, SCORES[name], direction=direction)]
    for bars in draw(layers, "distributions").patches:
        assert bars.get_data().values.sum() == pytest.approx(100)
    np.testing.assert_array_equal(line(draw(layers, "thresholds"), "Sens")[:, 1], curve.tpr[1:])


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_scores_lie_at_their_values(direction):
    curve = fastroc.roc(Y, X, direction=direction)
    for bars, scores in zip(draw(curve, "distributions").patches, (X[~Y], X[Y]), strict=True):
        shares, edges, _ = bars.get_data()
        np.testing.assert_allclose(shares, 100 * np.histogram(scores, edges)[0] / len(scores))
    ax = draw(curve, "thresholds", threshold=0.25)
    np.testing.assert_array_equal(line(ax, "Spec"), np.c_[curve.thresholds, 1 - curve.fpr][1:])
    assert line(ax, "Cut-off")[0, 0] == 0.25


@pytest.mark.parametrize(("direction", "at", "sign"), [("higher", 0.5, "≥"), ("lower", 1.5, "≤")])
def test_a_threshold_parts_categories(direction, at, sign):
    ax = draw(fastroc.roc(Y, GRADES, direction=direction), "distributions", threshold="$mid^$")
    assert ticks(ax.xaxis) == ["_low", "$mid^$", "high"]
    assert line(ax, "Cut-off")[0, 0] == at
    assert legend(ax)[-1] == f"Cut-off {sign} $mid^$"


def test_infinities_have_ticks():
    assert ticks(draw(fastroc.roc(Y, INFINITE), "distributions").xaxis)[-2:] == ["−∞", "∞"]
