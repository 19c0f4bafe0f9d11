"""Many searches over integers at once."""

from collections.abc import Callable

import numpy as np

from fastroc._kernels.jit import Array


def first_that_holds(holds: Callable[[Array], Array], least: int, most: int, size: int) -> Array:
    """For each of `size` conditions, the first integer in a range to meet it, or else one more.

    A condition must keep holding from there on.
    """
    low, high = np.full(size, least), np.full(size, most + 1)
    while (low < high).any():
        middle = np.minimum((low + high) // 2, most)
        met = holds(middle)
        low, high = np.where(met, low, middle + 1), np.where(met, middle, high)
    return low
