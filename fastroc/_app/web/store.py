"""What the page remembers between requests: recent uploads, and recent downloads."""

import secrets
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import NotFound

from fastroc._app.files.dataset import Dataset
from fastroc._app.files.opening import open_dataset

_CREDIT = (
    "Breast Cancer Wisconsin (Diagnostic) data by W. H. Wolberg, O. L. Mangasarian and "
    "W. N. Street (1995), from the UCI Machine Learning Repository, under CC BY 4.0. The "
    "diagnosis was recoded as M (malignant) and B (benign), and columns were renamed."
)

Item = TypeVar("Item")


class Recent(Generic[Item]):
    """The latest items, under keys that other users of the computer cannot guess."""

    def __init__(self, size: int) -> None:
        self._items: dict[str, Item] = {}
        self._size, self._lock = size, threading.Lock()

    def add(self, item: Item) -> str:
        key = secrets.token_urlsafe(16)
        with self._lock:
            self._items[key] = item
            if len(self._items) > self._size:
                del self._items[next(iter(self._items))]
        return key

    def __getitem__(self, key: str) -> Item:
        try:
            return self._items[key]
        except KeyError:
            raise NotFound("This is no longer kept. Open the file and run it again.") from None


@dataclass(frozen=True)
class Upload:
    name: str
    dataset: Dataset
    credit: str = ""
    positive: str | None = None

    @property
    def notes(self) -> list[str]:
        return [f"{self.dataset.n_rows:,} samples", *self.dataset.notes]


def open_example() -> Upload:
    here = Path(__file__).parents[1]
    installed, checkout = here / "wdbc.csv", here.parents[1] / "examples" / "wdbc.csv"
    dataset = open_dataset(installed if installed.exists() else checkout)
    return Upload("wdbc.csv", dataset, _CREDIT, positive="M")


def open_upload(
    parent: Path, data: FileStorage, samples: FileStorage | None, **options: Any
) -> Upload:
    """The files are on disk only while they are read, and never under the user's names."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        data.save(path := Path(folder, "data"))
        if samples:
            samples.save(options.setdefault("samples", Path(folder, "samples")))
        dataset = open_dataset(path, **options)
    if not dataset.outcomes():
        raise ValueError(
            "no column holds a few classes, as an outcome must; "
            "if markers are in rows, add a sample sheet"
        )
    return Upload(str(data.filename), dataset)
