"""Smooth ROC curves."""

import math
from typing import Any, Literal

import numpy as np

from fastroc._engine.blocks import sort_markers
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    choice,
    generator,
    number,
    resamples,
    shared_options,
)
from fastroc._input.statistic import Range, Scale, read_area
from fastroc._input.study import read_marker
from fastroc._kernels.jit import Array
from fastroc._stats.auc_ci import TOO_FEW
from fastroc._stats.result import OK, Result, Table, describe, record

from .hull import fit_hull
from .kernel import fit_kernel
from .model_free import Resampling
from .normal import fit_normal
from .ranks import fit_ranks
from .sample import Fields, NoFit, Sample

_METHODS = {
    "semiparametric": "Binormal curve by maximum likelihood from ranks",
    "normal": "Binormal curve from means and SDs",
    "kernel": "Gaussian kernel curve",
    "hull": "Convex hull of the empirical curve",
}
_BINORMAL = ["a", "b", "se_a", "se_b", "crossing_fpr", "normality_pvalue"]
_OWN_FIELDS = {"semiparametric": [*_BINORMAL, "loglik"], "normal": _BINORMAL}
_CUTOFF = ["threshold", "threshold_low", "threshold_high", "sensitivity", "specificity"]
_PARTIAL = ["partial_auc", "partial_low", "partial_high"]


@record
class Smooth(Result, Table):
    """A smooth curve, its area, and the cut-off at which its Youden index is greatest.

    Unless `status` is "ok", the estimates and `tpr` are NaN. The cut-off alone is NaN if the curve
    never rises above the diagonal. Binormal curves are TPR = Φ(a + b Φ⁻¹(FPR)), and cross the
    diagonal at `crossing_fpr` unless b is 1. `normality_holds` if `normality_pvalue` is at least
    0.05, and is None where the data allow no test. `power` is that of a Box-Cox transform.
    """

    model: str
    fpr: Array
    tpr: Array
    auc: float
    se: float
    low: float
    high: float
    partial_auc: float | None = None
    partial_low: float | None = None
    partial_high: float | None = None
    threshold: Any
    threshold_low: Any
    threshold_high: Any
    sensitivity: float
    specificity: float
    a: float | None = None
    b: float | None = None
    se_a: float | None = None
    se_b: float | None = None
    loglik: float | None = None
    crossing_fpr: float | None = None
    normality_pvalue: float | None = None
    normality_holds: bool | None = None
    power: float | None = None
    bandwidth: float | None = None
    status: str
    confidence_level: float


def smooth(
    y: Data,
    x: Data,
    /,
    model: Literal["semiparametric", "normal", "kernel", "hull"] = "semiparametric",
    *,
    transform: Literal["log", "sqrt", "box-cox"] | None = None,
    bandwidth: float | None = None,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    n_resamples: int = 500,
    confidence_level: float = 0.95,
    rng: Seed = None,
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Smooth:
    """Fit a smooth ROC curve to one marker.

    "semiparametric" takes some increasing function of the scores to be normal in both classes, and
    "normal" takes the scores or their `transform` to be. "kernel" and "hull" assume no form, and
    use `n_resamples` and `rng` for the limits of their cut-off.
    """
    options = shared_options(locals())
    _check_model(model, transform, bandwidth)
    width = None if bandwidth is None else number("bandwidth", bandwidth, 1e-300, 1e300)
    area = read_area(fpr_range, tpr_range, scale)
    confidence = Confidence.read(confidence_level)
    resampling = Resampling(resamples("n_resamples", n_resamples), generator(rng))
    study = read_marker(y, x, options)
    sample = Sample(sort_markers(study), area, confidence)
    fits = {
        "semiparametric": lambda: fit_ranks(sample),
        "normal": lambda: fit_normal(sample, transform),
        "kernel": lambda: fit_kernel(sample, width, resampling),
        "hull": lambda: fit_hull(sample, resampling),
    }
    names = ["auc", "se", "low", "high", *_CUTOFF, *_OWN_FIELDS.get(model, [])]
    fields: Fields = dict.fromkeys(names, math.nan)
    try:
        if sample.sizes.min() < 2 - 1e-9:
            raise NoFit(TOO_FEW)
        detail, fitted = sample.block.run(fits[model])
        fields |= fitted | {"status": OK}
    except NoFit as reason:
        detail = ""
        fields |= {"fpr": np.array([0.0, 1.0]), "tpr": np.full(2, np.nan), "status": str(reason)}
    if fpr_range is not None or tpr_range is not None:
        raw = fields.pop("partial", [fields["auc"], fields["low"], fields["high"]])
        fields |= dict(zip(_PARTIAL, area.scaled(raw).tolist(), strict=True))
    areas = "AUC" if area.is_full_area else f"AUC and {area}"
    source = "by the delta method" if model in _OWN_FIELDS else "from the empirical curve"
    return Smooth(
        **describe(study, f"{_METHODS[model]}{detail}; {areas} with {confidence} {source}"),
        **fields,
        model=model,
        confidence_level=confidence.level,
    )


def _check_model(model: str, transform: object, bandwidth: object) -> None:
    choice("model", model, _METHODS)
    if transform is not None:
        choice("transform", transform, ("log", "sqrt", "box-cox"))
    for name, value, owner in (
        ("transform", transform, "normal"),
        ("bandwidth", bandwidth, "kernel"),
    ):
        if value is not None and model != owner:
            raise ValueError(
                f"`{name}` does not apply to model={model!r}; leave it out, or set model={owner!r}"
            )
