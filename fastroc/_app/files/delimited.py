"""Read CSV and TSV text."""

import codecs
import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, zip_longest

import polars as pl
from bs4 import UnicodeDammit

from fastroc._errors import InputError

from .table import (
    HEAD_ROWS,
    NO_ROWS,
    Table,
    find_header,
    holds_numbers,
    is_number,
    name_columns,
    refuse_no_header,
)

# Decimal commas can be as regular as the separator, so commas come last.
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", " ": "space"}
_ENCODINGS = {"utf-8": "UTF-8", "windows-1252": "Windows-1252"}
# Rows of a wide table are long, and a few of them say enough.
_HEAD_BYTES = 2**18
_PADDING = re.compile(rb"(?m)^ +| +$| +(?= )")


def read_delimited(
    content: bytes, separator: str | None, encoding: str | None, *, as_text: bool, has_names: bool
) -> Table:
    """Unless `as_text`, columns of plain numbers are read as such.

    Unless it `has_names`, the header may look like data, as sample numbers do.
    """
    content, encoding = _to_utf8(content, encoding)
    n_empty = re.match(rb"\n*", content).end()  # type: ignore[union-attr]
    lines = _head(content, n_empty)
    separator = separator or _find_separator(lines)
    if separator == " ":
        content = _PADDING.sub(b"", content)
        lines = _head(content, n_empty)
    if not _regular_rows(lines, separator):
        raise ValueError(
            "no separator was found; give every row the same number of cells, at least two, "
            "separated by commas, semicolons, tabs or spaces"
        )
    head, sizes = zip(*((row, len(own)) for row, own in _records(lines, separator)), strict=True)
    index = find_header(head)
    if index == len(head) - 1:
        raise ValueError(NO_ROWS)
    first = n_empty + index + 1
    notes = [f"{encoding} text", f"{SEPARATORS[separator]}-separated", f"header in row {first}"]
    header, body = head[index], [row for row in head[index + 1 :] if "".join(row).strip()]
    if body and all(len(row) == len(header) + 1 for row in body):
        if not any(row[-1].strip() for row in body):
            header = [*header, ""]
        elif len({row[0] for row in body}) == len(body):
            header, notes = ["", *header], [*notes, "row names without a heading, as R writes"]
    if has_names:
        refuse_no_header(header, body, first)
    names, unnamed = name_columns(header)
    rows = _Rows(content, separator, names, body, first, n_empty + sum(sizes[: index + 1]))
    frame = None if as_text or separator == ";" else rows.with_numbers()
    reread = None if frame is None else rows.again_as_text
    frame = rows.as_text() if frame is None else frame
    numbers = range(first + 1, first + 1 + len(frame))
    return Table(frame, numbers, notes, unnamed, reread, separator == ";")


def _to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    if not content.strip():
        raise ValueError("the file is empty")
    tried = [encoding] if encoding else list(_ENCODINGS)
    decoded = UnicodeDammit(content, user_encodings=tried)
    text, found = decoded.unicode_markup, decoded.original_encoding or ""
    is_marked = decoded.detector.sniffed_encoding == found
    if not text or "\0" in text or not (is_marked or found in map(str.lower, tried)):
        expected = encoding or "UTF-8, UTF-16 with a byte-order mark, or Windows-1252"
        raise InputError(
            None, f"the file is not text in {expected}", "save it as UTF-8, or give {encoding}"
        )
    content = content.removeprefix(codecs.BOM_UTF8) if found == "utf-8" else text.encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content, _ENCODINGS.get(found, found.upper())


def _lines(content: bytes) -> Iterator[str]:
    return map(bytes.decode, io.BytesIO(content))


def _head(content: bytes, first: int) -> list[str]:
    lines, long_lines = [], 0
    for line in islice(_lines(content), first, first + HEAD_ROWS):
        lines.append(line)
        long_lines += len(line) > _HEAD_BYTES // HEAD_ROWS
        if long_lines == 4:
            break
    return lines


