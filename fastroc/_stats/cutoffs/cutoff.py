"""Choose a threshold for one marker."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import sort_markers
from fastroc._engine.designs import design_of
from fastroc._engine.sorted_block import SortedBlock
from fastroc._errors import InputError
from fastroc._input.options import (
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    Watch,
    plain,
    resamples,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._kernels.jit import Array
from fastroc._stats.bootstrap_limits import percentile_points
from fastroc._stats.result import record

from .counts import Counts
from .criteria import chi_squared
from .evaluate import Evaluation, ProportionMethod, evaluation_fields
from .rule import Costs, CriterionName, Rule, read_rule
from .search import resampled_cutoffs


@documented
@record
class Cutoff(Evaluation):
    """The result of `cutoff`. Its measures are apparent ones, and so optimistic.

    Attributes
    ----------
    criterion : str
        The criterion's name.
    ties : ndarray
        Every optimal threshold, ascending. `threshold` is the most sensitive of them.
    pvalue : float
        For the criterion "chi_squared". It allows for the search.
    out_of_bag_sensitivity, out_of_bag_specificity : float
        The rates among subjects whom a resample left out, which are not optimistic.

    Examples
    --------
    {study}
    >>> result = fastroc.cutoff(y, X[:, 0], n_resamples=500, rng=1)
    >>> result.out_of_bag_sensitivity < result.sensitivity.estimate
    True
    """

    _not_columns = ("ties",)

    criterion: str
    ties: Array
    pvalue: float | None = None
    threshold_low: Any = None
    threshold_high: Any = None
    out_of_bag_sensitivity: float | None = None
    out_of_bag_specificity: float | None = None
    n_resamples: int | None = None
    n_dropped: int | None = None


@documented
def cutoff(
    y: Data,
    x: Data,
    /,
    criterion: CriterionName = "youden",
    *,
    n_resamples: int = 0,
    ci_method: ProportionMethod = "auto",
    confidence_level: float = 0.95,
    rng: Seed = None,
    prevalence: float | None = None,
    costs: Costs = None,
    target: float | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    min_ppv: float | None = None,
    min_npv: float | None = None,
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
) -> Cutoff:
    """The observed score that is best by a criterion, with the 2 × 2 table that it gives.

    If no threshold meets the constraints, the error gives the nearest.

    Parameters
    ----------
    criterion : str or callable
        A name such as "youden" or "cost", or a function of the arrays (tp, fp, tn, fn) to maximise.
    ci_method : {"auto", "wilson", "clopper-pearson"}
        As in `evaluate`.

    Returns
    -------
    Cutoff
        The threshold and its measures.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.cutoff([0, 0, 1, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6, 7]).threshold
    5.0
    """
    options = shared_options(locals())
    rule = read_rule("" if criterion is None else criterion, "criterion", locals())
    assert rule is not None
    confidence = Confidence.read(confidence_level)
    count = resamples("n_resamples", n_resamples, optional=True)
    study = read_marker(y, x, options)
    rule.check(study.cohort)
    block = sort_markers(study)
    tp, fp = block.curves[0]
    whole = study.cohort.sample_weight is None
    subject = study.cohort.mean_weight
    points = np.flatnonzero(block.run(lambda: rule.optimal(tp, fp, subject, exactly=whole)))
    if not len(points):
        raise _no_threshold(block, rule)
    ties, title = block.thresholds(0, points), f"Cut-off by {rule}"
    fields: dict[str, Any] = {}
    if rule.name == "chi_squared":
        fields["pvalue"] = _searched_pvalue(tp, fp, points[-1])
    if count:
        fields |= _resampled_fields(block, rule, points[-1], count, confidence, rng)
        title += f", chosen again in {count:,} stratified bootstrap resamples"
    table = study, ties[-1], rule.prevalence, ci_method, confidence, title
    fields |= block.run(lambda: evaluation_fields(*table))
    return Cutoff(
        **fields, criterion=rule.name, ties=ties[::-1].copy() if study.signs[0] < 0 else ties
    )


def _no_threshold(block: SortedBlock, rule: Rule) -> InputError:
    if rule.least:
        point, values = rule.nearest(*block.curves[0])
        if any(not values[name] >= least for name, least in rule.least.items()):
            asked = ", ".join(f"{name} at least {least:g}" for name, least in rule.least.items())
            attained = ", ".join(f"{name} {value:.4g}" for name, value in values.items())
            nearest = plain(block.thresholds(0, np.array([point]))[0])
            return InputError(
                None,
                f"no threshold meets {asked}; the nearest attainable is {attained}, at threshold "
                f"{nearest!r}",
                "relax " + " or ".join(f"{{min_{name}}}" for name in rule.least),
            )
    return InputError(
        None, f"no threshold has a defined value of the {rule}", "use another criterion"
    )


def _searched_pvalue(tp: Array, fp: Array, point: int) -> float:
    """Miller and Siegmund's (1982) p-value for the largest χ², or Bonferroni's if that is less."""
    z, normal = math.sqrt(chi_squared(Counts(tp[point], fp[point], tp[-1], fp[-1]))), NormalDist()
    single, total = math.erfc(z / math.sqrt(2)), tp[-1] + fp[-1]
    first, last = tp[1] + fp[1], tp[-2] + fp[-2]
    span = math.log(last * (total - first) / (first * (total - last)))
    searched = normal.pdf(z) * ((z - 1 / z) * span + 4 / z) if z > 1 else 1.0
    return min(max(searched, single), single * (len(tp) - 2), 1.0)


def _resampled_fields(
    block: SortedBlock, rule: Rule, best: int, count: int, confidence: Confidence, rng: Seed
) -> dict[str, Any]:
    design = design_of(block.cohort)
    points, rates = resampled_cutoffs(block, design, rule, count, rng)
    points, limits = points[points >= 0], [np.nan, np.nan]
    if len(points):
        auc, positive = design.estimate(block), np.add(*block.curves[0])
        ends = np.clip(percentile_points(points, best, auc, confidence), 0, len(positive) - 1)
        # One more case would pay for passing a share 1 / m of the subjects, and a control likewise.
        reach = positive[ends] + positive[-1] * (1 + 1e-9) * np.array([-1, 1]) / auc.sizes[::-1, 0]
        ends = np.array(
            [positive.searchsorted(reach[0]), positive.searchsorted(reach[1], "right") - 1]
        )
        limits = block.thresholds(0, ends)[:: int(block.signs[0])].tolist()
    with np.errstate(invalid="ignore"):
        means = (np.nansum(rates, axis=1) / np.count_nonzero(rates == rates, axis=1)).tolist()
    return {
        "threshold_low": limits[0],
        "threshold_high": limits[1],
        "out_of_bag_sensitivity": means[0],
        "out_of_bag_specificity": means[1],
        "n_resamples": count,
        "n_dropped": count - len(points),
    }
