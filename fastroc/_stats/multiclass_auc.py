"""Hand and Till's (2001) AUC for more than two classes."""

from dataclasses import replace

import numpy as np

from fastroc._docs import documented
from fastroc._engine.blocks import each_block, start_threads
from fastroc._engine.group_pairs import GroupPairs
from fastroc._engine.sorted_block import SortedBlock
from fastroc._errors import InputError
from fastroc._input.class_order import place_classes, two_orders
from fastroc._input.groups import read_groups
from fastroc._input.options import (
    Data,
    Direction,
    Labels,
    NanPolicy,
    Watch,
    listing,
    shared_options,
)
from fastroc._kernels.jit import Array

MAX_CLASSES = 1000


@documented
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
    total_counts: Data = None,
    layer: str | None = None,
    workers: int | None = None,
    progress: Watch = None,
) -> float:
    """The mean AUC over all pairs of classes.

    Parameters
    ----------
    x : array-like
        A column of scores for each class, or one score that should rise from class to class.
    classes : list, optional
        The class of each column, as in a classifier's `classes_`, or the order in which one score
        rises. By default, columns named after the classes go by name, and others follow the sorted
        labels, as in scikit-learn. One score follows a categorical's order.

    Returns
    -------
    float
        Hand and Till's measure.

    Examples
    --------
    >>> import fastroc
    >>> stages, size = ["I", "I", "II", "II", "III"], [1, 3, 2, 4, 5]
    >>> round(fastroc.multiclass_auc(stages, size, classes=["I", "II", "III"]), 2)
    0.92
    """
    options = shared_options(locals())
    groups = read_groups(labels, x, options, "x", screening=False)
    study, found = groups.study, groups.labels.tolist()
    if len(found) > MAX_CLASSES:
        raise InputError(
            "labels", f"holds {len(found):,} classes, over the limit of {MAX_CLASSES:,}"
        )
    places, rival = place_classes(found, study.markers.names, classes)
    present = study.present_rows()
    if present is not None:
        kept = present if study.cohort.rows is None else present[study.cohort.rows]
        groups = replace(
            groups, study=study.with_cohort(study.cohort.subset(kept)), codes=groups.codes[kept]
        )
    totals = np.bincount(groups.codes, groups.study.cohort.weights, len(found)) * 1.0
    if lost := [label for label, total in zip(found, totals, strict=True) if not total]:
        raise InputError(
            "labels",
            f"has no row of {listing(lost)} once missing values are omitted",
            "leave it out",
        )
    codes, n_columns = groups.codes, len(study.markers)
    orders = [places] if rival is None else [places, rival]

    def areas_of(block: SortedBlock, marker: int, tested: list[int]) -> Array:
        pairs = GroupPairs(block.cohort, codes, tested)
        return np.asarray(pairs.areas(block, slice(marker, marker + 1))[0])

    def measure(block: SortedBlock) -> list[Array]:
        """For each order, the AUCs of the pairs of classes that this block's columns judge."""
        areas: list[list[Array]] = [[] for _ in orders]
        for index, column in enumerate(range(block.markers.start, block.markers.stop)):
            for order, own in zip(orders, areas, strict=True):
                if n_columns == 1:
                    table = areas_of(block, index, list(range(len(totals))))
                    own.append(table[np.less.outer(order, order)])
                elif column in order:
                    table = areas_of(block, index, [order.index(column)])
                    own.append(np.delete(table, order.index(column)))
        return [np.concatenate([[], *own]) for own in areas]

    blocks = each_block(groups.study, start_threads(study), measure)
    result, *others = (float(np.concatenate(each).mean()) for each in zip(*blocks, strict=True))
    if rival is not None and others[0] > result:
        raise two_orders(found, places, rival)
    return result
