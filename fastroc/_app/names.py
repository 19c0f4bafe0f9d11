"""Match and list the names that users type, whatever their spacing and letter case."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice

from fastroc._errors import InputError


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


def numbered(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The names with repeats told apart, as in "IL6 (2)", and a remark on any."""
    names = list(names)
    taken, counts = set(names), Counter[str]()
    if len(taken) == len(names):
        return names, []
    for at, name in enumerate(names):
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in taken:
            counts[name] += 1
        names[at] = name if counts[name] == 1 else f"{name} ({counts[name]})"
    repeated = [name for name, count in counts.items() if count > 1]
    return names, [counted("Marker names that repeat, and are numbered", repeated)]


def counted(what: str, names: Collection[str], most: int = 30) -> str:
    return f"{what}: {listing(names, most)} ({len(names):,} in all)."


def find_all(wanted: Iterable[str], names: Collection[str], argument: str) -> list[str]:
    """The names that were meant. An exact match wins, since genes can differ only in case."""
    known = set(names)
    return [each if each in known else _find_loosely(each, names, argument) for each in wanted]


def pick(wanted: Iterable[str], names: Collection[str]) -> tuple[list[str], list[str]]:
    """Like `find_all`, but those that are not found come second."""
    loose: dict[str, str | None] = {}
    for name in names if (wanted := list(wanted)) else ():
        loose[fold(name)] = None if fold(name) in loose else name
    found = {each: each if each in names else loose.get(fold(each)) for each in wanted}
    return list(dict.fromkeys(filter(None, found.values()))), [
        each for each in found if not found[each]
    ]


def find(wanted: str, names: Collection[str], argument: str) -> str:
    return find_all([wanted], names, argument)[0]


def _find_loosely(wanted: str, names: Collection[str], argument: str) -> str:
    folded = fold(wanted)
    if len(matches := [name for name in names if fold(name) == folded]) != 1:
        raise not_found(wanted, matches or names, argument)
    return matches[0]


def not_found(
    wanted: str, names: Collection[str], argument: str, hint: str = "", **details: str
) -> InputError:
    close = difflib.get_close_matches(wanted, names)
    remedy = "did you mean {choices}?" if close else "the choices are {choices}"
    choices = listing(close or names) or "none"
    return InputError(
        argument, f"{wanted!r} was not found", remedy + hint, choices=choices, **details
    )
