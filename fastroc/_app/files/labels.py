"""Read a column of outcomes, groups, clusters or IDs as exact text."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from fastroc._app.names import fold, listing, tidy
from fastroc._errors import InputError

MISSING = [
    *("", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "null", "none", "missing"),
    *(".", "-", "--", "–", "—", "?", "\\n"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
]


def thinned(column: pl.Series) -> pl.Series:
    """The same values with fewer repeats, if there are mostly two. Comparing beats hashing."""
    if len(few := column.head(1000).unique().drop_nulls()) in (1, 2):
        return pl.concat([few, column.filter((column != few[0]) & (column != few[-1]))])
    return column


def spellings(column: pl.Series) -> dict[str, list[Any]]:
    """Each text in the column, in order, with the cells that differ from it only in spaces."""
    found = defaultdict(list)
    for value in thinned(column).unique().drop_nulls().sort():
        text = str(value).removesuffix(".0") if isinstance(value, float) else tidy(str(value))
        found[text].append(value)
    numbers = {text: as_number(text) for text in found}
    return dict(sorted(found.items(), key=lambda item: (numbers[item[0]] or 0, item[0])))


def as_number(text: str) -> float | None:
    """Spreadsheets write 1 as 1.0 or 1,00."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if number == number and "_" not in text else None


def present(texts: Collection[str], named: Collection[str] = ()) -> list[str]:
    """The texts that are labels rather than words for a missing value. Those `named` always are."""
    missing = set(MISSING)
    others = {fold(text) for text in texts} - missing
    if any(as_number(text) is None for text in others) or len(others) == 1:
        # As in none, mild and severe.
        missing.remove("none")
    if len(others) == 1 or any(text.strip("+") == "" for text in others):
        missing.remove("-")
    return [text for text in texts if fold(text) not in missing or (text and text in named)]


def read_labels(column: pl.Series, named: Collection[str] = ()) -> tuple[pl.Series, list[str]]:
    """The column as categories, with nulls for missing cells, and a note on words read as such."""
    found = spellings(column)
    labels = {text: found[text] for text in present(found, named)}
    if not labels:
        raise ValueError(f"the column {column.name!r} is empty")
    words = [text for text in found if text and text not in labels]
    notes = [f"In {column.name!r}, read as missing: {listing(words)}."] if words else []
    return recoded(column, labels), notes


def recoded(column: pl.Series, labels: Mapping[str, list[Any]]) -> pl.Series:
    """The column with each label for its cells, and nulls for any others."""
    kind = pl.Enum(list(labels))
    pairs = [(cell, label) for label, cells in labels.items() for cell in cells]
    if len(pairs) == 2 == len(labels) and column.dtype in (pl.String, pl.Float64):
        first, second = (column == cell for cell, _ in pairs)
        if (first | second).all(ignore_nulls=False):
            return pl.Series(column.name, list(labels), kind).gather(
                second.rechunk().cast(pl.UInt32)
            )
    old, new = zip(*pairs, strict=True)
    return column.replace_strict(list(old), list(new), default=None, return_dtype=kind)


def find_label(wanted: str, labels: list[str], argument: str, among: str = "the outcomes") -> str:
    """A label matches as it is, or else in any letter case, or else as a number."""
    for key in tidy, fold, as_number:
        matches = [label for label in labels if key(label) == key(wanted) is not None]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(argument, f"is {wanted!r}, which could be any of {listing(matches)}")
    raise InputError(argument, f"is {wanted!r}, but {among} are {listing(labels)}")


def names(column: pl.Series) -> list[str]:
    """The labels of a column that `read_labels` made."""
    assert isinstance(column.dtype, pl.Enum)
    return column.dtype.categories.to_list()
