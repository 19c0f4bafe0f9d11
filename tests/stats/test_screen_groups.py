import numpy as np
import pytest
from scipy import sparse

import fastroc
from tests.samples import close, each_kind, samples

FIELDS = "auc", "se", "low", "high", "pvalue", "adjusted_pvalue", "n_cases", "n_controls", "status"


def check_against_screens(labels, X, reference, fields=FIELDS, **options):
    for layout in np.asarray, sparse.csr_array:
        result = fastroc.screen_groups(labels, layout(X), reference=reference, **options)
        assert result.group.tolist() == sorted(set(labels.tolist()) - {reference})
        for index, group in enumerate(result.group):
            rows = np.isin(labels, [group, reference]) if reference is not None else slice(None)
            own = {
                name: value[rows] if isinstance(value, np.ndarray) else value
                for name, value in options.items()
            }
            table = fastroc.screen(labels[rows] == group, X[rows], **own)
            for name in fields:
                assert getattr(result, name)[index].tolist() == close(
                    getattr(table, name).tolist(), 1e-9
                ), name


@each_kind
@pytest.mark.parametrize("against_reference", [False, True])
def test_each_group_equals_its_own_screen(kind, against_reference):
    for rng, y, X in samples(kind, count=8, n_markers=6, sizes=(8, 400)):
        labels = np.where(y, rng.integers(1, rng.integers(2, 6), len(y)), 0)
        X[:, 1:] = np.where(rng.random((len(y), 5)) < [0, 0.02, 0.3, 0.8, 1], X[:, 1:], 0)
        X[rng.random(len(y)) < 0.3, 3] = np.nan
        reference = int(labels[0]) if against_reference else None
        options = rng.choice(
            [
                {},
                {"direction": "auto"},
                {"alternative": "less"},
                {"pvalue_method": "brunner-munzel"},
            ]
        )
        fields = FIELDS + ("direction",) * ("direction" in options)
        check_against_screens(labels, X, reference, fields, nan_policy="omit", **options)


@pytest.mark.parametrize("reference", [None, "b"])
@pytest.mark.parametrize("design", ["cluster", "frequency", "sample_weight"])
def test_designs_and_extra_columns(reference, design):
    rng, y, X = next(samples("zeros", n_markers=3, sizes=(150, 151)))
    options = {
        design: rng.integers(1, 12, len(y)),
        "tpr_range": (0.5, 1),
        "average_precision": True,
    }
    fields = (*FIELDS, "partial_auc", "average_precision")
    check_against_screens(rng.choice(list("abc"), len(y)), X, reference, fields, **options)


def test_a_group_from_one_donor_has_no_variance():
    labels, donor = np.repeat(list("abc"), 8), np.r_[np.zeros(8), np.arange(16) % 4]
    result = fastroc.screen_groups(labels, np.arange(24.0)[:, None] % 7, cluster=donor)
    assert np.isnan(result.pvalue[:, 0]).tolist() == [True, False, False]
    assert "cluster" in result.status[0, 0]


def test_frames_have_a_row_for_each_group_and_marker():
    result = fastroc.screen_groups(
        list("aabbcc"), np.arange(12).reshape(6, 2) * [1, -1], n_resamples=50
    )
    frame = result.to_pandas()
    assert frame[["group", "marker", "auc"]].to_numpy().tolist()[:3] == [
        ["a", 0, 0],
        ["a", 1, 1],
        ["b", 0, 0.5],
    ]
    assert result.to_polars().shape == frame.shape
    assert "bootstrap_low" in repr(result)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aaaa", {}, "at least two"),
        ("abcd", {}, "labels come first"),
        ("aabb", {"reference": "c"}, "'a', 'b'"),
    ],
)
def test_bad_groups(labels, options, message):
    with pytest.raises(ValueError, match=message):
        fastroc.screen_groups(list(labels), np.eye(4), **options)


@pytest.mark.parametrize("reference", [None, 0])
def test_many_small_groups_that_often_have_the_same_counts(reference):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(60), [100, *rng.integers(3, 6, 59)])
    X = rng.poisson([0.05, 0.3, 1, 0.3], (len(labels), 4)) * [1.0, 1, 1, -1]
    X[rng.random(X.shape) < [0, 0.15, 0, 0.05]] = np.nan
    check_against_screens(labels, X, reference, nan_policy="omit")
