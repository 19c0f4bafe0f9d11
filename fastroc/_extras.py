"""Say how to install an extra whose packages are missing."""

import contextlib
import importlib.metadata
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path


class MissingExtra(ImportError):
    """Its message is one line, with a command that installs the extra."""


@contextlib.contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of another package into a `MissingExtra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] == "fastroc":
            raise
        command = f"{shlex.quote(sys.executable)} -m pip install {shlex.quote(_requirement(extra))}"
        raise MissingExtra(f"{purpose} needs {error.name}; install it with: {command}") from None


def _requirement(extra: str) -> str:
    """Once installed, the project satisfies its own name, so pip fetches only the extra."""
    try:
        importlib.metadata.distribution("fastroc-stats")
    except importlib.metadata.PackageNotFoundError:
        return f"{Path(__file__).parent.parent}[{extra}]"
    return f"fastroc-stats[{extra}]"
