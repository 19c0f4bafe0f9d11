"""Compare markers that were measured on separate samples."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import sort_markers
from fastroc._engine.designs import design_of
from fastroc._engine.designs.adjusted import Adjusted
from fastroc._engine.estimates import satterthwaite
from fastroc._engine.influences import Influences
from fastroc._engine.lone_marker import resample_alone
from fastroc._engine.sorted_block import SortedBlock
from fastroc._errors import InputError, InputTypeError
from fastroc._input.markers import as_names
from fastroc._input.options import (
    Alternative,
    Data,
    Direction,
    Keywords,
    Labels,
    NanPolicy,
    Seed,
    Watch,
    check_size,
    generator,
    listing,
    shared_options,
)
from fastroc._input.reading import read_marker
from fastroc._input.statistic import Range, Scale, Statistic, StatisticName, read_statistic
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.auc import unadjusted
from fastroc._stats.result import describe

from . import venkatraman
from .comparison import Adjustment, Comparison, Method, Plan, read_plan
from .resampled import resampled_fields

_SUMMED = {"n_omitted", "n_excluded", "n_strata", "n_strata_omitted", "n_censored", "n_competing"}


@documented
def compare_independent(
    samples: Sequence[tuple[Data, Data]] | Mapping[Any, tuple[Data, Data]],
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
) -> Comparison:
    """Compare markers that were measured on different subjects.

    `frequency`, `sample_weight` and `cluster` take a list with an entry, or None, for each sample.
    So may `direction`. For labels that differ between samples, pass a dict by sample name.
    Under "delong", pairs use pROC's Welch t.

    Parameters
    ----------
    samples : list or dict
        A (y, x) pair for each sample.

    Returns
    -------
    Comparison
        A table of pairs, and a joint test.

    Examples
    --------
    {study}
    >>> samples = {"first": (y[::2], X[::2, 0]), "second": (y[1::2], X[1::2, 1])}
    >>> round(fastroc.compare_independent(samples).pvalue, 2)
    0.23
    """
    options = shared_options(locals())
    wanted = read_statistic(statistic, fpr_range, tpr_range, scale, at)
    names, studies = _read_samples(samples, options)
    return _compare_studies(studies, read_plan("samples", names, wanted, locals()), rng)


def compare_subgroups(study: Study, statistic: Statistic, given: Mapping[str, Any]) -> Comparison:
    cohort, names, studies = study.cohort, study.cohort.subgroup_labels, []
    assert names is not None
    assert cohort.subgroup is not None
    if len(names) < 2:
        raise InputError("by", f"holds only {listing(names)}", "pass at least two subgroups")
    check_size(3 * len(names) ** 3, f"comparing {len(names):,} subgroups", "pass fewer")
    plan = read_plan("by", names, statistic, given)
    for code, label in enumerate(names.tolist()):
        try:
            studies.append(study.with_cohort(cohort.in_subgroup(code).arranged().checked()))
        except InputError as error:
            raise error.within(f"subgroup {label!r}") from None
    are_linked = False
    if cohort.cluster is not None:
        homes = np.zeros(cohort.cluster.max() + 1, np.intp)
        homes[cohort.cluster] = cohort.subgroup
        are_linked = bool((homes[cohort.cluster] != cohort.subgroup).any())
    if are_linked and plan.is_resampled:
        raise InputError(
            "cluster",
            "links the subgroups, so they cannot be resampled apart",
            "compare their AUCs",
        )
    result = _compare_studies(studies, plan, given["rng"], are_linked)
    return replace(
        result, n_omitted=cohort.n_omitted, n_excluded=cohort.n_excluded + result.n_excluded
    )


def _compare_studies(
    studies: list[Study], plan: Plan, rng: Seed, are_linked: bool = False
) -> Comparison:
    blocks = [sort_markers(study) for study in studies]
    raw = np.array([block.read(plan.statistic)[0, 0] for block in blocks])
    test = _permute if plan.method == "venkatraman" else _linked if are_linked else _contrast
    fields = test(plan, blocks, raw, generator(rng))
    if studies[0].cohort.is_adjusted:
        fields["unadjusted_auc"] = np.hstack(
            [unadjusted(each)["unadjusted_auc"] for each in studies]
        )

    abouts = [describe(study, plan.describe("Independent")) for study in studies]
    about: dict[str, Any] = {name: as_names(each[name] for each in abouts) for name in abouts[0]}
    shared: dict[str, Any] = {
        name: values[0] for name, values in about.items() if len(set(values)) == 1
    }
    counts = {name: about[name].astype(np.int64) for name in ("n_cases", "n_controls")}
    totals: dict[str, Any] = {name: sum(about[name]) for name in about.keys() & _SUMMED}
    totals["method"] = max(about["method"], key=len)
    return Comparison(**(about | shared | counts | totals), **fields)


def _read_samples(samples: Any, options: Keywords) -> tuple[Array, list[Study]]:
    pairs = list(samples.values()) if isinstance(samples, Mapping) else samples
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs
    ):
        raise InputTypeError("samples", "must be a list or a dict of (y, x) pairs")
    names = as_names(samples) if isinstance(samples, Mapping) else np.arange(len(pairs))
    check_size(3 * len(pairs) ** 3, f"comparing {len(pairs):,} samples", "pass fewer")
    each: list[dict[str, Any]] = [dict(options) for _ in pairs]
    for name, value in cast(Mapping[str, Any], options).items():
        per_row = (
            name in ("frequency", "sample_weight", "cluster", "total_counts") and value is not None
        )
        if name.endswith("_label") and not isinstance(value, Mapping):
            # Only where each sample has two classes can a list name one for each.
            is_each = isinstance(value, list | tuple) and len(value) == len(pairs)
            if options["neg_label"] is not None or not is_each:
                continue
        if per_row or isinstance(value, list | tuple | Mapping):
            entries = value
            if isinstance(value, Mapping):
                if unknown := [key for key in value if key not in names.tolist()]:
                    raise InputError(
                        name,
                        f"has an entry for {listing(unknown)}",
                        "use the samples' names ({choices})",
                        choices=listing(names),
                    )
                entries = [value.get(key) for key in names]
            if not hasattr(entries, "__len__") or len(entries) != len(pairs):
                raise InputError(
                    name, f"needs an entry for each of the {len(pairs)} samples", "pass a list"
                )
            for own, entry in zip(each, entries, strict=True):
                own[name] = entry
    studies = []
    for label, (y, x), own in zip(names.tolist(), pairs, each, strict=True):
        try:
            studies.append(read_marker(y, x, cast(Keywords, own)))
        except InputError as error:
            raise error.within(f"sample {label!r}") from None
    return names, studies


def _contrast(
    plan: Plan, blocks: list[SortedBlock], raw: Array, rng: np.random.Generator
) -> dict[str, Any]:
    """Each sample's variance is a part of its own."""
    variances, df, sizes, pulls = (
        np.empty(len(blocks)),
        np.empty(len(blocks)),
        np.empty((2, len(blocks))),
        np.zeros((2, 2, len(blocks))),
    )
    for at, block in enumerate(blocks):
        design = design_of(block.cohort)
        auc = design.estimate(block)
        variances[at] = auc.variance[0] if plan.method == "auto" else auc.se[0] ** 2
        df[at], sizes[:, at] = max(auc.df[0], 1), auc.sizes[:, 0]
        if plan.is_resampled and not np.isnan(variances[at]):
            replicates = resample_alone(block, design, plan.statistic, plan.n_resamples, rng)[0]
            fields = resampled_fields(block, design, plan, replicates)
            variances[at], df[at], pulls[..., at] = (
                np.sum(fields["errors"] ** 2),
                fields["df"][0],
                fields["pulls"][0],
            )

    parts = tuple(slice(at, at + 1) for at in range(len(blocks)))
    influences, pair_df = (
        Influences(raw, np.diag(np.sqrt(variances)), parts, df, sizes),
        np.array(np.inf),
    )
    if plan.method == "delong":
        pairs, totals = np.array([plan.first, plan.second]), sizes.sum(axis=0)
        pair_df = satterthwaite(variances[pairs], totals[pairs] - 1)
    return plan.test(influences, blocks[0].threads, pulls, pair_df)


