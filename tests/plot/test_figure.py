import io
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from matplotlib.figure import Figure

import fastroc
from fastroc._extras import MissingExtra

from .figures import TABLE, X, Y, draw


def svg(ax):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(text := io.StringIO(), format="svg")
    return text.getvalue()


@pytest.mark.parametrize(
    "kind", ["roc", "precision-recall", "distributions", "thresholds", "forest"]
)
def test_names_stay_text(kind):
    name = r"_cost $5 \bad^ $6"
    assert f">{name}" in svg(draw({name: fastroc.roc(Y, X)}, kind))


def test_threads_draw_the_same_and_change_no_settings():
    curve, before = fastroc.roc(Y, X), matplotlib.rcParams.copy()

    def pixels(_):
        draw(curve).figure.savefig(image := io.BytesIO(), format="raw")
        return image.getvalue()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(pixels, range(4)))) == 1
    assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_matplotlib_loads_late_and_pyplot_only_for_a_new_figure():
    code = """
import sys, fastroc
plot, plan = fastroc.plot, fastroc.power(0.7, 30, 30)
assert "matplotlib" not in sys.modules
from matplotlib.figure import Figure
plot(plan, ax=Figure().subplots())
assert "matplotlib.pyplot" not in sys.modules
import matplotlib
matplotlib.use("agg")
assert plot(plan).figure.number == 1
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(MissingExtra, match=r"\[plot\]"):
        fastroc.plot(fastroc.roc(Y, X))


def test_unsupported_input():
    curve, screen = fastroc.roc(Y, X), fastroc.screen(Y, TABLE)
    for error, message, results, options in [
        (TypeError, "float, which has no figure", 0.7, {}),
        (TypeError, "pass a number", curve, {"threshold": "high"}),
        (ValueError, "empty", {}, {}),
        (ValueError, "empty", [], {}),
        (ValueError, "second Roc", [curve, curve], {}),
        (ValueError, "cannot be layered", [curve, screen], {}),
        (ValueError, "`kind` is 'pie'", curve, {"kind": "pie"}),
        (ValueError, "needs a result of `screen`", curve, {"kind": "volcano"}),
        (ValueError, "needs a result of `roc`", screen, {"kind": "thresholds"}),
        (ValueError, "one result, not 2", {1: curve, 2: curve}, {"kind": "distributions"}),
        (ValueError, "no partial area", screen, {"fpr_range": (0, 0.1)}),
        (ValueError, "no threshold", screen, {"threshold": 1}),
        (ValueError, "`top` is 0", screen, {"top": 0}),
    ]:
        with pytest.raises(error, match=message):
            draw(results, **options)
    with pytest.raises(TypeError, match="`ax` is a list"):
        fastroc.plot(curve, ax=[])


@pytest.mark.parametrize("name", ["CRP", "A marker with a rather long name in the file"])
def test_legends_fit_narrow_panels(name):
    figure = Figure(figsize=(7, 3.5), layout="constrained")
    ax = fastroc.plot({name: fastroc.roc(Y, X)}, ax=figure.subplots(1, 2)[0])
    figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().x0 >= ax.bbox.x0


def test_layers_must_agree_in_direction():
    with pytest.raises(ValueError, match="differ in `direction`"):
        fastroc.plot([fastroc.roc(Y, X, direction="lower"), fastroc.cutoff(Y, X)])


def test_other_scripts_get_an_installed_font():
    from matplotlib.figure import Figure

    # Matplotlib's default font lacks this letter, and its STIX fonts have it.
    figure = Figure()
    fastroc.plot({"\U0001d49c1": fastroc.roc([0, 1], [1, 2])}, ax=figure.add_subplot())
    with warnings.catch_warnings(action="error"):
        figure.savefig(io.BytesIO())
