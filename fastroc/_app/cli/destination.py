"""Send a result to the terminal or to a file."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from fastroc._app.files.source import STANDARD_INPUT

from .flags import flag
from .messages import printable, say

_FORMATS = "csv", "tsv", "json", "parquet"
_RANDOM = re.compile("resamples|permutations|cross-validation")


@dataclass
class Destination:
    """`record` tells how the command was called."""

    output: Annotated[
        Path | None, flag("Write a .csv, .tsv, .json or .parquet file.", "--output", "-o")
    ] = None
    format: Annotated[
        str | None, flag("csv, tsv, json or parquet; to standard output without --output.")
    ] = None
    record: dict[str, Any] = field(default_factory=dict, init=False)

    def check(self, inputs: Sequence[Path] = ()) -> None:
        """Fail before the work rather than after it."""
        self.chosen_format()
        if self.output is not None:
            check_output(self.output, inputs)

    def send(self, result: Any, data: Any = None, as_text: Callable[[Any], str] = repr) -> None:
        """`data` is the selection that the result is of."""
        format, seed = self.chosen_format(), self.record["seed"]
        if format not in ("json", "parquet") and _RANDOM.search(result.method):
            say(f"The random seed was {seed}.")
        if format is None:
            typer.echo(printable(as_text(result)))
            return
        from fastroc._app.export import provenance, to_bytes

        save(self.output, to_bytes(result, format, provenance(result, data) | self.record))

    def chosen_format(self) -> Any:
        if self.format is not None:
            if self.format.lower() not in _FORMATS:
                raise ValueError(f"--format is {self.format!r}; use csv, tsv, json or parquet")
            return self.format.lower()
        if self.output is None:
            return None
        if (suffix := self.output.suffix.lower()[1:]) not in _FORMATS:
            raise ValueError("--output must end in .csv, .tsv, .json or .parquet, or give --format")
        return suffix


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise ValueError(f"--output {output} is not a file in a folder that exists")
    # The system would let a new file take a protected one's place, and lets root do anything.
    if output.exists() and not (os.access(output, os.W_OK) and output.stat().st_mode & 0o222):
        raise ValueError(f"--output {output} is read-only; choose another name")
    for path in inputs:
        # A file that is absent, or input that is no file, cannot be overwritten.
        with contextlib.suppress(OSError):
            status = os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat()
            if os.path.samestat(status, output.stat()):
                raise ValueError(
                    f"--output {output} would overwrite the input; choose another name"
                )


def save(output: Path | None, content: bytes) -> None:
    if output is None or str(output) == "-":
        typer.echo(content, nl=False)
        return
    from fastroc._app.export import write_whole

    try:
        write_whole(output, content)
    except OSError as error:
        raise ValueError(f"cannot write {output}: {error.strerror}") from None
    say(f"Wrote {output}.")
