"""Lay out the long results for reading."""

from typing import Any

import numpy as np
import polars as pl

from fastroc._app.names import listing
from fastroc._text import lay_out

_OF_CUTOFF = "threshold", "tp", "fp", "tn", "fn", "prevalence", "pvalue", "out_of_bag", "n_dropped"


def screen_text(result: Any, top: int) -> str:
    """The best markers first, for each group if there are groups. `top=0` shows all."""
    n_rows = result.auc.size
    ranked = result.top(top or n_rows).to_polars()
    # The heading gives what all rows share.
    shared = [
        name
        for name in ("direction", "n_cases", "n_controls")
        if name in ranked and (getattr(result, name) == ranked[name][0]).all()
    ]
    if result.estimand and result.horizon is None:
        ranked = ranked.rename({"auc": "c_index"})
    lines = [*_heading(result), "", *_grid(ranked.drop("se", "log10_pvalue", *shared))]
    if len(ranked) < n_rows:
        lines.append(
            f"Showing {len(ranked):,} of {n_rows:,} rows; use --top 0 or --output for all."
        )
    if "group" not in ranked and (count := result.n_reversed):
        lines.append(
            f"Significant markers that point the other way, and so come last: {count:,}. "
            "Use --direction auto to rank them with the rest."
        )
    if count := (result.status != "ok").sum():
        lines.append(f"Rows whose status is not ok: {count:,}.")
    return "\n".join(lines)


def comparison_text(result: Any) -> str:
    estimates = pl.DataFrame({"marker": result.marker.tolist(), "estimate": result.estimate})
    if isinstance(result.n_cases, np.ndarray):
        counts = {"n_cases": result.n_cases, "n_controls": result.n_controls}
        estimates = estimates.rename({"marker": "sample"}).hstack(pl.DataFrame(counts))
    if result.unadjusted_auc is not None:
        estimates = estimates.with_columns(unadjusted_auc=result.unadjusted_auc)
    lines = [
        *_heading(result),
        "",
        *_grid(estimates),
        "",
        *_grid(result.to_polars().drop("log10_pvalue")),
    ]
    if len(result.marker) > 2:
        lines += ["", "Test that all are equal:", *_grid(pl.DataFrame([result.joint.to_dict()]))]
    return "\n".join(lines)


def cutoff_text(result: Any) -> str:
    fields = {k: v for k, v in result.to_dict().items() if k.startswith(_OF_CUTOFF)}
    lines = [f"{name:<24}{_cell(name, value)}" for name, value in fields.items()]
    if len(getattr(result, "ties", ())) > 1:
        lines.insert(1, f"{'ties':<24}{listing([str(each) for each in result.ties])}")
    measures = result.to_polars()["measure", "estimate", "low", "high"]
    return "\n".join([*_heading(result), "", *lines, "", *_grid(measures)])


def _heading(result: Any) -> list[str]:
    return repr(result).splitlines()[:2]


def _grid(frame: pl.DataFrame) -> list[str]:
    shown = [each for each in frame if each.name != "status" or (each != "ok").any()]
    columns = ([each.name, *(_cell(each.name, value) for value in each)] for each in shown)
    return lay_out(columns, (each.dtype.is_numeric() for each in shown))


def _cell(name: str, value: Any) -> str:
    # A rounded threshold would not give the rates beside it.
    if not isinstance(value, float) or name.startswith("threshold"):
        return str(value)
    if name.endswith("pvalue") and value == 0:
        return "<1e-300"
    return f"{value:.3g}" if name.endswith(("pvalue", "df")) else f"{value:.4f}"
