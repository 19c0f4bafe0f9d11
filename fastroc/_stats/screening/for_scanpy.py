"""A group screen in the form that scanpy's `rank_genes_groups` stores."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastroc._errors import InputError
from fastroc._input.options import listing

if TYPE_CHECKING:
    from .group_screen import GroupScreen

_FIELDS = {
    "names": "marker",
    "scores": "auc",
    "pvals": "pvalue",
    "pvals_adj": "adjusted_pvalue",
    "logfoldchanges": "log2_fold_change",
}


def scanpy_record(
    table: "GroupScreen", adata: Any, groupby: Any, layer: str | None
) -> dict[str, Any]:
    import pandas as pd

    if groupby is None or groupby not in adata.obs:
        remedy = "name the labels' column of `obs` ({columns})"
        raise InputError("groupby", f"is {groupby!r}", remedy, columns=listing(adata.obs.columns))
    use_raw, groups = (
        layer == "raw" and "raw" not in adata.layers,
        list(map(str, table.group)),
    )
    if table.marker.dtype.kind in "iu":
        # A bare matrix had positions for names.
        table = replace(table, marker=np.asarray(adata.var_names, object)[table.marker])
    ranked, reference = table.top(table.auc.shape[1]), table.reference
    is_rest = reference is None
    params = {
        "groupby": groupby,
        "reference": "rest" if is_rest else str(reference),
        "method": "wilcoxon",
    }
    record: dict[str, Any] = {
        "params": params | {"use_raw": use_raw, "layer": None if use_raw else layer}
    }
    for name, field in _FIELDS.items():
        values = getattr(ranked, field)
        values = np.full(table.auc.shape, np.nan) if values is None else values
        record[name] = np.rec.fromarrays(values, [(group, values.dtype) for group in groups])
    if table.detected is not None and table.marker.ndim == 1:
        rates: dict[str, Any] = {"pts": table.detected} | (
            {"pts_rest": table.detected_other} if is_rest else {}
        )
        for name, values in rates.items():
            record[name] = pd.DataFrame(np.transpose(values), table.marker, groups)
    return record
