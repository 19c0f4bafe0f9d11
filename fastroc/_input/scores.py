"""Scores of any type as numbers that rank exactly as they do."""

import decimal
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.jit import Array

from .columns import EXACT_INTEGERS, Column


class SparseColumns(NamedTuple):
    """Compressed sparse columns, with no entry twice."""

    data: Array
    indices: Array
    indptr: Array


@dataclass(frozen=True)
class Block:
    """Rows × markers `values`, dense or sparse, that float64 holds exactly. NaN is missing.

    A marker whose scores float64 cannot hold has their ranks instead, and its `levels` gives the
    score for each rank. `dtype` is the scores' own type, where `values` may have a wider one.
    """

    values: Any
    levels: Mapping[int, Array] = field(default_factory=dict)
    dtype: Any = None

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.values, SparseColumns)

    def take_rows(self, rows: Array | None) -> "Block":
        """Dense scores of some rows. Sparse ones stay whole, and lose rows when they are ranked."""
        if rows is None or self.is_sparse:
            return self
        values = self.values
        # `take` is faster, but it first copies an array with gaps.
        taken = values.take(rows, 0) if values.flags.c_contiguous else values[rows]
        return replace(self, values=taken)

    def dense(self, n_rows: int) -> Array:
        if not self.is_sparse:
            return np.asarray(self.values)
        data, rows, pointers = self.values
        values, listed = (
            np.zeros((n_rows, len(pointers) - 1), data.dtype),
            slice(pointers[0], pointers[-1]),
        )
        values[rows[listed], np.arange(values.shape[1]).repeat(np.diff(pointers))] = data[listed]
        return values

    def column(self, index: int, n_rows: int) -> Array:
        if not self.is_sparse:
            return np.asarray(self.values[:, index])
        return Block(self.values._replace(indptr=self.values.indptr[index : index + 2])).dense(
            n_rows
        )[:, 0]

    def as_dense(self, n_rows: int) -> "Block":
        """For a block of one marker."""
        if not self.is_sparse:
            return self
        values = self.dense(n_rows)
        if not self.levels:
            return Block(values)
        levels = self.levels[0]
        return Block(values + np.count_nonzero(levels < 0), {0: np.sort(levels)})

    def normalised(self, totals: Array, depth: float, name: str) -> "Block":
        """log(1 + count / total × depth). Equal shares stay tied."""
        counts = self.values.data if self.is_sparse else self.values
        if self.levels or (counts < 0).any():
            raise InputError(name, "holds scores that are no counts", "leave out {total_counts}")
        own = totals[self.values.indices] if self.is_sparse else totals[:, None]
        values = counts / np.where(own > 0, own, 1)
        np.log1p(np.multiply(values, depth, out=values), out=values)
        return Block(self.values._replace(data=values) if self.is_sparse else values)

    def missing(self) -> tuple[Array, Array]:
        """The row and the marker of each missing score."""
        if not self.is_sparse:
            absent = self.values != self.values
            # This is several times faster than `nonzero` in two dimensions.
            return np.divmod(np.flatnonzero(absent), absent.shape[1])
        entries = np.flatnonzero(self.values.data != self.values.data)
        return self.values.indices[entries], self.values.indptr.searchsorted(entries, "right") - 1


@dataclass(frozen=True)
class Markers:
    """Samples × markers scores, of which `read(start, stop)` gives some columns.

    Where that is costly, as from a file, `load(start, stop)` brings the columns between two of the
    `slabs` into memory, from `dask_array` if there is one. `entries` counts a sparse matrix's
    entries before each column. `is_vector` if the caller passed one marker rather than a matrix.
    """

    n_rows: int
    names: Array
    read: Callable[[int, int], Block]
    is_vector: bool = False
    entries: Array | None = None
    load: Callable[[int, int], "Markers"] | None = None
    slabs: Sequence[int] = ()
    slab_bytes: int = 2**26
    dask_array: Any = None

    @classmethod
    def in_slabs(
        cls, n_rows: int, n_markers: int, load: Callable[[int, int], "Markers"], **more: Any
    ) -> "Markers":
        def read(start: int, stop: int) -> Block:
            return load(start, stop).read(0, stop - start)

        return cls(n_rows, np.arange(n_markers), read, load=load, **more)

    def __len__(self) -> int:
        return len(self.names)

    def cut(self, size: int, widest: int | None = None) -> list[int]:
        """Edges between runs of columns that hold about `size` stored scores."""
        edges = [0]
        while (start := edges[-1]) < len(self):
            stop = start + size // max(self.n_rows, 1)
            if self.entries is not None:
                stop = int(self.entries.searchsorted(self.entries[start] + size, "right")) - 1
            edges.append(max(start + 1, min(stop, len(self), start + (widest or len(self)))))
        return edges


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
    return Block(values[:, None], {} if levels is None else {0: levels}, column.values.dtype)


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
            raise not_numbers(name, f"values of type {values.dtype}")
        levels, codes = np.unique(values, return_inverse=True)
        return np.where(values == values, codes, np.nan), levels.astype(object)
    if column.ordered:
        return values, levels
    if others := [each for each in levels if not isinstance(each, numbers.Real | decimal.Decimal)]:
        # One cell such as "<5" turns a whole column into text, so name that one.
        odd = (each for each in others if not re.fullmatch(r"[-+.\deE]+", str(each)))
        raise not_numbers(name, repr(next(odd, others[0])))
    # The appended entries stand in for missing values, whose code may be any.
    if all(abs(level) < EXACT_INTEGERS and float(level) == level for level in levels):
        return np.append(levels.astype(np.float64), np.nan)[values], None
    levels, ranks = np.unique(levels, return_inverse=True)
    return np.append(ranks, 0)[values], levels


def not_numbers(name: str, found: str) -> InputTypeError:
    return InputTypeError(
        name, f"holds {found}, which cannot be ranked", "pass numbers or an ordered categorical"
    )
