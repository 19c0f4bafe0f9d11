"""The subjects of an analysis: their classes, weights and clusters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.gather import gather, number_clusters
from fastroc._kernels.jit import Array

from .columns import read_column
from .options import Data, plain

# Sums of frequencies stay exact, and a rate still tells one subject from the next.
MAX_SUBJECTS = 10**12


@dataclass(frozen=True, eq=False)
class Cohort:
    """Which `rows` of the input's `n_rows` are analysed (None for all), and what each is.

    Kernels address subjects by slot: the cases in row order, and then the controls.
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
    def has_design(self) -> bool:
        """Whether subjects are other than independent and equally likely to be sampled."""
        return self.sample_weight is not None or self.cluster is not None

    @property
    def is_plain(self) -> bool:
        return self.frequency is None and not self.has_design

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

    def subset(self, keep: Array, **changes: Any) -> "Cohort":
        """The cohort of the analysed rows that `keep`, a mask or ascending indexes, selects."""
        keep = np.flatnonzero(keep) if keep.dtype == bool else keep
        names = "is_case", "frequency", "sample_weight", "cluster"
        kept = {name: value[keep] for name in names if (value := getattr(self, name)) is not None}
        rows = keep if self.rows is None else self.rows[keep]
        return replace(self, rows=rows, **(kept | changes))

    def check(self) -> None:
        """Refuse a cohort that has lost a class, or has too few clusters for a variance."""
        for name, members in ("cases", self.is_case), ("controls", ~self.is_case):
            if not members.any():
                raise InputError(
                    "y",
                    f"holds only one class once missing values are omitted: no {name} are left",
                    "ROC analysis needs both cases and controls",
                )
            if (
                self.cluster is not None
                and not (members & (self.cluster != self.cluster[members.argmax()])).any()
            ):
                raise InputError(
                    "cluster",
                    f"puts all {name} in one cluster",
                    "each class needs at least two clusters",
                )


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
