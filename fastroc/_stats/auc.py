"""The area under the ROC curve, whole or in part."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import each_block, start_threads
from fastroc._engine.small import small_curve
from fastroc._engine.sorted_block import SortedBlock
from fastroc._input.options import (
    Data,
    Direction,
    Keywords,
    Labels,
    NanPolicy,
    StrataWeights,
    Watch,
    shared_options,
)
from fastroc._input.reading import read_study
from fastroc._input.statistic import FULL_AREA, Range, Scale, read_area
from fastroc._input.study import Study
from fastroc._kernels.curves import partial_area, whole_area
from fastroc._kernels.jit import Array


@documented
def auc(
    y: Data,
    x: Data,
    /,
    *,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    donor: Data = None,
    strata: Data = None,
    strata_weights: StrataWeights = None,
    covariates: Data = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Any:
    """The area under the ROC curve, in which a tied pair counts one half.

    With `nan_policy="omit"`, each marker drops its own missing scores.

    Parameters
    ----------
    x : array-like
        Each subject's score, or samples × markers scores.

    Returns
    -------
    float or ndarray
        The area of one marker, or of each column.

    Examples
    --------
    {study}
    >>> fastroc.auc(y, X).round(2)
    array([0.83, 0.75, 0.56])
    >>> round(fastroc.auc(y, X[:, 0], fpr_range=(0, 0.2), scale="mcclish"), 2)
    0.74
    """
    area = read_area(fpr_range, tpr_range, scale)
    plain = neg_label is layer is frequency is progress is cluster is None
    plain = plain and strata is strata_weights is covariates is donor is total_counts is None
    curve = plain and small_curve(y, x, sample_weight, pos_label, direction, nan_policy, workers)
    if not curve:
        options = shared_options(locals())
        return each_marker(y, x, options, lambda block: area.scaled(block.read(area)[:, 0]))
    tp, fp = curve
    if area is FULL_AREA:
        return whole_area(tp, fp)
    return area.scaled(partial_area(tp, fp, tp.item(-1), fp.item(-1), *area.range, area.by_cases))


def each_marker(
    y: Data, x: Data, options: Keywords, measure: Callable[[SortedBlock], Array]
) -> Any:
    """A measure of one marker as a float, or of each column as an array."""
    study = read_study(y, x, options, "x")
    if study.markers.is_vector:
        study = study.complete_rows()
    values = np.concatenate(list(each_block(study, start_threads(study), measure)))
    return float(values[0]) if study.markers.is_vector else values


def unadjusted(study: Study, signs: Array | None = None) -> dict[str, Any]:
    """For a study that is adjusted, the `unadjusted_auc` of each marker."""
    if not study.cohort.is_adjusted:
        return {}
    bare = replace(
        study, cohort=study.cohort.unadjusted, signs=study.signs if signs is None else signs
    )
    blocks = each_block(bare, start_threads(bare), lambda block: block.read(FULL_AREA)[:, 0])
    return {"unadjusted_auc": np.concatenate(list(blocks))}


def unadjusted_one(study: Study) -> dict[str, Any]:
    return {name: float(values[0]) for name, values in unadjusted(study).items()}
