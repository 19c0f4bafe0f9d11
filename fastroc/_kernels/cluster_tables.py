"""What depends on the clusters' weights alone: Bell and McCaffrey's (2002) correction and df."""

import math

import numpy as np

from .jit import Array, jit, jit_inline, jit_sums, unsigned

# The rows of what `tabulate` gives for each marker and group.
SQUARES, COUNTS, UNITS, DF, N_ROWS = 0, 6, 9, 11, 12


@jit_inline
def _correction(share: float) -> float:
    """What restores a cluster's deviation from a mean that it has this share in; NaN for all."""
    return 1 / math.sqrt(1 - share) if share < 1 - 1e-12 else np.nan


@jit_sums
def _df(cells: Array, scales: tuple[float, float], squares: tuple[float, float]) -> float:
    """(tr S)² / ΣS² for S = ΣMMᵀ over both classes, M = diag(correction) (diag(g) - g gᵀ).

    With u = g × correction, a class adds u² to the diagonal and p uᵀ + u pᵀ, p = (Σg² / 2 - g) u.
    """
    trace = diagonal = uu = pp = up = vv = qq = vq = uv = pq = uq = pv = 0.0
    for cluster in range(len(cells)):
        at = unsigned(cluster)
        g, h = cells[at, 0] * scales[0], cells[at, 1] * scales[1]
        u, v = g * cells[at, 2], h * cells[at, 3]
        p, q = (squares[0] / 2 - g) * u, (squares[1] / 2 - h) * v
        own, shared = u * u + v * v, 2 * (u * p + v * q)
        trace, diagonal = trace + own + shared, diagonal + own * (own + 2 * shared)
        uu, pp, up, vv, qq, vq = (
            uu + u * u,
            pp + p * p,
            up + u * p,
            vv + v * v,
            qq + q * q,
            vq + v * q,
        )
        uv, pq, uq, pv = uv + u * v, pq + p * q, uq + u * q, pv + p * v
    rest = 2 * (uu * pp + up * up + vv * qq + vq * vq) + 4 * (uv * pq + uq * pv)
    df = trace * trace / (diagonal + rest)
    return 1.0 if df < 1 else df


@jit
def tabulate(cells: Array, out: Array) -> None:
    """Complete markers × clusters × (case weight, control weight, their corrections) × groups.

    `out` is rows × markers × groups: Σa², Σb² and Σab of the weights, plain and corrected; the
    clusters with cases, controls and either; 1 / Σ share² by class; and the degrees of freedom.
    """
    for marker in range(cells.shape[0]):
        for group in range(cells.shape[3]):
            own, sums, cases, controls = cells[marker, :, :, group], out[:, marker, group], 0.0, 0.0
            for cluster in range(len(own)):
                cases, controls = cases + own[cluster, 0], controls + own[cluster, 1]
            scales = 1 / cases, 1 / controls if controls else 0.0
            for cluster in range(len(own)):
                a, b = own[cluster, 0], own[cluster, 1]
                own[cluster, 2] = f = _correction(a * scales[0])
                own[cluster, 3] = h = _correction(b * scales[1])
                plain, counts = (
                    (a * a, b * b, a * b),
                    (1.0 * (a > 0), 1.0 * (b > 0), 1.0 * (a + b > 0)),
                )
                for row, factor in enumerate((f * f, h * h, f * h)):
                    sums[SQUARES + row] += plain[row]
                    sums[SQUARES + 3 + row] += plain[row] * factor
                    sums[COUNTS + row] += counts[row]
            squares = sums[SQUARES] * scales[0] ** 2, sums[SQUARES + 1] * scales[1] ** 2
            sums[UNITS], sums[UNITS + 1] = 1 / squares[0], 1 / squares[1]
            sums[DF] = _df(own, scales, squares)
