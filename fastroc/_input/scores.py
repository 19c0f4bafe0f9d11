"""Scores of any type as numbers that rank exactly as they do."""

import decimal
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._kernels.jit import Array
from .columns import EXACT_INTEGERS, Column


@dataclass(frozen=True)
class Block:
    """Rows × markers `values`, dense or CSC, that float64 holds exactly. NaN is missing.

    A marker whose scores float64 cannot hold has their ranks instead, and its `levels` gives the
    score for each rank.
    """

    values: Any
    levels: Mapping[int, Array] = field(default_factory=dict)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)


def as_native(values: Array) -> Array | None:
    """Numbers in a type that kernels read and float64 holds, or None if there is none."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind not in "biuf" or size > 8:
        return None
    wide = kind in "iu" and size == 8 and values.size
    if wide and (values.min() < -EXACT_INTEGERS or values.max() > EXACT_INTEGERS):
        return None
    if kind == "f" and size == 2:
        return values.astype(np.float32)
    if values.dtype.isnative and values.flags.aligned:
        return values
    return values.astype(values.dtype.newbyteorder("="))


def column_block(column: Column, name: str) -> Block:
    values, levels = _numbers(column, name)
    if column.missing is not None and column.missing.any():
        values = np.where(column.missing, np.nan, values)
    return Block(values[:, None], {} if levels is None else {0: levels})


def join_blocks(blocks: Iterable[Block]) -> Block:
    """Single dense markers, side by side."""
    blocks = list(blocks)
    values = np.array([block.values[:, 0] for block in blocks], np.float64).T
    return Block(values, {at: block.levels[0] for at, block in enumerate(blocks) if block.levels})


def _numbers(column: Column, name: str) -> tuple[Array, Array | None]:
    values, levels = column.values, column.levels
    if levels is None:
        native = as_native(values)
        if native is not None:
            return native, None
        if values.dtype.kind not in "iuf":
            raise _not_numbers(name, f"values of type {values.dtype}")
        levels, codes = np.unique(values, return_inverse=True)
        return np.where(values == values, codes, np.nan), levels.astype(object)
    if column.ordered:
        return values, levels
    for level in levels:
        if not isinstance(level, numbers.Real | decimal.Decimal):
            raise _not_numbers(name, repr(level))
    # The appended entries stand in for missing values, whose code may be any.
    if all(abs(level) < EXACT_INTEGERS and float(level) == level for level in levels):
        return np.append(levels.astype(np.float64), np.nan)[values], None
    levels, ranks = np.unique(levels, return_inverse=True)
    return np.append(ranks, 0)[values], levels


def _not_numbers(name: str, found: str) -> TypeError:
    return TypeError(
        f"`{name}` holds {found}, which cannot be ranked; pass numbers or an ordered categorical"
    )
