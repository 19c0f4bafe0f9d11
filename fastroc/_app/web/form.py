"""The choices in an address, as text and as numbers."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from werkzeug.datastructures import MultiDict

from fastroc._app.report.labels import as_label


@dataclass(frozen=True)
class Form:
    """The page sends only the fields that are on show. Empty ones take their defaults."""

    fields: MultiDict[str, str]

    @property
    def choices(self) -> tuple[tuple[str, str], ...]:
        return tuple(self.fields.items(multi=True))

    def text(self, name: str, default: str = "") -> str:
        return self.fields.get(name) or default

    def texts(self, *names: str) -> dict[str, Any]:
        return {name: self.text(name) for name in names if self.text(name)}

    def several(self, name: str) -> tuple[str, ...]:
        return tuple(filter(None, self.fields.getlist(name)))

    def lines(self, name: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.text(name).splitlines())))

    def names(self, name: str, known: Collection[str]) -> list[str]:
        """A pasted list. Commas, semicolons and tabs part a line unless it is itself a name."""
        parts = (
            part
            for line in self.lines(name)
            for part in ([line] if line in known else re.split("[,;\t]", line))
        )
        return list(dict.fromkeys(filter(None, map(str.strip, parts))))

    def number(self, name: str) -> float:
        return as_number(self.text(name), name)

    def numbers(self, *names: str) -> dict[str, Any]:
        return {name: self.number(name) for name in self.texts(*names)}

    def integer(self, name: str) -> int:
        return as_integer(self.text(name), name)

    def integers(self, *names: str) -> dict[str, Any]:
        return {name: self.integer(name) for name in self.texts(*names)}


def as_number(text: str, name: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"enter a number for {as_label(name)}")
    return value


def as_integer(text: str, name: str) -> int:
    value = as_number(text, name)
    if not value.is_integer() or abs(value) >= 2**53:
        raise ValueError(f"enter a whole number of up to 15 digits for {as_label(name)}")
    return int(value)
