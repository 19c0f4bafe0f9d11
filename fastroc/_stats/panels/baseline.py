"""Known predictors as numbers, coded alike in every cohort."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastroc._errors import InputError
from fastroc._input.columns import Column
from fastroc._input.covariates import MAX_COLUMNS
from fastroc._input.options import listing
from fastroc._input.study import missing_values
from fastroc._kernels.jit import Array

# Each column's categories, or None for numbers. Plain data, since stored results hold it.
Coding = dict[str, list[Any] | None]


def coding_of(columns: Mapping[str, Column]) -> Coding:
    coding: Coding = {}
    for name, column in columns.items():
        present = None if (absent := column.absent()) is None else np.flatnonzero(~absent)
        coding[name] = levels = None if column.is_numeric else column.coded(present)[1].tolist()
        if levels and len(levels) > min(MAX_COLUMNS, len(column.values) / 2):
            finding = f"has {len(levels):,} categories in {name}, such as {levels[-1]!r}"
            raise InputError(
                "baseline", finding, "if they are numbers, mend the cells that are not"
            )
    return coding


def term_names(coding: Coding) -> list[str]:
    names = [(name.strip("'"), levels) for name, levels in coding.items()]
    return [
        name + suffix
        for name, levels in names
        for suffix in ([""] if levels is None else [f" = {each}" for each in levels[1:]])
    ]


def encoded(columns: Mapping[str, Column], coding: Coding, n_rows: int) -> Array:
    """Rows × terms, with NaN where a value is missing."""
    terms = [np.empty((n_rows, 0))]
    for name, levels in coding.items():
        if name not in columns or len(columns[name].values) != n_rows:
            remedy = "pass the columns {names}, with a value for each of the {size:,} rows"
            raise InputError(
                "baseline",
                f"lacks {name}, or some of its rows",
                remedy,
                names=", ".join(coding),
                size=n_rows,
            )
        column, values = (
            columns[name],
            np.full((n_rows, 1 if levels is None else len(levels) - 1), np.nan),
        )
        present = (
            np.arange(n_rows) if (absent := column.absent()) is None else np.flatnonzero(~absent)
        )
        codes, found = column.coded(present)
        unknown = (
            [each for each in found if each not in levels]
            if levels
            else found[: 1 - column.is_numeric]
        )
        if len(unknown) or (levels is None and np.isinf(found.astype(float)).any()):
            raise InputError(
                "baseline",
                f"holds {listing(unknown) or 'infinity'} in {name}",
                "pass {known}",
                known=listing(levels) if levels else "finite numbers",
            )
        values[present] = (
            found[:, None] if levels is None else found[:, None] == np.array(levels[1:], object)
        )[codes]
        terms.append(values)
    return np.hstack(terms)


def refuse_missing(values: Array, name: str, rows: Array | None = None) -> None:
    if len(missing := np.flatnonzero(np.isnan(values).any(axis=1))):
        raise missing_values(
            name, len(missing), f"row {missing[0] if rows is None else rows[missing[0]]}"
        )
