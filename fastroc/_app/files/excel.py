"""Read a sheet of an Excel workbook."""

import io
import re
import zipfile

import fastexcel
import polars as pl

from fastroc._app.names import find, listing

from .source import check_size
from .table import HEAD_ROWS, Table, find_header, name_columns

_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")


def read_excel(content: bytes, sheet: str | None, max_bytes: int | None) -> Table:
    try:
        if max_bytes is not None:
            _check_unpacked(content, max_bytes)
        book = fastexcel.read_excel(content)
        name = book.sheet_names[0] if sheet is None else find(sheet, book.sheet_names, "--sheet")
        grid = _cells(book, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise ValueError("the file is not a readable workbook; save it as .xlsx or CSV") from None
    head = grid.head(HEAD_ROWS).fill_null("").rows()
    index = find_header(head)
    names, unnamed = name_columns(head[index])
    grid.columns = names
    among = (
        f" (--sheet chooses among {listing(book.sheet_names)})"
        if sheet is None and book.sheet_names[1:]
        else ""
    )
    notes = [f"Excel sheet {name!r}{among}", f"header in row {index + 1}"]
    return Table(grid[index + 1 :], range(index + 2, len(grid) + 1), notes, unnamed)


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text. The reader's own text rounds numbers, so those are read again."""
    text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    if text.is_empty():
        return text
    words, numbers = pl.concat(text.get_columns()), pl.concat(exact.get_columns())
    rounded = (words.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    cells = numbers.cast(pl.String).zip_with(rounded, words)
    return pl.DataFrame(
        {name: cells.slice(i * len(text), len(text)) for i, name in enumerate(text.columns)}
    )


def _check_unpacked(content: bytes, max_bytes: int) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile
        check_size(sum(part.file_size for part in archive.infolist()), max_bytes)
        for part in archive.infolist():
            # A sheet is held as a full rectangle, however few of its cells are filled.
            rows, letters = 0, b""
            for column, row in map(re.Match.groups, _CELL.finditer(archive.read(part))):
                rows = max(rows, int(row))
                if (len(column), column) > (len(letters), letters):
                    letters = column
            columns = sum(26**place * (code & 31) for place, code in enumerate(letters[::-1]))
            check_size(8 * rows * columns, max_bytes)
