"""Read a Parquet file."""

import io
from collections.abc import Mapping
from typing import Any

import polars as pl

from .source import check_size
from .table import Table, name_columns


def read_parquet(content: bytes, max_bytes: int | None) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        schema = scan.collect_schema()
        check_size(8 * len(schema) * scan.select(pl.len()).collect().item(), max_bytes)
        if max_bytes is not None:
            check_size(_unpacked_bytes(content), max_bytes)
        # Lists, bytes and durations are of no use here, but they are still listed as unused.
        others = [name for name, kind in schema.items() if not _is_usable(kind)]
        frame = scan.drop(others).collect()
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"the Parquet file cannot be read: {reason}") from None
    check_size(int(frame.estimated_size()), max_bytes)
    return as_table(frame.with_columns(pl.lit("").alias(name) for name in others), "Parquet")


def as_table(
    frame: pl.DataFrame, kind: str, value_labels: Mapping[str, Mapping[Any, str]] | None = None
) -> Table:
    """Of a file whose columns have types."""
    frame = frame.with_columns(
        (~pl.selectors.numeric() - pl.selectors.boolean()).cast(pl.String),
        pl.selectors.decimal().cast(pl.String),
    )
    frame.columns, unnamed = name_columns(frame.columns)
    return Table(frame, range(1, len(frame) + 1), [kind], unnamed, value_labels=value_labels or {})


def _is_usable(kind: pl.DataType) -> bool:
    """Whether a column can hold scores or labels."""
    labels = pl.Boolean, pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Datetime
    return kind.is_numeric() or kind in labels


def _unpacked_bytes(content: bytes) -> int:
    """What the file's footer says, which Polars does not tell. Long text shows only there."""
    from pyarrow import parquet

    metadata = parquet.read_metadata(io.BytesIO(content))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return sum(group.total_byte_size for group in groups)
