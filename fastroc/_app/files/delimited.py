"""Read CSV and TSV text."""

import codecs
import contextlib
import csv
import io
from collections.abc import Iterator, Mapping
from itertools import islice

import charset_normalizer
import polars as pl

from .table import HEAD_ROWS, NO_ROWS, Table, find_header, is_number, name_columns

_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma"}
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
# Rows of a wide table are long, and a few of them say enough.
_HEAD_BYTES = 2**18


def read_delimited(content: bytes, *, as_text: bool) -> Table:
    """Unless `as_text`, columns that hold nothing but plain numbers are read as such."""
    content, encoding = _to_utf8(content)
    lines = _head(content)
    separator = _find_separator(lines)
    try:
        return _read(content, lines, encoding, separator, as_text or separator == ";")
    except csv.Error:
        raise ValueError("the file is not a readable table; look for a stray quote") from None


def _to_utf8(content: bytes) -> tuple[bytes, str]:
    match = charset_normalizer.from_bytes(content, cp_isolation=[*_ENCODINGS], threshold=1).best()
    if match is None:
        raise ValueError("the file is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    if match.encoding != "utf_8":
        content = str(match).encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removeprefix(codecs.BOM_UTF8), _ENCODINGS.get(match.encoding, match.encoding)


def _lines(content: bytes) -> Iterator[str]:
    return (line.decode(errors="replace") for line in io.BytesIO(content))


def _head(content: bytes) -> list[str]:
    lines, long_lines = [], 0
    for line in islice(_lines(content), HEAD_ROWS):
        lines.append(line)
        long_lines += len(line) > _HEAD_BYTES // HEAD_ROWS
        if long_lines == 4:
            break
    return lines


def _find_separator(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip()]
    if not lines:
        raise ValueError("the file is empty")
    sniffer = csv.Sniffer()
    # Decimal commas can be as regular as the separator, so commas come last.
    sniffer.preferred = list(_SEPARATORS)
    try:
        # The later lines are clear of titles.
        return sniffer.sniff("".join(lines[len(lines) // 2 :]), "".join(_SEPARATORS)).delimiter
    except csv.Error:
        raise ValueError(
            "no separator was found; give every row the same number of cells, at least two, "
            "separated by commas, semicolons or tabs"
        ) from None


def _read(content: bytes, lines: list[str], encoding: str, separator: str, as_text: bool) -> Table:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    index = find_header(head)
    if index == len(head) - 1:
        raise ValueError(NO_ROWS)
    header = head[index]
    body = [row for row in head[index + 1 :] if "".join(row).strip()]
    if body and all(len(row) == len(header) + 1 for row in body):
        # Either every row ends in a separator, or R has left its row names without a heading.
        header = ["", *header] if any(row[-1].strip() for row in body) else [*header, ""]
    names, unnamed = name_columns(header)
    text = dict.fromkeys(names, pl.String())

    def parse(schema: Mapping[str, pl.DataType], missing: str | None = None) -> pl.DataFrame:
        return pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            skip_lines=ends[index],
            schema=schema,
            null_values=missing,
            raise_if_empty=False,
        )

    def parse_text() -> pl.DataFrame:
        with contextlib.suppress(pl.exceptions.PolarsError):
            return parse(text)
        return _parse_by_row(content, separator, index + 1, names)

    frame, reread = None, None
    if body and not as_text:
        numbers = zip(names, body[0], strict=False)
        schema = text | {
            n: pl.Float64() for n, cell in numbers if is_number(cell) and "," not in cell
        }
        with contextlib.suppress(pl.exceptions.PolarsError):
            frame, reread = parse(schema, "NA"), lambda names: parse_text()[names]
    frame = parse_text() if frame is None else frame
    notes = [
        f"{encoding} text",
        f"{_SEPARATORS[separator]}-separated",
        f"header in row {index + 1}",
    ]
    rows = range(index + 2, index + 2 + len(frame))
    return Table(frame, rows, notes, unnamed, reread, separator == ";")


def _parse_by_row(content: bytes, separator: str, skip: int, names: list[str]) -> pl.DataFrame:
    """Slower than Polars, but it bears stray quotes and separators, and can name a bad row."""
    width, rows = len(names), []
    reader = csv.reader(_lines(content), delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(islice(reader, skip, None), skip + 1):
        if "".join(row[width:]).strip():
            raise ValueError(
                f"row {number:,} has {len(row):,} cells but the header has {width:,}; "
                f"put quotes around cells that hold a {_SEPARATORS[separator]}"
            )
        if any(cell.endswith("\n") for cell in row[-1:]):
            raise ValueError(f"row {number:,} opens a quote that is never closed")
        rows.append(row[:width] + [""] * (width - len(row)))
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
