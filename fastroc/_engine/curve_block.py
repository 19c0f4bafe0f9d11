"""Curves that are measured together, whichever way they were sorted."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._input.scores import Block
from fastroc._input.statistic import Statistic
from fastroc._kernels.jit import Array

from .curves import Curves, read_curves
from .ranking import Ranking
from .threads import Threads

Result = TypeVar("Result")
# The side of a rank test, and the kind of its tail.
RankTest = tuple[int, int]


class lazy(Generic[Result]):
    """Like `functools.cached_property`, which before Python 3.12 lets one thread in at a time."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: Any = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


class CurveBlock:
    """The `curves` of some markers' `scores`, with the sign of each curve's sort keys.

    With strata, `summaries` has an entry for each curve and stratum. So have `stratum_weights` and,
    by class, `stratum_totals`, but only for the first marker unless scores may be missing.
    Its arrays lie in the thread's buffers, so they last until the thread sorts another block.
    """

    scores: Block
    threads: Threads
    signs: Any

    if TYPE_CHECKING:

        @property
        def cohort(self) -> Cohort: ...
        @lazy
        def ranking(self) -> Ranking: ...
        @lazy
        def curves(self) -> Curves: ...
        @lazy
        def summaries(self) -> Array: ...
        @lazy
        def stratum_weights(self) -> Array: ...
        @lazy
        def stratum_totals(self) -> Array: ...

    def __len__(self) -> int:
        return len(self.signs)

    def marker_of(self, curves: Array) -> Array:
        return curves

    def by_marker(self, values: Array) -> Array:
        """Markers × groups values as a field."""
        return values[:, 0]

    def summaries_with(self, cohort: Cohort) -> Array:
        """The summaries under the weights of the same subjects in another cohort."""
        if cohort is self.cohort:
            return self.summaries
        ranking = self.ranking
        with self.threads.apart():
            return ranking.curves(cohort, self.threads).summaries()

    def log_pvalues(self, test: RankTest) -> Array:
        """The logarithm of each curve's p-value in a rank test."""
        raise NotImplementedError

    def unadjusted(self) -> Array:
        """Each curve's AUC without strata and covariates."""
        raise NotImplementedError

    def measure(
        self, measure: Callable[[Curves], Array], join: Callable[[Array], Any] = np.add.reduce
    ) -> Array:
        """A measure of each curve. A long one may be taken in pieces, which `join` combines."""
        return measure(self.curves)

    def read(self, statistic: Statistic) -> Array:
        """Curves × statistics raw values."""
        return read_curves(self.curves, statistic)

    def thresholds(self, which: Any, points: Array | None = None) -> Array:
        """The scores at points of one or several curves, or at all points of one.

        Point 0 lies beyond every score.
        """
        curves, signs = self.curves, self.signs[which].astype(np.float64)
        starts = curves.spans[which, 0]
        if points is None:
            scores, first = np.zeros(curves.spans[which, 1] - starts), np.array([0])
            np.multiply(
                curves.key_at(slice(starts + 1, starts + len(scores))), signs, out=scores[1:]
            )
        else:
            scores = curves.key_at(starts + np.maximum(points, 1)) * signs
            first = np.flatnonzero(points == 0)
        scores += 0.0
        which = np.broadcast_to(which, scores.shape)
        beyond = -np.inf * self.signs[which[first]]
        taken = curves.key_at(curves.spans[which[first], 0] + 1) == -np.inf
        if self.scores.levels:
            ranks, scores = scores, scores.astype(object)
            for marker, levels in self.scores.levels.items():
                own = self.marker_of(which) == marker
                scores[own] = levels[ranks[own].astype(np.intp)]
        scores[first] = np.where(taken, np.nan, beyond)
        return np.asarray(scores)
