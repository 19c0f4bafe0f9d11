"""Samples × markers scores from any container, read a block of columns at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._kernels.jit import Array
from .columns import (
    as_array,
    check_rows,
    frame_columns,
    is_a,
    is_frame,
    may_be_rounded,
    read_column,
)
from .options import Data
from .scores import Block, as_native, column_block, join_blocks


@dataclass(frozen=True)
class Markers:
    """`read(start, stop)` gives those columns. `is_vector` if the caller passed just one."""

    n_rows: int
    names: Array
    read: Callable[[int, int], Block]
    is_vector: bool = False

    def __len__(self) -> int:
        return len(self.names)


def read_markers(data: Data, name: str) -> Markers:
    if is_frame(data):
        markers = _from_frame(data, name)
    else:
        is_series = hasattr(data, "to_numpy") and len(getattr(data, "shape", ())) == 1
        array = data if is_series else as_array(data, name)
        if len(array.shape) == 1:
            block = column_block(read_column(array, name), name)
            return Markers(len(array), np.arange(1), lambda start, stop: block, is_vector=True)
        if array.ndim != 2:
            raise ValueError(f"`{name}` has shape {array.shape}; pass samples × markers")
        check_rows(len(array), name)
        names = np.arange(array.shape[1])
        markers = Markers(len(array), names, lambda start, stop: _dense(array[:, start:stop], name))
    if not len(markers):
        raise ValueError(f"`{name}` has no columns; pass at least one marker")
    return markers


def as_names(names: Any) -> Array:
    names = list(names)
    return np.fromiter(names, object, len(names))


def _dense(values: Array, name: str) -> Block:
    native = as_native(np.ma.getdata(values) if np.ma.isMaskedArray(values) else values)
    if native is None:
        return join_blocks(column_block(read_column(column, name), name) for column in values.T)
    if np.ma.is_masked(values):
        native = np.where(np.ma.getmaskarray(values), np.nan, native)
    return Block(native)


def _from_frame(frame: Data, name: str) -> Markers:
    names, dtypes = as_names(frame.columns), list(frame.dtypes)

    def read(start: int, stop: int) -> Block:
        # Column by column is exact for any type, but far slower than converting a block whole.
        kinds = {_plain_kind(dtype) for dtype in set(dtypes[start:stop])}
        if "" not in kinds and stop - start > 1:
            values = frame_columns(frame, slice(start, stop)).to_numpy()
            native = as_native(values)
            if native is not None and (kinds == {"f"} or not may_be_rounded(values)):
                return Block(native)
        blocks = []
        for index in range(start, stop):
            label = f"{name}[{names[index]!r}]"
            blocks.append(column_block(read_column(frame_columns(frame, index), label), label))
        return blocks[0] if len(blocks) == 1 else join_blocks(blocks)

    return Markers(len(frame), names, read)


def _plain_kind(dtype: Any) -> str:
    """ "f" for a frame's floats, "i" for its integers of up to 64 bits, and "" for the rest."""
    if isinstance(dtype, np.dtype):
        return {"f": "f", "i": "i", "u": "i"}.get(dtype.kind, "")
    if is_a(dtype, "polars", "DataType") and not str(dtype).endswith("128"):
        return "f" if dtype.is_float() else "i" if dtype.is_integer() else ""
    return ""
