"""The area under the precision-recall curve, as a step function."""

from typing import Any

from fastroc._docs import documented
from fastroc._engine.curves import Curves
from fastroc._engine.small import small_curve
from fastroc._input.options import Data, Direction, Labels, NanPolicy, Watch, shared_options
from fastroc._kernels.curves import summed_precision

from .auc import each_marker


@documented
def average_precision(
    y: Data,
    x: Data,
    /,
    *,
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Any:
    """Precision averaged over the cases, as in scikit-learn.

    Parameters
    ----------
    x : array-like
        Each subject's score, or samples × markers scores.

    Returns
    -------
    float or ndarray
        That of one marker, or of each column.

    Examples
    --------
    {study}
    >>> fastroc.average_precision(y, X).round(2)
    array([0.79, 0.64, 0.46])
    """
    plain = neg_label is layer is frequency is progress is cluster is None
    curve = plain and small_curve(y, x, sample_weight, pos_label, direction, nan_policy, workers)
    if curve:
        return summed_precision(*curve) / curve[0].item(-1)
    options = shared_options(locals())
    return each_marker(y, x, options, lambda block: block.measure(Curves.average_precisions))
