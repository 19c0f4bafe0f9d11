"""How a cohort's weight and its units lie over strata and classes."""

import numpy as np

from fastroc._engine.curve_block import lazy
from fastroc._engine.samplers import Sampler
from fastroc._engine.strata import stratum_weights
from fastroc._input.cohort import Cohort
from fastroc._kernels.jit import Array

# Resamples within a class of fewer units show too little, so such strata are drawn whole...
_FEW_UNITS = 5
# ...if there are this many of them.
_MANY_STRATA = 10


class Layout:
    """Arrays are classes × strata, or by slot. A cohort without strata has one."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.totals = cohort, cohort.by_stratum(cohort.weights)
        self.weights = stratum_weights(self.totals, cohort)

    def _by_slot(self, values: Array) -> Array:
        return values.ravel().repeat(np.diff(self.cohort.edges).ravel())

    @lazy
    def _within(self) -> Array:
        """Each slot's share of its class in its stratum."""
        weights = self.cohort.weights
        return np.asarray((1 if weights is None else weights) / self._by_slot(self.totals))

    @lazy
    def shares(self) -> Array:
        """Each slot's share of its class in the mean over strata."""
        return np.asarray(self._within * self.weights[self.cohort.stratum_of_slot])

    @lazy
    def sizes(self) -> Array:
        """Kish's effective numbers of subjects."""
        copies = 1 if self.cohort.copies is None else self.cohort.copies
        return 1 / self.cohort.by_stratum(self._within**2 / copies)

    @lazy
    def _in_cluster(self) -> Array:
        """For each slot, the share of its class in its stratum that its cluster holds."""
        cluster, bounds = self.cohort.clusters_by_kind
        part = self._by_slot(np.arange(self.totals.size))
        cell = np.unique(part * bounds[-1] + cluster, return_inverse=True)[1]
        return np.asarray(np.bincount(cell, self._within)[cell])

    @lazy
    def units(self) -> Array:
        cohort = self.cohort
        units = (
            self.sizes
            if cohort.cluster is None
            else 1 / cohort.by_stratum(self._within * self._in_cluster)
        )
        # In a C-index, events also serve as each other's controls.
        return units if cohort.has_classes else np.tile(units.max(axis=0), (2, 1))

    @lazy
    def is_lone(self) -> Array:
        """The strata in which a class has one unit."""
        return np.asarray(self.units.min(axis=0) < 1 + 1e-9)

    @lazy
    def lone_slots(self) -> Array:
        """A slot to carry each lone stratum's error: a case's, unless a cluster must be found."""
        side = self.units.argmin(axis=0) * (self.cohort.cluster is not None)
        return np.asarray(self.cohort.edges[side, np.arange(len(side))][self.is_lone])

    @lazy
    def leverages(self) -> Array:
        """Each slot's unit's part in its own class's mean, or 0 if it is alone there."""
        cohort = self.cohort
        own = (
            self._by_slot(1 / cohort.by_stratum(cohort.copies))
            if cohort.cluster is None
            else self._in_cluster
        )
        return np.where(own < 1 - 1e-9, own, 0)

    @lazy
    def corrections(self) -> Array:
        """What makes the square of each unit's influence unbiased."""
        copies = self.cohort.copies if self.cohort.cluster is None else None
        return np.asarray(((1 - self.leverages) * (1 if copies is None else copies)) ** -0.5)

    @lazy
    def _homes(self) -> tuple[Array, Array | None]:
        """Each slot's unit, and each unit's stratum unless some cluster crosses strata."""
        cohort, stratum = self.cohort, self.cohort.stratum_of_slot
        unit = np.arange(len(cohort)) if cohort.cluster is None else cohort.clusters_by_kind[0]
        homes = np.zeros(unit.max() + 1, np.intp)
        homes[unit] = stratum
        return unit, homes if (homes[unit] == stratum).all() else None

    @lazy
    def _is_drawn_whole(self) -> Array:
        is_small = self.units.min(axis=0) < _FEW_UNITS - 1e-9
        is_whole = is_small if np.count_nonzero(is_small) >= _MANY_STRATA else self.is_lone
        return np.asarray(is_whole & (self._homes[1] is not None))

    @lazy
    def shortfall(self) -> float:
        """The spread that resamples show, relative to what they would show in one stratum."""
        if self._homes[1] is None or len(self.weights) == 1:
            return 1.0
        units, is_whole = self.units.min(axis=0), self._is_drawn_whole
        parts, pools = self.weights**2 / units, np.where(is_whole, is_whole.sum(), units)
        shown = parts @ (1 - 1 / pools) / parts.sum() / (1 - parts.sum())
        return float(np.sqrt(np.clip(shown, 0.25, 1)))

    def sampler(self, stratified: bool) -> Sampler:
        """Units are drawn within their stratum and kind, and small strata whole among them."""
        cohort, (unit, homes) = self.cohort, self._homes
        stratum, kinds = cohort.stratum_of_slot, np.zeros(unit.max() + 1, np.intp)
        kinds[unit[: cohort.case_slots]] = stratified
        kinds[unit[cohort.case_slots :]] |= 2 * stratified
        is_whole, size = self._is_drawn_whole[stratum], len(cohort)
        pool = np.where(is_whole, 0, 1 + kinds[unit] + 4 * stratum * (homes is not None))
        keys, unit = np.unique(pool * size + np.where(is_whole, stratum, unit), return_inverse=True)
        bounds = np.flatnonzero(np.diff(keys // size, prepend=-1, append=-1))
        weights, copies = cohort.weights, None
        if cohort.copies is not None and cohort.cluster is None:
            copies = np.ones(len(keys), np.int64)
            copies[unit] = np.where(is_whole, 1, cohort.copies)
            weights = np.asarray(weights) / copies[unit]
        if weights is None and len(keys) < size:
            weights = np.ones(size, np.uint32)
        return Sampler(size, cohort.case_slots, bounds, unit.astype(np.uint32), copies, weights)
