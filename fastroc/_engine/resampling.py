"""Score rankings on bootstrap resamples that every marker shares."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fastroc._input.options import Seed, generator
from fastroc._input.statistic import Statistic
from fastroc._kernels import sweep
from fastroc._kernels.draws import STREAMS
from fastroc._kernels.jit import Array
from fastroc._kernels.lanes import LANES

from .blocks import MAX_WIDTH, Limits
from .curve_block import lazy
from .ranking import Ranking
from .samplers import Sampler
from .sorted_block import SortedBlock
from .threads import Threads

Result = TypeVar("Result")
# The units, marks and weights that the sweep takes.
Subjects = tuple[Array, Array, Array | None]

# Rows swept in one task, over all its tiles and markers.
_TASK_SIZE = 2**18
# Tiles are drawn once for all blocks of markers if they fit in this, and otherwise for each.
_KEPT_BYTES = 2**27
_FEW_MARKERS = 16
_WIDE_BLOCK = 2**21
_REPLICATES_PER_BLOCK = 2**19


class Resamples:
    """Each tile of `LANES` resamples has its own seed, so no result depends on who draws it."""

    def __init__(self, sampler: Sampler, count: int, rng: Seed, threads: Threads) -> None:
        self.sampler, self.count, self.threads = sampler, count, threads
        self.n_tiles = -(-count // LANES)
        self._seeds = generator(rng).integers(
            2**64, size=(self.n_tiles, 4 * STREAMS + 4), dtype=np.uint64
        )
        self._dtype = sampler.dtype
        self._tile_bytes = sampler.n_units * LANES * np.dtype(self._dtype).itemsize
        self._kept: Array | None = None
        self._kept_out: Array | None = None

    @property
    def task_bytes(self) -> int:
        """What scoring a tile takes, besides the tile."""
        return 0

    def __getstate__(self) -> dict[str, Any]:
        # Drawing tiles again costs less than sending them to another machine.
        return vars(self) | {"_kept": None, "_kept_out": None}

    def left_out(self, batch: range, tiles: Array) -> Array:
        """Tiles that count the subjects whom a batch's resamples did not draw."""
        if self._kept_out is not None:
            return self._kept_out[batch.start : batch.stop]
        spare = self._room("left out", len(batch))
        for index, drawn, tile in zip(batch, tiles, spare, strict=True):
            self.sampler.leave_out(self._seeds[index], drawn, tile)
        return spare

    def share(self, n_markers: int, *, out_of_bag: bool = False) -> Limits:
        """Get ready to score many markers, and return what that asks of their blocks."""
        most = min(MAX_WIDTH, _REPLICATES_PER_BLOCK // self.count)
        if n_markers < _FEW_MARKERS or self.n_tiles * self._tile_bytes > _KEPT_BYTES:
            # Each block will draw the tiles anew, which wide blocks make up for.
            memory = (1 + out_of_bag) * self._tile_bytes + self.sampler.scratch_bytes
            return Limits(max(2, _WIDE_BLOCK // self.sampler.n_slots), max(2, most), memory)
        kept = self._room("kept tiles", self.n_tiles)
        self.in_batches(lambda batch: self._draw(batch, kept[batch.start : batch.stop]), 0)
        self._kept = kept
        if out_of_bag:
            batches = self.in_batches(
                lambda batch: self.left_out(batch, self.tiles(batch)).copy(), 0
            )
            self._kept_out = np.concatenate(batches)
        return Limits(1, most)

    def tiles(self, batch: range) -> Array:
        if self._kept is not None:
            return self._kept[batch.start : batch.stop]
        return self._draw(batch, self._room("tiles", len(batch)))

    def _room(self, name: str, n_tiles: int) -> Array:
        return self.threads.buffer(name, (n_tiles, self.sampler.n_units, LANES), self._dtype)

    def _draw(self, batch: range, tiles: Array) -> Array:
        for index, tile in zip(batch, tiles, strict=True):
            self.sampler.draw(self._seeds[index], tile, self.threads)
        return tiles

    def in_batches(self, task: Callable[[range], Result], rows_swept: int) -> list[Result]:
        """Run a task on each short range of tiles."""
        step = max(1, _TASK_SIZE // (rows_swept + self.sampler.cost))
        batches = [
            range(first, min(first + step, self.n_tiles)) for first in range(0, self.n_tiles, step)
        ]
        # A task may also hold the tiles of those left out, and of the subjects behind frequencies.
        memory = 2 * step * self._tile_bytes + self.sampler.scratch_bytes + self.task_bytes
        return self.threads.map(task, batches, memory)

    def subjects(self, slots: Array, marks: Array) -> Subjects:
        units, weights = self.sampler.unit_of_slot, self.sampler.weights
        return (
            slots if units is None else units[slots],
            marks,
            None if weights is None else weights[slots],
        )

    def _class_totals(self, batch: range, tiles: Array, out_of_bag: bool) -> Array:
        """Each tile's `totals` for the sweep."""
        totals, sampler = np.zeros((len(tiles), 4, LANES)), self.sampler
        if sampler.keeps_classes and not out_of_bag:
            totals[:, :2] = sampler.stratum_sizes[:, None]
        else:
            for tile, total in zip(tiles, totals, strict=True):
                sweep.class_totals(tile, *self._everyone, total)
        if sampler.unlisted is not None and sampler.unlisted[0].any():
            totals[:, 2:] = [sampler.deal(self._seeds[index])[0] for index in batch]
        return totals

    @lazy
    def _everyone(self) -> Subjects:
        slots = np.arange(self.sampler.n_slots, dtype=np.uint32)
        return self.subjects(slots, (slots < self.sampler.case_slots).view(np.uint8))

    def of_block(
        self,
        block: SortedBlock,
        statistic: Statistic,
        markers: Array | None = None,
        *,
        out_of_bag: bool = False,
    ) -> Array:
        """The `replicates` of a block's markers, or of some."""
        ranking = block.ranking if markers is None else block.ranking.of(markers)
        return self.replicates(ranking, statistic, out_of_bag=out_of_bag)[0]

    def replicates(
        self, ranking: Ranking, statistic: Statistic, *, out_of_bag: bool = False
    ) -> tuple[Array, Array]:
        """Markers × statistics × resamples raw values, NaN where a resample lacks a class.

        For points, also the position in the ranking at which each one's step starts.
        """
        values = np.empty((len(ranking), statistic.size, self.n_tiles * LANES))
        positions = np.empty((0, 0, 0) if statistic.is_area else values.shape, np.intp)
        subjects = self.subjects(ranking.slots, ranking.marks)

        def fill(batch: range) -> None:
            tiles = self.left_out(batch, self.tiles(batch)) if out_of_bag else self.tiles(batch)
            own = slice(batch.start * LANES, batch.stop * LANES)
            scored = self.score(batch, tiles, ranking, statistic, subjects, out_of_bag)
            values[..., own], positions[..., own] = scored

        if len(ranking):
            self.in_batches(fill, len(ranking.slots) + LANES * len(ranking) * len(statistic.limits))
        return values[..., : self.count], positions[..., : self.count]

    def score(
        self,
        batch: range,
        tiles: Array,
        ranking: Ranking,
        statistic: Statistic,
        subjects: Subjects,
        out_of_bag: bool = False,
    ) -> tuple[Array, Array]:
        """`replicates` for one batch of tiles."""
        ascending = np.argsort(statistic.limits, kind="stable")
        values = np.empty((len(ranking), statistic.size, len(tiles) * LANES))
        positions = np.empty((0, 0, 0) if statistic.is_area else values.shape, np.intp)
        totals = np.zeros((len(tiles), 4, LANES))
        if not statistic.is_full_area or (ranking.bounds[:, 1] >= 0).any():
            totals = self._class_totals(batch, tiles, out_of_bag)
        limits = statistic.limits[ascending] if len(ascending) else None, statistic.by_cases
        room = np.empty((sweep.WORKSPACE_ROWS, LANES)), np.empty((len(ascending) + 1, 4, LANES))
        sweep.score_tiles(
            tiles, totals, *subjects, ranking.bounds, *limits, *room, values, positions
        )
        if not statistic.is_area:
            values[:, ascending], positions[:, ascending] = values.copy(), positions.copy()
        return values, positions
