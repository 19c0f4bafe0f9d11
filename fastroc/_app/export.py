"""Write results as files, under the API's field names and at full precision."""

import io
import json
import math
import os
import secrets
import shutil
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

import fastroc

Format: TypeAlias = Literal["csv", "tsv", "json", "parquet"]

# A spreadsheet runs text that starts so. Plain numbers, such as the label -1, are harmless.
_FORMULA = r"^(\s*[-=+@]|[\t\r])"
_NUMBER = r"^[-+]?\d+(\.\d+)?$"
_LATER_COLUMNS = (
    "n_excluded",
    "n_strata",
    "n_strata_omitted",
    "estimand",
    "horizon",
    "n_censored",
    "n_competing",
)
_ONE_ROW = fastroc.AucInterval, fastroc.Bootstrap, fastroc.Evaluation


def provenance(result: Any, data: Any) -> dict[str, Any]:
    """What made a result: the version, the method, and the classes and counts of the `data`."""
    record = {"version": fastroc.__version__, "method": result.method}
    if data is not None:
        classes = data.classes
        record["classes"] = (
            {"cases": classes.cases, "controls": classes.controls, "left_out": classes.others}
            if classes
            else {"groups": result.group.tolist()}
        )
        names = "n_cases", "n_controls", "n_omitted", "n_excluded", "n_censored", "n_competing"
        counts = {
            name: int(np.max(value))
            for name in names
            if (value := getattr(result, name)) is not None
        }
        record |= {"counts": counts | {"n_markers": len(data.markers)}, "notes": data.notes}
    return record


def _as_json(value: Any) -> str:
    return json.dumps(_strict(value), allow_nan=False, ensure_ascii=False, default=str)


def to_bytes(result: Any, format: Format, record: dict[str, Any] | None = None) -> bytes:
    """JSON and Parquet also hold the `record`, under the key "fastroc"."""
    if format == "json":
        return f"{_as_json(result.to_dict() | ({'fastroc': record} if record else {}))}\n".encode()
    frame, buffer = as_frame(result), io.BytesIO()
    if format == "parquet":
        frame.write_parquet(buffer, metadata={"fastroc": _as_json(record)} if record else None)
    else:
        text_columns = (name for name, kind in frame.schema.items() if kind == pl.String)
        frame = frame.with_columns(map(_as_text, text_columns))
        frame.write_csv(buffer, separator="," if format == "csv" else "\t")
    return buffer.getvalue()


def _strict(value: Any) -> Any:
    """JSON has no NaN, which becomes null, and no infinities, which become text."""
    if isinstance(value, dict):
        return {name: _strict(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_strict, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value


def as_frame(result: Any) -> pl.DataFrame:
    if isinstance(result, pl.DataFrame):
        return result
    # Their own tables lack the counts and the threshold behind them.
    if isinstance(result, _ONE_ROW) or not hasattr(result, "to_polars"):
        return pl.DataFrame([_one_row(result.to_dict())])
    frame: pl.DataFrame = result.to_polars()
    thresholds = getattr(result, "threshold", None)
    if isinstance(thresholds, np.ndarray) and thresholds.dtype == object:
        # No numeric type holds both large integers and fractions.
        exact = pl.Series("threshold", [str(each) for each in thresholds.ravel()])
        integers = exact.cast(pl.Int64, strict=False)
        frame = frame.with_columns(exact if integers.has_nulls() else integers)
    return frame


def _one_row(fields: dict[str, Any]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in fields.items():
        if name in ("replicates", "strata"):
            continue
        if isinstance(value, dict):
            row |= {name if k == "estimate" else f"{name}_{k}": v for k, v in value.items()}
        else:
            row[name] = " ".join(map(str, value)) if isinstance(value, list | tuple) else value
    # Programs read these rows by position too, so columns keep the places they were released in.
    return dict(sorted(row.items(), key=lambda item: item[0] in _LATER_COLUMNS))


def _as_text(name: str) -> pl.Expr:
    column = pl.col(name)
    risky = column.str.contains(_FORMULA) & ~column.str.contains(_NUMBER)
    return pl.when(risky).then("'" + column).otherwise(column).alias(name)


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a failure leaves the earlier one whole."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # A pipe or a device cannot be replaced.
        return
    path = path.resolve()
    draft = path.with_name(f".fastroc-{secrets.token_hex(8)}.tmp")
    try:
        # A private file's successor is private from its first byte.
        mode = 0o600 if path.exists() else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
