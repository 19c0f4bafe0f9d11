"""The AUC of short plain arrays, where building a `Study` would cost more than the answer."""

from collections.abc import Container

import numpy as np

from fastroc._input.options import Data, Options
from fastroc._kernels.small import sorted_auc, split_classes

_MOST_ROWS = 2**15
_TYPES = frozenset(
    map(np.dtype, (bool, np.int8, np.uint8, np.int32, np.int64, np.float32, np.float64))
)
# Options that cannot change the result for such input.
_NEUTRAL: dict[str, Container[object]] = {
    "pos_label": [1],
    "direction": ["higher"],
    "nan_policy": ["raise", "omit"],
    "workers": range(1, 1025),
}
_NEUTRAL_TYPES = int, str


def small_auc(y: Data, x: Data, options: Options) -> float | None:
    """The AUC, or None unless outcomes are 0 and 1 and the scores need no special care."""
    if type(y) is not np.ndarray or type(x) is not np.ndarray or not y.ndim == x.ndim == 1:
        return None
    if options and not all(
        type(value) in _NEUTRAL_TYPES and value in _NEUTRAL.get(name, ())
        for name, value in options.items()
    ):
        return None
    size = len(x)
    if len(y) != size or size > _MOST_ROWS or y.dtype not in _TYPES or x.dtype not in _TYPES:
        return None
    work = np.empty(4 * size + 2)
    n_cases = split_classes(y, x, work)
    if not n_cases:
        return None
    work[:n_cases].sort()
    work[n_cases:size].sort()
    return sorted_auc(work, size, n_cases)
