"""Part the subjects into folds, and shuffle their outcomes."""

import copy
import numbers
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._input.cohort import Cohort
from fastroc._input.follow_up import FollowUp
from fastroc._input.options import MAX_ROWS, integer
from fastroc._kernels.jit import Array

_CASES, _BOTH, _CONTROLS = range(3)
INNER_FOLDS = 5


class Split(NamedTuple):
    """Masks of the analysed rows."""

    train: Array
    test: Array


# The splits of a round test different subjects.
Round = list[Split]


class Units:
    """What stays in one fold: a cluster, and a stratum too small to be in every fold."""

    def __init__(self, cohort: Cohort, n_folds: int) -> None:
        size = len(cohort)
        unit = np.arange(size) if cohort.cluster is None else cohort.cluster
        self._stratum = np.zeros(size, np.intp) if cohort.stratum is None else cohort.stratum
        is_small = np.diff(cohort.edges).min(axis=0) < n_folds
        if np.count_nonzero(is_small) >= n_folds:
            from scipy import sparse

            rows, count = np.flatnonzero(is_small[self._stratum]), unit.max() + 1
            links = unit[rows], count + self._stratum[rows]
            graph = sparse.coo_array((np.ones(len(rows)), links), (count + len(is_small),) * 2)
            unit = sparse.csgraph.connected_components(graph)[1][unit]
            self._stratum = np.where(is_small[self._stratum], -1, self._stratum)
        self._unit, self._is_case = unit, cohort.is_case

    def _kinds(self, rows: Array) -> tuple[Array, Array, Array]:
        """Each of these rows' unit, and each unit's kind and stratum."""
        _, first, unit = np.unique(self._unit[rows], return_index=True, return_inverse=True)
        share = np.bincount(unit, self._is_case[rows]) / np.bincount(unit)
        return unit, _BOTH + (share == 0) - (share == 1), self._stratum[rows][first]

    def holding(self, rows: Array) -> tuple[int, int]:
        """How many units of these rows hold cases, and how many controls."""
        kind = self._kinds(rows)[1]
        return int(np.count_nonzero(kind != _CONTROLS)), int(np.count_nonzero(kind != _CASES))

    def deal(self, rows: Array, n_folds: int, rng: np.random.Generator) -> Round:
        """Units are dealt in turn by class and stratum, so that every fold gets its share."""
        unit, kind, stratum = self._kinds(rows)
        fold, of_row = np.empty(len(kind), np.intp), np.full(len(rows), -1)
        fold[np.lexsort((rng.random(len(kind)), stratum, kind))] = np.arange(len(kind)) % n_folds
        of_row[rows] = fold[unit]
        return [Split(rows & (of_row != each), of_row == each) for each in range(n_folds)]


@dataclass(frozen=True)
class Splitting:
    """`cv` is a number or a splitter, which gets the codes of the input rows' `groups`."""

    cv: Any
    n_repeats: int
    groups: Array | None

    def __str__(self) -> str:
        if isinstance(self.cv, numbers.Integral):
            return f"{self.cv}-fold cross-validation" + f" repeated {self.n_repeats} times" * (
                self.n_repeats > 1
            )
        kind = type(self.cv).__name__ if hasattr(self.cv, "split") else "given splits"
        return f"cross-validation by {kind}"

    def rounds(self, cohort: Cohort, rng: np.random.Generator) -> list[Round]:
        if not isinstance(self.cv, numbers.Integral):
            return _in_rounds(self._given_splits(cohort, rng), cohort)
        n_folds, everyone = integer("cv", self.cv, 2, MAX_ROWS), np.ones(len(cohort), bool)
        units = Units(cohort, n_folds)
        if (fewest := min(counts := units.holding(everyone))) < n_folds:
            what = ("cases", "controls")[counts.index(fewest)]
            what = (
                what
                if cohort.cluster is None and cohort.stratum is None
                else f"{what} that can be parted"
            )
            remedy = "each fold needs one, so {n_folds} would do" + ", or set {cv} to {fewest}" * (
                fewest > 1
            )
            raise InputError(
                "y",
                f"has {fewest} {what}, too few for {n_folds} folds",
                remedy,
                n_folds=n_folds,
                fewest=fewest,
            )
        return [units.deal(everyone, n_folds, rng) for _ in range(self.n_repeats)]

    def _given_splits(self, cohort: Cohort, rng: np.random.Generator) -> list[Split]:
        """A splitter sees the input's rows, in their order."""
        from sklearn.model_selection import check_cv

        if isinstance(self.cv, str | float) or self.cv is None:
            raise InputTypeError("cv", f"is {self.cv!r}", "pass a number of folds, or a splitter")
        splitter, rows = (
            copy.copy(check_cv(self.cv)),
            slice(None) if cohort.rows is None else cohort.rows,
        )
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = int(rng.integers(2**32))
        y, groups = np.zeros(cohort.n_rows, int), self.groups
        y[rows] = cohort.is_case
        if (
            groups is None
            and (known := cohort.stratum if cohort.cluster is None else cohort.cluster) is not None
        ):
            groups = np.full(cohort.n_rows, known[0])
            groups[rows] = known
        takes_groups = (
            "groups" in splitter.get_metadata_routing().consumes("split", ["groups"])
            if hasattr(splitter, "get_metadata_routing")
            else True
        )
        if groups is None and takes_groups and hasattr(splitter, "get_metadata_routing"):
            raise InputError(
                "cv", "splits by groups, and there are none", "pass {groups}, {cluster} or {strata}"
            )
        splits = []
        for indexes in splitter.split(
            np.empty((cohort.n_rows, 1)), y, groups if takes_groups else None
        ):
            masks = np.zeros((2, cohort.n_rows), bool)
            masks[0, indexes[0]] = masks[1, indexes[1]] = True
            splits.append(Split(*masks[:, rows]))
        return splits


