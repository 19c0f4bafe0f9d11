"""The C-index, and two classes at a horizon."""

import pickle

import anndata
import dask.array as da
import numpy as np
import pytest
from scipy import sparse

import fastroc
from fastroc import Survival
from tests import reference
from tests.samples import KINDS, close, each_kind, scores

ESTIMANDS = {
    "harrell": lambda time, event: Survival(time, event),
    "until": lambda time, event: Survival(time, event, until=1.5),
    "uno": lambda time, event: Survival(time, event, until=1.5, weighting="uno"),
    "horizon": lambda time, event: Survival(time, event).at(1.5),
}
each_estimand = pytest.mark.parametrize("name", ESTIMANDS)


def follow_up(seed, size=90, tied=True):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, 3))
    onset, contact = rng.exponential(2 * np.exp(-X[:, 0])), rng.exponential(4, size)
    time = np.minimum(onset, contact)
    return rng, np.ceil(time * 4) / 4 if tied else time, onset <= contact, X


def uncensored(time, event, w):
    """G just before each subject's time, and as a function."""
    steps = {
        s: 1 - w[(time == s) & ~event].sum() / w[(time > s) | ((time == s) & ~event)].sum()
        for s in np.unique(time[~event])
    }
    return lambda t, at=False: np.prod([g for s, g in steps.items() if s < t or (at and s == t)])


def pair_weights(name, time, event, w):
    """Events × later subjects."""
    end, G = np.inf if name == "harrell" else 1.5, uncensored(time, event, w)
    first = np.array(
        [G(t) ** -1 if e and t <= end else 0 for t, e in zip(time, event, strict=True)]
    )
    if name == "horizon":
        return np.outer(w * first, w * (time > end) / G(end, True))
    later = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    return np.outer(w * (first**2 if name == "uno" else first > 0), w) * later


def wins(x):
    return (x[:, None] > x) + (x[:, None] == x) / 2


def naive(name, time, event, x, w=None):
    pairs = pair_weights(name, time, event, np.ones(len(x)) if w is None else w)
    return (pairs * wins(x)).sum() / pairs.sum()


def from_record(record):
    table, args = reference.dataset(record["dataset"]), dict(record["args"])
    names = record.get("markers") or [record["marker"]]
    X, strata = np.column_stack([table[name] for name in names]), args.pop("strata", None)
    return table["time"], table["event"], X, args, strata and table[strata]


@reference.each_record("harrell", "uno")
def test_reference_c_index(record):
    time, event, X, args, strata = from_record(record)
    y = Survival(time, event, weighting=record["quantity"], **args)
    result = fastroc.auc_ci(y, X[:, 0], strata=strata)
    reference.check(record, estimate=result.estimate, se=result.se)


@reference.each_record("harrell_covariance")
def test_reference_covariance(record):
    time, event, X, *_ = from_record(record)
    reference.check(record, covariance=fastroc.delong(Survival(time, event), X).covariance)


@reference.each_record("horizon_auc")
def test_reference_horizon(record):
    time, event, X, args, _ = from_record(record)
    y, want = Survival(time, event).at(args["horizon"], cause=1), record["values"]
    table, tolerance = fastroc.screen(y, X), 5e-3 if "tied" in record["dataset"] else 1e-8
    assert table.auc == close(want["estimate"], 1e-10)
    assert table.se == pytest.approx(want["se"], rel=tolerance)
    assert fastroc.compare(y, X[:, :2]).pairs.se[0] == pytest.approx(
        want["se_a_minus_b"], rel=tolerance
    )


def test_worked_examples():
    assert fastroc.auc(
        Survival([2, 4, 4, 4, 7, 9], [1, 1, 1, 0, 1, 0]), [6, 2, 5, 3, 3, 1]
    ) == close(10 / 12)
    data, x = ([1, 3, 3, 5, 6, 8], [1, 1, 0, 1, 0, 0]), [4, 2, 5, 6, 1, 3]
    assert fastroc.auc(Survival(*data, weighting="uno"), x) == close(68 / 113)
    assert fastroc.auc(Survival(*data), x) == close(6 / 11)
    assert fastroc.auc(Survival(range(1, 7), [1] * 6).at(3), [6, 5, 2, 3, 1, 4]) == close(7 / 9)


@each_estimand
@each_kind
def test_estimates_equal_all_pairs(name, kind):
    for size, tied in (12, True), (90, True), (700, False):
        rng, time, event, _ = follow_up(KINDS.index(kind), size, tied)
        time[:2], event[0] = (0.5, 9), True
        x, w, y = (
            scores(rng, time < 1, kind),
            rng.lognormal(size=size),
            ESTIMANDS[name](time, event),
        )
        assert fastroc.auc(y, x) == close(naive(name, time, event, x))
        assert fastroc.auc_ci(y, x, sample_weight=w).estimate == close(
            naive(name, time, event, x, w)
        )


