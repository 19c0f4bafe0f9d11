"""The curve of a short plain marker, where building a `Study` would cost more than the answer."""

import numbers

import numpy as np

from fastroc._input.columns import check_aligned, is_a, read_column
from fastroc._input.options import Data
from fastroc._kernels import small as kernels
from fastroc._kernels.jit import Array

_MOST_ROWS = 2**15
_TYPES = frozenset(map(np.dtype, "?bBhHiIqQfd"))
_NAN_POLICIES, _WORKERS = ("raise", "omit"), range(1, 1025)


def small_curve(
    y: Data,
    x: Data,
    weights: Data,
    pos_label: object,
    direction: object,
    nan_policy: object,
    workers: object,
) -> tuple[Array, Array] | None:
    """The (tp, fp), or None unless outcomes are 0 and 1 and nothing needs special care."""
    if not (
        (pos_label is None or (type(pos_label) is int and pos_label == 1))
        and (type(direction) is str and direction == "higher")
        and (type(nan_policy) is str and nan_policy in _NAN_POLICIES)
        and (workers is None or (type(workers) is int and workers in _WORKERS))
    ):
        return None
    if type(y) is not np.ndarray or type(x) is not np.ndarray:
        if weights is not None or not (arrays := _as_arrays(y, x)):
            return None
        y, x = arrays
    if y.ndim != 1 or (size := len(y)) > _MOST_ROWS:
        return None
    for array in (y, x) if weights is None else (y, x, weights):
        if type(array) is not np.ndarray or array.shape != (size,) or array.dtype not in _TYPES:
            return None

    work = np.empty(4 * size + 2)
    if weights is not None:
        points = kernels.weigh_classes(y, x, weights, x.argsort(), work)
    else:
        keys = work[3 * size + 2 :]
        if not (n_cases := kernels.split_classes(y, x, keys)):
            return None
        keys[:n_cases].sort()
        keys[n_cases:].sort()
        points = kernels.merge_classes(keys, n_cases, work)
    return (work[:points], work[size + 1 : size + 1 + points]) if points else None


def _as_arrays(y: Data, x: Data) -> tuple[Array, Array] | None:
    """Short lists or series, if they hold nothing but numbers."""
    for data in y, x:
        is_series = is_a(data, "pandas", "Series") or is_a(data, "polars", "Series")
        is_vector = data.ndim == 1 if type(data) is np.ndarray else is_series or type(data) is list
        if not is_vector or not 0 < len(data) <= _MOST_ROWS:
            return None
        if type(data) is list and not isinstance(data[0], numbers.Real):
            return None
    try:
        check_aligned({"y": y, "x": x})
        outcomes, scores = read_column(y, "y"), read_column(x, "x")
    except (TypeError, ValueError):
        return None  # The full reading gives the better message.
    if any(each.missing is not None or each.levels is not None for each in (outcomes, scores)):
        return None
    return outcomes.values, scores.values
