"""Summaries and rank tests for every group of a block, from one ranking."""

import numpy as np

from fastroc._kernels import groups as kernels
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import SUMMARY
from fastroc._kernels.saddlepoint import WORK_LENGTH

from .sorted_block import SortedBlock


class GroupSweep:
    """`codes` gives each slot's group. A reference is the last group, and gets no results."""

    def __init__(self, codes: Array, has_reference: bool, side: int, always_normal: bool) -> None:
        sizes = np.bincount(codes)
        self._n_groups, self._n_tested = len(sizes), len(sizes) - has_reference
        codes = codes.astype(np.uint16 if len(sizes) <= 2**16 else np.uint32)
        size_class = np.sort(sizes).searchsorted(sizes)
        reference = len(sizes) - 1 if has_reference else -1
        self._groups, self._test = (codes, sizes, size_class), (reference, side, always_normal)

    def summarise(self, block: SortedBlock) -> tuple[Array, Array]:
        """Markers × groups summaries and log p."""
        ranking, buffer, shape = block.ranking, block.threads.buffer, (len(block), self._n_tested)
        longest = int((ranking.bounds[:, 3] - ranking.bounds[:, 0]).max())
        integers = buffer(
            "group integers", (kernels.INTEGER_ROWS, longest + self._n_groups + 4), np.intp
        )
        floats = buffer("group floats", (kernels.FLOAT_ROWS, max(2 * longest + 8, WORK_LENGTH)))
        summaries, log_p = buffer("group summaries", shape, SUMMARY), np.empty(shape)
        ranked = ranking.slots, ranking.marks, ranking.bounds
        kernels.summarise_groups(
            *ranked, *self._groups, *self._test, integers, floats, summaries, log_p
        )
        return summaries, log_p
