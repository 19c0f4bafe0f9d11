"""Read a column of outcomes, groups or clusters."""

from collections import defaultdict

import polars as pl

from fastroc._app.names import fold, listing, tidy

MISSING = [
    *("", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "null", "none", "missing"),
    *(".", "-", "--", "–", "—", "?", "\\n"),
]
# These name a class where only one other does: "+" and "-", or "severe" and "none".
_MAYBE_CLASSES = {"-", "none"}


def thinned(column: pl.Series) -> pl.Series:
    """The same values with fewer repeats, if there are mostly two. Comparing beats hashing."""
    if len(few := column.head(1000).unique().drop_nulls()) in (1, 2):
        return pl.concat([few, column.filter((column != few[0]) & (column != few[-1]))])
    return column


def spellings(column: pl.Series) -> dict[str, list[object]]:
    """Each label, in order, with the cells that spell it. Missing cells have no label."""
    groups = defaultdict(list)
    for value in thinned(column).unique().drop_nulls().sort():
        groups[key(str(value))].append(value)
    missing = set(MISSING)
    if len(groups.keys() - missing) == 1:
        missing -= _MAYBE_CLASSES
    return {_label(column, cells): cells for name, cells in groups.items() if name not in missing}


def key(text: str) -> str:
    """What all spellings of a label share. Spreadsheets write 1 as 1.0 or 1,00."""
    text = fold(text)
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if whole.lstrip("-").isdigit() and fraction and not fraction.strip("0") else text


def _label(column: pl.Series, cells: list[object]) -> str:
    commonest = max(cells, key=lambda cell: (column == cell).sum()) if cells[1:] else cells[0]
    text = tidy(str(commonest))
    return text if key(text) == text.casefold() else key(text)


def as_labels(column: pl.Series, labels: dict[str, list[object]]) -> pl.Series:
    """The column as categories, with nulls for its missing cells."""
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


def positive_label(name: str, labels: list[str], positive: str | None) -> str:
    if len(labels) != 2:
        remedy = "; `screen --groups` takes more" if len(labels) > 2 else ""
        raise ValueError(
            f"--outcome {name!r} needs two values, for cases and controls, but holds "
            f"{len(labels):,}: {listing(labels)}{remedy}"
        )
    keys = {key(label): label for label in labels}
    if positive is not None:
        return find_label(positive, labels, "--positive")
    for case, control in ("1", "0"), ("1", "-1"), ("true", "false"):
        if keys.keys() == {case, control}:
            return keys[case]
    raise ValueError(f"{name!r} holds {listing(labels)}; say which marks a case with --positive")


def find_label(wanted: str, labels: list[str], flag: str) -> str:
    for label in labels:
        if key(label) == key(wanted):
            return label
    raise ValueError(f"{flag} is {wanted!r}, but the outcomes are {listing(labels)}")


def names(column: pl.Series) -> list[str]:
    """The labels of a column that `as_labels` made."""
    assert isinstance(column.dtype, pl.Enum)
    return column.dtype.categories.to_list()
