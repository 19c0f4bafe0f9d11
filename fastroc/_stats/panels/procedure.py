"""Select, fit and score in every fold. Whatever sees an outcome sees only its training rows."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from fastroc._engine.blocks import sort_markers
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.cohort import Cohort
from fastroc._input.markers import read_markers
from fastroc._input.options import check_size
from fastroc._input.statistic import FULL_AREA
from fastroc._input.study import Study
from fastroc._kernels.jit import Array

from .folds import INNER_FOLDS, Round, Splitting, inner_rounds
from .models import Model, predicted
from .selection import best_markers, fetch_columns


@dataclass(frozen=True)
class Procedure:
    """`sizes` ascend, and `baseline` has the input's rows."""

    sizes: list[int]
    model: Model
    splitting: Splitting
    baseline: Array


class Validation:
    """One run of a procedure. Its last training set is everyone, for the final model.

    For each training set, `markers` holds the best in order, and `sizes` how many it uses.
    """

    def __init__(
        self, study: Study, procedure: Procedure, rng: np.random.Generator, threads: Threads
    ) -> None:
        known: dict[str, Any] = {
            field.name: getattr(study.cohort, field.name) for field in fields(Cohort)
        }
        # At a horizon, and with donors, the weights are now all that matters.
        known |= {"source": None, "has_donors": False}
        self.cohort = cohort = Cohort(**known)
        self._procedure, self._threads, study = procedure, threads, replace(study, cohort=cohort)
        self.rounds = procedure.splitting.rounds(cohort, rng)
        self._trains = [split.train for each in self.rounds for split in each] + [
            np.ones(len(cohort), bool)
        ]
        is_choice = len(procedure.sizes) > 1
        check_size(
            len(self._trains) * (1 + INNER_FOLDS * is_choice) * len(cohort),
            "the folds",
            "lower {n_repeats}",
        )
        inner = inner_rounds(cohort, self._trains, rng) if is_choice else []
        self._trains += [split.train for each in inner for split in each]
        self.markers = best_markers(study, np.array(self._trains), procedure.sizes[-1], threads)

        self._wanted, rows = (
            np.unique(self.markers),
            slice(None) if cohort.rows is None else cohort.rows,
        )
        self._columns, self._baseline = (
            fetch_columns(study, self._wanted, threads)[rows],
            procedure.baseline[rows],
        )
        self._weights = None
        if cohort.weights is not None:
            self._weights = np.empty(len(cohort))
            self._weights[cohort.order] = cohort.weights / cohort.mean_weight
        self.n_folds = first = sum(map(len, self.rounds))
        self.sizes = [procedure.sizes[0]] * (self.n_folds + 1)
        for at, splits in enumerate(inner):
            scores = [
                [self.scores(first + 1 + fold, size) for fold in range(len(splits))]
                for size in procedure.sizes
            ]
            aucs = self.tested(splits, np.array(scores)).read(FULL_AREA)[:, 0]
            self.sizes[at], first = (
                procedure.sizes[np.round(aucs, 12).argmax()],
                first + len(splits),
            )

    def values(self, train: int, size: int) -> Array:
        """Everyone's predictors, as a training set chose them."""
        chosen = self._wanted.searchsorted(self.markers[train, :size])
        return np.hstack([self._columns[:, chosen], self._baseline])

    def count_missing(self, markers: Array) -> int:
        columns = self._columns[:, self._wanted.searchsorted(markers)]
        return int(np.isnan(columns).sum() + np.isnan(self._baseline).sum())

    def fitted(self, train: int, size: int) -> Any:
        rows, weights = self._trains[train], self._weights
        data = self.values(train, size)[rows], self.cohort.is_case[rows]
        return self._procedure.model.fitted(*data, None if weights is None else weights[rows])

    def scores(self, train: int, size: int) -> Array:
        return predicted(self.fitted(train, size), self.values(train, size))

    def fold_scores(self, size: int | None = None) -> Array:
        """Folds × everyone's scores, with each fold's own size by default."""
        folds = self._threads.counted(range(self.n_folds))
        return np.array([self.scores(at, self.sizes[at] if size is None else size) for at in folds])

    def by_round(self, scores: Array) -> list[tuple[Round, Array]]:
        """Each round with its part of models × folds × everyone's scores."""
        ends = np.cumsum([len(each) for each in self.rounds])
        return list(zip(self.rounds, np.split(scores, ends[:-1], axis=1), strict=True))

    def aucs(self, scores: Array) -> Array:
        """Each model's mean over the folds."""
        each = [self.tested(*own).read(FULL_AREA)[:, 0] for own in self.by_round(scores)]
        return np.asarray(np.average(each, 0, [len(each) for each in self.rounds]))

    def tested(self, splits: Round, scores: Array) -> SortedBlock:
        """Models' out-of-fold scores, as markers whose strata lie within the folds."""
        cohort, tests = self.cohort, np.array([split.test for split in splits])
        fold, rows = tests.argmax(axis=0), np.arange(len(cohort))
        cells = fold * cohort.n_strata + (0 if cohort.stratum is None else cohort.stratum)
        labels = np.arange(len(splits) * cohort.n_strata)
        cohort = replace(
            cohort,
            n_rows=len(rows),
            rows=None,
            stratum=cells,
            stratum_labels=labels,
            strata_per_fold=cohort.n_strata,
        )
        markers = read_markers(scores[:, fold, rows].T, "model")
        signs, cohort = (
            np.full(len(scores), -1, np.float32),
            cohort.subset(np.flatnonzero(tests.any(axis=0))).arranged(),
        )
        return sort_markers(Study(cohort, markers, "model", signs, False, False, 1, False))
