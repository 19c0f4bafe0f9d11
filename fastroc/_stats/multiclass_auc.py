"""Hand and Till's (2001) AUC for more than two classes."""

import itertools
from dataclasses import replace
from typing import Unpack

import numpy as np

from fastroc._engine.blocks import sort_markers, start_threads
from fastroc._input.groups import read_groups
from fastroc._input.options import Data, Options, listing
from fastroc._input.statistic import FULL_AREA

MAX_CLASSES = 1000


def multiclass_auc(labels: Data, x: Data, /, **options: Unpack[Options]) -> float:
    """The mean AUC over all pairs of classes.

    `x` is one score that should rise from class to class, or a column of scores for each class.
    Classes are in sorted order, or a categorical's own. Columns that are named after the classes
    may be in any order.
    """
    groups = read_groups(labels, x, options, "x", screening=False)
    study, classes, names = groups.study, groups.labels.tolist(), groups.study.markers.names
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"`labels` holds {len(classes):,} classes, over the limit of {MAX_CLASSES:,}"
        )
    if len(names) == 1:
        pairs = [
            (0, later, earlier) for earlier, later in itertools.combinations(range(len(classes)), 2)
        ]
    else:
        if len(names) != len(classes):
            raise ValueError(
                f"`x` has {len(names):,} columns; pass one, or one for each of {listing(classes)}"
            )
        titles, wanted = list(map(str, names)), list(map(str, classes))
        columns = (
            list(map(titles.index, wanted)) if set(titles) == set(wanted) else range(len(names))
        )
        pairs = [
            (columns[own], own, other)
            for own, other in itertools.permutations(range(len(names)), 2)
        ]

    complete, threads = study.present_rows(), start_threads(study)

    def area(pair: tuple[int, int, int]) -> float:
        column, cohort = pair[0], groups.contrast(*pair[1:])
        if complete is not None:
            cohort = cohort.subset(complete[cohort.rows])
            replace(cohort, cluster=None).check()
        block = sort_markers(study.with_cohort(cohort), threads, slice(column, column + 1))
        return float(block.estimate(FULL_AREA)[0, 0])

    return float(
        np.mean(threads.map(area, pairs) if len(study.cohort) > 10**4 else list(map(area, pairs)))
    )
