"""Dense markers in HDF5 or Zarr arrays, read once, a slab of columns at a time."""

import math
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._kernels.jit import Array

from .scores import Markers

SLAB_BYTES = 2**26
# A slab may grow to this, so that no chunk of the file is decoded twice.
_MOST_SLAB_BYTES = 2**28


def is_stored(data: object) -> bool:
    return not isinstance(data, np.ndarray) and all(
        hasattr(data, name) for name in ("shape", "dtype", "chunks", "__getitem__")
    )


def from_stored(array: Any, in_memory: Callable[[Array], Markers]) -> Markers:
    n_rows, n_markers = array.shape
    column_bytes, step = max(1, n_rows * array.dtype.itemsize), (array.chunks or (1, 1))[1]
    if min(step, n_markers) * column_bytes > _MOST_SLAB_BYTES and step > 1:
        return in_memory(copy_to_temporary_file(array))
    width = step * max(1, SLAB_BYTES // (step * column_bytes))
    return Markers.in_slabs(
        n_rows,
        n_markers,
        lambda start, stop: in_memory(np.asanyarray(array[:, start:stop])),
        slabs=[*range(0, n_markers, width), n_markers],
        slab_bytes=width * column_bytes,
    )


def copy_to_temporary_file(array: Any) -> Array:
    """A memory map of an array that is stored by rows, from which columns can be read.

    The file has no name, so it vanishes with the map. Writing it, rather than filling the map,
    turns a full disk into an error instead of a crash.
    """
    if not math.prod(array.shape):
        return np.empty(array.shape, array.dtype)
    step = (array.chunks or (1,))[0]
    height = step * max(1, SLAB_BYTES // (step * math.prod(array.shape[1:]) * array.dtype.itemsize))
    with tempfile.TemporaryFile(prefix="fastroc") as file:
        for start in range(0, array.shape[0], height):
            file.write(np.ascontiguousarray(array[start : start + height]).data)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "r", shape=array.shape))
