"""The AUC of a short marker in two compiled calls, for callers that loop over many."""

import numpy as np

from .curves import area_under
from .jit import Array, jit, unsigned
from .merge import merge


@jit
def split_classes(outcomes: Array, scores: Array, keys: Array) -> int:
    """Write the keys of cases and then of controls, and return how many cases there are.

    Returns 0 if the input needs a closer look: an outcome besides 0 and 1, a missing score, or
    one that float64 may not hold.
    """
    next_case, next_control, plain = 0, len(scores) - 1, True
    for row in range(len(scores)):
        key, is_case = -np.float64(scores[unsigned(row)]), outcomes[unsigned(row)] == 1
        plain &= (is_case | (outcomes[unsigned(row)] == 0)) & (abs(key) < 2.0**53)
        keys[unsigned(next_case)] = keys[unsigned(next_control)] = key
        next_case += is_case
        next_control -= 1 - is_case
    return next_case if plain and next_case < len(scores) else 0


@jit
def sorted_auc(work: Array, size: int, n_cases: int) -> float:
    """The AUC from class-sorted keys at the start of `work`, which has room for the curve too."""
    tp, fp = work[size : 2 * size + 1], work[2 * size + 1 : 3 * size + 2]
    tp[0] = fp[0] = 0.0
    cases, controls, key = work[:n_cases], work[n_cases:size], work[3 * size + 2 :]
    stop = 1 + merge(cases, controls, 0.0, 0.0, tp[1:], fp[1:], key)
    return area_under(fp[:stop], tp[:stop]) / np.float64(n_cases * (size - n_cases))
