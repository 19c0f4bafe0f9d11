"""Take outcomes, designs and scores out of an AnnData object."""

import math
from typing import Any

from fastroc._errors import InputError

from .columns import is_a
from .options import Data, listing


def resolve_annotations(
    arguments: dict[str, Data], name: str, layer: object
) -> tuple[dict[str, Data], Any]:
    """The arguments with `obs` columns for their names and a matrix for the AnnData under `name`.

    Also returns the markers' names, or None if there is no AnnData.
    """
    annotated = arguments[name]
    if not is_a(annotated, "anndata", "AnnData"):
        if layer is not None:
            raise InputError(
                "layer", f"is {layer!r}, but the scores are not an AnnData object", "leave it out"
            )
        if is_a(annotated, "anndata", "Raw"):
            return arguments | {name: annotated.X}, annotated.var_names
        return arguments, None
    source = annotated
    if layer == "raw" and layer not in annotated.layers and annotated.raw is not None:
        source, layer = annotated.raw, None
    if layer is not None and layer not in annotated.layers:
        raise InputError(
            "layer",
            f"is {layer!r}",
            "use one of the layers ({choices})",
            choices=listing(annotated.layers),
        )

    def column(argument: str, value: Data) -> Data:
        if isinstance(value, str) and value not in annotated.obs:
            columns = listing(annotated.obs.columns)
            raise InputError(
                argument, f"is {value!r}", "name a column of `obs` ({columns})", columns=columns
            )
        return annotated.obs[value] if isinstance(value, str) else value

    resolved = {argument: column(argument, value) for argument, value in arguments.items()}
    for several in "covariates", "baseline":
        names: Any = resolved.get(several)
        is_names = isinstance(names, list | tuple) and all(isinstance(each, str) for each in names)
        if is_names and (len(names) != annotated.n_obs or names[0] in annotated.obs):
            resolved[several] = {each: column(several, each) for each in names}
    resolved[name] = source.X if layer is None else annotated.layers[layer]
    if resolved[name] is None:
        raise InputError(
            name,
            "has no `.X`",
            "set {layer} to one of {choices}",
            choices=listing(annotated.layers),
        )
    return resolved, source.var_names


def log_base(scores: Data) -> float:
    """The base that scanpy's `log1p` recorded."""
    recorded = scores.uns.get("log1p", {}) if is_a(scores, "anndata", "AnnData") else {}
    return float(recorded.get("base") or math.e)
