"""Smooth ROC curves."""

import math
from typing import Any, Literal

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import sort_markers
from fastroc._errors import InputError
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    Watch,
    choice,
    generator,
    number,
    resamples,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._input.statistic import Range, Scale, read_area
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


@documented
@record
class Smooth(Result, Table):
    """A smooth curve, its area, and the cut-off at which its Youden index is greatest.

    Unless `status` is "ok", the estimates and `tpr` are NaN. The cut-off alone is NaN if the curve
    never rises above the diagonal.

    Attributes
    ----------
    model, bandwidth
        The model, and a kernel's bandwidth.
    sensitivity, specificity : float
        The smooth curve's rates at the threshold.
    a, b, se_a, se_b : float
        A binormal curve is TPR = Φ(a + b Φ⁻¹(FPR)).
    loglik : float
        The rank fit's log likelihood.
    crossing_fpr : float
        Where a binormal curve crosses the diagonal, unless b is 1.
    normality_pvalue, normality_holds
        A test of the model, and whether its p is at least 0.05. None if the data allow no test.
    power : float
        That of a Box-Cox transform.

    Examples
    --------
    {study}
    >>> fastroc.smooth(y, X[:, 0], "normal").normality_holds
    True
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


@documented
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
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Smooth:
    """Fit a smooth ROC curve to one marker.

    Parameters
    ----------
    model : {"semiparametric", "normal", "kernel", "hull"}
        The first takes some increasing function of the scores to be normal in both classes, and the
        second the scores themselves. The others assume no form, and resample their cut-off.
    transform : {"log", "sqrt", "box-cox"}, optional
        What makes the scores normal, for "normal".
    bandwidth : float, optional
        The kernel's, by default Silverman's.

    Returns
    -------
    Smooth
        The curve, its area and its cut-off, with intervals.

    Examples
    --------
    {study}
    >>> round(fastroc.smooth(y, X[:, 0]).auc, 2)
    0.83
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
            raise InputError(
                name,
                f"does not apply to the {model} model",
                "leave it out, or set {model} to {owner!r}",
                owner=owner,
            )
