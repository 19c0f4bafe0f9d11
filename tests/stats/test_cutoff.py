import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import fastroc
from fastroc._engine.blocks import sort_markers, start_threads
from fastroc._engine.designs import design_of
from fastroc._engine.resampling import Resamples
from fastroc._input.reading import read_marker
from fastroc._stats.cutoffs.criteria import CRITERIA
from fastroc._stats.cutoffs.rule import read_rule
from fastroc._stats.cutoffs.search import resampled_cutoffs
from tests import reference
from tests.samples import A, Y, classes, close, each_kind, samples

# OptimalCutpoints' methods as criteria. Its control arguments become keywords in `as_call`.
METHODS = {
    "sensitivity": ["MaxSe", "MinValueSp", "ValueSe"],
    "specificity": ["MaxSp", "MinValueSe", "ValueSp", "MinValueSpSe"],
    "ppv": ["MinValueNPV", "ValuePPV"],
    "npv": ["MinValuePPV", "ValueNPV", "MinValueNPVPPV"],
    "youden": ["Youden"],
    "cost": ["CB", "MCT"],
    "accuracy": ["MaxEfficiency"],
    "kappa": ["MaxKappa"],
    "closest": ["ROC01"],
    "equal": ["SpEqualSe"],
    "maximin": ["MaxSpSe"],
    "product": ["MaxProdSpSe"],
    "minimax": ["Minimax"],
    "odds_ratio": ["MaxDOR"],
    "lr_positive": ["ValueDLR.Positive"],
    "lr_negative": ["ValueDLR.Negative"],
    "predictive_closest": ["PROC01"],
    "predictive_equal": ["NPVEqualPPV"],
    "predictive_maximin": ["MaxNPVPPV"],
    "predictive_sum": ["MaxSumNPVPPV"],
    "predictive_product": ["MaxProdNPVPPV"],
    "chi_squared": ["MinPvalue"],
    "prevalence_matching": ["PrevalenceMatching"],
    "index_of_union": ["IndexOfUnion"],
}
BOUNDS = {"valueSe": "sensitivity", "valueSp": "specificity", "valuePPV": "ppv", "valueNPV": "npv"}
COSTS = {"fp": 1, "fn": 3}


def as_call(args):
    criterion = next(name for name, methods in METHODS.items() if args["method"] in methods)
    options = {"prevalence": args.get("pop.prev")}
    for name, value in args.items():
        if name.startswith("value"):
            options["target" if args["method"].startswith("Value") else f"min_{BOUNDS[name]}"] = (
                value
            )
    if "CFP" in args or "costs.ratio" in args:
        options["costs"] = {
            "fp": args.get("CFP", args.get("costs.ratio")),
            "fn": args.get("CFN", 1),
        }
    return "cost" if "generalized.Youden" in args else criterion, options


def settings(criterion):
    return {"costs": COSTS} if CRITERIA[criterion].costs != "unused" else {}


@reference.each_record("cutoff")
def test_reference_cutoffs(record):
    (y, x), (criterion, options) = reference.data(record), as_call(record["args"])
    if not record["values"]["cutoff"]:
        with pytest.raises(ValueError, match="nearest attainable"):
            fastroc.cutoff(y, x, criterion, **options)
        return
    ties = fastroc.cutoff(y, x, criterion, **options).ties
    if ties[-1] == np.inf:
        # Calling nobody positive is a candidate here, and was not there.
        assert "infinite_cutoff" in record["flags"]
        ties = fastroc.cutoff(y, x, criterion, **options, min_ppv=0).ties
    rates = {
        "sensitivity": [np.mean(x[y == 1] >= t) for t in ties],
        "specificity": [np.mean(x[y == 0] < t) for t in ties],
    }
    reference.check(record, cutoff=ties, **rates)


@reference.each_record("best_point")
def test_reference_best_points(record):
    y, x = reference.data(record)
    result = fastroc.cutoff(y, x, record["args"]["method"].removesuffix(".topleft"))
    # pROC also lists the corner where nobody is positive, when that does as well.
    ties = [
        *result.ties,
        *[np.inf] * (result.criterion == "youden" and result.youden.estimate == 0),
    ]
    tables = [fastroc.evaluate(y, x, threshold) for threshold in ties]
    reference.check(
        record, **{name: [getattr(t, name).estimate for t in tables] for name in record["values"]}
    )


