"""The files that the page keeps in memory, until they are removed or it stops."""

import contextlib
import functools
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from werkzeug.exceptions import NotFound

from fastroc._app.files.dataset import Dataset
from fastroc._app.files.opening import open_dataset
from fastroc._app.report.labels import as_label

_CREDIT = (
    "Breast Cancer Wisconsin (Diagnostic) data by W. H. Wolberg, O. L. Mangasarian and "
    "W. N. Street (1995), from the UCI Machine Learning Repository, under CC BY 4.0. The "
    "diagnosis was recoded as M (malignant) and B (benign), and columns were renamed."
)
# All uploads together may take this many times the limit for one.
_ROOM = 10
_KEPT_READINGS = 4


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes
    samples: bytes | None = None
    credit: str = ""

    @property
    def size(self) -> int:
        return len(self.content) + len(self.samples or b"")


def example() -> Upload:
    here = Path(__file__).parents[1]
    installed, checkout = here / "wdbc.csv", here.parents[1] / "examples" / "wdbc.csv"
    return Upload(
        "wdbc.csv", (installed if installed.exists() else checkout).read_bytes(), credit=_CREDIT
    )


class Uploads:
    """Under keys that other users of the computer cannot guess. None is ever dropped for room."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self._lock = max_bytes, threading.Lock()
        self.kept: dict[str, Upload] = {}
        self._read = functools.lru_cache(_KEPT_READINGS)(self._open)

    def add(self, upload: Upload) -> str:
        with self._lock:
            if upload.size + sum(each.size for each in self.kept.values()) > _ROOM * self.max_bytes:
                raise ValueError(
                    "there is no room for more data; remove a data set below, or start fastroc "
                    "again"
                )
            self.kept[key := secrets.token_urlsafe(16)] = upload
        return key

    def remove(self, key: str) -> None:
        with self._lock:
            self.kept.pop(key, None)
        self._read.cache_clear()

    def __getitem__(self, key: str) -> Upload:
        if (upload := self.kept.get(key)) is None:
            raise NotFound(
                "This data set was removed, or fastroc was stopped. Open the file again."
            )
        return upload

    def dataset(self, key: str, reading: dict[str, Any]) -> Dataset:
        return self._read(self[key], **reading)

    def _open(self, upload: Upload, **reading: Any) -> Dataset:
        is_open = reading.get("markers_in", "long") is None
        dataset = self._as_chosen(upload, **reading)
        # No outcome is known yet that could name a row.
        if is_open and upload.samples is None and not dataset.outcomes():
            with contextlib.suppress(ValueError):
                turned = self._as_chosen(upload, **reading | {"markers_in": "rows"})
                return turned if turned.outcomes() else dataset
        return dataset

    def _as_chosen(self, upload: Upload, **reading: Any) -> Dataset:
        return open_dataset(
            upload.content,
            samples=upload.samples,
            max_bytes=self.max_bytes,
            name=as_label,
            **reading,
        )
