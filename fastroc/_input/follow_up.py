"""A cohort whose outcomes are times, some of them censored."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.censoring import inverse_survival
from fastroc._kernels.jit import Array

from .cohort import Cohort, count_subjects

CENSORED, EVENT, COMPETING = range(3)


@dataclass(frozen=True)
class Estimand:
    """A C-index of the events up to the `end`, or else two classes at that time."""

    end: float
    is_horizon: bool = False
    is_uno: bool = False

    def __str__(self) -> str:
        if self.is_horizon:
            return f"AUC at {self.end:g}"
        limit = f" up to {self.end:g}" * (self.end < math.inf)
        return ("Uno's C" if self.is_uno else "Harrell's C") + limit


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowUp(Cohort):
    """Once `arranged`, rows are in order of stratum and time, with events before censorings.

    At a horizon, those whose class is known stand for the others too, by their `sample_weight`,
    and the `whole` holds them all, with those at the rows `known`. For a C-index, cases are the
    events that somebody outlasts.
    """

    time: Array
    event: Array
    estimand: Estimand
    whole: "FollowUp | None" = None
    known: Array | None = None

    by_row: ClassVar[tuple[str, ...]] = (*Cohort.by_row, "time", "event")
    is_exchangeable: ClassVar[bool] = False
    writes_influences: ClassVar[bool] = True

    @property
    def has_classes(self) -> bool:
        return self.estimand.is_horizon

    @property
    def design_terms(self) -> str:
        return "censored times"

    @property
    def everyone(self) -> "FollowUp":
        return self.whole or self

    @cached_property
    def is_censored(self) -> Array:
        """Whose follow-up ends with no event, up to the estimand's end."""
        return np.asarray((self.event == CENSORED) & (self.time <= self.estimand.end))

    @cached_property
    def events(self) -> tuple[int, int, int]:
        """How many had the event by the end, were censored, and had a competing event."""
        rows = self.everyone
        early = rows.time <= self.estimand.end
        events, censored, competing = (
            count_subjects(early & (rows.event == kind), rows.frequency)
            for kind in (EVENT, CENSORED, COMPETING)
        )
        return events, censored if self.has_classes else int(self.counts.sum()) - events, competing

    @property
    def reported_counts(self) -> Array:
        (events, censored, _), size = self.events, self.everyone.counts.sum()
        return np.array([events, size - events - censored * self.has_classes])

    @cached_property
    def row_weights(self) -> Array:
        weights = np.ones(len(self)) if self.frequency is None else self.frequency
        return weights if self.sample_weight is None else weights * self.sample_weight

    @cached_property
    def row_edges(self) -> Array:
        """The first row of each stratum, and the end."""
        if self.stratum is None:
            return np.array([0, len(self)])
        return np.asarray(self.stratum.searchsorted(np.arange(self.n_strata + 1)))

    @cached_property
    def rows_of_slots(self) -> Array:
        """The row of `everyone` in each slot."""
        return self.order if self.known is None else self.known[self.order]

    @cached_property
    def slots(self) -> Array:
        """The slot of each analysed row."""
        slots = np.empty(len(self), np.uint32)
        slots[self.order] = np.arange(len(self), dtype=np.uint32)
        return slots

    def inverse_survival(self, weights: Array | None = None) -> Array:
        """For each column of `weights`, 1 / the chance of being uncensored just before each row."""
        columns = self.row_weights[:, None] if weights is None else weights
        out, work = np.empty_like(columns), np.empty(columns.shape[1])
        inverse_survival(columns, self.is_censored, self.row_edges, work, out)
        return out[:, 0] if weights is None else out

    def arranged(self) -> Self:
        self._check_times()
        cohort = self.subset(self._time_order())
        is_early, last = cohort.time <= self.estimand.end, cohort.row_edges[1:] - 1
        last = last[:1] if cohort.stratum is None else last[cohort.stratum]
        is_outlasted = ~is_early[last]
        if not self.has_classes:
            is_outlasted = (
                is_outlasted | (cohort.time < cohort.time[last]) | (cohort.event[last] == CENSORED)
            )
        cohort = replace(cohort, is_case=is_early & (cohort.event == EVENT) & is_outlasted)
        if not cohort.case_slots and self.stratum is None:
            raise InputError(
                "time",
                "is the same for all events, and nobody outlasts them",
                "no pair can be compared",
            )
        cohort = replace(cohort if self.stratum is None else cohort._by_stratum(), source=self)
        if not self.has_classes:
            return cohort
        known, weights = np.flatnonzero(~cohort.is_censored), cohort.inverse_survival()
        weights = weights if cohort.sample_weight is None else weights * cohort.sample_weight
        cohort = cohort.subset(known, sample_weight=weights[known], whole=cohort, known=known)
        if cohort.covariates is not None:
            _ = cohort.regression
        return cohort

    def _check_times(self) -> None:
        name, end = "horizon" if self.has_classes else "until", self.estimand.end
        if self.case_slots and (not self.has_classes or self.time.max() > end):
            return
        first, last = (
            self.time.min(where=self.event == EVENT, initial=np.inf),
            self.time.max(initial=0),
        )
        if first == np.inf:
            raise InputError(
                "event",
                "holds no events in the rows that can be used",
                "pass follow-up with events",
            )
        finding = "before the first event" if end < first else "and nobody is followed beyond it"
        remedy = "pass a time from {first:g} to under {last:g}, in the units of {time}"
        raise InputError(name, f"is {end:g}, {finding}", remedy, first=first, last=last)

    def _time_order(self) -> Array:
        """Equal rows keep their order, and so do all beyond the end."""
        is_early = self.time <= self.estimand.end
        early, low = np.flatnonzero(is_early), np.uint64((1 << len(self).bit_length()) - 1)
        # Floats that are not negative sort as their bits do.
        keys = self.time.view(np.uint64) << np.uint64(1) | (self.event == CENSORED)
        # A sort of the leading bits, with the rows' numbers, leaves the stable one little to do.
        packed = keys[early] & ~low | early.view(np.uint64)
        packed.sort()
        order = (packed & low).view(np.intp)
        order = order[keys[order].argsort(kind="stable")]
        order = np.concatenate([order, np.flatnonzero(~is_early)])
        return order if self.stratum is None else order[self.stratum_order(self.stratum[order])]

    def require_classes(self, what: str) -> None:
        if not self.has_classes:
            raise InputError(
                None,
                f"{what} needs cases and controls, and times give only a C-index",
                "choose a {horizon}",
            )
