"""Resamples of a statistic that is adjusted for strata or covariates."""

import numpy as np

from fastroc._engine.blocks import Limits
from fastroc._engine.curve_block import lazy
from fastroc._engine.curves import Curves, read_curves
from fastroc._engine.resampling import Resamples
from fastroc._engine.samplers import Sampler
from fastroc._engine.sorted_block import SortedBlock
from fastroc._engine.threads import Threads
from fastroc._input.options import Seed
from fastroc._input.statistic import Statistic
from fastroc._kernels import sweep
from fastroc._kernels.arrays import add_rows_by
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES

from .fit_error import FitError
from .layout import Layout

# Strata are averaged at false positive rates, so the mean curve is inverted on these.
_GRID = Statistic("sensitivity", np.linspace(0, 1, 201) ** 2)


class AdjustedResamples(Resamples):
    def __init__(
        self,
        layout: Layout,
        fit_error: FitError | None,
        sampler: Sampler,
        count: int,
        rng: Seed,
        threads: Threads,
    ) -> None:
        super().__init__(sampler, count, rng, threads)
        self._layout, self._fit_error = layout, fit_error

    def share(self, n_markers: int, *, out_of_bag: bool = False) -> Limits:
        return super().share(n_markers, out_of_bag=out_of_bag) & Limits(bytes_per_score=32)

    def of_block(
        self,
        block: SortedBlock,
        statistic: Statistic,
        markers: Array | None = None,
        *,
        out_of_bag: bool = False,
    ) -> Array:
        some = np.arange(len(block)) if markers is None else markers
        if block.cohort.stratum is None:
            values = super().of_block(block, statistic, markers, out_of_bag=out_of_bag)
        elif statistic.by_cases:
            values = np.array([self._inverted(block, statistic, at) for at in some.tolist()])
        else:
            values = self._mean_over_strata(block, statistic, some, out_of_bag)
        if out_of_bag:
            return values
        if self._layout.shortfall < 1:
            centre = block.read(statistic)[some, :, None]
            values = centre + (values - centre) / self._layout.shortfall
        if self._fit_error is not None:
            slopes = self._fit_error.slopes(block, statistic)
            values += (slopes[..., None] * self._shifts(block, self._fit_error)[:, None])[some]
        return np.clip(values, 0, statistic.most, out=values)

    def _mean_over_strata(
        self, block: SortedBlock, statistic: Statistic, markers: Array, out_of_bag: bool = False
    ) -> Array:
        ranking, totals = block.segments, block.stratum_curves.totals.sum(axis=1)
        shape = len(block), block.cohort.n_strata
        with np.errstate(invalid="ignore", divide="ignore"):
            # A stratum counts as often as it was drawn.
            per_weight = (block.stratum_weights / totals.reshape(shape))[markers].T.copy()
        bounds = ranking.bounds.reshape(*shape, 4)[markers].transpose(1, 0, 2).copy()
        subjects = self.subjects(ranking.slots, ranking.marks)
        ascending = np.argsort(statistic.limits, kind="stable")
        limits, size = statistic.limits[ascending], statistic.size
        values = np.empty((len(markers), size, self.n_tiles * LANES))

        def fill(batch: range) -> None:
            tiles = self.left_out(batch, self.tiles(batch)) if out_of_bag else self.tiles(batch)
            for index, tile in zip(batch, tiles, strict=True):
                sums = np.zeros((len(markers), size + 1, LANES))
                room = np.empty((sweep.WORKSPACE_ROWS + 4 + size, LANES))
                sweep.score_strata(
                    tile,
                    self._everyone,
                    block.cohort.edges,
                    *subjects,
                    bounds,
                    per_weight,
                    self._stratum_weights(tile),
                    limits if len(limits) else None,
                    statistic.is_area,
                    room,
                    np.empty((len(limits) + 1, 4, LANES)),
                    sums,
                )
                with np.errstate(invalid="ignore"):
                    values[..., index * LANES : (index + 1) * LANES] = sums[:, :-1] / sums[:, -1:]

        self.in_batches(fill, len(ranking.slots) + LANES * per_weight.size * len(limits))
        if not statistic.is_area:
            values[:, ascending] = values.copy()
        return values[..., : self.count]

    def _stratum_weights(self, tile: Array) -> Array:
        """Strata × lanes, or none if they follow from the cohort's."""
        return np.empty((0, LANES))

    def _inverted(self, block: SortedBlock, statistic: Statistic, marker: int) -> Array:
        """The grid's own error is that of the data's curve, read in the same way."""
        resampled = self._mean_over_strata(block, _GRID, np.array([marker]))[0].T
        tpr = np.zeros((self.count + 1, _GRID.size + 1))
        tpr[0, 1:] = read_curves(block.curves.of(marker), _GRID)[0]
        tpr[1:, 1:] = np.nan_to_num(resampled)
        spans = (np.arange(len(tpr))[:, None] + [0, 1]) * tpr.shape[1]
        fpr = np.tile(np.append(0, _GRID.limits), len(tpr))
        values = read_curves(Curves.whole(tpr.ravel(), fpr, spans, np.zeros_like), statistic)
        return np.asarray(
            (values[1:] - values[0] + read_curves(block.curves.of(marker), statistic)).T
        )

    def _shifts(self, block: SortedBlock, fit_error: FitError) -> Array:
        """Markers × resamples shifts of the cases that a new fit would bring, to first order."""
        by_slot = np.zeros((len(block), self.sampler.n_slots))
        fit_error.add(block, np.full(len(block), fit_error.inflation**2), by_slot)
        by_unit = np.zeros((len(block), self.sampler.n_units))
        add_rows_by(self.sampler.unit_of_slot, by_slot, by_unit)  # type: ignore[arg-type]
        by_unit /= self._copies

        def shift(batch: range) -> Array:
            out = np.empty((len(block), len(batch) * LANES))
            sweep.weigh_tiles(self.tiles(batch), by_unit, out)
            return out

        return np.hstack(self.in_batches(shift, by_unit.size))[:, : self.count]

    @lazy
    def _copies(self) -> Array | int:
        return 1 if self.sampler.copies is None else self.sampler.copies
