"""The curve of short plain arrays, where building a `Study` would cost more than the answer."""

from collections.abc import Container

import numpy as np

from fastroc._input.options import Data, Options
from fastroc._kernels import small as kernels
from fastroc._kernels.jit import Array

_MOST_ROWS = 2**15
_TYPES = frozenset(map(np.dtype, "?bBhHiIqQfd"))
# Options that cannot change the result for such input.
_NEUTRAL: dict[str, Container[object]] = {
    "pos_label": [1],
    "direction": ["higher"],
    "nan_policy": ["raise", "omit"],
    "workers": range(1, 1025),
}
_NEUTRAL_TYPES = int, str


def small_curve(y: Data, x: Data, options: Options) -> tuple[Array, Array] | None:
    """The (tp, fp), or None unless outcomes are 0 and 1 and the scores need no special care."""
    if type(y) is not np.ndarray or y.ndim != 1 or (size := len(y)) > _MOST_ROWS:
        return None
    weights: Data = None
    for name, value in options.items():
        if name == "sample_weight":
            weights = value
        elif type(value) not in _NEUTRAL_TYPES or value not in _NEUTRAL.get(name, ()):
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
