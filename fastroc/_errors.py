"""The error for input that cannot be used, which each front end words for its own users."""

from collections.abc import Callable
from string import Formatter
from typing import Any, Self

# What remedies ask for that is no argument of its own in Python.
_PHRASES = {
    "omit_missing": "nan_policy='omit'",
    "second_auc": "the second of `auc=(first, second)`",
}


def in_python(name: str) -> str:
    return _PHRASES.get(name, f"`{name}`")


class InputError(ValueError):
    """Input that cannot be used, with what is wrong, where, and what to do about it.

    Input of the wrong type raises a subclass that is also a `TypeError`.

    Parameters
    ----------
    argument : str or None
        The argument at fault, if it is a single one. The message starts with it.
    finding : str
        What is wrong.
    remedy : str
        What to do, as a format string whose fields are `details`, or else other arguments.
    place : str, optional
        The row, and perhaps the marker, at which the fault first shows.
    **details
        Values for the remedy.

    Examples
    --------
    >>> import fastroc
    >>> try:
    ...     fastroc.auc([0, 1, 1], [2.5, None, 4.0])
    ... except fastroc.InputError as error:
    ...     print(error.argument, "|", error.place, "|", error.remedy)
    x | row 1 | use nan_policy='omit' to leave missing values out
    """

    def __init__(
        self,
        argument: str | None,
        finding: str,
        remedy: str = "",
        /,
        *,
        place: str | None = None,
        **details: Any,
    ) -> None:
        super().__init__(argument, finding, remedy)
        self.argument, self.finding, self.place = argument, finding, place
        self._template, self._details, self._context = remedy, details, ""

    @property
    def remedy(self) -> str:
        """What to do, in Python's terms."""
        return self._remedy(in_python)

    def worded(self, name: Callable[[str], str]) -> str:
        """The message, with each argument called by `name(argument)`."""
        subject = f"{name(self.argument)} " if self.argument else ""
        return "; ".join(filter(None, [self._context + subject + self.finding, self._remedy(name)]))

    def within(self, part: str) -> Self:
        """Say which part of the input the argument belongs to."""
        self._context = f"in {part}: "
        return self

    def _remedy(self, name: Callable[[str], str]) -> str:
        fields = (field for _, field, _, _ in Formatter().parse(self._template) if field)
        return self._template.format_map({field: name(field) for field in fields} | self._details)

    def __str__(self) -> str:
        return self.worded(in_python)


class InputTypeError(InputError, TypeError):
    pass


def worded(error: Exception, name: Callable[[str], str]) -> str:
    return error.worded(name) if isinstance(error, InputError) else str(error)
