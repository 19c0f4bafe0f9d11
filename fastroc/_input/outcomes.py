"""Decide which rows are cases."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from fastroc._kernels.jit import Array

from .columns import Column
from .options import listing


class TooManyOutcomes(ValueError):
    """More than two outcomes, which is how swapped arguments show."""


def find_cases(outcomes: Column, rows: Array | None, pos_label: Hashable) -> tuple[Array, Any]:
    """Whether each of the rows is a case, and the outcome that marks one."""
    values = outcomes.values if rows is None else outcomes.values[rows]
    if not len(values):
        raise ValueError("`y` has no usable rows; pass at least one case and one control")
    is_first = (values if values[0] else ~values) if values.dtype == bool else values == values[0]
    other = values[is_first.argmin()]
    labels = [outcomes.label(values[0]), outcomes.label(other)]
    n_first = np.count_nonzero(is_first)
    if n_first == len(values):
        raise ValueError(
            f"`y` holds only one class, {labels[0]!r}, in the rows that can be used; "
            "ROC analysis needs both cases and controls"
        )
    if values.dtype != bool and n_first + np.count_nonzero(values == other) < len(values):
        found = outcomes.coded(rows)[1]
        misspelt = len({str(label).strip().casefold() for label in found[:9]}) == 2
        remedy = "spell each in one way" if misspelt else "recode it, for example as `y == label`"
        raise TooManyOutcomes(
            f"`y` holds {len(found):,} different values ({listing(found)}), not two classes; "
            f"{remedy}"
        )
    both = " and ".join(sorted(map(repr, labels)))
    if pos_label is None:
        if set(labels) not in ({0, 1}, {-1, 1}):
            raise ValueError(f"`y` holds {both}; set `pos_label` to the one you want to detect")
        pos_label = 1
    if not isinstance(pos_label, Hashable) or pos_label not in labels:
        raise ValueError(f"`pos_label` is {pos_label!r}, but `y` holds {both}; use one of those")
    positive = labels.index(pos_label)
    if values.dtype == bool and labels[positive]:
        return np.ascontiguousarray(values), True
    return ~is_first if positive else is_first, labels[positive]
