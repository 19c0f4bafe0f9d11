"""The section about the AUC against time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

import fastroc

from . import text as show
from .parts import Grid, Picture, Section
from .study import Study

_QUANTILES = np.linspace(0.1, 0.9, 9)


def auc_over_time(study: Study) -> Section:
    """The leading markers, at the deciles of the events' times."""
    selection = study.selection
    assert selection.follow_up is not None
    assert selection.classes is not None
    assert selection.times is not None
    times = (
        selection.times.filter(selection.y.is_in(selection.classes.cases)).drop_nulls().drop_nans()
    )
    times = times.filter(times < selection.times.max())
    if times.is_empty():
        raise ValueError("nobody is followed beyond any event")
    horizons = np.unique(np.quantile(times.to_numpy(), _QUANTILES, method="lower")).tolist()
    # One horizon alone would not give a table.
    asked = replace(selection.follow_up, horizons=horizons * (1 + (len(horizons) == 1)), until=None)
    over_time = replace(study, selection=replace(selection, follow_up=asked))
    vars(over_time)["directions"] = study.directions
    tables = {
        name: over_time.on_marker(fastroc.auc_ci, name, **study.inference) for name in study.leaders
    }
    frame = pl.concat(
        each.to_polars().select(pl.lit(name).alias("marker"), pl.all())
        for name, each in tables.items()
    )
    columns: dict[str, Sequence[str]] = {
        "Marker": frame["marker"].to_list(),
        "Horizon": list(map("{:.4g}".format, frame["horizon"])),
        "AUC": list(map(show.decimal, frame["estimate"])),
        show.interval_name(study): show.spans(frame["low"], frame["high"]),
        "Events by then": list(map(show.count, frame["n_cases"])),
        "Controls": list(map(show.count, frame["n_controls"])),
    }
    text = ["Cases have the event by the horizon, and controls do not. Each interval stands alone."]
    picture = Picture("AUC against time", tables, "time")
    methods = [next(iter(tables.values())).method]
    name, table = next(iter(tables.items()))
    ends = [
        f"{show.with_limits(table.estimate[at], table.low[at], table.high[at], study)} at time "
        f"{table.horizon[at]:.4g}"
        for at in (0, -1)
    ]
    grids, lead = (
        [Grid("AUC by horizon", columns, frame)],
        f"The AUC of “{name}” was {' and '.join(ends)}.",
    )
    return Section("AUC over time", text, grids, [picture], methods, lead=lead)
