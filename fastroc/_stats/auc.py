"""The area under the ROC curve, whole or in part."""

from typing import Any, Unpack

import numpy as np

from .._engine.blocks import gather_fields, start_threads
from .._engine.small import small_auc
from .._input.options import Data, Options
from .._input.statistic import Range, Scale, read_statistic
from .._input.study import read_study


def auc(
    y: Data,
    x: Data,
    /,
    *,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    **options: Unpack[Options],
) -> Any:
    """The area under the ROC curve: a float for one marker, or an array for samples × markers.

    A tied pair counts one half. `fpr_range=(low, high)` gives the area under sensitivity between
    two false positive rates, and `tpr_range` the area under specificity between two sensitivities.
    A partial area's `scale` is "raw", "mcclish" (0.5 for chance, 1 for perfect) or "mean" (over
    the range's width). With `nan_policy="omit"`, each marker drops its own missing scores.
    """
    if fpr_range is None and tpr_range is None and scale == "raw" and not options:
        area = small_auc(y, x)
        if area is not None:
            return area
    statistic = read_statistic("auc", fpr_range, tpr_range, scale)
    study = read_study(y, x, options, "x")
    if study.markers.is_vector:
        study = study.complete_rows()
    fields = gather_fields(
        study, start_threads(study), lambda block: {"area": block.estimate(statistic)}
    )
    areas = np.asarray(statistic.scaled(fields["area"][:, 0]))
    return float(areas[0]) if study.markers.is_vector else areas
