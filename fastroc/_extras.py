"""Say how to install an extra whose packages are missing."""

import contextlib
import importlib.metadata
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from ._text import quoted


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
        command = quoted(sys.executable, "-m", "pip", "install", _requirement(extra))
        raise MissingExtra(f"{purpose} needs {error.name}; install it with: {command}") from None


def _requirement(extra: str) -> str:
    """The clone or git URL that this copy came from, since the project is on no index."""
    checkout = Path(__file__).parent.parent
    if (checkout / "pyproject.toml").exists():
        return f"{checkout}[{extra}]"
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        record = importlib.metadata.distribution("fastroc-stats").read_text("direct_url.json")
        origin = json.loads(record or "{}")
        if vcs := origin.get("vcs_info"):
            return f"fastroc-stats[{extra}] @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
        if url := origin.get("url"):
            from urllib.request import url2pathname

            if not url.startswith("file:") or Path(url2pathname(urlsplit(url).path)).exists():
                return f"fastroc-stats[{extra}] @ {url}"
    return f"PATH_TO_A_CLONE[{extra}]"