def test_many_levels_and_wide_counts():
    from scipy import stats

    _, time, _, X = follow_up(0, 70_000, tied=False)
    tau = stats.kendalltau(-time, X[:, 0]).statistic
    assert fastroc.auc(Survival(time, np.ones(len(time))), X[:, 0]) == close((1 + tau) / 2)


@each_estimand
@pytest.mark.parametrize("clustered", [False, True])
def test_the_variance_is_the_infinitesimal_jackknifes(name, clustered):
    rng, time, event, X = follow_up(1, 150, tied=False)
    y, w = ESTIMANDS[name](time, event), rng.uniform(0.5, 2, 150)
    units = np.arange(150) // (5 if clustered else 1)
    centre = fastroc.auc(y, X[:, 0], sample_weight=w)
    slopes = [
        (fastroc.auc(y, X[:, 0], sample_weight=w * (1 + 1e-6 * (units == each))) - centre) * 1e6
        for each in range(units[-1] + 1)
    ]
    scale = len(slopes) / (len(slopes) - (name == "horizon"))
    result = fastroc.auc_ci(y, X[:, 0], sample_weight=w, cluster=units if clustered else None)
    # The censoring's term divides by those at risk, and the exact slope by one fewer.
    assert result.se == pytest.approx(np.sqrt(scale * np.sum(np.square(slopes))), rel=2e-3)


@each_estimand
@pytest.mark.parametrize("design", [None, "strata", "cluster"])
def test_frequencies_are_repeated_rows(name, design):
    rng, time, event, X = follow_up(2)
    copies, labels = rng.integers(1, 4, 90), np.arange(90) % (3 if design == "strata" else 20)
    rows = np.arange(90).repeat(copies)
    one = fastroc.auc_ci(
        ESTIMANDS[name](time, event),
        X[:, 0],
        frequency=copies,
        **{design: labels} if design else {},
    )
    two = fastroc.auc_ci(
        ESTIMANDS[name](time[rows], event[rows]),
        X[rows, 0],
        **{design: labels[rows]} if design else {},
    )
    assert one.to_dict() == close(two.to_dict() | {"method": one.method}, 1e-10)


@each_estimand
@pytest.mark.parametrize("weighting", ["pairs", "equal"])
def test_strata_keep_their_own_pairs_and_censoring(name, weighting):
    _, time, event, X = follow_up(3, 150)
    site = np.arange(150) % 3
    event[site == 2] = False
    result = fastroc.auc_ci(
        ESTIMANDS[name](time, event), X[:, 0] + 5 * site, strata=site, strata_weights=weighting
    )
    own = [(time[rows], event[rows], X[rows, 0]) for rows in (site == 0, site == 1)]
    pairs = [pair_weights(name, t, e, np.ones(50)).sum() for t, e, _ in own]
    alone = [fastroc.auc_ci(ESTIMANDS[name](t, e), x) for t, e, x in own]
    assert result.strata.auc == close(np.array([naive(name, *each) for each in own]))
    assert result.strata.se == close(np.array([each.se for each in alone]))
    assert result.estimate == close(
        np.average(result.strata.auc, weights=pairs if weighting == "pairs" else None)
    )
    assert (result.n_strata, result.n_strata_omitted) == (2, 1)
    assert result.unadjusted_auc == close(naive(name, time, event, X[:, 0] + 5 * site))


