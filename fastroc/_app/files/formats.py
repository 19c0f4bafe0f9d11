"""Tell a file's format by its content, and read its table."""

from dataclasses import replace
from pathlib import Path

from fastroc._errors import InputError
from fastroc._extras import needs_extra

from .delimited import SEPARATORS, read_delimited
from .packages import package_of, read_package
from .parquet import read_parquet
from .reading import Reading
from .source import read_bytes
from .table import Table

HDF5, _PARQUET, _WORKBOOKS = b"\x89HDF", b"PAR1\x15", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(content: bytes, reading: Reading, *, as_text: bool, has_names: bool = True) -> Table:
    if content.startswith(_WORKBOOKS):
        with needs_extra("app", "Reading Excel"):
            from .excel import read_excel
        table = read_excel(content, reading.sheet, reading.outcome, reading.max_bytes, has_names)
        return table.without_blanks()
    reading.refuse("a file that is no Excel workbook", "sheet")
    if content.startswith(_PARQUET):
        return read_parquet(content, reading.max_bytes).without_blanks()
    if package := package_of(content):
        return read_package(content, package, reading.encoding, reading.max_bytes).without_blanks()
    if content.startswith(b"%%MatrixMarket"):
        raise tenx_output("read_10x_mtx", "the folder")
    by_name = {name: mark for mark, name in SEPARATORS.items()}
    separator = by_name.get(reading.separator or "", reading.separator)
    return read_delimited(
        content, separator, reading.encoding, as_text=as_text, has_names=has_names
    ).without_blanks()


def sheet_names(content: bytes) -> list[str]:
    if not content.startswith(_WORKBOOKS):
        return []
    from .excel import open_workbook

    return open_workbook(content, None).sheet_names


def read_sample_sheet(path: Path | bytes, reading: Reading) -> Table:
    own = Reading(outcome=reading.outcome, encoding=reading.encoding, max_bytes=reading.max_bytes)
    try:
        sheet = read_table(read_bytes(path, own.max_bytes), own, as_text=True)
    except InputError as error:
        raise error.within("the sample sheet") from None
    except ValueError as error:
        raise InputError(None, str(error)).within("the sample sheet") from None
    return replace(sheet, notes=[])


def tenx_output(reader: str, name: str) -> InputError:
    code = f"import scanpy; scanpy.{reader}({name!r}).write_h5ad('cells.h5ad')"
    remedy = (
        "convert it to .h5ad with scanpy, as in {command}, and give the cells' labels as {samples}"
    )
    return InputError(
        None, "this is 10x Genomics (Cell Ranger) output", remedy, command=f'python -c "{code}"'
    )
