"""The order and names of a screen's rows. Those of several groups are numbered as one list."""

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._stats.screening.screen import Screen
from fastroc._stats.screening.screen_groups import GroupScreen

from .text import shorten


def by_significance(screen: Screen) -> Array:
    """Smallest p-value first, by its logarithm, which does not underflow. NaN comes last."""
    return np.lexsort((-np.abs(screen.auc.ravel() - 0.5), screen.log10_pvalue.ravel()))


def points_down(screen: Screen) -> Array:
    """For each row, whether it is read as "lower" in a screen whose directions can differ."""
    mixed = not isinstance(screen.direction, str)
    return np.broadcast_to(mixed and screen.direction == "lower", screen.auc.shape)


def row_name(screen: Screen, row: int) -> str:
    group, column = divmod(row, len(screen.marker))
    name = shorten(screen.marker[column])
    if isinstance(screen, GroupScreen):
        name = f"{shorten(screen.group[group])}: {name}"
    return name
