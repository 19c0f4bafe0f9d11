"""The curve of a short marker in a compiled call or two, for callers that loop over many.

A curve of n subjects goes into `work`: `tp` from index 0, and `fp` from n + 1. Each kernel
returns 0 where the input needs a closer look.
"""

import numpy as np

from .jit import Array, jit, jit_inline, unsigned
from .merge import merge


@jit_inline
def _is_plain(outcome: float, score: float) -> bool:
    """Whether the outcome is 0 or 1, and the score is present and surely fits float64."""
    return ((outcome == 0) | (outcome == 1)) & (abs(score) < 2.0**53)


@jit
def split_classes(outcomes: Array, scores: Array, keys: Array) -> int:
    """Write the keys of cases and then of controls, and return how many cases there are."""
    next_case, next_control, plain = 0, len(scores) - 1, True
    for row in range(len(scores)):
        key, outcome = -np.float64(scores[unsigned(row)]), outcomes[unsigned(row)]
        plain &= _is_plain(outcome, key)
        keys[unsigned(next_case)] = keys[unsigned(next_control)] = key
        next_case += outcome == 1
        next_control -= outcome != 1
    return next_case if plain and next_case < len(scores) else 0


@jit
def merge_classes(keys: Array, n_cases: int, work: Array) -> int:
    """Write the curve of class-sorted keys, and return its number of points."""
    tp, fp, key = work, work[len(keys) + 1 :], work[2 * len(keys) + 2 :]
    tp[0] = fp[0] = 0.0
    return 1 + merge(keys[:n_cases], keys[n_cases:], 0.0, 0.0, tp[1:], fp[1:], key)


@jit
def weigh_classes(outcomes: Array, scores: Array, weights: Array, order: Array, work: Array) -> int:
    """Like `merge_classes`, for weighted rows in an ascending `order` of their scores."""
    tp, fp, point, previous, plain = work, work[len(order) + 1 :], 0, np.nan, True
    tp[0] = fp[0] = cases = controls = 0.0
    for position in range(len(order) - 1, -1, -1):
        row = unsigned(order[unsigned(position)])
        score, weight = np.float64(scores[row]), np.float64(weights[row])
        plain &= _is_plain(outcomes[row], score) & bool(weight >= 0)
        cases += weight * outcomes[row]
        controls += weight - weight * outcomes[row]
        point, previous = point + (score != previous), score
        tp[unsigned(point)], fp[unsigned(point)] = cases, controls
    return point + 1 if plain and 1e-18 < cases < 1e18 and 1e-18 < controls < 1e18 else 0
