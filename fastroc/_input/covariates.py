"""Covariates as columns of numbers, and their regression among the controls."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array
from fastroc._kernels.regression import residualise

from .columns import Column, as_array, frame_columns, frame_names, is_frame, read_column
from .options import Data, check_size

MAX_COLUMNS = 500


def read_covariates(
    data: Data, workers: int | None, argument: str = "covariates"
) -> dict[str, Column]:
    """The columns of a vector, matrix, frame or dict, by the names that messages use."""
    if is_frame(data):
        items = [(name, frame_columns(data, at)) for at, name in enumerate(frame_names(data))]
    elif isinstance(data, Mapping):
        items = list(data.items())
    else:
        data = as_array(data, argument) if isinstance(data, list | tuple) else data
        items = [(getattr(data, "name", None) or 0, data)]
        if len(getattr(data, "shape", ())) == 2:
            items = [(at, data[:, at]) for at in range(min(data.shape[1], MAX_COLUMNS + 1))]
    if not 0 < len(items) <= MAX_COLUMNS:
        raise InputError(
            argument, f"must have 1 to {MAX_COLUMNS} columns", "pass a row for each subject"
        )
    names = [repr(str(name)) if isinstance(name, str) else f"column {name}" for name, _ in items]
    return {
        f"{name} (column {at})" if name in names[:at] else name: read_column(
            values, argument, workers
        )
        for at, (name, (_, values)) in enumerate(zip(names, items, strict=True))
    }


def design_matrix(columns: dict[str, Column], rows: Array | None) -> tuple[Array, tuple[str, ...]]:
    """Rows × terms numbers, and the terms' names. Text and categories become indicators."""
    terms: dict[str, Array] = {}
    for name, column in columns.items():
        values = column.values if rows is None else column.values[rows]
        if not column.is_numeric:
            codes, levels = column.coded(rows)
            if len(terms) + len(levels) > MAX_COLUMNS or 2 * len(levels) > len(codes):
                raise InputError(
                    "covariates",
                    f"has {len(levels):,} categories in {name}, such as {levels[-1]!r}",
                    "if they are numbers, mend the cells that are not; batches go in {strata}",
                )
            check_size(len(codes) * (len(terms) + len(levels)), "the covariates", "pass fewer")
            # A lone category is kept, to be refused as the constant that it is.
            kept = range(len(levels) > 1, len(levels))
            terms |= {f"{name} = {levels[code]!r}": codes == code for code in kept}
            continue
        terms[name] = (values if column.levels is None else column.levels[values]).astype(float)
        if not np.isfinite(terms[name]).all():
            raise InputError("covariates", f"has an infinite value in {name}", "pass finite ones")
    return np.array(list(terms.values()), np.float64).T, tuple(terms)


@dataclass(frozen=True)
class Regression:
    """Janes and Pepe's (2008) linear model, with an intercept for each of the `strata`."""

    centred: Array
    projection: Array
    shares: Array
    strata: Array

    @classmethod
    def fit(
        cls,
        matrix: Array,
        names: tuple[str, ...],
        weights: Array,
        strata: Array | None,
        is_strict: bool,
    ) -> "Regression":
        """Cases have no `weights`. Unless `is_strict`, a term that says nothing new is dropped."""
        if strata is None or np.bincount(strata, weights > 0).max() < 2:
            # Matched pairs leave no controls to compare within a stratum.
            strata = np.zeros(len(matrix), np.intp)
        shares = weights / np.bincount(strata, weights)[strata]
        matrix = matrix - matrix[0]
        scales = np.abs(matrix).max(axis=0)
        means = np.array([np.bincount(strata, shares * column) for column in matrix.T]).T
        centred = (matrix - means[strata]) / np.where(scales > 0, scales, 1)
        weights = weights / weights.sum()
        kept: list[int] = []
        basis = np.empty((len(matrix), 0))
        for index, column in enumerate(centred.T):
            for _ in range(2):
                column = column - basis @ (weights * column @ basis)
            if (norm := np.sqrt(weights @ column**2)) > 1e-9:
                kept, basis = [*kept, index], np.column_stack([basis, column / norm])
            elif is_strict or np.abs(column).max() > 1e-6:
                raise InputError(
                    "covariates",
                    f"are collinear among the controls: {names[index]} is constant there, or "
                    "follows from the strata and the columns before it",
                    "leave it out",
                )
        if np.count_nonzero(weights) <= len(kept) + len(means):
            raise InputError("covariates", "leave no controls to spare for the fit", "pass fewer")
        centred, weighted = np.ascontiguousarray(centred[:, kept]), basis * weights[:, None]
        projection = np.linalg.solve(weighted.T @ centred, weighted.T).T
        return cls(centred, np.ascontiguousarray(projection), shares, strata)

    def residualise(self, values: Array) -> Array:
        """Overwrite rows × markers floats."""
        means = np.zeros((self.strata.max() + 1, values.shape[1]))
        work = np.zeros((self.centred.shape[1] + 1, values.shape[1]))
        # A constant marker is then exactly zero.
        values -= values[self.shares.argmax()].copy()
        residualise(values, self.centred, self.projection, self.shares, self.strata, means, work)
        return values
