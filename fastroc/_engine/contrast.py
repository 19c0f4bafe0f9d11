"""Who is compared with whom."""

from dataclasses import dataclass

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._kernels.jit import Array


@dataclass(frozen=True)
class Contrast:
    """Each of the first `n_tested` groups is the cases in turn. `codes` gives each slot's group.

    The next code is for controls, and the last for those who take no part. If `pooled`, the other
    tested groups are controls too.
    """

    codes: Array
    n_tested: int
    pooled: bool

    @classmethod
    def of_classes(cls, cohort: Cohort) -> "Contrast":
        return cls(
            np.repeat(np.arange(2, dtype=np.uint16), cohort.class_sums(None).astype(int)), 1, False
        )

    @classmethod
    def of_groups(cls, groups: Array, tested: list[int], reference: list[int] | None) -> "Contrast":
        """Against the `reference` groups together, or else against the rest."""
        dtype = np.uint16 if len(tested) + 2 <= 2**16 else np.uint32
        codes = np.full(groups.max() + 1, len(tested) + (reference is not None), dtype)
        codes[tested] = np.arange(len(tested))
        if reference is not None:
            codes[reference] = len(tested)
        return cls(codes[groups], len(tested), reference is None)

    @property
    def n_codes(self) -> int:
        return self.n_tested + 2

    def by_class(self, by_code: Array) -> Array:
        """Sums by code, along the last axis, as sums by class and tested group along two."""
        cases, controls = by_code[..., : self.n_tested], by_code[..., [self.n_tested]]
        if self.pooled:
            # Adding those before and after, unlike subtracting from all, cancels nothing.
            before, after = np.zeros((2, *cases.shape))
            np.cumsum(cases[..., :-1], axis=-1, out=before[..., 1:])
            np.cumsum(cases[..., :0:-1], axis=-1, out=after[..., -2::-1])
            controls = controls + before + after
        return np.stack(np.broadcast_arrays(cases, controls), axis=-2)
