"""Raw counts rank samples by how deeply they were sequenced, so ask whether to normalise them."""

from typing import Any

import numpy as np

from fastroc._errors import InputError

from .scores import Scores

_LEAST_MARKERS = 1000
_WIDEST_RATIO = 2


def total_counts(scores: Scores, names: list[str], normalize: str | None) -> Any:
    """Each sample's total over all the `names`, if its scores are to be divided by that."""
    if normalize not in (None, "total", "none"):
        raise InputError("normalize", f"is {normalize!r}", "use total or none")
    if normalize == "none" or (normalize is None and len(names) < _LEAST_MARKERS):
        return None
    total: Any = 0
    for values, sums in scores.pieces(names):
        values = values[values == values]
        if normalize is None and ((values < 0) | (values != np.rint(values))).any():
            return None
        if (values < 0).any():
            raise InputError("normalize", "is total, but some scores are negative", "use none")
        total += sums
    if normalize == "total":
        return total
    least, most = total[total > 0].min(initial=np.inf), total.max()
    if most > _WIDEST_RATIO * least:
        raise InputError(
            None,
            f"the file holds whole counts, and samples' totals range from {least:,.0f} to "
            f"{most:,.0f}, so every marker would rank samples by their depth",
            "set {normalize} to total to divide by the totals, or to none to use the counts as "
            "they are",
        )
    return None
