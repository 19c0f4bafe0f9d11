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
        self._groups = codes, sizes, len(sizes) - 1 if has_reference else -1
        self._test = side, always_normal

    def summarise(self, block: SortedBlock) -> tuple[Array, Array, Array]:
        """A list of summaries, their log p, and the place in it of each marker and group."""
        ranking, buffer = block.ranking, block.threads.buffer
        longest = int((ranking.bounds[:, 3] - ranking.bounds[:, 0]).max())
        shape = kernels.INTEGER_ROWS, longest + 2 * self._n_groups + 4
        integers = buffer("group integers", shape, np.intp)
        floats = buffer("group floats", (kernels.FLOAT_ROWS, max(2 * longest + 8, WORK_LENGTH)))
        rows = np.empty((len(block), self._n_tested), np.intp)
        summaries, log_p = buffer("group summaries", (rows.size + 1,), SUMMARY), np.empty(rows.size)
        ranked = ranking.slots, ranking.marks, ranking.bounds
        count = kernels.summarise_groups(
            *ranked, *self._groups, *self._test, integers, floats, summaries, log_p, rows
        )
        return summaries[:count], log_p[:count], rows