def _in_rounds(splits: list[Split], cohort: Cohort) -> list[Round]:
    """Leave out the folds whose tests hold no pair, having checked that none can leak."""
    unit = np.arange(len(cohort)) if cohort.cluster is None else cohort.cluster
    stratum = np.zeros(len(cohort), np.intp) if cohort.stratum is None else cohort.stratum
    rounds: list[Round] = []
    tested = np.ones(len(cohort), bool)
    for train, test in splits:
        if np.isin(unit[test], unit[train]).any():
            raise InputError(
                "cv",
                "tests subjects or clusters that it also trains on",
                "pass a number, or a splitter of groups",
            )
        if not np.isin(stratum[test & cohort.is_case], stratum[test & ~cohort.is_case]).any():
            continue
        if len(np.unique(cohort.is_case[train])) < 2:
            raise InputError(
                "cv", "leaves a fold with only one class to train on", "pass a number of folds"
            )
        if (tested & test).any():
            rounds, tested = [*rounds, []], np.zeros(len(cohort), bool)
        rounds[-1].append(Split(train, test))
        tested |= test
    if not rounds:
        raise InputError(
            "cv", "makes no fold that tests both a case and a control", "pass a number of folds"
        )
    return rounds


def inner_rounds(cohort: Cohort, trains: list[Array], rng: np.random.Generator) -> list[Round]:
    """Folds within each training set, by which to choose a size."""
    units = Units(cohort, INNER_FOLDS)
    counts = [min(INNER_FOLDS, *units.holding(train)) for train in trains]
    if min(counts) < 2:
        raise InputError(
            "size",
            "cannot be chosen in a fold that trains on one of a class",
            "pass one size, or 4 of each class",
        )
    return [units.deal(train, count, rng) for train, count in zip(trains, counts, strict=True)]


def shuffled(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Outcomes change places within strata: among clusters of one class, or else within each."""
    cohort = cohort.source or cohort
    has_times = isinstance(cohort, FollowUp)
    if cohort.weights is not None or (has_times and cohort.cluster is not None):
        raise InputError(
            "n_permutations", "is not valid with weights, or with clustered times", "leave it out"
        )
    size = len(cohort)
    stratum = np.zeros(size, np.intp) if cohort.stratum is None else cohort.stratum
    unit, pool = np.arange(size), stratum
    if cohort.cluster is not None:
        cluster = np.unique(cohort.cluster, return_inverse=True)[1]
        is_mixed = (np.bincount(cluster, cohort.is_case) % np.bincount(cluster) > 0)[cluster]
        unit, pool = (
            np.where(is_mixed, size + unit, cluster),
            stratum + cohort.n_strata * is_mixed * (1 + cluster),
        )
    _, first, unit = np.unique(unit, return_index=True, return_inverse=True)
    donors = np.empty_like(first)
    donors[np.argsort(pool[first], kind="stable")] = first[
        np.lexsort((rng.random(len(first)), pool[first]))
    ]
    moved = {
        name: getattr(cohort, name)[donors[unit]]
        for name in ("is_case", "time", "event")[: 1 + 2 * has_times]
    }
    return replace(cohort, **moved).arranged()
