"""Read an AnnData file, whose matrix stays as it is stored, sparse or dense."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

import anndata
import h5py
import numpy as np
import polars as pl

from fastroc._app.names import find, refuse_duplicates, tidy
from fastroc._errors import InputError

from .source import check_size
from .table import Table


@dataclass(frozen=True)
class MatrixScores:
    data: Any
    names: list[str]

    def check(self, names: list[str], needed: pl.Series | None) -> None:
        """The matrix holds only numbers, and the analyses name any that are missing."""

    def subset(self, names: list[str]) -> Any:
        return self.data if names == self.names else self.data[:, names].copy()

    def column(self, name: str) -> Any:
        values = self.data[:, name].X
        return np.asarray(values.toarray() if hasattr(values, "toarray") else values).ravel()


def read_h5ad(
    content: bytes, layer: str | None, max_bytes: int | None
) -> tuple[Table, MatrixScores]:
    try:
        with h5py.File(io.BytesIO(content)) as file, warnings.catch_warnings(action="ignore"):
            _check_contents(file, max_bytes)
            if layer is not None:
                layer = "layers/" + find(layer, list(file.get("layers", ())), "layer")
            elif "X" not in file:
                raise InputError(None, "the file has no matrix X", "name a layer with {layer}")
            obs, var, matrix = (
                anndata.io.read_elem(file[key]) for key in ("obs", "var", layer or "X")
            )
            names = [tidy(str(name)) for name in var.index]
            refuse_duplicates(names, "marker names")
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            data = anndata.AnnData(matrix, obs[[]], var[[]].set_axis(names))
    except ValueError:
        raise
    except Exception as error:  # h5py and anndata share no narrower class.
        raise ValueError(f"the file is not a readable .h5ad: {error}") from None
    frame = pl.DataFrame({tidy(name): _series(column) for name, column in obs.items()})
    notes = [f"AnnData, matrix {layer or 'X'}"]
    return Table(frame, range(1, len(obs) + 1), notes), MatrixScores(data, names)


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
