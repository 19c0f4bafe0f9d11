"""Samples × markers scores from any container, read a block of columns at a time."""

import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array

from .columns import (
    as_array,
    check_rows,
    frame_columns,
    frame_names,
    is_a,
    is_arrow,
    is_frame,
    may_be_rounded,
    read_column,
)
from .options import Data, check_size
from .scores import Block, Markers, as_native, column_block, join_blocks
from .sparse import from_compressed, from_scipy
from .stored import SLAB_BYTES, from_stored, is_stored

_LEAST_SLAB_BYTES = 2**18
# Scores of a wide frame that may be copied in one go.
_MOST_CONVERTED = 24 * 2**20


def read_markers(data: Data, name: str, workers: int | None = None) -> Markers:
    """`workers` bounds the threads that compute a Dask array."""
    if is_frame(data):
        return _from_frame(data, name)
    if not hasattr(data, "shape") and not is_arrow(data):
        data = as_array(data, name)
    shape: Any = (len(data),) if is_arrow(data) else data.shape
    if len(shape) not in (1, 2) or np.isnan(shape).any():
        raise InputError(name, f"has shape {shape}", "pass samples × markers, of known size")
    check_rows(shape[0], name)
    check_size(12 * math.prod(shape[1:]), f"a table of the markers in `{name}`", "pass fewer")
    if is_a(data, "scipy.sparse", "spmatrix", "sparray"):
        return replace(
            from_scipy(data.reshape(shape[0], -1) if len(shape) == 1 else data, name),
            is_vector=len(shape) == 1,
        )
    if len(shape) == 1:
        block = column_block(read_column(data, name, workers), name)
        label = getattr(data, "name", None)
        names = as_names([label]) if isinstance(label, str) and label else np.arange(1)
        return Markers(shape[0], names, lambda start, stop: block, is_vector=True)
    if is_a(data, "anndata.abc", "CSRDataset", "CSCDataset"):
        parts = data.group
        return from_compressed(
            data.format, shape, parts["data"], parts["indices"], parts["indptr"], name
        )
    if is_a(data, "dask.array", "Array"):
        return _from_dask(data, name, workers)
    if is_stored(data):
        return from_stored(data, lambda values: read_markers(values, name))
    array = as_array(data, name)
    return Markers(
        shape[0], np.arange(shape[1]), lambda start, stop: _dense(array[:, start:stop], name)
    )


def _from_dask(array: Data, name: str, workers: int | None) -> Markers:
    """Slabs follow the array's own columns of chunks, unless those are too large or too small."""
    column_bytes, edges = max(1, array.shape[0] * array.dtype.itemsize), [0]
    # Sparse chunks are far smaller than their shape, and costly to split.
    is_sparse = is_a(array._meta, "scipy.sparse", "spmatrix", "sparray")
    widest = max(1, SLAB_BYTES // column_bytes) * (32 if is_sparse else 1)
    for stop in itertools.accumulate(array.chunks[1]):
        if stop > edges[-1] and (
            (stop - edges[-1]) * column_bytes >= _LEAST_SLAB_BYTES or stop == array.shape[1]
        ):
            edges += [*range(edges[-1], stop, widest)[1:], stop]

    def load(start: int, stop: int) -> Markers:
        return read_markers(array[:, start:stop].compute(num_workers=workers), name)

    return Markers.in_slabs(array.shape[0], array.shape[1], load, slabs=edges, dask_array=array)


def as_names(names: Any) -> Array:
    names = list(names)
    return np.fromiter(names, object, len(names))


def _dense(values: Array, name: str) -> Block:
    native = as_native(np.ma.getdata(values) if np.ma.isMaskedArray(values) else values)
    if native is None:
        return join_blocks(column_block(read_column(column, name), name) for column in values.T)
    if np.ma.is_masked(values):
        native = np.where(np.ma.getmaskarray(values), np.nan, native)
    return Block(native, dtype=values.dtype)


def _from_frame(frame: Data, name: str) -> Markers:
    names, is_arrow_table = (
        as_names(frame_names(frame)),
        is_a(frame, "pyarrow", "Table", "RecordBatch"),
    )
    dtypes = frame.schema.types if is_arrow_table else list(frame.dtypes)

    def read(start: int, stop: int) -> Block:
        # Column by column is exact for any type, but far slower than converting a block whole.
        kinds = {_plain_kind(dtype) for dtype in set(dtypes[start:stop])}
        if "" not in kinds and stop - start > 1:
            part = frame if stop - start == len(names) else frame_columns(frame, slice(start, stop))
            values = part.to_numpy()
            native = as_native(values)
            if native is not None and (kinds == {"f"} or not may_be_rounded(values)):
                return Block(native)
        blocks = []
        for index in range(start, stop):
            label = f"{name}[{names[index]!r}]"
            blocks.append(column_block(read_column(frame_columns(frame, index), label), label))
        return blocks[0] if len(blocks) == 1 else join_blocks(blocks)

    if len(names) > len(frame) and len(names) * len(frame) <= _MOST_CONVERTED:
        # Slicing a frame costs time for each column, which short columns do not repay.
        whole = read(0, len(names))
        if not whole.levels:
            return replace(read_markers(whole.values, name), names=names)
    return Markers(len(frame), names, read)


def _plain_kind(dtype: Any) -> str:
    """ "f" for a frame's floats, "i" for its integers of up to 64 bits, and "" for the rest."""
    if isinstance(dtype, np.dtype):
        return {"f": "f", "i": "i", "u": "i"}.get(dtype.kind, "")
    if is_a(dtype, "polars", "DataType") and not str(dtype).endswith("128"):
        return "f" if dtype.is_float() else "i" if dtype.is_integer() else ""
    return ""
