"""Hand and Till's (2001) AUC for more than two classes."""

import itertools
from dataclasses import replace

import numpy as np

from fastroc._engine.blocks import sort_markers, start_threads
from fastroc._input.class_order import place_classes, two_orders
from fastroc._input.groups import read_groups
from fastroc._input.options import (
    Data,
    Direction,
    Labels,
    NanPolicy,
    shared_options,
)
from fastroc._input.statistic import FULL_AREA

MAX_CLASSES = 1000


def multiclass_auc(
    labels: Data,
    x: Data,
    /,
    *,
    classes: Data = None,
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
) -> float:
    """The mean AUC over all pairs of classes.

    `x` is a column of scores for each class, or one score that should rise from class to class.
    `classes` gives the class of each column, as a classifier's `classes_` does, or the order in
    which one score rises. Without it, columns that are named after the classes go by name, and
    others follow the sorted labels, as in scikit-learn. One score follows a categorical's order.
    """
    options = shared_options(locals())
    groups = read_groups(labels, x, options, "x", screening=False)
    study, found = groups.study, groups.labels.tolist()
    if len(found) > MAX_CLASSES:
        raise ValueError(
            f"`labels` holds {len(found):,} classes, over the limit of {MAX_CLASSES:,}"
        )
    places, rival = place_classes(found, study.markers.names, classes)
    complete, threads = study.present_rows(), start_threads(study)

    def area(pair: tuple[int, int, int]) -> float:
        column, cohort = pair[0], groups.contrast(*pair[1:])
        if complete is not None:
            cohort = cohort.subset(complete[cohort.rows])
            replace(cohort, cluster=None).check()
        block = sort_markers(study.with_cohort(cohort), threads, slice(column, column + 1))
        return float(block.estimate(FULL_AREA)[0, 0])

    def mean_area(places: list[int]) -> float:
        pairs = [
            (places[own] * (len(study.markers) > 1), own, other)
            for own, other in itertools.permutations(range(len(found)), 2)
            if len(study.markers) > 1 or places[own] > places[other]
        ]
        is_long = len(study.cohort) > 10**4
        return float(np.mean(threads.map(area, pairs) if is_long else list(map(area, pairs))))

    result = mean_area(places)
    if rival is not None and mean_area(rival) > result:
        raise two_orders(found, places, rival)
    return result
