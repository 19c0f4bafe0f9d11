"""Keep only the points of a long curve that a reader could see."""

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._stats.roc import Roc

# Half a pixel of a figure that is 7 inches wide at 300 dots per inch.
STEPS = 4096
EVEN = np.linspace(0, 1, STEPS + 1)
# Precision is a ratio, so it needs small counts to the same relative accuracy as large ones.
RELATIVE = np.geomspace(1e-10, 1, 6 * STEPS)


def visible_points(curve: Roc, grid: Array = EVEN, also: Array | None = None) -> Array:
    """The indexes on both sides of wherever a rate crosses the grid, and of those in `also`.

    Rates only rise, so whatever is dropped lies in one cell with the points kept around it.
    """
    size = len(curve.fpr)
    if size <= STEPS:
        return np.arange(size)
    crossings = [np.searchsorted(rates, grid) for rates in (curve.fpr, curve.tpr)]
    after = np.concatenate([*crossings, [1, size - 1], *([] if also is None else [also])])
    return np.unique(np.clip([after - 1, after], 0, size - 1))
