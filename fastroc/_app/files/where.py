"""Keep the rows that meet conditions."""

import re
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from fastroc._app.names import fold, listing, not_found
from fastroc._errors import InputError

from .labels import as_number, find_label, spellings
from .table import Table


class Conditions:
    """Each is COLUMN=VALUE or COLUMN!=VALUE. Several values of one column are alternatives."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._open: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._seen: list[str] = []
        self.remarks: list[str] = []
        for text in texts:
            if not (match := re.fullmatch(r"(.+?)(!?=)=?(.*)", text, re.DOTALL)):
                raise InputError("where", f"is {text!r}", "write COLUMN=VALUE or COLUMN!=VALUE")
            self._open[match[1], match[2]].append(match[3])

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._open]

    def kept(self, table: Table, what: str) -> pl.Series | None:
        """Which rows meet the conditions on the table's columns, if there are any."""
        kept, names = None, table.frame.columns
        self._seen += names
        for wanted, sign in list(self._open):
            matches = (
                [wanted]
                if wanted in names
                else [each for each in names if fold(each) == fold(wanted)]
            )
            if len(matches) != 1:
                continue
            cells = table.as_labels(matches[0]).cast(pl.String).fill_null("")
            found, values = spellings(cells), self._open.pop((wanted, sign))
            typed = [table.label_for(matches[0], each) for each in values]
            labels = [
                label for each in typed for label in _meant(each, list(found), matches[0], sign)
            ]
            meets = cells.is_in([cell for label in labels for cell in found[label]]) == (
                sign == "="
            )
            kept = meets if kept is None else kept & meets
            verb = "is not" if sign == "=" else "is"
            self.remarks.append(
                f"{what} left out where {matches[0]!r} {verb} {listing(labels or typed)}: "
                f"{(~meets).sum():,}."
            )
        if kept is not None and not kept.any():
            raise InputError("where", "leaves nothing to analyse")
        return kept

    def applied(self, table: Table, what: str) -> Table:
        kept = self.kept(table, what)
        return table if kept is None else table.filter(kept)

    def check_all_used(self) -> None:
        if self._open:
            raise not_found(self.columns[0], self._seen, "where")


def _meant(typed: str, labels: list[str], column: str, sign: str) -> list[str]:
    """A whole number may be written in several ways. What is to be left out need not occur."""
    number = as_number(typed)
    is_whole = number is not None and number.is_integer() and abs(number) < 2**53
    if alike := [label for label in labels if is_whole and as_number(label) == number]:
        return alike
    if sign == "!=" and fold(typed) not in map(fold, labels):
        return []
    return [find_label(typed, labels, "where", f"the values of {column!r}")]