def _records(
    lines: Iterator[str] | list[str], separator: str
) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's cells, and the lines that it spans."""
    spanned: list[str] = []

    def noted(line: str) -> str:
        spanned.append(line)
        return line

    reader = csv.reader(map(noted, lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield row, spanned.copy()
            spanned.clear()
    except csv.Error:
        first = reader.line_num - len(spanned) + 1
        raise ValueError(f"line {first:,} opens a quote that is never closed") from None


def _find_separator(lines: list[str]) -> str:
    """Spaces also stand within cells, so they part them only where nothing else does."""
    regular = {each: _regular_rows(lines, each) for each in "\t;,"}
    best, aligned = (
        max(regular, key=regular.__getitem__),
        _regular_rows([line.strip(" \n") for line in lines], " "),
    )
    return " " if aligned > 2 * regular[best] else best


def _regular_rows(lines: list[str], separator: str) -> int:
    """The most rows that have one number of cells, or one less, as a header over row names has."""
    widths: Counter[int] = Counter()
    with contextlib.suppress(ValueError):
        widths.update(len(row) for row, _ in _records(lines, separator) if len(row) > 1)
    return max((count + min(widths[width - 1], 1) for width, count in widths.items()), default=0)


@dataclass(frozen=True)
class _Rows:
    """The rows after the first `skip_rows`, of which `head` is a sample."""

    content: bytes
    separator: str
    names: list[str]
    head: list[list[str]]
    skip_rows: int
    skip_lines: int

    def with_numbers(self) -> pl.DataFrame | None:
        cells = zip_longest(self.names, (self.head or [[]])[0][: len(self.names)], fillvalue="")
        schema = {
            name: pl.Float64() if is_number(cell) and "," not in cell else pl.String()
            for name, cell in cells
        }
        return self._quickly(schema, "NA")

    def as_text(self) -> pl.DataFrame:
        frame = self._quickly(dict.fromkeys(self.names, pl.String()))
        return self._carefully() if frame is None else frame

    def again_as_text(self, names: list[str]) -> pl.DataFrame:
        place = {name: at for at, name in enumerate(self.names)}
        scan = self._scan(dict.fromkeys(self.names, pl.String()))
        return scan.select(pl.nth([place[name] for name in names])).collect()

    def _scan(self, schema: Mapping[str, pl.DataType], missing: str | None = None) -> pl.LazyFrame:
        return pl.scan_csv(
            self.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.skip_lines,
            schema=schema,
            null_values=missing,
            raise_if_empty=False,
        )

    def _quickly(
        self, schema: Mapping[str, pl.DataType], missing: str | None = None
    ) -> pl.DataFrame | None:
        """Polars' reading, if each line became one row with all of its cells."""
        try:
            frame = self._scan(schema, missing).collect()
        except pl.exceptions.PolarsError:
            return None
        content, separator = self.content, self.separator.encode()
        if b'"' in content:
            n_lines = content.count(b"\n") + (not content.endswith(b"\n")) - self.skip_lines
            if len(frame) != n_lines or separator + b' "' in content:
                return None
        if gaps := frame.to_series(-1).null_count():
            # Polars pads short rows with nulls, so each null must be accounted for.
            written = sum(content.count(separator + f"{c}\n".encode()) for c in {"", missing or ""})
            is_full = content.count(separator) >= (frame.width - 1) * (len(frame) + 1)
            return frame if written == gaps and is_full else None
        return frame

    @cached_property
    def _numeric(self) -> list[int]:
        columns = islice(zip_longest(*self.head, fillvalue=""), len(self.names))
        return [at for at, cells in enumerate(columns) if holds_numbers(cells)]

    def _carefully(self) -> pl.DataFrame:
        """Slower than Polars, but it bears quotes inside cells, and can name a bad row."""
        width, rows = len(self.names), []
        # An open quote shows by swallowing the empty line that is added.
        lines = chain(_lines(self.content), ["\n"])
        records = islice(_records(lines, self.separator), self.skip_rows, None)
        for number, (row, spanned) in enumerate(records, self.skip_rows + 1):
            if len(row) != width or len(spanned) > 1:
                self._check(row, spanned, number)
            rows.append(row[:width] + [""] * (width - len(row)))
        if len(spanned) > 1:
            raise ValueError(f"row {number:,} opens a quote that is never closed")
        return pl.DataFrame(rows[:-1], dict.fromkeys(self.names, pl.String), orient="row")

    def _check(self, row: list[str], spanned: list[str], number: int) -> None:
        width, name = len(self.names), SEPARATORS[self.separator]
        if len(spanned) > 1 and sum(map(self._looks_like_a_row, spanned)) > 1:
            raise ValueError(
                f'row {number:,} opens a quote (") that takes in the rows under it; delete it, or '
                'write it as """"'
            )
        has = f"row {number:,} has {len(row):,} cells but the header has {width:,}"
        if "".join(row[width:]).strip():
            raise ValueError(f"{has}; put quotes around cells that hold a {name}")
        # If a cell in the middle is the one that is lost, later scores are in the wrong columns.
        is_short = len(row) <= max(self._numeric, default=-1)
        if is_short and len(spanned) == 1 and sum(map(bool, map(str.strip, row))) > 1:
            raise ValueError(f"{has}; add a {name} for each empty cell")

    def _looks_like_a_row(self, line: str) -> bool:
        cells = line.replace('"', "").split(self.separator)
        if not self._numeric:
            return len(cells) >= len(self.names)
        return len(cells) > self._numeric[-1] and holds_numbers(cells[at] for at in self._numeric)
