import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc import detectable_auc, power, sample_size
from tests.reference import check, each_record
from tests.samples import A, B, C, Y, close

Z = stats.norm.isf(0.025)
DESIGNS = [
    {"auc": 0.7},
    {"auc": 0.3, "alternative": "less"},
    {"auc": 0.8, "null_auc": 0.9},
    {"auc": 0.98, "null_auc": 0.9, "alternative": "greater"},
    {"auc": 0.85, "null_auc": 0.7, "variance": "hanley-mcneil"},
    {"auc": (0.85, 0.75), "variance": "obuchowski"},
    {"auc": (0.85, 0.75), "correlation": (0.6, -0.2)},
    {"auc": (0.97, 0.93), "correlation": (0.8, 0.6)},
]
each_design = pytest.mark.parametrize("design", DESIGNS, ids=str)


def binormal(rng, aucs, correlation, m, n):
    cases, controls = (
        rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], size)
        for rho, size in zip(correlation, (m, n), strict=True)
    )
    return np.arange(m + n) < m, np.vstack([cases + 2**0.5 * stats.norm.ppf(aucs), controls])


def covariance(first, second, cases, controls, m, n):
    def shared(rho):
        if rho == 1:
            return first * (1 - first)
        normal = stats.multivariate_normal(cov=[[1, rho], [rho, 1]])
        return normal.cdf(stats.norm.ppf([first, second])) - first * second

    own = (n - 1) * shared(cases / 2) + (m - 1) * shared(controls / 2)
    return (shared((cases + controls) / 2) + own) / (m * n)


@each_record("power_one_curve")
def test_reference(record):
    args = dict(record["args"])
    solve, sided = args.pop("solve"), args.pop("alternative")
    args |= {"alternative": "greater" if sided == "one.sided" else "two-sided"}
    if solve == "n":
        plan = sample_size(ratio=args.pop("kappa"), **args, variance="obuchowski")
        m = plan.unrounded_n_cases
        check(record, n_cases=m, n_controls=m * plan.ratio)
    else:
        plan = (power if solve == "power" else detectable_auc)(**args, variance="obuchowski")
        check(record, power=plan.power, auc=plan.auc)


def test_hanley_and_mcneil():
    plan = sample_size(0.725, ratio=2, variance="hanley-mcneil")
    assert (plan.n_cases, plan.n_controls) == (19, 38)
    assert "Hanley" in plan.method


def test_one_auc_follows_the_formula():
    null, se = math.sqrt(76 / (12 * 25 * 50)), math.sqrt(covariance(0.7, 0.7, 1, 1, 25, 50))
    plan = power(0.7, 25, 50)
    assert plan.power == close(stats.norm.cdf((0.2 - Z * null) / se))
    assert plan.width == close(2 * Z * se)


@pytest.mark.parametrize("correlation", [None, (0.7, 0.3), (-0.4, 0.9)])
def test_pairs_follow_the_formula(correlation):
    def se(a, b):
        own = sum(covariance(each, each, 1, 1, 90, 140) for each in (a, b))
        return math.sqrt(own - 2 * covariance(a, b, *(correlation or (0, 0)), 90, 140))

    expected = stats.norm.cdf((0.1 - Z * se(0.75, 0.75)) / se(0.8, 0.7))
    assert power((0.8, 0.7), 90, 140, correlation=correlation).power == close(expected)


def test_kendall():
    plan = sample_size((0.8, 0.7), correlation=1 / 3, correlation_method="kendall")
    assert plan.correlation == close((0.5, 0.5))


@each_design
@pytest.mark.parametrize("ratio", [0.25, 1, 1.1, 4])
def test_size_is_the_smallest(design, ratio):
    plan = sample_size(**design, ratio=ratio, power=0.9)
    assert plan.n_controls == math.ceil(round(ratio * plan.n_cases, 9))
    assert plan.power_at(np.arange(2, plan.n_cases)).max() < 0.9 <= plan.power
    assert plan.power_at(plan.n_cases) == close(plan.power)
    assert power(**design, n_cases=plan.n_cases, n_controls=plan.n_controls).power == plan.power


@each_design
def test_detectable_auc_inverts_power(design):
    options = dict(design)
    auc = options.pop("auc")
    reached = power(auc, 40, 60, **options).power
    if isinstance(auc, tuple):
        options["other_auc"] = auc[1]
    elif auc < options.get("null_auc", 0):
        options |= {"alternative": "less", "alpha": 0.025}
    assert detectable_auc(40, 60, power=reached, **options).auc == close(auc, 1e-10)