@reference.each_record("youden_se_sp_ci")
def test_reference_intervals_at_the_cutoff(record):
    result = fastroc.cutoff(
        *reference.data(record), ci_method=record["args"]["method"].replace("_", "-")
    )
    se, sp = result.sensitivity, result.specificity
    reference.check(
        record,
        cutoff=result.threshold,
        sensitivity=se.estimate,
        specificity=sp.estimate,
        sensitivity_ci=[se.low, se.high],
        specificity_ci=[sp.low, sp.high],
    )


def test_ties_are_all_reported_and_the_most_sensitive_is_chosen():
    y, x = classes([2, 4], [1, 3])
    result, mirrored = fastroc.cutoff(y, x), fastroc.cutoff(y, -x, direction="lower")
    assert (result.threshold, result.ties.tolist(), result.youden.estimate) == (2, [2, 4], 0.5)
    assert (mirrored.threshold, mirrored.ties.tolist()) == (-2, [-4, -2])


def test_extreme_likelihood_ratios_go_to_the_better_other_rate():
    table = reference.dataset("nahm2022_table3")
    assert fastroc.cutoff(table["y"], table["a"], "lr_positive").threshold == 43.3
    assert fastroc.cutoff(table["y"], table["a"], "lr_negative").threshold == 29


def test_differences_under_rounding_error_are_not_ties():
    size = 10**9
    # Youden's index at the two thresholds differs by 1 / (size × (size + 1)).
    frequency = [size // 2, 1, size // 2 - 1, 0, 1, size]
    assert fastroc.cutoff(
        [1, 1, 1, 0, 0, 0], [3, 2, 0, 3, 2, 1], frequency=frequency
    ).ties.tolist() == [2]
    assert fastroc.cutoff(
        [0, 0, 0, 1, 1, 1], [0, 1, 3, 0, 1, 2], frequency=frequency
    ).ties.tolist() == [2]


def test_four_costs_and_a_function_of_the_counts():
    _, y, x = next(samples("normal", sizes=(150, 151), least=40))
    expected = fastroc.cutoff(
        y, x, "cost", costs={"tp": 2, "fp": 2, "tn": 1, "fn": 5}
    ).ties.tolist()
    assert fastroc.cutoff(y, x, "mct", costs=COSTS).ties.tolist() == expected
    assert fastroc.cutoff(y, x, lambda fn, tn, fp, tp: -fp - 3 * fn).ties.tolist() == expected
    assert fastroc.cutoff(y, x, lambda a, b, c, d: -b - 3 * d).ties.tolist() == expected


@each_kind
@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_screens_equal_single_calls(kind, layout):
    rng, y, X = next(samples(kind, n_markers=3, least=8, sizes=(60, 61)))
    X[:, 1] *= -1
    for criterion in CRITERIA:
        options = settings(criterion) | rng.choice(
            [{}, {"prevalence": 0.1}, {"min_specificity": 0.1}]
        )
        table = fastroc.screen(y, layout(X), cutoff=criterion, **options)
        for index, x in enumerate(X.T):
            row = [table[name][index] for name in ("threshold", "sensitivity", "specificity")]
            if np.isnan(row[1]):
                with pytest.raises(ValueError, match="no threshold"):
                    fastroc.cutoff(y, x, criterion, **options)
            else:
                single = fastroc.cutoff(y, x, criterion, **options)
                assert row == close(
                    [single.threshold, single.sensitivity.estimate, single.specificity.estimate]
                )


def test_a_screen_keeps_going_and_keeps_categories():
    grades = pd.Categorical.from_codes(A // 4, ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"grade": grades, "reversed": -A, "empty": np.nan})
    table = fastroc.screen(Y, frame, cutoff="youden", min_ppv=0.9, nan_policy="omit")
    assert table.threshold.tolist() == close(["high", np.nan, np.nan])
    assert table.status[1] == "no threshold meets the constraints"


@pytest.mark.parametrize("criterion", ["youden", "accuracy", "index_of_union", "specificity"])
@pytest.mark.parametrize("kind", ["normal", "rounded"])
def test_each_resample_chooses_as_a_single_call_would(criterion, kind):
    _, y, x = next(samples(kind, least=20, sizes=(60, 61)))
    study = read_marker(y, x, {"cluster": np.arange(len(y))})
    block, sampler = sort_markers(study, start_threads(study)), design_of(study.cohort).sampler()
    points, rates = resampled_cutoffs(
        block, design_of(study.cohort), read_rule(criterion, "criterion", {}), 64, 0
    )
    tile = Resamples(sampler, 64, 0, block.threads).tiles(range(1))[0]
    for lane, counts in enumerate(tile[sampler.unit_of_slot[np.argsort(study.cohort.order)]].T):
        threshold = fastroc.cutoff(y, x, criterion, frequency=counts).threshold
        assert block.thresholds(0, points)[lane] == threshold
        out = counts == 0
        assert rates[:, lane] == close(
            [np.mean(x[y & out] >= threshold), np.mean(x[~y & out] < threshold)]
        )


def test_resampling_gives_an_interval_and_removes_optimism():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    results = [
        fastroc.cutoff(y, rng.normal(size=200) + y, n_resamples=256, rng=rng) for _ in range(150)
    ]
    assert np.mean([r.threshold_low <= 0.5 <= r.threshold_high for r in results]) > 0.9
    honest = np.mean([r.out_of_bag_sensitivity + r.out_of_bag_specificity - 1 for r in results])
    assert 0.34 < honest < 0.383 < np.mean([r.youden.estimate for r in results])


def test_the_pvalue_of_a_search_holds_its_size():
    rng, y = np.random.default_rng(1), np.arange(200) % 2
    assert (
        np.mean(
            [fastroc.cutoff(y, rng.random(200), "chi_squared").pvalue < 0.05 for _ in range(300)]
        )
        < 0.06
    )
    found = fastroc.cutoff(y, rng.normal(size=200) + y, "chi_squared")
    unsearched = stats.chi2_contingency([[found.tp, found.fn], [found.fp, found.tn]]).pvalue
    assert 10 * unsearched < found.pvalue < 199 * unsearched


@pytest.mark.parametrize(
    ("criterion", "options", "message"),
    [
        (
            "youden",
            {"min_sensitivity": 0.9, "min_specificity": 0.9},
            "sensitivity 0.6667, specificity 0.8333, at threshold 6.0",
        ),
        ("best", {}, "use one of 'youden'"),
        ("cost", {}, "`costs` is None"),
        ("cost", {"costs": {"fp": 1, "fn": 1, "tp": 2}}, "cost more than the right call"),
        ("youden", {"costs": COSTS}, "does not apply"),
        ("youden", {"target": 0.5}, "does not apply"),
        ("youden", {"prevalence": 1}, "`prevalence` is 1"),
        ("youden", {"min_ppv": 90}, "`min_ppv` is 90"),
        (lambda tp, fp, tn, fn: 1, {}, "one value to maximise"),
    ],
)
def test_bad_rules(criterion, options, message):
    with pytest.raises(ValueError, match=message):
        fastroc.cutoff(Y, A, criterion, **options)


@pytest.mark.parametrize("weight", [0.1, 0.7, 1 / 3])
def test_equal_weights_change_nothing_at_an_exact_rate(weight):
    y = np.arange(200_000) % 2 == 0
    x, weights = np.random.default_rng(0).normal(y), np.full(len(y), weight)
    for rule in {"criterion": "specificity", "min_sensitivity": 0.9}, {"criterion": "youden"}:
        plain, weighted = (fastroc.cutoff(y, x, **rule, sample_weight=w) for w in (None, weights))
        assert weighted.threshold == plain.threshold
        assert weighted.sensitivity.estimate == pytest.approx(plain.sensitivity.estimate, 1e-14)
    rates = np.arange(1, 100) / 100
    plain, weighted = (fastroc.roc(y, x, sample_weight=w) for w in (None, weights))
    assert weighted.sensitivity_at(rates) == pytest.approx(plain.sensitivity_at(rates), 1e-12)


@pytest.mark.parametrize("criterion", ["youden", "index_of_union", "specificity", "accuracy"])
def test_resamples_choose_alike_in_batches_of_any_size(monkeypatch, criterion):
    y = np.arange(300) % 3 == 0
    x, options = np.random.default_rng(0).normal(y).round(2), {"n_resamples": 100, "rng": 0}
    whole = fastroc.cutoff(y, x, criterion, min_sensitivity=0.5, **options)
    monkeypatch.setattr("fastroc._stats.cutoffs.search._CANDIDATES_AT_ONCE", 7)
    assert fastroc.cutoff(y, x, criterion, min_sensitivity=0.5, **options) == whole


def test_resamples_need_little_memory_beyond_their_tiles():
    y = np.arange(200_000) % 2 == 0
    x = np.random.default_rng(0).normal(y)
    tracemalloc.start()
    fastroc.cutoff(y, x, "specificity", min_sensitivity=0.9, n_resamples=64, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(y)
