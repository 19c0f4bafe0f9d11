"""The covariance of several markers' AUCs on the same subjects."""

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._engine.covariance import products
from fastroc._engine.designs import design_of
from fastroc._engine.influences import auc_influences
from fastroc._input.options import (
    Data,
    Direction,
    Labels,
    NanPolicy,
    StrataWeights,
    Watch,
    check_size,
    shared_options,
)
from fastroc._input.reading import read_study
from fastroc._kernels.jit import Array
from fastroc._stats.auc import unadjusted
from fastroc._stats.auc_ci import TOO_FEW
from fastroc._stats.result import OK, Result, Table, describe, record


@documented
@record
class Delong(Result, Table):
    """The result of `delong`.

    Attributes
    ----------
    se : ndarray
        The standard errors.
    covariance : ndarray
        Markers × markers.
    case_covariance : ndarray
        The part of it that is due to the cases, unless there are clusters, strata or covariates.

    Examples
    --------
    {study}
    >>> fastroc.delong(y, X).covariance.shape
    (3, 3)
    """

    _not_columns = ("covariance", "case_covariance")

    marker: Array
    auc: Array
    se: Array
    covariance: Array
    case_covariance: Array | None
    status: str
    unadjusted_auc: Array | None = None


@documented
def delong(
    y: Data,
    X: Data,
    /,
    *,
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
) -> Delong:
    """The AUCs of several markers and their covariance, by DeLong's method.

    Returns
    -------
    Delong
        The AUCs and the covariance matrix.

    Examples
    --------
    {study}
    >>> fastroc.delong(y, X).se.round(3)
    array([0.03 , 0.035, 0.042])
    """
    options = shared_options(locals())
    study = read_study(y, X, options)
    check_size(3 * len(study.markers) ** 2, "the covariance", "pass fewer markers, or use `screen`")
    study = study.complete_rows()
    threads = start_threads(study)
    influences = auc_influences(study, design_of(study.cohort), threads).as_reported()
    parts = products(influences.values, influences.parts, threads)
    covariance = threads.run(lambda: parts.sum(axis=0), parts.size)
    return Delong(
        **describe(study, "AUCs with DeLong's covariance"),
        **unadjusted(study),
        marker=study.markers.names,
        auc=influences.estimate,
        se=np.sqrt(np.diag(covariance)),
        covariance=covariance,
        case_covariance=parts[0] if len(parts) == 2 and not study.cohort.is_adjusted else None,
        status=TOO_FEW if np.isnan(covariance[0, 0]) else OK,
    )
