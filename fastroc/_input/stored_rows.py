"""A sparse matrix that a file holds by rows, turned into columns in bounded memory."""

import itertools
import tempfile
import threading
import weakref
from typing import Any

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels import sparse as kernels
from fastroc._kernels.jit import Array

_BAND_ENTRIES = 2**23


class Bands:
    """A temporary file, without a name, that holds bands of rows, each of them by columns."""

    def __init__(
        self, n_markers: int, data: Any, indices: Any, pointers: Array, fault: InputError
    ) -> None:
        from scipy import sparse

        self._file, self._lock = tempfile.TemporaryFile(prefix="fastroc"), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._entry = np.dtype([("row", np.int32), ("value", data.dtype)])
        cuts = pointers.searchsorted(np.arange(0, pointers[-1], _BAND_ENTRIES))
        starts, written = [], 0
        for first, last in itertools.pairwise(np.unique([0, *cuts, len(pointers) - 1]).tolist()):
            own, band = (
                slice(pointers[first], pointers[last]),
                pointers[first : last + 1] - pointers[first],
            )
            columns, values = indices[own], data[own]
            if kernels.check_indices(columns, band, n_markers) == kernels.INVALID:
                raise fault
            # SciPy does not take every type, but it can tell where each entry goes.
            places = np.arange(len(values), dtype=np.int32), columns, band
            turned = sparse.csr_array(places, (last - first, n_markers)).tocsc()
            entries = np.empty(len(values), self._entry)
            entries["row"], entries["value"] = turned.indices + first, values[turned.data]
            self._file.write(entries.data)
            starts.append(written + turned.indptr.astype(np.int64))
            written += len(values)
        self._starts = np.array(starts).reshape(-1, n_markers + 1)
        self.entries = (self._starts - self._starts[:, :1]).sum(axis=0)

    def columns(self, start: int, stop: int) -> tuple[Array, Array, Array]:
        pointers = self.entries[start : stop + 1] - self.entries[start]
        entries, following = np.empty(pointers[-1], self._entry), pointers[:-1].copy()
        for own in self._starts[:, start : stop + 1]:
            with self._lock:
                self._file.seek(own[0] * self._entry.itemsize)
                content = self._file.read((own[-1] - own[0]) * self._entry.itemsize)
            counts = np.diff(own)
            places = np.repeat(following - own[:-1], counts) + np.arange(own[0], own[-1])
            entries.view(f"V{self._entry.itemsize}")[places] = np.frombuffer(
                content, f"V{self._entry.itemsize}"
            )
            following += counts
        return entries["value"].copy(), entries["row"].copy(), pointers
