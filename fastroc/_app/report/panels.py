"""The section about a panel of markers."""

from collections.abc import Sequence

import numpy as np

import fastroc
from fastroc._app.names import listing

from . import text as show
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study


def combined(study: Study) -> Section:
    selection = study.selection
    options = study.options | study.inference | (study.panel or {})
    options["direction"] = "auto"
    if options.pop("covariates", None):
        raise ValueError("a panel takes no covariates; give them as its baseline")
    result = fastroc.panel(
        selection.outcome,
        selection.X,
        baseline=selection.baseline or None,
        rng=study.seed,
        **options,
    )
    estimate = show.with_limits(result.auc, result.low, result.high, study)
    text = [
        f"A panel chosen in this way has a cross-validated AUC of {estimate}, "
        f"{show.against_chance(result.low, result.high)}. "
        f"The final model has {listing(result.selected.tolist(), 20)}; its AUC of "
        f"{show.decimal(result.apparent_auc)} on the subjects that made it is too high to report "
        "alone."
    ]
    if (added := result.added_auc) is not None:
        verdict = (
            "so they add to it" if added.low > 0 else "which does not show that they add to it"
        )
        text.append(
            f"The baseline alone has {show.decimal(result.baseline_auc or 0)}. The markers change "
            "that by "
            f"{show.with_limits(added.estimate, added.low, added.high, study)}, {verdict}."
        )
    if result.pvalue is not None:
        text.append(f"Against shuffled outcomes, p {show.equals(result.pvalue)}.")
    if result.n_imputed:
        text.append(
            f"Missing values, replaced by each training fold's medians: {result.n_imputed:,}."
        )
    rates = result.selection_rate
    rows = np.argsort(-rates, kind="stable")[: min(MOST_ROWS, np.count_nonzero(rates))]
    columns: dict[str, Sequence[str]] = {
        "Marker": list(map(str, result.marker[rows])),
        "Share of folds that chose it": list(map(show.decimal, rates[rows])),
    }
    terms = {"(intercept)": result.intercept, **(result.coefficients or {})}
    model: dict[str, Sequence[str]] = {
        "Term": list(terms),
        "Log odds for each unit": [f"{each:.4g}" for each in terms.values()],
    }
    pictures = [
        Picture("Mean ROC curve over the folds", {"Panel": result}, "roc"),
        Picture("How often each marker was chosen", result, "selection"),
    ]
    if result.sizes is not None:
        pictures.append(Picture("AUC against the panel's size", result, "size"))
    grids = [Grid("Final model", model), Grid("Selection rates", columns, result)]
    return Section(
        "Panel",
        text[1 + bool(added) :],
        grids,
        pictures,
        [result.method],
        lead=" ".join(text[: 1 + bool(added)]),
    )
