"""Sums of scores by cell: a group in one stratum or donor.

`out` is markers × cells × (weighted sum, weight that is not zero, weight that is missing).
`cells` and `weights` are by the input's row.
"""

from .jit import Array, jit, jit_inline, unsigned


@jit_inline
def _add(score: float, weight: float, out: Array, marker: int, cell: int) -> None:
    if score == score:
        out[marker, cell, 0] += weight * score
        out[marker, cell, 1] += weight * (score != 0)
    else:
        out[marker, cell, 2] += weight


@jit
def sum_dense(scores: Array, cells: Array, weights: Array, out: Array) -> None:
    for row in range(len(scores)):
        for marker in range(scores.shape[1]):
            _add(scores[row, unsigned(marker)], weights[row], out, unsigned(marker), cells[row])


@jit
def sum_sparse(
    data: Array, rows: Array, pointers: Array, cells: Array, weights: Array, out: Array
) -> None:
    for marker in range(len(out)):
        for entry in range(pointers[marker], pointers[marker + 1]):
            row = unsigned(rows[unsigned(entry)])
            _add(data[unsigned(entry)], weights[row], out, unsigned(marker), cells[row])
