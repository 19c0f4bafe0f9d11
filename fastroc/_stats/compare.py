"""Compare markers that were measured on the same subjects."""

from collections.abc import Hashable
from typing import Unpack

import numpy as np

from .._engine.blocks import start_threads
from .._engine.deviations import all_deviations
from .._input.options import Alternative, Data, Options, Seed
from .._input.statistic import Range, Scale, StatisticName, read_statistic
from .._input.study import read_study
from .comparison import Adjustment, Comparison, Method, read_plan
from .contrasts import Estimates
from .result import describe


def compare(
    y: Data,
    X: Data,
    /,
    statistic: StatisticName = "auc",
    *,
    at: float | None = None,
    fpr_range: Range = None,
    tpr_range: Range = None,
    scale: Scale = "raw",
    method: Method = "auto",
    reference: Hashable = None,
    margin: float = 0,
    adjust: Adjustment = "holm",
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    rng: Seed = None,
    **options: Unpack[Options],
) -> Comparison:
    """Compare the columns of samples × markers `X`: every pair, or each against a `reference`.

    For the AUC, "auto" refers DeLong's covariance to t and F distributions, which hold their size
    in small classes; "delong" gives pROC's z and χ². Partial areas and points are compared by
    "bootstrap". "venkatraman" tests whole curves by permutation.

    A difference is first - second. With `margin=d, alternative="greater"` the null is that the
    difference is at most -d, a test of non-inferiority. Intervals are not adjusted.
    """
    wanted = read_statistic(statistic, fpr_range, tpr_range, scale, at)
    study = read_study(y, X, options)
    plan = read_plan(
        "X",
        study.markers.names,
        wanted,
        method,
        reference,
        margin,
        adjust,
        n_resamples,
        confidence_level,
        alternative,
    )
    study = study.complete_rows()
    threads = start_threads(study)
    deviations = all_deviations(study, threads)
    sizes = np.full(len(deviations.auc), deviations.sizes.min())
    errors = deviations.values, deviations.strata, deviations.df[0]
    estimates = Estimates(wanted, deviations.auc, sizes, errors, plan.second[-1], threads)
    fields = plan.test(estimates, np.inf if plan.method == "delong" else None)
    return Comparison(**describe(study, plan.describe("Paired")), **fields)
