"""Studies of more than two classes."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.jit import Array

from .cohort import Cohort
from .options import Data, Keywords, Labels, listing
from .outcomes import as_list
from .reading import read_arguments
from .study import Study


@dataclass(frozen=True)
class Groups:
    """A study in which nobody is a case yet, and each analysed row's index into `labels`."""

    study: Study
    codes: Array
    labels: Array

    @cached_property
    def _members(self) -> list[Array]:
        # NumPy sorts narrow integers by radix.
        order = np.argsort(self.codes.astype(np.min_scalar_type(len(self.labels))), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes))[:-1])

    def indexes(self, name: str, given: Labels) -> list[int]:
        """Those of a label, or of a list of them."""
        places = {label: at for at, label in enumerate(self.labels.tolist())}
        wanted = as_list(given, list(places))
        if not wanted or not all(isinstance(each, Hashable) and each in places for each in wanted):
            raise InputError(
                name, f"is {given!r}", "use some of the labels ({choices})", choices=listing(places)
            )
        return list(dict.fromkeys(places[label] for label in wanted))

    def cohort_of(self, group: int, reference: list[int] | None) -> Cohort:
        """The cohort whose cases are a group, and whose controls are others or all the rest."""
        cohort, label = self.study.cohort, self.labels[group]
        if reference is None:
            return replace(cohort, is_case=self.codes == group, pos_label=label)
        rows = np.sort(
            np.concatenate([self._members[at] for at in (group, *reference)]), kind="stable"
        )
        return cohort.subset(rows, is_case=self.codes[rows] == group, pos_label=label)


def read_groups(labels: Data, x: Data, options: Keywords, name: str, *, screening: bool) -> Groups:
    for keyword in "pos_label", "neg_label":
        if options.get(keyword) is not None:
            raise InputTypeError(keyword, "does not apply to several classes", "leave it out")
    arguments = read_arguments(labels, "labels", x, name, options)
    study = arguments.study(arguments.outcomes, None, screening)
    codes, names = arguments.outcomes.coded(study.cohort.rows)
    if len(names) < 2:
        raise InputError(
            "labels", f"holds {len(names)} class ({listing(names)})", "pass at least two"
        )
    if len(names) == len(codes) > 2:
        raise InputError(
            "labels", "differs in every row, so it names no groups", "the labels come first"
        )
    return Groups(study, codes, names)
