"""Sparse markers, in memory or in a file, as blocks of compressed columns."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels import sparse as kernels
from fastroc._kernels.jit import Array

from .scores import Block, Markers, SparseColumns, as_native, not_numbers
from .stored_rows import Bands

# Entries in a slab of columns that is transposed, or read from a file, at once.
_SLAB_ENTRIES = 2**22


def from_scipy(matrix: Any, name: str) -> Markers:
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsc()
    return from_compressed(
        matrix.format, matrix.shape, matrix.data, matrix.indices, matrix.indptr, name
    )


def from_compressed(
    layout: str, shape: tuple[int, int], data: Any, indices: Any, pointers: Any, name: str
) -> Markers:
    """`data` and `indices` are arrays, or data sets in a file."""
    pointers, (n_rows, n_markers) = np.asarray(pointers[:], np.int64), shape
    runs = n_markers if layout == "csc" else n_rows
    if (
        len(pointers) != runs + 1
        or pointers[0] < 0
        or (np.diff(pointers) < 0).any()
        or pointers[-1] > min(data.shape[0], indices.shape[0])
    ):
        raise _corrupt(name)
    if data.dtype.kind not in "biuf":
        raise not_numbers(name, f"values of type {data.dtype}")
    in_memory = isinstance(data, np.ndarray)
    if layout == "csr":
        return (_from_rows if in_memory else _from_stored_rows)(
            shape, data, indices, pointers, name
        )

    def read(start: int, stop: int) -> Block:
        entries, own = slice(pointers[start], pointers[stop]), pointers[start : stop + 1]
        return _block(SparseColumns(data[entries], indices[entries], own - own[0]), n_rows, name)

    def load(start: int, stop: int) -> Markers:
        entries, own = slice(pointers[start], pointers[stop]), pointers[start : stop + 1]
        return from_compressed(
            "csc", (n_rows, stop - start), data[entries], indices[entries], own - own[0], name
        )

    markers = Markers(n_rows, np.arange(n_markers), read, entries=pointers)
    return markers if in_memory else replace(markers, load=load, slabs=markers.cut(_SLAB_ENTRIES))


def _from_rows(
    shape: tuple[int, int], data: Array, indices: Array, pointers: Array, name: str
) -> Markers:
    n_rows, n_markers = shape
    order = kernels.check_indices(indices, pointers, n_markers)
    if order == kernels.INVALID:
        raise _corrupt(name)
    entries = np.zeros(n_markers + 1, np.int64)
    kernels.count_columns(indices[pointers[0] : pointers[-1]], entries[1:])
    np.cumsum(entries, out=entries)
    # Kernels cannot read every type, but they can copy its bytes.
    raw = np.ascontiguousarray(data).view(
        f"u{data.itemsize}" if data.itemsize <= 8 else f"S{data.itemsize}"
    )

    def load(start: int, stop: int) -> Markers:
        own = entries[start : stop + 1] - entries[start]
        values, rows = np.empty(own[-1], raw.dtype), np.empty(own[-1], np.int32)
        ordered = order == kernels.CANONICAL
        kernels.transpose_columns(
            raw, indices, pointers, ordered, start, own[:-1].copy(), values, rows
        )
        return from_compressed(
            "csc", (n_rows, stop - start), values.view(data.dtype), rows, own, name
        )

    markers = Markers.in_slabs(n_rows, n_markers, load, entries=entries)
    # Each slab visits every row, and every entry if they are out of order, so slabs must be few.
    size = max(_SLAB_ENTRIES, 16 * n_rows, 0 if order == kernels.CANONICAL else entries[-1] // 16)
    return replace(markers, slabs=markers.cut(size))


def _from_stored_rows(
    shape: tuple[int, int], data: Any, indices: Any, pointers: Array, name: str
) -> Markers:
    bands = Bands(shape[1], data, indices, pointers, _corrupt(name))

    def load(start: int, stop: int) -> Markers:
        return from_compressed("csc", (shape[0], stop - start), *bands.columns(start, stop), name)

    markers = Markers.in_slabs(*shape, load, entries=bands.entries)
    return replace(markers, slabs=markers.cut(_SLAB_ENTRIES))


def _block(columns: SparseColumns, n_rows: int, name: str) -> Block:
    order = kernels.check_indices(columns.indices, columns.indptr, n_rows)
    if order == kernels.INVALID:
        raise _corrupt(name)
    if order == kernels.UNORDERED:
        from scipy import sparse

        matrix = sparse.csc_array(
            (columns.data, columns.indices, columns.indptr),
            shape=(n_rows, len(columns.indptr) - 1),
            copy=True,
        )
        matrix.sum_duplicates()
        columns = SparseColumns(matrix.data, matrix.indices, matrix.indptr.astype(np.int64))
    native = as_native(columns.data)
    if native is not None:
        return Block(columns._replace(data=native))
    # Ranks are counted from zero's, so negative ones index the levels from their end.
    levels, ranks = np.unique(
        np.append(columns.data, columns.data.dtype.type(0)), return_inverse=True
    )
    data = np.where(columns.data == columns.data, ranks[:-1] - ranks[-1], np.nan)
    shared = itertools.repeat(np.roll(levels, -ranks[-1]), len(columns.indptr) - 1)
    return Block(columns._replace(data=data), dict(enumerate(shared)))


def _corrupt(name: str) -> InputError:
    return InputError(name, "is a sparse matrix with indices outside its shape", "build it again")
