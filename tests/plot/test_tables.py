import numpy as np
import pandas as pd
import pytest

import fastroc

from .figures import TABLE, X, Y, draw, legend, line, ticks

MARKERS = pd.DataFrame(TABLE, columns=["noise", "_best", "$down^$", "weak"]).assign(gone=np.nan)


def test_a_forest_lists_the_strongest_first():
    screen = fastroc.screen(Y, MARKERS, nan_policy="omit")
    ax = draw(screen, top=2)
    assert ticks(ax.yaxis) == screen.top(2).marker.tolist() == ["_best", "weak"]
    assert ax.get_xlabel().endswith("top 2 of 5")
    limits = np.array(ax.collections[0].get_segments())[:, :, 0]
    np.testing.assert_array_equal(limits, np.c_[screen.low, screen.high][[1, 3]])
    assert draw(screen).texts[-1].get_text() == "undefined"


def test_a_forest_shows_every_group():
    labels = np.arange(120) % 30
    X = np.random.default_rng(0).normal(size=(120, 60)) + 9 * np.eye(30, 60)[labels]
    assert ticks(draw(fastroc.screen_groups(labels, X)).yaxis) == [f"{g}: {g}" for g in range(30)]


def test_forests_of_other_results():
    two = MARKERS[["_best", "weak"]]
    assert ticks(draw({"a": fastroc.auc_ci(Y, X), 2: fastroc.auc_ci(Y, -X)}).yaxis) == ["a", "2"]
    assert ticks(draw(fastroc.compare(Y, two, alternative="greater")).yaxis) == ["_best − weak"]
    assert ticks(draw(fastroc.delong(Y, two)).yaxis) == ["_best", "weak"]
    assert ticks(draw(fastroc.select_best(Y, two, rng=0)).yaxis) == ["_best *", "weak"]
    groups = fastroc.screen_groups(np.where(Y, "ill", "well"), two, alternative="greater")
    assert ticks(draw(groups).yaxis)[:2] == ["ill: _best", "ill: weak"]
    assert draw(groups, "volcano", top=1).texts[0].get_text() == "ill: _best"


def test_a_volcano_unfolds_directions_and_skips_untested_markers():
    options = {"nan_policy": "omit", "direction": "auto"}
    ax = draw(fastroc.screen(Y, MARKERS, **options), "volcano")
    assert line(ax, "Adjusted")[:, 0] == pytest.approx(fastroc.auc(Y, TABLE)[1:])
    assert legend(ax) == ["Adjusted p ≤ 0.05 (3)", "Others (1)"]
    assert legend(draw(fastroc.screen(Y, MARKERS[["gone"]], **options), "volcano"))[1][-3:] == "(0)"


def test_underflowed_pvalues_keep_their_order_and_height():
    y = np.arange(20_000) % 2
    screen = fastroc.screen(y, np.random.default_rng(0).normal(np.outer(y, [2, 3])))
    assert not screen.pvalue.any()
    assert ticks(draw(screen).yaxis) == ["1", "0"]
    heights = line(draw(screen, "volcano"), "Adjusted")[:, 1]
    np.testing.assert_array_equal(heights, -screen.log10_pvalue)


def test_power_passes_through_the_plan():
    plan = fastroc.sample_size(0.7, ratio=2)
    cases, power = line(draw(plan), "AUC 0.7").T
    assert power[cases == plan.n_cases] == pytest.approx([plan.power])
