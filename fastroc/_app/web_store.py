"""What the page remembers between requests: recent uploads, and recent downloads."""

import re
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import NotFound

from .dataset import Dataset, open_dataset

_CREDIT = (
    "Breast Cancer Wisconsin (Diagnostic) data by W. H. Wolberg, O. L. Mangasarian and "
    "W. N. Street (1995), from the UCI Machine Learning Repository, under CC BY 4.0. The "
    "diagnosis was recoded as M (malignant) and B (benign), and columns were renamed."
)

Item = TypeVar("Item")


class Recent(Generic[Item]):
    """The latest items, under keys that other users of the computer cannot guess."""

    def __init__(self, size: int, discard: Callable[[Item], None] = lambda _: None) -> None:
        self._items: dict[str, Item] = {}
        self._size, self._discard, self._lock = size, discard, threading.Lock()

    def add(self, item: Item) -> str:
        key = secrets.token_urlsafe(16)
        with self._lock:
            self._items[key] = item
            if len(self._items) > self._size:
                self._discard(self._items.pop(next(iter(self._items))))
        return key

    def __getitem__(self, key: str) -> Item:
        try:
            return self._items[key]
        except KeyError:
            raise NotFound("This is no longer kept. Open the file and run it again.") from None


@dataclass(frozen=True)
class Upload:
    """A data set with the `folder` that holds its files, since some are read on demand."""

    name: str
    dataset: Dataset
    notes: list[str]
    folder: Path | None = None
    positive: str | None = None

    def delete(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)


def open_example() -> Upload:
    here = Path(__file__).parent
    installed, checkout = here / "wdbc.csv", here.parents[1] / "examples" / "wdbc.csv"
    dataset = open_dataset(installed if installed.exists() else checkout)
    return Upload("wdbc.csv", dataset, [_CREDIT, *dataset.notes], positive="M")


def open_upload(
    parent: Path, data: FileStorage, samples: FileStorage | None, sheet: str | None, max_bytes: int
) -> Upload:
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        dataset = open_dataset(
            _save(data, folder / "data"),
            samples=_save(samples, folder / "samples") if samples else None,
            sheet=sheet,
            max_bytes=max_bytes,
        )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return Upload(str(data.filename), dataset, dataset.notes, folder)


def _save(file: FileStorage, folder: Path) -> Path:
    """Keep the end of the name, which tells the format and appears in messages."""
    folder.mkdir()
    path = folder / (re.sub(r"[^\w.-]", "_", str(file.filename))[-60:].strip(".") or "upload")
    file.save(path)
    return path