def _linked(
    plan: Plan, blocks: list[SortedBlock], raw: Array, rng: np.random.Generator
) -> dict[str, Any]:
    """Subgroups that share clusters have influences in the same columns."""
    clusters: list[Any] = [block.cohort.everyone.cluster for block in blocks]
    values, estimates = np.zeros((len(blocks), max(map(np.max, clusters)) + 1)), []
    for block, row in zip(blocks, values, strict=True):
        design = design_of(block.cohort)
        by_row = design if isinstance(design, Adjusted) else Adjusted(block.cohort)
        row[:] = by_row.by_cluster(block, len(row))
        estimates.append(design.estimate(block))
    df, sizes = min(each.df for each in estimates), np.hstack([each.sizes for each in estimates])
    influences = Influences(raw, values, (slice(0, values.shape[1]),), df, sizes)
    return plan.test(influences, blocks[0].threads)


def _permute(
    plan: Plan, blocks: list[SortedBlock], raw: Array, rng: np.random.Generator
) -> dict[str, Any]:
    for block in blocks:
        venkatraman.check_permutable(block.cohort)
    samples = [
        venkatraman.as_sample(venkatraman.tie_groups(block)[0], block.cohort) for block in blocks
    ]
    return venkatraman.permutation_fields(plan, samples, raw, False, rng, blocks[0].threads)
