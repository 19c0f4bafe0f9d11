"""The subjects of an analysis: their classes, weights, clusters, strata and covariates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.gather import gather, number_clusters
from fastroc._kernels.jit import Array

from .columns import read_column
from .covariates import Regression
from .options import Data, plain

# Sums of frequencies stay exact, and a rate still tells one subject from the next.
MAX_SUBJECTS = 10**12


@dataclass(frozen=True, eq=False)
class Cohort:
    """Which `rows` of the input's `n_rows` are analysed (None for all), and what each is.

    Kernels address subjects by slot: the cases in row order, and then the controls. A cohort
    that is adjusted has been `arranged` from a `source`.
    """

    n_rows: int
    is_case: Array
    pos_label: Any
    rows: Array | None = None
    frequency: Array | None = None
    sample_weight: Array | None = None
    cluster: Array | None = None
    n_omitted: int = 0
    n_excluded: int = 0
    stratum: Array | None = None
    stratum_labels: Array | None = None
    strata_weights: str = "van-elteren"
    covariates: Array | None = None
    covariate_names: tuple[str, ...] = ()
    subgroup: Array | None = None
    subgroup_labels: Array | None = None
    has_donors: bool = False
    # If it is set, a stratum's label divided by this is its fold, and folds count equally.
    strata_per_fold: int = 0
    source: "Cohort | None" = None

    by_row: ClassVar[tuple[str, ...]] = (
        "is_case",
        "frequency",
        "sample_weight",
        "cluster",
        "stratum",
        "covariates",
        "subgroup",
    )

    def __len__(self) -> int:
        return len(self.is_case)

    @cached_property
    def case_slots(self) -> int:
        return int(np.count_nonzero(self.is_case))

    @cached_property
    def order(self) -> Array:
        """The row, among those analysed, in each slot."""
        return np.concatenate([np.flatnonzero(self.is_case), np.flatnonzero(~self.is_case)])

    @property
    def is_adjusted(self) -> bool:
        return self.stratum is not None or self.covariates is not None

    @property
    def writes_influences(self) -> bool:
        """Whether a variance takes a number for each row, however sparse the marker."""
        return self.is_adjusted and not self.is_exchangeable

    @property
    def has_classes(self) -> bool:
        return True

    def require_classes(self, what: str) -> None:
        """Refuse an analysis that a C-index does not have."""

    @property
    def everyone(self) -> "Cohort":
        """All who bear on the estimate, even if they are in neither class."""
        return self

    @property
    def reported_counts(self) -> Array:
        return self.counts

    @property
    def is_exchangeable(self) -> bool:
        """Whether outcomes could be shuffled among the subjects, within any strata."""
        return self.sample_weight is None and self.cluster is None and self.covariates is None

    @property
    def has_design(self) -> bool:
        """Whether subjects are other than one sample of equals."""
        return not self.is_exchangeable or self.stratum is not None

    @property
    def design_terms(self) -> str:
        """What the design has, for a message."""
        terms = {
            "sampling weights": None if self.has_donors else self.sample_weight,
            "donors" if self.has_donors else "clusters": self.cluster,
            "strata": self.stratum,
            "covariates": self.covariates,
        }
        return " and ".join(name for name, values in terms.items() if values is not None)

    @property
    def n_strata(self) -> int:
        return 1 if self.stratum_labels is None else len(self.stratum_labels)

    def by_slot(self, values: Array | None) -> Array | None:
        if values is None:
            return None
        out = np.empty((1, len(self)))
        gather(values[:, None], self.is_case, np.ones(1, np.float32), 0, self.case_slots, out)
        return np.asarray(out[0])

    @cached_property
    def weights(self) -> Array | None:
        """What each slot counts for in the curve."""
        weights = self.by_slot(self.sample_weight)
        if self.copies is None or weights is None:
            return weights if self.copies is None else self.copies
        return np.asarray(self.copies * weights)

    @cached_property
    def copies(self) -> Array | None:
        """Each slot's frequency."""
        return self.by_slot(self.frequency)

    def class_sums(self, by_slot: Array | None) -> Array:
        """The sums over cases and over controls, of ones by default."""
        if by_slot is None:
            return np.array([self.case_slots, len(self) - self.case_slots], np.float64)
        return np.array([by_slot[: self.case_slots].sum(), by_slot[self.case_slots :].sum()])

    @cached_property
    def counts(self) -> Array:
        """The numbers of cases and of controls."""
        return self.class_sums(self.copies)

    @cached_property
    def totals(self) -> Array:
        """Each class's summed weights, and below that its number of slots."""
        return np.array([self.class_sums(self.weights), self.class_sums(None)])

    @cached_property
    def mean_weight(self) -> float:
        return float(self.totals[0].sum() / self.counts.sum())

    @cached_property
    def stratum_of_slot(self) -> Array:
        if self.stratum is None:
            return np.zeros(len(self), np.intp)
        return self.stratum.take(self.order)

    @cached_property
    def stratum_sizes(self) -> Array:
        return np.bincount(self.stratum_of_slot, minlength=self.n_strata)

    @cached_property
    def edges(self) -> Array:
        """By class, the first slot of each stratum of an arranged cohort, and the end."""
        n_cases = self.case_slots
        if self.stratum is None:
            return np.array([[0, n_cases], [n_cases, len(self)]])
        strata, (cases, controls) = (
            np.arange(self.n_strata + 1),
            np.split(self.stratum_of_slot, [n_cases]),
        )
        return np.array([cases.searchsorted(strata), n_cases + controls.searchsorted(strata)])

    def by_stratum(self, by_slot: Array | None) -> Array:
        """`class_sums` for each stratum."""
        if by_slot is None:
            return np.diff(self.edges) * 1.0
        return np.add.reduceat(by_slot, self.edges[:, :-1].ravel()).reshape(2, -1)

    @cached_property
    def stratum_totals(self) -> Array:
        """`totals` for each stratum."""
        return (
            np.array([self.by_stratum(self.weights), self.by_stratum(None)])
            .transpose(2, 0, 1)
            .copy()
        )

    @cached_property
    def regression(self) -> Regression:
        return self.regress(is_strict=False)

    def regress(self, is_strict: bool) -> Regression:
        assert self.covariates is not None
        weights = 1.0 * ~self.is_case
        for factor in self.frequency, self.sample_weight:
            weights = weights if factor is None else weights * factor
        return Regression.fit(
            self.covariates, self.covariate_names, weights, self.stratum, is_strict
        )

    @cached_property
    def slot_of_row(self) -> Array:
        """The slot of each row of the input, or -1 if it is not analysed."""
        slots = np.full(self.n_rows, -1, np.int32)
        slots[self.order if self.rows is None else self.rows[self.order]] = np.arange(len(self))
        return slots

    @cached_property
    def clusters_by_kind(self) -> tuple[Array, Array]:
        """Each slot's cluster, numbered by kind (cases alone, both, controls alone), and bounds."""
        assert self.cluster is not None
        numbers = np.zeros(self.cluster.max() + 1, np.uint32)
        of_slot, bounds = np.empty(len(self), np.uint32), np.empty(4, np.intp)
        number_clusters(self.cluster, self.is_case, self.case_slots, numbers, bounds, of_slot)
        return of_slot, bounds

    def slots_from(self, whole: "Cohort") -> Array:
        """The slot here of each slot of a cohort with no cases that this one was drawn from."""
        return self.slot_of_row if whole.rows is None else self.slot_of_row[whole.rows]

    def subset(self, keep: Array, **changes: Any) -> Self:
        """The cohort of the analysed rows that `keep`, a mask or indexes, selects."""
        keep = np.flatnonzero(keep) if keep.dtype == bool else keep
        kept = {
            name: value[keep] for name in self.by_row if (value := getattr(self, name)) is not None
        }
        rows = keep if self.rows is None else self.rows[keep]
        return replace(self, rows=rows, **(kept | changes))

    def arranged(self) -> "Cohort":
        """With rows in the order of the strata that hold both classes, and covariates fitted."""
        if not 0 < self.case_slots < len(self):
            raise InputError(
                "y",
                "holds only one class in the rows that can be used: "
                f"no {'controls' if self.case_slots else 'cases'} are left",
                "ROC analysis needs both cases and controls",
            )
        if not self.is_adjusted and not self.has_donors:
            return self
        cohort = replace(self, source=self) if self.stratum is None else self._by_stratum()
        if self.has_donors:
            cohort = replace(cohort, sample_weight=cohort.equal_donors(cohort.is_case))
        if cohort.covariates is not None:
            _ = cohort.regression
        return cohort

    def equal_donors(self, groups: Array) -> Array:
        """Sampling weights under which each donor counts equally within each row's group."""
        assert self.cluster is not None
        cells = np.unique(self.cluster * (int(groups.max()) + 1) + groups, return_inverse=True)[1]
        weights = np.ones(len(self)) if self.sample_weight is None else self.sample_weight
        totals = np.bincount(cells, weights * (1 if self.frequency is None else self.frequency))
        return np.asarray(weights / totals[cells])

    def _by_stratum(self) -> Self:
        assert self.stratum is not None
        assert self.stratum_labels is not None
        counts = np.bincount(2 * self.stratum + self.is_case, minlength=2 * self.n_strata)
        is_used = (counts[::2] > 0) & (counts[1::2] > 0)
        if not is_used.any():
            raise InputError(
                "strata",
                "is wholly confounded with the outcome: no stratum holds both cases and controls",
                "no analysis can tell a marker from the strata's own effect",
            )
        order, is_kept = self.stratum_order(self.stratum), is_used[self.stratum]
        order = order[is_kept[order]]
        if len(order) == len(self) and (self.stratum[1:] >= self.stratum[:-1]).all():
            return replace(self, source=self)
        return self.subset(
            order,
            stratum=(np.cumsum(is_used) - 1)[self.stratum[order]],
            stratum_labels=self.stratum_labels[is_used],
            n_excluded=self.n_excluded + count_subjects(~is_kept, self.frequency),
            source=self,
        )

    def stratum_order(self, strata: Array) -> Array:
        # NumPy sorts narrow integers by radix.
        return np.argsort(strata.astype(np.min_scalar_type(self.n_strata)), kind="stable")

    @cached_property
    def unadjusted(self) -> "Cohort":
        """Everybody, with no strata or covariates."""
        cohort = (self.source or self).plain()
        return cohort.arranged() if cohort.case_slots else cohort

    def plain(self) -> "Cohort":
        return replace(self, stratum=None, stratum_labels=None, covariates=None, source=None)

    def among(self, present: Array) -> "Cohort":
        """The cohort as it would be if the input's other rows were missing."""
        source = self.source or self
        keep = present if source.rows is None else present[source.rows]
        omitted = source.n_omitted + count_subjects(~keep, source.frequency)
        cohort = source.subset(keep, n_omitted=omitted)
        return cohort.arranged() if cohort.subgroup is None else cohort

    def checked(self) -> "Cohort":
        """Refuse a cohort that has too few clusters for a variance."""
        if self.cluster is not None:
            classes = ("cases", self.is_case), ("controls", ~self.is_case)
            for name, members in classes[: 1 + self.has_classes]:
                if not (members & (self.cluster != self.cluster[members.argmax()])).any():
                    raise InputError(
                        word := "donor" if self.has_donors else "cluster",
                        f"puts all {name} in one {word}",
                        f"each class needs at least two {word}s",
                    )
        return self

    def in_subgroup(self, code: int) -> "Cohort":
        assert self.subgroup is not None
        return self.subset(self.subgroup == code, subgroup=None, n_omitted=0, n_excluded=0)


