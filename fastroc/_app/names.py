"""Match and list the names that users type, whatever their spacing and letter case."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def fold(text: str) -> str:
    return tidy(text).casefold()


def listing(names: Collection[str], most: int = 8) -> str:
    shown = ", ".join(repr(name[:80]) for name in islice(names, most))
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def refuse_duplicates(names: Iterable[str], what: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"duplicate {what}: {listing(repeated)}; make each one unique")


def find_all(wanted: Iterable[str], names: Collection[str], flag: str) -> list[str]:
    """The names that were meant. An exact match wins, since genes can differ only in case."""
    known = set(names)
    return [each if each in known else _find_loosely(each, names, flag) for each in wanted]


def find(wanted: str, names: Collection[str], flag: str) -> str:
    return find_all([wanted], names, flag)[0]


def _find_loosely(wanted: str, names: Collection[str], flag: str) -> str:
    folded = fold(wanted)
    matches = [name for name in names if fold(name) == folded]
    if len(matches) == 1:
        return matches[0]
    if close := matches or difflib.get_close_matches(wanted, names):
        raise ValueError(f"{flag} {wanted!r} was not found; did you mean {listing(close)}?")
    raise ValueError(f"{flag} {wanted!r} was not found; the choices are {listing(names) or 'none'}")
