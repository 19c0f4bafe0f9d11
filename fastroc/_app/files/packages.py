"""Read the files of SPSS, Stata and SAS."""

import io
import re

import polars as pl

from fastroc._extras import needs_extra

from .parquet import as_table
from .source import check_size
from .table import Table

# How each package's files start, and pyreadstat's reader.
_PACKAGES = {
    "SPSS": (rb"\$FL[23]", "read_sav"),
    "Stata": (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "read_dta"),
    "SAS": (rb"\x00{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    "SAS transport": (rb"HEADER RECORD\*{7}LIB", "read_xport"),
}


def package_of(content: bytes) -> str | None:
    return next((name for name, (start, _) in _PACKAGES.items() if re.match(start, content)), None)


def read_package(
    content: bytes, package: str, encoding: str | None, max_bytes: int | None
) -> Table:
    """Values that the file declares missing are so."""
    with needs_extra("app", f"Reading {package}"):
        import pyreadstat

    read = getattr(pyreadstat, _PACKAGES[package][1])
    options = {"output_format": "polars", "encoding": encoding}
    try:
        about = read(io.BytesIO(content), metadataonly=True, **options)[1]
        row_bytes = sum(max(8, width) for width in about.variable_storage_width.values())
        check_size(row_bytes * (about.number_rows or 0), max_bytes)
        # Some files do not say how many rows they have.
        most = 0 if max_bytes is None else max_bytes // max(row_bytes, 1) + 1
        frame = read(io.BytesIO(content), row_limit=most, **options)[0]
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        UnicodeDecodeError,
        pl.exceptions.PolarsError,
    ) as error:
        raise ValueError(f"the {package} file cannot be read: {error}") from None
    check_size(row_bytes * len(frame), max_bytes)
    return as_table(frame, package, about.variable_value_labels)
