"""Decide which outcomes are the cases, and which the controls."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import polars as pl

from fastroc._app.names import fold, listing
from fastroc._errors import InputError

from .labels import as_number, find_label, names, recoded

# The outcomes that need no --positive, as (case, control).
CODES = (1, 0), (1, -1), ("true", "false")


@dataclass(frozen=True)
class Classes:
    """`y` may hold `others`, which are left out."""

    y: pl.Series
    cases: list[str]
    controls: list[str]
    others: list[str]
    notes: list[str]


def choose_classes(y: pl.Series, positive: Sequence[str], negative: Sequence[str]) -> Classes:
    spelt = _spellings_of_classes(names(y), [*positive, *negative])
    label_of = {text: label for label, texts in spelt.items() for text in texts}
    notes = [f"Read as one class: {listing(texts)}." for texts in spelt.values() if texts[1:]]
    y = recoded(y.cast(pl.String), spelt) if notes else y

    def find(wanted: Sequence[str], argument: str) -> list[str]:
        choices = [list(label_of if each in label_of else spelt) for each in wanted]
        found = map(find_label, wanted, choices, [argument] * len(wanted))
        return list(dict.fromkeys(label_of[text] for text in found))

    cases, controls = find(positive, "positive"), find(negative, "negative")
    if both := [label for label in cases if label in controls]:
        raise InputError(
            "positive",
            f"names {listing(both)}, which are controls too",
            "take them out of it or of {negative}",
        )
    if not cases and not controls:
        cases = [label for label in spelt if _is_coded(spelt) and _code(label) in (1, "true")]
    others = [label for label in spelt if label not in cases + controls]
    if not (cases and controls):
        if len(others) != 1 or len(spelt) < 2:
            raise _unclear(y.name, list(spelt), bool(cases), bool(controls))
        cases, controls, others = cases or others, controls or others, []
    if others:
        notes.append(f"Rows left out as {listing(others)}: {y.is_in(others).sum():,}.")
    return Classes(y, cases, controls, others, notes)


def _code(label: str) -> Hashable:
    return fold(label) if (number := as_number(label)) is None else number


def _is_coded(labels: Sequence[str] | dict[str, list[str]]) -> bool:
    return set(map(_code, labels)) in map(set, CODES)


def _spellings_of_classes(labels: list[str], named: list[str]) -> dict[str, list[str]]:
    """Letter case means nothing, unless it parts two named classes or the only ones there are."""
    key: Callable[[str], Hashable] = _code if _is_coded(labels) else fold
    exact = set(named) & set(labels)
    if len(set(map(key, labels))) < 2 or len(set(map(key, exact))) < len(exact):
        key = str
    groups = defaultdict(list)
    for label in labels:
        groups[key(label)].append(label)
    return {next((t for t in texts if t in named), texts[0]): texts for texts in groups.values()}


def _unclear(name: str, labels: list[str], has_cases: bool, has_controls: bool) -> InputError:
    holds = f"{name!r} holds {len(labels):,}: {listing(labels)}"
    if len(labels) < 2:
        return InputError("outcome", holds, "it needs two values, for cases and controls")
    if len(labels) == 2 and not has_cases:
        return InputError(
            None, f"{name!r} holds {listing(labels)}", "say which marks a case with {positive}"
        )
    needed = ["the cases with {positive}"] * (not has_cases)
    needed += ["the controls with {negative}"] * (not has_controls)
    return InputError(
        "outcome", holds, "name " + " and ".join(needed) + ", and any others are left out"
    )
