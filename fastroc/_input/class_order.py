"""Decide which score column belongs to which class, or in which order one score rises."""

import contextlib
import re
from typing import Any

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.jit import Array

from .options import Data, listing, plain

# Each class's column, or its step in the order.
Places = list[int]


def place_classes(found: list[Any], titles: Array, classes: Data) -> tuple[Places, Places | None]:
    """The places of the classes, and other places that must not fit the scores better.

    Numbers written as text sort as 1, 10, 2, which is how scikit-learn orders its columns but
    perhaps not how the caller did.
    """
    if classes is not None:
        return _as_given(found, len(titles), classes), None
    if len(titles) not in (1, len(found)):
        raise InputError(
            "x",
            f"has {len(titles):,} columns",
            "pass one, or one for each of {choices}, or name each column's class in {classes}",
            choices=listing(found),
        )
    own = list(range(len(found)))
    by_text, by_number = _places_by(found, lambda label: label) or own, _places_by(found, float)
    if len(titles) == 1:
        if by_text == own and by_number not in (None, own):
            raise two_orders(found, own, by_number or own)
        return own, None
    names, wanted = list(map(str, titles)), list(map(str, found))
    if titles.tolist() != own and set(names) == set(wanted):
        return list(map(names.index, wanted)), None
    for other in own, _hinted_by(names, wanted, by_text) if titles.tolist() != own else by_text:
        if other != by_text:
            raise two_orders(found, by_text, other)
    return by_text, None if by_number == by_text else by_number


def two_orders(found: list[Any], *orders: Places) -> InputError:
    first, second = (
        listing([found[at] for at in sorted(range(len(found)), key=places.__getitem__)])
        for places in orders
    )
    return InputError(
        "x",
        f"could follow the classes as ({first}) or as ({second})",
        "give the order in {classes}, such as `classes=model.classes_`",
    )


def _as_given(found: list[Any], n_columns: int, classes: Data) -> Places:
    if isinstance(classes, str | set) or not hasattr(classes, "__len__"):
        raise InputTypeError("classes", f"is {classes!r}", "pass a list of the labels in order")
    given = [plain(label) for label in classes]
    if len(set(given)) < len(given) or n_columns not in (1, len(given)):
        raise InputError(
            "classes", f"is {listing(given)}", "name each class once, one for each column of {x}"
        )
    if absent := [label for label in found if label not in given]:
        raise InputError(
            "classes", f"lacks {listing(absent)}", "list every class that {labels} holds"
        )
    return list(map(given.index, found))


def _places_by(found: list[Any], key: Any) -> Places | None:
    with contextlib.suppress(TypeError, ValueError):
        return list(map(sorted(found, key=key).index, found))
    return None


def _hinted_by(names: list[str], wanted: list[str], places: Places) -> Places:
    """The places that titles such as "p_mild" suggest, or that some exact titles do."""
    columns = [
        [at for at, name in enumerate(names) if pattern.search(name)]
        for pattern in (re.compile(rf"(?i)(?<![^\W_]){re.escape(c)}(?![^\W_])") for c in wanted)
    ]
    if all(len(each) == 1 for each in columns):
        return [each[0] for each in columns]
    exact = zip(wanted, places, strict=True)
    return [names.index(label) if label in names else place for label, place in exact]
