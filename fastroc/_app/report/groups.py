"""The section about each group's markers."""

from collections.abc import Sequence

import polars as pl

import fastroc

from . import text as show
from .parts import MOST_ROWS, Grid, Picture, Section
from .study import Study

_MOST_DRAWN = 60


def group_markers(study: Study) -> Section:
    selection, keywords = study.selection, study.options | study.inference
    pairwise = "covariates" not in keywords
    table = fastroc.screen_groups(
        selection.y, selection.X, effects=True, pairwise=pairwise, **keywords
    )
    shown = table.top(study.top).to_polars().head(MOST_ROWS)
    columns: dict[str, Sequence[str]] = {
        "Group": list(map(str, shown["group"])),
        "Marker": list(map(str, shown["marker"])),
        "AUC": list(map(show.decimal, shown["auc"])),
        show.interval_name(study): show.spans(shown["low"], shown["high"]),
        "Adjusted p": list(map(show.pvalue, shown["adjusted_pvalue"])),
        "Log2 fold change": list(map(show.decimal, shown["log2_fold_change"])),
        "Detected": list(map("{:.0%}".format, shown["detected"])),
        "In the rest": list(map("{:.0%}".format, shown["detected_other"])),
        "Least AUC": list(map(show.decimal, shown["min_auc"])) if pairwise else [],
        "Against": [str(each or "") for each in shown["closest_group"]] if pairwise else [],
        "Note": list(map(show.remark, shown["status"])),
    }
    text = [
        "Each group is compared with all the rest. Fold changes take the scores to be log(1 + x)."
    ]
    if pairwise:
        text.append("A least AUC under 0.5 means that another group has more of the marker.")
    dots = Picture(
        "Each group's best markers", table, "dots", {"top": min(study.top * len(table.group), 36)}
    )
    grid = Grid("Markers by group", columns, table, table.auc.size)
    found = ((table.adjusted_pvalue <= 1 - study.confidence_level) & (table.auc > 0.5)).any(axis=1)
    best = shown.sort(pl.col("auc").fill_nan(0)).row(-1, named=True)
    lead = (
        f"Of {len(table.group):,} groups, {found.sum():,} had a significant marker. The clearest "
        "was "
        f"“{best['marker']}” for "
        f"“{best['group']}”, with an AUC of "
        f"{show.with_limits(best['auc'], best['low'], best['high'], study)}."
    )
    return Section(
        "Groups' markers",
        text,
        [grid],
        [dots] * (len(table.group) <= _MOST_DRAWN),
        [table.method],
        lead=lead,
    )
