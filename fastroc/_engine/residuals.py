"""Scores less their fit on the covariates."""

from collections.abc import Iterator

import numpy as np

from fastroc._errors import InputError
from fastroc._input.cohort import Cohort
from fastroc._input.scores import Block
from fastroc._input.study import Study
from fastroc._kernels.jit import Array


def residuals(study: Study, scores: Block) -> Array:
    """Analysed rows × markers. A marker with missing scores has its own fit, or else is all NaN."""
    cohort, dense = study.cohort, scores.dense(study.cohort.n_rows)
    values = _floats(dense, cohort)
    is_finite = np.isfinite(values.sum())
    if scores.levels or (not is_finite and np.isinf(values).any()):
        raise InputError(
            study.name,
            "holds infinite scores, categories or huge integers, which cannot be regressed",
            "pass finite numbers, or use {strata} in place of {covariates}",
        )
    cohort.regression.residualise(values)
    if is_finite:
        return values
    study.found_missing()
    for markers, own in incomplete(cohort, scores):
        by_row = np.full((cohort.n_rows, len(markers)), np.nan)
        if own is not None:
            by_row[slice(None) if own.rows is None else own.rows] = own.regression.residualise(
                _floats(dense[:, markers], own)
            )
        values[:, markers] = _floats(by_row, cohort)
    return values


def _floats(values: Array, cohort: Cohort) -> Array:
    if cohort.rows is None:
        return np.array(values, np.float64, order="C")
    return np.ascontiguousarray(values[cohort.rows], np.float64)


def incomplete(cohort: Cohort, scores: Block) -> Iterator[tuple[Array, Cohort | None]]:
    """The markers that miss the same rows, with the cohort of the rest if it can be analysed."""
    rows, markers = scores.missing()
    order = np.argsort(markers, kind="stable")
    found, starts = np.unique(markers[order], return_index=True)
    patterns: dict[bytes, list[int]] = {}
    for marker, own in zip(found, np.split(rows[order], starts)[1:], strict=True):
        patterns.setdefault(own.tobytes(), []).append(marker)
    for pattern, alike in patterns.items():
        present = np.ones(cohort.n_rows, bool)
        present[np.frombuffer(pattern, rows.dtype)] = False
        try:
            yield np.array(alike), cohort.among(present)
        except InputError:
            yield np.array(alike), None
