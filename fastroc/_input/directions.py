"""Each marker's direction, as the sign that turns its scores into sort keys."""

from typing import Any

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array

from .options import choice, listing

# Keys ascend from the most suspicious score, so "higher" negates.
_SIGNS = {"higher": -1.0, "lower": 1.0}


def read_signs(direction: Any, names: Array) -> Array:
    if isinstance(direction, str) and direction == "auto":
        raise InputError(
            "direction",
            "is 'auto', which only screens accept, since it biases a single AUC upward",
            "use 'higher' or 'lower'",
        )
    if isinstance(direction, str) or not hasattr(direction, "__len__"):
        return np.full(len(names), _SIGNS[choice("direction", direction, _SIGNS)], np.float32)
    if hasattr(direction, "keys"):
        if absent := [name for name in names if name not in direction]:
            raise InputError(
                "direction", f"has no entry for {listing(absent)}", "give one for each marker"
            )
        direction = [direction[name] for name in names]
    if len(direction) != len(names):
        raise InputError(
            "direction",
            f"has {len(direction):,} entries for {len(names):,} markers",
            "give one each",
        )
    return np.array([_SIGNS[choice("direction", each, _SIGNS)] for each in direction], np.float32)


def directions(signs: Array) -> Array:
    return np.array(["higher", "lower"], object)[(signs > 0).astype(np.intp)]
