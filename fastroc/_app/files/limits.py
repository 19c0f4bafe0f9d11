"""Values that lie beyond what an assay can measure, such as <0.1 and >1000."""

from typing import NamedTuple

import numpy as np
import polars as pl

# A sign, and then a number or a word for the limit.
BEYOND = r"(?i)^(<=?|>=?|≤|≥)\s*([-+]?[\d.,'’\s]*\d(?:e[-+]?\d+)?|[lu]?l?o[dq]|[lu]?[dq]l)$"


class Beyond(NamedTuple):
    """How many of a marker's values tie under its limit and over it, and where those ties end."""

    below: int
    above: int
    low: float
    high: float


def tie_beyond_limits(
    values: pl.Series, signs: pl.Series, limits: pl.Series
) -> tuple[pl.Series, Beyond] | None:
    """Nothing under the highest lower limit can be put in order, so all of it is half that limit.

    All that is over the lowest upper limit is just above it. A limit that is not stated is the most
    extreme value that was measured. There is no answer if the two limits cross.
    """
    scores, stated, counts, edges = values.to_numpy().copy(), limits.to_numpy(), [], []
    is_closed = signs.is_in(["<=", ">=", "≤", "≥"]).fill_null(False).to_numpy()
    measured = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.ones(1)
    for side, marks in (1, ["<", "<=", "≤"]), (-1, [">", ">=", "≥"]):
        is_marked = signs.is_in(marks).fill_null(False).to_numpy()
        own = np.nan_to_num(side * stated[is_marked], nan=(side * measured).min())
        own = np.where(is_closed[is_marked], own, np.nextafter(own, -np.inf))
        edges.append(edge := own.max(initial=-np.inf))
        is_beyond = is_marked | ((side * values.to_numpy() <= edge) & is_marked.any())
        scores[is_beyond] = side * edge if side < 0 or edge <= 0 else float(f"{edge / 2:.12g}")
        counts.append(int(is_beyond.sum()))
    if edges[0] >= -edges[1]:
        return None
    return pl.Series(values.name, scores, nan_to_null=True), Beyond(
        counts[0], counts[1], edges[0], -edges[1]
    )
