"""How to read a file, where its content does not say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fastroc._app.names import listing
from fastroc._errors import InputError

from .delimited import SEPARATORS


@dataclass(frozen=True)
class Reading:
    """`labels` names the columns or rows that have a role. `max_bytes` holds once unpacked too."""

    outcome: str | None = None
    labels: Sequence[str] = ()
    markers_in: str | None = None
    marker_id: str | None = None
    samples: Path | bytes | None = None
    sample_id: str | None = None
    sample_name: str | None = None
    long: Sequence[str] | None = None
    where: Sequence[str] | None = None
    omit_missing: bool = False
    sheet: str | None = None
    layer: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    max_bytes: int | None = None
    # What notes call an option.
    name: Callable[[str], str] = "--{}".format

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError("decimal", f"is {self.decimal!r}", "use . or ,")
        if self.markers_in not in (None, "rows", "columns"):
            raise InputError("markers_in", f"is {self.markers_in!r}", "use rows or columns")
        if self.separator not in (None, *SEPARATORS, *SEPARATORS.values()):
            choices = listing(list(SEPARATORS.values()))
            raise InputError(
                "separator", f"is {self.separator!r}", "use one of {choices}", choices=choices
            )
        if self.sample_name is not None and "{}" not in self.sample_name:
            raise InputError(
                "sample_name", f"is {self.sample_name!r}", "put {{}} where the ID stands"
            )
        if self.samples is None:
            self.refuse("data without a sample sheet", "sample_id", "sample_name")

    def refuse(self, kind: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(name, f"does not apply to {kind}")