@each_estimand
@pytest.mark.parametrize(
    "container", [np.asarray, sparse.csr_array, lambda X: da.from_array(X, (40, 2))]
)
@pytest.mark.parametrize(
    "design", [{}, {"strata": np.arange(90) % 2}, {"cluster": np.arange(90) // 3}]
)
def test_a_screen_is_auc_ci_on_each_markers_own_rows(name, container, design):
    rng, time, event, X = follow_up(4)
    X = np.where(rng.random(X.shape) < [0, 0.1, 0.2], np.nan, X * (np.abs(X) > 0.5))
    y = ESTIMANDS[name](time, event)
    table = fastroc.screen(y, container(X), nan_policy="omit", **design)
    assert fastroc.auc(y, container(X), nan_policy="omit", **design) == close(table.auc)
    for at, rows in enumerate(~np.isnan(X.T)):
        own = {key: values[rows] for key, values in design.items()}
        alone = fastroc.auc_ci(ESTIMANDS[name](time[rows], event[rows]), X[rows, at], **own)
        for field in "se", "low", "pvalue", "n_cases", "n_controls":
            assert table[field][at] == close(getattr(alone, field))


@each_estimand
@pytest.mark.parametrize(
    "design",
    [
        {},
        {"strata": np.arange(400) % 4},
        {"cluster": np.arange(400) // 4},
        {"frequency": np.arange(400) % 3 + 1},
        {"sample_weight": np.arange(400) % 3 + 1},
    ],
)
def test_resamples_spread_as_the_influences_say(name, design):
    _, time, event, X = follow_up(5, 400)
    y, x = ESTIMANDS[name](time, event), np.round(X[:, 0] * 8)
    drawn, area = fastroc.bootstrap(y, x, rng=1, **design), fastroc.auc_ci(y, x, **design)
    assert drawn.se == pytest.approx(area.se, rel=0.07)
    assert drawn.replicates.mean() == pytest.approx(area.estimate, abs=0.15 * area.se)
    assert drawn == fastroc.bootstrap(y, x, rng=1, workers=1, **design)
    pairs = [
        fastroc.compare(y, X[:, :2], method=each, rng=1, **design).pairs
        for each in ("auto", "bootstrap")
    ]
    assert pairs[0].se == pytest.approx(pairs[1].se, rel=0.07)
    best = fastroc.select_best(y, X, n_resamples=200, rng=1, **design)
    assert best.best == 0
    assert best.out_of_bag_auc == pytest.approx(best.apparent_auc, abs=0.015)


def test_a_horizon_is_a_weighted_study_in_every_analysis():
    _, time, event, X = follow_up(6, 300)
    G, is_case = uncensored(time, event, np.ones(300)), event & (time <= 1.5)
    w = np.array(
        [
            1 / G(min(t, 1.5), t > 1.5) if e or t > 1.5 else 0
            for t, e in zip(time, event, strict=True)
        ]
    )
    y, x = Survival(time, event).at(1.5), X[:, 0]
    for read in (
        lambda *data, **more: fastroc.roc(*data, **more).tpr,
        lambda *data, **more: fastroc.band(*data, **more).tpr,
        lambda *data, **more: fastroc.band(*data, simultaneous=False, n_resamples=64, **more).tpr,
        lambda *data, **more: fastroc.bootstrap(*data, fpr_range=(0, 0.2), **more).estimate,
        lambda *data, **more: fastroc.cutoff(*data, n_resamples=64, **more).threshold,
        lambda *data, **more: fastroc.evaluate(*data, 0.0, **more).ppv.estimate,
        lambda *data, **more: fastroc.smooth(*data, **more).auc,
        lambda *data, **more: fastroc.bootstrap(*data, covariates=X[:, 1], **more).estimate,
        lambda *data, **more: fastroc.screen(*data, effects=True, **more).mean,
        fastroc.average_precision,
    ):
        assert read(y, x) == close(read(is_case, x, sample_weight=w), 1e-8)
    survival = np.prod(
        [1 - (event & (time == t)).sum() / (time >= t).sum() for t in set(time[is_case])]
    )
    assert fastroc.evaluate(y, x, 0.0).prevalence == close(1 - survival)


@pytest.mark.parametrize("name", ["until", "uno", "horizon"])
def test_nothing_after_the_end_matters(name):
    rng, time, event, X = follow_up(7)
    late = time > 1.5
    other = np.where(late, 2 + rng.random(90), time), event ^ late
    for call in fastroc.auc_ci, lambda *data: fastroc.bootstrap(*data, rng=1):
        assert call(ESTIMANDS[name](time, event), X[:, 0]) == call(ESTIMANDS[name](*other), X[:, 0])


@each_estimand
def test_subgroups(name):
    _, time, event, X = follow_up(8, 200)
    y, arm = ESTIMANDS[name](time, event), np.arange(200) % 2
    alone = [
        fastroc.auc_ci(ESTIMANDS[name](time[at::2], event[at::2]), X[at::2, 0]) for at in (0, 1)
    ]
    assert fastroc.screen(y, X, by=arm).se[:, 0] == close(np.array([each.se for each in alone]))
    for more in {}, {"cluster": np.arange(200) // 2}:
        result = fastroc.compare(y, X[:, 0], by=arm, **more)
        assert result.estimate == close(np.array([each.estimate for each in alone]))
        assert result.pairs.se[0] == pytest.approx(np.hypot(alone[0].se, alone[1].se), rel=0.2)


def test_other_ways_to_give_the_outcome():
    _, time, event, X = follow_up(9)
    want, words = fastroc.auc(Survival(time, event), X), np.where(event, "dead", "alive")
    records = np.rec.fromarrays([event, time], names="status,days")
    assert fastroc.auc(records, X) == close(want)
    assert fastroc.auc(
        Survival("t", "e"), anndata.AnnData(X, obs={"t": time, "e": event})
    ) == close(want)
    assert fastroc.auc(Survival(time, words), X, pos_label="dead") == close(want)
    assert fastroc.auc(Survival(time, event + 1), X, pos_label=2) == close(want)
    assert fastroc.auc(Survival(time, event), X, direction="lower") == close(1 - want)
    assert fastroc.auc(Survival(time, words).at(1, cause="dead"), X, neg_label="alive") == close(
        fastroc.auc(Survival(records).at(1), X)
    )


def test_printouts_name_the_estimand_and_count_the_subjects():
    y, x = Survival([1, 2, 3, 4, 5, 6, 7, 8], [1, 0, 2, 1, 1, 0, 1, 0]), np.arange(8.0)
    result = fastroc.auc_ci(y.at(4, cause=1), x)
    assert (
        "AUC at 4: 2 events (1), 1 censored by then, 5 controls of whom 1 had a competing"
        in repr(result)
    )
    assert pickle.loads(pickle.dumps(result)) == result
    text = repr(fastroc.screen(Survival(y.time, [1] * 8), x[:, None]))
    assert "Harrell's C: 8 events (1), 0 censored" in text
    assert "AUC" not in text


def test_auc_over_time():
    _, time, event, X = follow_up(10)
    table = fastroc.auc_ci(Survival(time, event).at([2, 0.5, 1]), X[:, 0])
    assert table.to_pandas()["low"][2] == fastroc.auc_ci(Survival(time, event).at(1), X[:, 0]).low
    from matplotlib.figure import Figure

    line = fastroc.plot(table, ax=Figure().add_subplot()).lines[-1]
    assert line.get_xydata() == close(np.column_stack([table.horizon, table.estimate])[[1, 2, 0]])


TIME, EVENT = [1, 2, 3, 4, 5, 6], [0, 1, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (Survival([1, -2, 3, 4, 5, 6], EVENT), {}, "holds -2 at row 1"),
        (Survival([1, None, 3, 4, 5, 6], EVENT), {}, "`time` has 1 missing"),
        (Survival(np.arange(6).astype("M8[D]"), EVENT), {}, "length of follow-up"),
        (Survival(TIME[1:], EVENT), {}, "`time` has 5 values"),
        (Survival(TIME, [0] * 6), {}, "no events"),
        (Survival(TIME, [1, 2, 2, 1, 2, 1]), {}, "coded 1 and 2, with no 0"),
        (Survival(TIME, [1, 2, 2, 1, 2, 1]).at(3), {}, "coded 1 and 2, with no 0"),
        (Survival(TIME, [0, 1, 2, 0, 1, 2]).at(3), {}, "give `cause`"),
        (Survival(TIME, list("abcabc")).at(3, cause="a"), {}, "label of censoring"),
        (
            Survival(TIME, EVENT).at(6),
            {},
            "nobody is followed beyond it; pass a time from 2 to under 6",
        ),
        (Survival(TIME, EVENT).at(1), {}, "before the first event; pass a time from 2"),
        (Survival(TIME, EVENT).at([3, 4]), {}, "only `auc_ci`"),
        (Survival([3] * 6, [1] * 6), {}, "no pair"),
        (Survival(TIME, EVENT), {"fpr_range": (0, 0.2)}, "choose a `horizon`"),
        (Survival(TIME, EVENT), {"covariates": TIME}, "choose a `horizon`"),
    ],
)
def test_bad_follow_up_is_refused(y, options, message):
    with pytest.raises(fastroc.InputError, match=message):
        fastroc.auc(y, np.arange(6), **options)


def test_a_c_index_has_no_curve():
    y, x = Survival(TIME, EVENT), np.arange(6)
    for call in (
        fastroc.roc,
        fastroc.band,
        fastroc.cutoff,
        fastroc.smooth,
        fastroc.average_precision,
        lambda *data: fastroc.evaluate(*data, 2),
    ):
        with pytest.raises(fastroc.InputError, match="choose a `horizon`"):
            call(y, x)


def test_a_censored_subjects_missing_score_is_not_passed_over():
    with pytest.raises(fastroc.InputError, match="1 missing value"):
        fastroc.auc(Survival(TIME, EVENT).at(3), [np.nan, 1, 2, 3, 4, 5])
