import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy import ndimage

import fastroc
from fastroc._plot import thinning

from .figures import X, Y, draw, legend, line


@pytest.mark.parametrize(
    "design",
    [{}, {"direction": "lower"}, {"sample_weight": X**2}, {"cluster": np.arange(200) % 50}],
)
def test_a_bare_curve_shows_the_default_interval(design):
    curve, area = fastroc.roc(Y, X, **design), fastroc.auc_ci(Y, X, **design)
    assert (curve.auc, curve.se, curve.low, curve.high) == (
        area.estimate,
        area.se,
        area.low,
        area.high,
    )
    ax = draw(curve)
    assert legend(ax) == [f"AUC {area.estimate:.3f} (95% CI {area.low:.3f} to {area.high:.3f})"]
    np.testing.assert_array_equal(line(ax, "AUC"), np.c_[curve.fpr, curve.tpr])


def test_an_undefined_interval_is_left_out():
    assert legend(draw(fastroc.roc([0, 0, 1], [1, 2, 3]))) == ["AUC 1.000"]


def test_layers():
    cut, area = fastroc.cutoff(Y, X), fastroc.auc_ci(Y, X, confidence_level=0.9)
    ax = draw([fastroc.roc(Y, X), area, fastroc.band(Y, X), cut, fastroc.smooth(Y, X, "normal")])
    assert f"90% CI {area.low:.3f}" in legend(ax)[0]
    assert [text.split()[0] for text in legend(ax)] == ["AUC", "Smooth", "95%", "Cut-off"]
    expected = [1 - cut.specificity.estimate, cut.sensitivity.estimate]
    assert line(ax, "Cut-off")[0] == pytest.approx(expected)


def test_a_failed_fit_says_so():
    ax = draw([fastroc.roc(Y, Y), fastroc.smooth(Y, Y, "normal")])
    assert legend(ax)[1] == "Smooth AUC undefined"


def test_bootstrapped_points_are_bars_and_not_the_area():
    points = fastroc.bootstrap(Y, X, "sensitivity", at=0.9, n_resamples=50, rng=0)
    ax = draw([fastroc.roc(Y, X), points])
    assert legend(ax) == legend(draw(fastroc.roc(Y, X)))
    (bar,) = ax.collections[0].get_segments()
    np.testing.assert_allclose(bar, [[0.1, points.low], [0.1, points.high]])


@pytest.mark.parametrize("keyword", ["fpr_range", "tpr_range"])
@pytest.mark.parametrize("scores", [X, X.round()])
@pytest.mark.parametrize("limits", [(0, 0.25), (0.33, 1)])
def test_shading_has_the_partial_area(keyword, scores, limits):
    ax = draw(fastroc.roc(Y, scores), **{keyword: limits})
    x, y = ax.collections[0].get_paths()[0].vertices.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert area == pytest.approx(fastroc.auc(Y, scores, **{keyword: limits}))


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("threshold", [1, 0.4, np.inf, -np.inf])
def test_a_threshold_marks_its_own_rates(direction, threshold):
    table = fastroc.evaluate(Y, X.round(), threshold, direction=direction)
    ax = draw(fastroc.roc(Y, X.round(), direction=direction), threshold=threshold)
    assert line(ax, "Cut-off")[0] == pytest.approx([table.fp / 120, table.tp / 80])


def test_precision_recall_steps_enclose_the_average_precision():
    recall, precision = line(draw(fastroc.roc(Y, X), "precision-recall"), "Precision").T
    assert np.diff(recall) @ precision[1:] == pytest.approx(fastroc.average_precision(Y, X))


def test_later_calls_add_to_the_legend_in_another_style():
    ax = draw({"a": fastroc.roc(Y, X)})
    fastroc.plot({"b": fastroc.roc(Y, -X)}, ax=ax)
    assert [text[0] for text in legend(ax)] == ["a", "b"]
    first, second = ax.get_legend().legend_handles
    assert first.get_color() != second.get_color()
    assert first.get_linestyle() != second.get_linestyle()


@pytest.mark.parametrize("kind", ["roc", "precision-recall", "thresholds"])
def test_thinning_is_invisible(kind, monkeypatch):
    rng = np.random.default_rng(1)
    y = rng.random(200_000) < 0.3
    curve = fastroc.roc(y, rng.normal(size=len(y)) + y)

    def render():
        ax = draw(curve, kind)
        for each in ax.lines:
            each.set_linestyle("-")
        canvas = FigureCanvasAgg(ax.figure)
        canvas.draw()
        return max(len(each.get_xdata()) for each in ax.lines), np.array(canvas.buffer_rgba(), int)

    few, thinned = render()
    monkeypatch.setattr(thinning, "STEPS", len(y) + 1)
    many, whole = render()
    assert few < many / 4
    # Antialiasing depends on the number of segments, so ask that no ink moves beyond a pixel.
    for one, other in ((thinned, whole), (whole, thinned)):
        assert (ndimage.minimum_filter(other, (3, 3, 1)) <= one + 64).all()
