"""Part a GEO series matrix into its table and a sample sheet."""

import csv
import re

import polars as pl

from .table import Table

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"


def split_series(content: bytes) -> tuple[bytes, Table | None]:
    """The table's rows keep their numbers."""
    if not content.lstrip(b'\xef\xbb\xbf"').startswith(b"!S") or _BEGIN not in content:
        return content, None
    head, _, rest = content.partition(_BEGIN)
    body, end, _ = rest.partition(b"\n")[2].partition(_END)
    if not end:
        raise ValueError("the GEO series matrix is cut short; download it again")
    if len(body.strip().splitlines()[:2]) < 2:
        raise ValueError(
            "this GEO series matrix holds no values; they are in its supplementary files"
        )
    lines = [
        line
        for line in re.split("[\r\n]", head.decode(errors="replace"))
        if line.startswith("!Sample_")
    ]
    rows = list(csv.reader(lines, delimiter="\t"))
    size, columns = max(map(len, rows), default=1) - 1, dict[str, list[str]]()
    for name, *cells in rows:
        for at, cell in enumerate(cells):
            # A characteristic may stand in other lines for other samples.
            key, colon, value = cell.partition(":") if "characteristics" in name else ("", "", "")
            column = columns.setdefault(
                key.strip() if colon else name.removeprefix("!Sample_"), [""] * size
            )
            column[at] = column[at] or (value if colon else cell).strip()
    sheet = Table(pl.DataFrame(columns), range(1, size + 1), [])
    return b"\n" * (head.count(b"\n") + 1) + body, sheet