@pytest.mark.parametrize("auc", [0.5, 0.85, (0.8, 0.7)])
def test_width(auc):
    plan = sample_size(auc, width=0.1, ratio=2)
    assert 0.099 < plan.width <= 0.1
    assert plan.n_cases == math.ceil(plan.unrounded_n_cases)


def test_pilot_is_rescaled_by_class():
    y, X = binormal(np.random.default_rng(0), (0.8, 0.7), (0.8, 0.2), 20_000, 10_000)
    pilot = fastroc.delong(y, X)
    assert power(pilot, 20_000, 10_000).width == close(
        2 * Z * fastroc.compare(y, X).pairs.se[0], 1e-10
    )
    assert sample_size(pilot) == sample_size(pilot.auc, correlation=pilot)
    for ratio in 0.25, 4:
        plan = sample_size((0.8, 0.7), correlation=pilot, ratio=ratio)
        model = sample_size((0.8, 0.7), correlation=(0.8, 0.2), ratio=ratio)
        assert plan.n_cases == pytest.approx(model.n_cases, rel=0.05)
        assert plan.variance == "pilot"


def test_plan_allows_for_the_guard_of_near_perfect_pairs():
    plan, rng = sample_size(**DESIGNS[-1], ratio=4), np.random.default_rng(0)
    studies = (
        binormal(rng, plan.auc, plan.correlation, plan.n_cases, plan.n_controls) for _ in range(800)
    )
    reached = np.mean([fastroc.compare(y, X).pvalue <= 0.05 for y, X in studies])
    assert reached == pytest.approx(plan.power, abs=0.05)


@each_design
def test_result(design):
    plan = sample_size(**design)
    assert pickle.loads(pickle.dumps(plan)).power_at(30) == plan.power_at(30)
    assert json.loads(json.dumps(plan.to_dict(), allow_nan=False)) == plan.to_dict()
    assert f"{plan.method}\n{plan.n_cases} cases" in repr(plan)


def pilot(*markers, **options):
    return fastroc.delong(Y, np.column_stack(markers), **options)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("auc", lambda: sample_size(0.5)),
        ("auc", lambda: sample_size((0.7, 0.7))),
        ("auc", lambda: sample_size(1)),
        ("auc", lambda: sample_size(math.nan)),
        ("auc", lambda: sample_size("0.7")),
        ("auc", lambda: sample_size([0.6, 0.7, 0.8])),
        ("auc", lambda: sample_size(0.5 + 1e-9)),
        ("auc", lambda: sample_size(pilot(A, B, C))),
        ("auc", lambda: sample_size(pilot(A, A))),
        ("auc", lambda: sample_size(pilot(A, B, cluster=np.arange(12) // 2))),
        ("alternative", lambda: power(0.7, 20, 20, alternative="less")),
        ("alternative", lambda: sample_size(0.7, width=0.1, alternative="greater")),
        ("null_auc", lambda: sample_size((0.8, 0.7), null_auc=0.6)),
        ("correlation", lambda: sample_size(0.7, correlation=(0.5, 0.5))),
        ("correlation", lambda: sample_size((0.8, 0.7), correlation=(0.5, 1.5))),
        ("correlation", lambda: sample_size(pilot(A, B), correlation=0.5)),
        ("correlation", lambda: detectable_auc(20, 20, correlation=0.5)),
        ("variance", lambda: sample_size(0.7, variance="delong")),
        ("variance", lambda: sample_size(pilot(A, B), variance="obuchowski")),
        ("power", lambda: sample_size(0.7, power=0.04)),
        ("power", lambda: detectable_auc(2, 2)),
        ("alpha", lambda: sample_size(0.7, alpha=0)),
        ("ratio", lambda: sample_size(0.7, ratio=0)),
        ("width", lambda: sample_size(0.7, width=1e-9)),
        ("n_cases", lambda: power(0.7, 20.5, 20)),
        ("n_controls", lambda: power(0.7, 20, 10**30)),
        ("n_cases", lambda: sample_size(0.7).power_at([10, math.nan])),
    ],
)
def test_errors_name_the_argument(name, call):
    with pytest.raises((TypeError, ValueError), match=f"^`{name}`.*; "):
        call()
