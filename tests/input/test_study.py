import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastroc
from tests.samples import A, B, Y

WORDS = np.where(Y, "case", "control")


@pytest.mark.parametrize(
    "y",
    [
        Y == 1,
        Y * 2 - 1,
        Y * 1.0,
        Y[:, None],
        pd.Series(Y == 1, dtype="boolean"),
        pd.Categorical(Y),
        pl.Series(Y),
    ],
)
def test_usual_outcomes_need_no_label(y):
    assert fastroc.auc(y, A) == fastroc.auc(y[::-1], A[::-1]) == 5 / 6
    assert fastroc.auc(y, A, pos_label=np.ravel(y)[-1]) == 1 / 6


@pytest.mark.parametrize(
    "y",
    [
        WORDS,
        list(WORDS),
        pd.Series(WORDS),
        pd.Categorical(WORDS, ["x", "control", "case"]),
        pl.Series(WORDS),
    ],
)
def test_other_outcomes_need_a_label(y):
    with pytest.raises(ValueError, match="'case' and 'control'; set `pos_label`"):
        fastroc.auc(y, A)
    result = fastroc.auc_ci(y, A, pos_label="case")
    assert (result.estimate, result.pos_label) == (5 / 6, "case")


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_missing_outcomes(gap):
    y = [*WORDS[:-1].tolist(), gap]
    with pytest.raises(ValueError, match=r"`y` has 1 missing value, the first at row 11"):
        fastroc.auc(y, A, pos_label="case")
    result = fastroc.auc_ci(y, A, pos_label="case", nan_policy="omit")
    assert (result.estimate, result.n_omitted) == (fastroc.auc(Y[:-1], A[:-1]), 1)


@pytest.mark.parametrize(
    ("y", "x", "options", "message"),
    [
        (Y + 1, A, {}, "1 and 2; set `pos_label`"),
        (Y, A, {"pos_label": "M"}, "`pos_label` is 'M', but the outcomes are 0 and 1"),
        (np.ones(3), np.arange(3.0), {}, "only one class"),
        (np.arange(12) % 3, A, {}, "3 different values"),
        (A, Y, {}, "swapped"),
        (A / 7, WORDS, {}, "swapped"),
        (np.c_[A, B], Y, {}, "swapped"),
        ([], [], {}, "no usable rows"),
        (Y, A[:-1], {}, "`x` has 11 rows for 12 outcomes"),
        (Y, np.array([A, B]), {}, "transposing"),
        (Y, np.zeros((12, 2, 2)), {}, "shape"),
        (Y, np.broadcast_to(1.0, (12, 10**10)), {}, "over the limit"),
        (Y, np.zeros((12, 0)), {}, "no columns"),
        (Y, np.where(Y, np.nan, A), {"nan_policy": "omit"}, "no cases"),
        (pd.Series(Y), pd.Series(A).sample(frac=1, random_state=0), {}, "different indexes"),
        (pd.Series(Y), pd.Series(A)[1:], {}, "different indexes"),
        (Y, A, {"direction": "auto"}, "only screens"),
        (Y, A, {"direction": ["higher", "lower"]}, "2 entries"),
        (Y, A, {"direction": "up"}, "`direction` is 'up'"),
        (Y, A, {"nan_policy": "propagate"}, "`nan_policy`"),
        (Y, A, {"workers": 0}, "`workers` is 0"),
        (np.broadcast_to(True, 2**31), np.broadcast_to(1.0, 2**31), {}, "over the limit"),
    ],
)
def test_bad_values_name_the_problem(y, x, options, message):
    with pytest.raises(ValueError, match=message):
        fastroc.auc(y, x, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"max_fpr": 0.1},
        {"workers": 1.5},
        {"n_resamples": "many"},
        {"rng": "seed"},
        {"stratified": "no"},
    ],
)
def test_bad_types_name_the_argument(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        fastroc.bootstrap(Y, A, **options)


def test_directions_by_name():
    frame = pd.DataFrame({"a": A, "b": B})
    assert fastroc.auc(Y, frame, direction={"b": "lower", "a": "higher"}).tolist() == [5 / 6, 1 / 3]


def test_inputs_are_left_alone():
    y, X = Y.copy(), np.c_[A, B].astype(float)
    y.flags.writeable = X.flags.writeable = False
    fastroc.screen(y, X, n_resamples=64)
    fastroc.compare(y, X)
    assert np.array_equal(X, np.c_[A, B])


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: fastroc.compare([0, 1], [1, 2], np.array([2, 1])), "columns of one table"),
        (lambda: fastroc.auc([0, 1, 1], ["1.0", "<5", "7"]), "'<5'"),
        (lambda: fastroc.auc(["ill", "well", "Ill "], [1, 2, 3], pos_label="ill"), "spell each"),
    ],
)
def test_common_slips_get_their_own_remedy(call, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        call()


def test_errors_carry_their_parts_through_a_pickle():
    with pytest.raises(fastroc.InputError) as caught:
        fastroc.auc([0, 1, 1], [2.5, None, 4.0])
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.argument, error.place, str(error)) == ("x", "row 1", str(caught.value))
