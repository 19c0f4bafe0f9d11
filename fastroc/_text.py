"""Numbers and tables as printouts, figures and reports show them."""

import math
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from typing import Any

MISSING = "–"


def decimal(value: float) -> str:
    if math.isnan(value):
        return MISSING
    return f"{value:,.{1 if abs(value) >= 100 else 3}f}".replace("inf", "∞")


def span(low: float, high: float) -> str:
    return MISSING if math.isnan(low) or math.isnan(high) else f"{decimal(low)} to {decimal(high)}"


def interval_name(result: Any) -> str:
    side = "" if getattr(result, "alternative", "two-sided") == "two-sided" else "one-sided "
    return f"{side}{100 * result.confidence_level:g}% CI"


def lay_out(columns: Iterable[Sequence[str]], right: Iterable[bool] = ()) -> list[str]:
    """Columns of text as lines, each flush left unless it is `right`."""
    flush, padded = iter(right), []
    for cells in columns:
        align, width = str.rjust if next(flush, False) else str.ljust, max(map(len, cells))
        padded.append([align(cell, width) for cell in cells])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def quoted(*words: str) -> str:
    """Words as this system's shell takes them. Windows has no single quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    is_safe = re.compile(r"[\w.:/\\+-]+").fullmatch
    return " ".join(
        word if is_safe(word) else '"' + word.replace('"', '""') + '"' for word in words
    )
