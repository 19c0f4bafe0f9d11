"""Combine the best markers, and validate the whole procedure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import start_threads
from fastroc._engine.designs.independent import describe as describe_curves
from fastroc._engine.sorted_block import SortedBlock
from fastroc._errors import InputError
from fastroc._input.annotated import resolve_annotations
from fastroc._input.columns import check_aligned, is_a, read_column
from fastroc._input.covariates import read_covariates
from fastroc._input.options import (
    MAX_RESAMPLES,
    Confidence,
    Data,
    Direction,
    Labels,
    NanPolicy,
    Seed,
    StrataWeights,
    Watch,
    generator,
    integer,
    plain,
    shared_options,
)
from fastroc._input.reading import read_study
from fastroc._input.statistic import FULL_AREA, Statistic
from fastroc._input.study import Study
from fastroc._kernels.jit import Array
from fastroc._stats.cutoffs.evaluate import Estimate
from fastroc._stats.result import describe

from .baseline import Coding, coding_of, encoded, refuse_missing, term_names
from .folds import Split, Splitting, shuffled
from .limits import OF_ADDED, OF_AUC, added_interval, auc_interval, inflation, placements
from .models import Model, linear_terms, predicted
from .procedure import Procedure, Validation
from .result import Panel

_GRID = Statistic("sensitivity", np.linspace(0, 1, 201))


@documented
def panel(
    y: Data,
    X: Data,
    /,
    *,
    size: int | Sequence[int] = 5,
    model: Any = None,
    baseline: Data = None,
    cv: Any = 5,
    groups: Data = None,
    n_repeats: int = 10,
    n_permutations: int = 0,
    confidence_level: float = 0.95,
    rng: Seed = None,
    pos_label: Labels = None,
    neg_label: Labels = None,
    direction: Direction = "auto",
    nan_policy: NanPolicy = "raise",
    frequency: Data = None,
    sample_weight: Data = None,
    cluster: Data = None,
    donor: Data = None,
    strata: Data = None,
    strata_weights: StrataWeights = None,
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> Panel:
    """Combine the markers with the best AUCs in a model, and cross-validate all of that.

    Markers are chosen, imputed, scaled and fitted within each training fold. A cluster or donor
    stays in one fold, and strata apply to the choice of markers and to the scoring.

    Parameters
    ----------
    size : int or list
        How many markers to use, or sizes to choose from by a cross-validation within each fold.
    model : scikit-learn estimator, optional
        By default, logistic regression on scaled scores with scikit-learn's usual penalty.
    baseline : array-like or data frame, optional
        Known predictors, which every model gets. The result then tells what the markers add.
    cv : int or scikit-learn splitter
        The number of folds, which are stratified by class, or what makes them.
    groups : array-like, optional
        What a splitter of groups goes by. By default the clusters, or else the strata.
    n_repeats : int
        How often to split anew, where `cv` is a number.
    n_permutations : int
        Adds a p-value, from running everything again on this many shuffled outcomes.
    direction : {"auto", "higher", "lower"}, list or dict
        Which way a marker must point to be chosen. By default, either.
    nan_policy : {"raise", "omit"}
        With "omit", a missing score is its marker's median in the training fold.

    Returns
    -------
    Panel
        The cross-validated AUC, and the final model.

    Examples
    --------
    {study}
    >>> result = fastroc.panel(y, X, size=2, rng=1)
    >>> print(result.selected, f"{result.auc:.2f}")
    [0 1] 0.88
    """
    options, confidence, rng = (
        shared_options(locals()),
        Confidence.read(confidence_level),
        generator(rng),
    )
    count = integer("n_permutations", n_permutations, 0, MAX_RESAMPLES)
    study = read_study(y, X, options, screening=True)
    study.cohort.checked().require_classes("a panel")
    coding, known, codes = _read_others(study, y, X, baseline, groups, layer)
    if codes is not None and isinstance(cv, int):
        raise InputError(
            "groups",
            "is for a splitter, and a number of folds would ignore it",
            "use {cluster} to keep rows together",
        )
    splitting = Splitting(
        list(cv) if isinstance(cv, Iterator) else cv,
        integer("n_repeats", n_repeats, 1, 1000),
        codes,
    )
    learner = Model.read(model, study.omit_missing, study.cohort.weights is not None, rng)
    procedure, threads = (
        Procedure(_read_sizes(size, len(study.markers)), learner, splitting, known),
        start_threads(study),
    )
    run = Validation(study, procedure, rng, threads)
    fields = _validated(run, procedure, confidence) | _final(run, study, coding)
    if count:
        studies = (
            replace(study, cohort=shuffled(study.cohort, rng))
            for _ in threads.counted(range(count))
        )
        runs = (Validation(each, procedure, rng, threads) for each in studies)
        beaten = sum(
            each.aucs(each.fold_scores()[None])[0] >= fields["auc"] - 1e-12 for each in runs
        )
        fields["pvalue"] = float((1 + beaten) / (1 + count))
    about = describe(replace(study, orient=False), _method(procedure, study, count, confidence))
    about["direction"] = "higher"
    return Panel(
        **about,
        **fields,
        confidence_level=confidence.level,
        _coding=coding,
        _depth=study.depth,
        _layer=layer,
    )


def _read_sizes(size: Any, n_markers: int) -> list[int]:
    """There may be fewer markers than a size asks for."""
    sizes = [integer("size", each, 1, 10_000) for each in np.ravel(size).tolist() or [size]]
    return sorted({min(each, n_markers) for each in sizes})


def _read_others(
    study: Study, y: Data, X: Data, baseline: Data, groups: Data, layer: str | None
) -> tuple[Coding, Array, Array | None]:
    """The baseline's coding and its terms, and the groups' codes."""
    given, n_rows, rows = (
        {"X": X, "baseline": baseline, "groups": groups},
        study.markers.n_rows,
        study.cohort.rows,
    )
    check_aligned({"y": y} | given | ({"X": X.obs} if is_a(X, "anndata", "AnnData") else {}))
    given, codes = resolve_annotations(given, "X", layer)[0], None
    columns = (
        {} if baseline is None else read_covariates(given["baseline"], study.workers, "baseline")
    )
    terms = encoded(columns, coding := coding_of(columns), n_rows)
    if columns and not terms.shape[1]:
        raise InputError("baseline", "is the same for everyone", "leave it out")
    if not study.omit_missing:
        refuse_missing(terms if rows is None else terms[rows], "baseline", rows)
    if groups is not None:
        column = read_column(given["groups"], "groups")
        if len(column.values) != n_rows or column.absent() is not None:
            raise InputError(
                "groups", "lacks some rows", "pass one for each of the {size:,}", size=n_rows
            )
        codes = column.codes()
    return coding, terms, codes


def _validated(run: Validation, procedure: Procedure, confidence: Confidence) -> dict[str, Any]:
    sizes = [None, 0] if procedure.baseline.size else [None]
    scores = np.array([run.fold_scores(size) for size in sizes])
    aucs, ranks = run.aucs(scores), placements(scores, run.cohort)
    blocks, auc = [run.tested(*each) for each in run.by_round(scores)], float(aucs[0])
    fields: dict[str, Any] = {
        "auc": auc,
        **_out_of_fold(run, scores[0]),
        **_mean_curve(run, blocks),
    }
    fields |= auc_interval(blocks, auc, inflation(ranks[0], run.rounds, OF_AUC), confidence)
    if len(sizes) > 1:
        factor = inflation(ranks[0] - ranks[1], run.rounds, OF_ADDED)
        fields |= {
            "baseline_auc": float(aucs[1]),
            "added_auc": Estimate(**added_interval(blocks, aucs, factor, confidence)),
        }
    if len(procedure.sizes) > 1:
        fields["size_auc"] = run.aucs(np.array([run.fold_scores(size) for size in procedure.sizes]))
        fields["sizes"] = np.array(procedure.sizes)
    return fields


def _out_of_fold(run: Validation, scores: Array) -> dict[str, Array]:
    cohort, shape = run.cohort, (run.cohort.n_rows, len(run.rounds))
    values, folds = np.full(shape, np.nan), np.full(shape, -1)
    rows = np.arange(len(cohort)) if cohort.rows is None else cohort.rows
    for repeat, (splits, (own,)) in enumerate(run.by_round(scores[None])):
        for fold, (_, test) in enumerate(splits):
            values[rows[test], repeat], folds[rows[test], repeat] = own[fold, test], fold
    with np.errstate(invalid="ignore"):
        means = np.nansum(values, axis=1) / np.count_nonzero(folds >= 0, axis=1)
    return {"scores": means, "fold_scores": values, "folds": folds}


def _mean_curve(run: Validation, blocks: list[SortedBlock]) -> dict[str, Array]:
    aucs, heights = [], []
    for block in blocks:
        cohort, weights = block.cohort, block.stratum_weights[0]
        fold = np.unique(
            np.asarray(cohort.stratum_labels) // cohort.strata_per_fold, return_inverse=True
        )[1]
        areas = describe_curves(block.summaries)[0][: len(fold)]
        aucs.append(np.bincount(fold, weights * areas) / np.bincount(fold, weights))
        heights.append(block.read(_GRID)[0])
    tpr = np.average(heights, 0, [len(each) for each in run.rounds])
    return {"fold_auc": np.concatenate(aucs), "fpr": np.r_[0, _GRID.limits], "tpr": np.r_[0, tpr]}


def _final(run: Validation, study: Study, coding: Coding) -> dict[str, Any]:
    names, last, size = study.markers.names, run.n_folds, run.sizes[-1]
    model, chosen, everyone = (
        run.fitted(last, size),
        run.markers[last, :size],
        np.ones(len(run.cohort), bool),
    )
    scores = predicted(model, run.values(last, size))
    used = np.concatenate([run.markers[at, :count] for at, count in enumerate(run.sizes[:-1])])
    fields = {
        "apparent_auc": float(
            run.tested([Split(everyone, everyone)], scores[None, None]).read(FULL_AREA)[0, 0]
        ),
        "marker": names,
        "selection_rate": np.bincount(used, minlength=len(names)) / last,
        "selected": names[chosen],
        "size": size,
        "n_imputed": run.count_missing(np.union1d(used, chosen)) if study.omit_missing else None,
        "_model": model,
        "_positions": chosen,
    }
    if linear := linear_terms(model):
        terms = [*map(plain, names[chosen]), *term_names(coding)]
        fields |= {
            "coefficients": dict(zip(terms, linear[0].tolist(), strict=True)),
            "intercept": linear[1],
        }
    return fields


def _method(procedure: Procedure, study: Study, n_permutations: int, confidence: Confidence) -> str:
    sizes = " or ".join(map(str, procedure.sizes))
    steps = [
        f"Panel of the best {sizes} of {len(study.markers):,} markers by "
        f"AUC{', with a baseline,' * bool(procedure.baseline.size)} in "
        f"{procedure.model.description}",
        f"chosen and fitted within each fold of {procedure.splitting}",
        f"mean AUC of the folds with {confidence} (DeLong's on the logit scale, widened for the "
        "folds' shared training)",
        "missing values imputed by the training fold's medians" * study.omit_missing,
        f"p from {n_permutations:,} permutations" * bool(n_permutations),
    ]
    return "; ".join(filter(None, steps))
