"""Read a sheet of an Excel workbook."""

import io
import re
import zipfile

import fastexcel
import polars as pl

from fastroc._app.names import find, fold, listing
from fastroc._errors import InputError

from .source import check_size
from .table import HEAD_ROWS, Table, find_header, holds_numbers, name_columns, refuse_no_header

_UNREADABLE = "the file is not a readable workbook; save it as .xlsx or CSV"
_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")


def open_workbook(content: bytes, max_bytes: int | None) -> fastexcel.ExcelReader:
    try:
        # An .xls file is not packed, and its sheets are small.
        if max_bytes is not None and content.startswith(b"PK"):
            _check_unpacked(content, max_bytes)
        return fastexcel.read_excel(content)
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise ValueError(_UNREADABLE) from None


def read_excel(
    content: bytes, sheet: str | None, outcome: str | None, max_bytes: int | None, has_names: bool
) -> Table:
    """Unless it is named, the sheet is the visible one that has the `outcome`, or else numbers."""
    book = open_workbook(content, max_bytes)
    try:
        name = _choose(book, outcome) if sheet is None else find(sheet, book.sheet_names, "sheet")
        grid = _cells(book, name)
    except fastexcel.FastExcelError:
        raise ValueError(_UNREADABLE) from None
    check_size(8 * grid.height * grid.width, max_bytes)
    head = grid.head(HEAD_ROWS).fill_null("").rows()
    index = find_header(head)
    if has_names:
        refuse_no_header(head[index], head[index + 1 :], index + 1)
    grid.columns, unnamed = name_columns(head[index])
    among = f" (of {listing(book.sheet_names)})" if sheet is None and book.sheet_names[1:] else ""
    notes = [f"Excel sheet {name!r}{among}", f"header in row {index + 1}"]
    rows = range(index + 2, len(grid) + 1)
    return Table(grid[index + 1 :], rows, notes, unnamed, is_workbook=True)


def _choose(book: fastexcel.ExcelReader, outcome: str | None) -> str:
    def has_data(sheet: fastexcel.ExcelSheet) -> bool:
        head = sheet.to_polars().fill_null("").rows()
        if sum(sum(map(bool, row)) > 1 for row in head) < 2:
            return False
        index = find_header(head)
        if outcome is not None:
            return fold(outcome) in map(fold, head[index])
        return any(map(holds_numbers, zip(*head[index + 1 :], strict=True)))

    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    heads = (
        book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
        for name in book.sheet_names
    )
    visible = [sheet for sheet in heads if sheet.visible == "visible"]
    fitting = [sheet.name for sheet in visible if has_data(sheet)]
    if len(fitting) > 1:
        what = "a table" if outcome is None else f"a column {outcome!r}"
        raise InputError(
            None, f"the sheets {listing(fitting)} each have {what}", "choose one with {sheet}"
        )
    return [*fitting, *(sheet.name for sheet in visible), *book.sheet_names][0]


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
