"""Read an AnnData file, whose matrix stays as it is stored, sparse or dense."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import polars as pl
from scipy import sparse

from fastroc._app.names import find, numbered, tidy
from fastroc._errors import InputError

from .formats import tenx_output
from .reading import Reading
from .source import check_size
from .table import Table

# A larger matrix is left in its file.
_MOST_LOADED = 2**28
_PIECE = 2**23
CELL = "(cell)"


@dataclass(frozen=True)
class MatrixScores:
    """`data` is an AnnData object, whose matrix may be in memory or in an open file."""

    data: Any
    names: list[str]

    def check(self, names: list[str], needed: pl.Series | None) -> None:
        """The matrix holds only numbers, and the analyses name any that are missing."""

    def remarks(self, names: list[str]) -> list[str]:
        return []

    def of_rows(self, numbers: range | pl.Series) -> "MatrixScores":
        """Some rows, numbered from 1, which are brought into memory."""
        if len(numbers) == self.data.n_obs:
            return self
        matrix, kept = self.data.X, np.zeros(self.data.n_obs, bool)
        kept[np.asarray(numbers) - 1] = True
        if self._is_by_columns:
            chosen = sparse.hstack([matrix[:, columns][kept] for columns in self._runs()])
        else:
            chosen = _stacked([matrix[rows][kept[rows]] for rows in self._runs()])
        return MatrixScores(
            anndata.AnnData(chosen, self.data.obs[kept], self.data.var, self.data.uns), self.names
        )

    def subset(self, names: list[str]) -> Any:
        if names == self.names:
            return self.data
        matrix, wanted = self.data.X, self.data.var_names.get_indexer(names)
        if self._is_by_columns:
            chosen = matrix[:, wanted]
        else:
            chosen = _stacked([matrix[rows][:, wanted] for rows in self._runs()])
        return anndata.AnnData(chosen, self.data.obs, self.data.var.iloc[wanted], self.data.uns)

    def column(self, name: str) -> Any:
        values = self.subset([name]).X[:]
        return np.asarray(values.toarray() if hasattr(values, "toarray") else values).ravel()

    def pieces(self, names: list[str]) -> Iterator[tuple[Any, Any]]:
        for run in self._runs():
            rows = slice(None) if self._is_by_columns else run
            part, sums = (
                self.data.X[:, run] if self._is_by_columns else self.data.X[run],
                np.zeros(self.data.n_obs),
            )
            part = part.astype(np.float64)
            values = np.nan_to_num(part if isinstance(part, np.ndarray) else part.data, copy=False)
            sums[rows] = np.ravel(part.sum(axis=1))
            yield values, sums

    @property
    def _is_by_columns(self) -> bool:
        return getattr(self.data.X, "format", None) == "csc"

    def _runs(self) -> Iterator[slice]:
        """Rows, or else columns, that hold about as many values as can be taken at once."""
        matrix, size = self.data.X, self.data.shape[self._is_by_columns]
        stored = matrix.group["data"].size if hasattr(matrix, "group") else matrix.size
        step = max(1, _PIECE * size // max(stored, 1))
        return (slice(first, min(first + step, size)) for first in range(0, size, step))


def _stacked(parts: list[Any]) -> Any:
    return np.vstack(parts) if isinstance(parts[0], np.ndarray) else sparse.vstack(parts)


def read_h5ad(source: bytes | Path, reading: Reading) -> tuple[Table, MatrixScores, list[str]]:
    layer = reading.layer
    try:
        with warnings.catch_warnings(action="ignore"):
            # The file closes once nothing refers to its matrix.
            file = h5py.File(io.BytesIO(source) if isinstance(source, bytes) else source)
            _check_contents(file, reading.max_bytes)
            if "obs" not in file and any(
                "barcodes" in each for each in file.values() if isinstance(each, h5py.Group)
            ):
                raise tenx_output(
                    "read_10x_h5", source.as_posix() if isinstance(source, Path) else "the file"
                )
            key = _matrix_key(file, layer)
            obs, var = (
                anndata.io.read_elem(file[each])
                for each in ("obs", "raw/var" if key == "raw/X" else "var")
            )
            names, remarks = numbered(tidy(str(name)) for name in var.index)
            n_raw = (
                len(anndata.io.read_elem(file["raw/var"]))
                if layer is None and "raw/var" in file
                else 0
            )
            if n_raw > len(names):
                remarks.append(
                    f"X holds {len(names):,} genes and .raw {n_raw:,}; "
                    f"{reading.name('layer')} raw reads those."
                )
            uns = {"log1p": anndata.io.read_elem(file["uns/log1p"])} if "uns/log1p" in file else {}
            data = anndata.AnnData(_read_matrix(file[key]), obs[[]], var[[]].set_axis(names), uns)
    except ValueError:
        raise
    except Exception as error:  # h5py and anndata share no narrower class.
        raise ValueError(f"the file is not a readable .h5ad: {error}") from None
    ids = {CELL: _series(obs.index)} if reading.samples is not None else {}
    frame = pl.DataFrame(ids | {tidy(name): _series(column) for name, column in obs.items()})
    table = Table(frame, range(1, len(obs) + 1), [f"AnnData, matrix {key}"])
    return table, MatrixScores(data, names), remarks


def _matrix_key(file: Any, layer: str | None) -> str:
    keys = {"raw": "raw/X"} if "raw/X" in file else {}
    keys |= {name: f"layers/{name}" for name in file.get("layers", ())}
    if layer is None and "X" not in file:
        raise InputError(None, "the file has no matrix X", "name a layer with {layer}")
    return "X" if layer is None else keys[find(layer, keys, "layer")]


def _read_matrix(stored: Any) -> Any:
    is_dense = isinstance(stored, h5py.Dataset)
    if (stored.nbytes if is_dense else 2 * stored["data"].nbytes) > _MOST_LOADED:
        return stored if is_dense else anndata.io.sparse_dataset(stored)
    matrix = anndata.io.read_elem(stored)
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix


def _series(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    return pl.Series(
        column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String
    )


def _check_contents(file: Any, max_bytes: int | None) -> None:
    """Refuse what would read other files or unpack to too much, before reading any of it."""
    elsewhere = ValueError("the .h5ad file links to data elsewhere; save it as one whole file")
    names: list[bytes] = []
    file.id.links.visit(names.append)
    if any(file.id.links.get_info(name).type != h5py.h5l.TYPE_HARD for name in names):
        raise elsewhere
    arrays = [item for name in names if isinstance(item := file[name], h5py.Dataset)]
    if any(array.external or array.is_virtual for array in arrays):
        raise elsewhere
    check_size(sum((array.size or 0) * array.dtype.itemsize for array in arrays), max_bytes)
