"""The order in which the command, the report and the page list a screen's markers."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

_FEW_SCORES = 10


def is_scarce(screen: Any) -> NDArray[np.bool_]:
    """Where missing values leave a class so few scores that a high AUC may well be luck."""
    cases, controls = (
        (counts < _FEW_SCORES) & (2 * counts < counts.max(axis=-1, keepdims=True))
        for counts in (screen.n_cases, screen.n_controls)
    )
    return np.asarray(cases | controls)


def by_auc(screen: Any) -> NDArray[np.intp]:
    """Markers from the highest AUC down, within each group. Scarce and undefined ones come last."""
    return np.asarray(np.lexsort((-screen.auc, is_scarce(screen) | np.isnan(screen.auc))))


def top_rows(screen: Any, table: pl.DataFrame, top: int) -> pl.DataFrame:
    """The rows of a screen's table for each group's `top` markers, or for all if that is 0."""
    order = np.atleast_2d(by_auc(screen))
    rows = order + order.shape[1] * np.arange(len(order))[:, None]
    ranked: pl.DataFrame = table[rows[:, : top or None].ravel()]
    return ranked


def count_reversed(screen: Any) -> int:
    """The significant markers that point the other way, and so come last by AUC."""
    significant = screen.adjusted_pvalue <= 1 - screen.confidence_level
    return int(np.count_nonzero(significant & (screen.auc < 0.5)))
