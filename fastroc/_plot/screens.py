"""The order and names of a screen's rows. Those of several groups are numbered as one list."""

import numpy as np

from fastroc._kernels.jit import Array
from fastroc._stats.screening.group_screen import GroupScreen
from fastroc._stats.screening.screen_table import Screen

from .text import shorten


def for_each_group(screen: Screen, top: int) -> int:
    """Each group's share of the `top` rows, and at least one."""
    return min(top, max(1, top // len(np.atleast_2d(screen.auc))))


def most_significant(screen: Screen, top: int) -> Array:
    """Each group's share of the rows, by the logarithm of p, which does not underflow."""
    auc, log_p = np.atleast_2d(screen.auc, screen.log10_pvalue)
    order = np.lexsort((-np.abs(auc - 0.5), log_p))[:, : for_each_group(screen, top)]
    rows = (order + auc.shape[1] * np.arange(len(auc))[:, None]).ravel()
    return np.asarray(rows[np.argsort(log_p.ravel()[rows], kind="stable")])


def points_down(screen: Screen) -> Array:
    """For each row, whether it is read as "lower" in a screen whose directions can differ."""
    mixed = not isinstance(screen.direction, str)
    return np.broadcast_to(mixed and screen.direction == "lower", screen.auc.shape)


def row_name(screen: Screen, row: int) -> str:
    group = row // screen.auc.shape[-1]
    name = shorten(np.broadcast_to(screen.marker, screen.auc.shape).flat[row])
    if isinstance(screen, GroupScreen):
        name = f"{shorten(screen.group[group])}: {name}"
    return name
