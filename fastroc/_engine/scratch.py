"""Working memory that outlasts a call, so that the next one need not fault it in again.

The C allocator hands large blocks back to the system, and touching a fresh page costs more than
sorting the scores on it.
"""

import weakref

import numpy as np

from fastroc._kernels.jit import Array

MOST_KEPT_BYTES = 2**26
# The allocator itself reuses smaller blocks.
_LEAST_KEPT_BYTES = 2**16
_CACHE_LINE = 64

# Oldest first. Each use of it is one atomic operation, since a lock would not survive a fork.
_spare: dict[int, Array] = {}


def borrow(size: int) -> Array:
    """At least `size` uninitialised bytes, which are lent again once no array refers to them."""
    if size < _LEAST_KEPT_BYTES:
        return np.empty(size, np.uint8)
    memory = _take(size)
    # Views of an array refer to its owner. With a memoryview between, they refer to `lent`.
    lent = np.frombuffer(memory.data, np.uint8)
    if len(memory) <= MOST_KEPT_BYTES // 2:
        weakref.finalize(lent, _keep, memory)
    return lent


def _take(size: int) -> Array:
    for key, memory in reversed(_spare.copy().items()):
        if size <= len(memory) <= 1.25 * size and _spare.pop(key, None) is not None:
            return memory
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :]


def _keep(memory: Array) -> None:
    _spare[id(memory)] = memory
    kept = 0
    for key, each in reversed(_spare.copy().items()):
        kept += len(each)
        if kept > MOST_KEPT_BYTES:
            _spare.pop(key, None)
