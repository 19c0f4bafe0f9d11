"""The area under the precision-recall curve, as a step function."""

from typing import Any, Unpack

from fastroc._engine.curves import Curves
from fastroc._engine.small import small_curve
from fastroc._input.options import Data, Options
from fastroc._kernels.curves import summed_precision

from .auc import each_marker


def average_precision(y: Data, x: Data, /, **options: Unpack[Options]) -> Any:
    """Precision averaged over the cases, as in scikit-learn: a float, or one for each marker."""
    if (curve := small_curve(y, x, options)) is not None:
        return summed_precision(*curve) / curve[0].item(-1)
    return each_marker(y, x, options, lambda block: block.measure(Curves.average_precisions))
