"""Summaries and rank tests for every group of a block, from one ranking."""

import numpy as np

from .._kernels import groups as kernels
from .._kernels.jit import Array
from .._kernels.moments import SUMMARY
from .._kernels.saddlepoint import WORK_LENGTH
from .sorted_block import SortedBlock


def summarise_groups(
    block: SortedBlock,
    codes: Array,
    sizes: Array,
    has_reference: bool,
    side: int,
    always_normal: bool,
) -> tuple[Array, Array]:
    """Markers × groups summaries and log p. A reference is the last group, and gets no column."""
    ranking = block.ranking
    buffer = block.threads.buffer
    shape = (len(block), len(sizes) - has_reference)
    longest = int((ranking.bounds[:, 3] - ranking.bounds[:, 0]).max())
    integers = buffer("group integers", (kernels.INTEGER_ROWS, longest + len(sizes) + 4), np.intp)
    floats = buffer("group floats", (kernels.FLOAT_ROWS, max(2 * longest + 8, WORK_LENGTH)))
    summaries, log_p = buffer("group summaries", shape, SUMMARY), np.empty(shape)
    reference = len(sizes) - 1 if has_reference else -1
    arguments = (
        ranking.slots,
        ranking.marks,
        ranking.bounds,
        codes,
        sizes,
        reference,
        side,
        always_normal,
    )
    kernels.summarise_groups(*arguments, integers, floats, summaries, log_p)
    return summaries, log_p