def read_weights(data: Data, name: str) -> Array:
    column = read_column(data, name)
    values = column.values
    if column.levels is not None:
        values = np.array([*column.levels, np.nan])[values]
    if values.dtype.kind not in "biuf":
        raise InputTypeError(name, f"holds values of type {values.dtype}", "pass numbers")
    whole, values = values.dtype.kind != "f", np.require(values, np.float64, "A")
    if column.missing is not None:
        values = np.where(column.missing, np.nan, values)
    bad, most = None, values.max(initial=0)
    if not (values.min(initial=0) >= 0 and most < np.inf):
        bad, remedy = ~(values >= 0) | np.isinf(values), "pass finite numbers that are not negative"
    elif name == "frequency" and not whole:
        bad, remedy = values != np.rint(values), "pass whole numbers, or use {sample_weight}"
    if bad is not None and bad.any():
        row = bad.argmax()
        raise InputError(
            name, f"holds {plain(values[row])} at row {row}", remedy, place=f"row {row}"
        )
    if not most:
        raise InputError(name, "is zero for every row", "give some rows a positive value")
    if name == "frequency" and values.sum() > MAX_SUBJECTS:
        raise InputError(
            "frequency", f"sums to over {MAX_SUBJECTS:,}, the limit", "pass fewer subjects"
        )
    # Fourth powers of the weights must stay in range. A power of two rescales without rounding.
    exponent = int(np.frexp(most)[1])
    return np.ldexp(values, -exponent) if name != "frequency" and abs(exponent) > 60 else values


def count_subjects(rows: Array, frequency: Array | None) -> int:
    return int(rows.sum() if frequency is None else frequency[rows].sum())
