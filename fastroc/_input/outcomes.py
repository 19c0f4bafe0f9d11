"""Decide which rows are cases, which are controls, and which are neither."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array

from .columns import Column
from .options import Labels, listing, plain


class TwoClasses(NamedTuple):
    """Outcomes in which the rows that are not `excluded` hold `pos_label` or one other value."""

    outcomes: Column
    pos_label: Any
    excluded: Array | None = None


def is_list(labels: object) -> bool:
    """A tuple may be one label or several, which only the outcomes can tell."""
    return isinstance(labels, range) or not isinstance(labels, Hashable)


def as_list(labels: Any, classes: list[Any]) -> list[Any]:
    if is_list(labels) or (isinstance(labels, tuple) and labels not in classes):
        return [plain(label) for label in labels]
    return [] if labels is None else [plain(labels)]


def pool_classes(outcomes: Column, pos_label: Labels, neg_label: Labels) -> TwoClasses:
    """Reduce the outcomes to the two classes that the labels name."""
    if neg_label is None and not is_list(pos_label) and not isinstance(pos_label, tuple):
        return TwoClasses(outcomes, pos_label)
    absent = outcomes.absent()
    rows = None if absent is None else np.flatnonzero(~absent)
    codes, found = outcomes.coded(rows)
    classes = found.tolist()
    # A category that no row has is no slip of the keyboard.
    known = classes if outcomes.levels is None else outcomes.levels.tolist()
    cases, controls = as_list(pos_label, known), as_list(neg_label, known)
    others = [label for label in classes if label not in cases + controls]
    for name, given, labels in ("pos_label", pos_label, cases), ("neg_label", neg_label, controls):
        if given is not None and (not labels or any(label not in known for label in labels)):
            raise InputError(
                name, f"is {given!r}, but the outcomes are {listing(classes)}", "use those"
            )
    if both := [label for label in cases if label in controls]:
        raise InputError(
            "pos_label",
            f"and the controls both hold {listing(both)}",
            "take it out of one, or of {neg_label}",
        )
    if len(others) > 1 and not (cases and controls):
        remedy = "set {neg_label} to the controls" if cases else "set {pos_label} to the cases"
        raise InputError("y", f"also holds {listing(others)}", remedy)
    sides = [labels or others for labels in (controls, cases)]
    by_class = np.array([(label in sides[1]) - (label in sides[0]) for label in classes], np.int8)
    side = np.zeros(len(outcomes.values), np.int8)
    side[slice(None) if rows is None else rows] = by_class[codes]
    levels = np.fromiter((each[0] if len(each) == 1 else tuple(each) for each in sides), object, 2)
    excluded = side == 0 if absent is None else (side == 0) & ~absent
    pooled = Column((side > 0).view(np.uint8), absent, levels)
    return TwoClasses(pooled, levels[1], excluded if excluded.any() else None)


def find_cases(outcomes: Column, rows: Array | None, pos_label: Hashable) -> tuple[Array, Any]:
    """Whether each of the rows is a case, and the outcome that marks one."""
    values = outcomes.values if rows is None else outcomes.values[rows]
    if not len(values):
        raise InputError("y", "has no usable rows", "pass at least one case and one control")
    is_first = (values if values[0] else ~values) if values.dtype == bool else values == values[0]
    other = values[is_first.argmin()]
    labels = [outcomes.label(values[0]), outcomes.label(other)]
    n_first = np.count_nonzero(is_first)
    if n_first == len(values):
        raise InputError(
            "y",
            f"holds only one class, {labels[0]!r}, in the rows that can be used",
            "ROC analysis needs both cases and controls",
        )
    if values.dtype != bool and n_first + np.count_nonzero(values == other) < len(values):
        found = outcomes.coded(rows)[1]
        misspelt = len({str(label).strip().casefold() for label in found[:9]}) == 2
        remedy = "spell each in one way" if misspelt else "set {pos_label} and {neg_label}"
        raise InputError(
            "y",
            f"holds {len(found):,} different values ({listing(found)}), not two classes",
            remedy,
        )
    both = " and ".join(sorted(map(repr, labels)))
    if pos_label is None:
        if set(labels) not in ({0, 1}, {-1, 1}):
            raise InputError("y", f"holds {both}", "set {pos_label} to the one you want to detect")
        pos_label = 1
    if pos_label not in labels:
        raise InputError(
            "pos_label", f"is {pos_label!r}, but the outcomes are {both}", "use one of those"
        )
    positive = labels.index(pos_label)
    if values.dtype == bool and labels[positive]:
        return np.ascontiguousarray(values), True
    return ~is_first if positive else is_first, labels[positive]
