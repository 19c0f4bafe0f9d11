"""Summarise a curve in the few sums that its AUC, variance and rank test need."""

from typing import Any, TypeAlias

import numpy as np

from .curves import area_under, span
from .jit import Array, jit, jit_inline, jit_sums, unsigned

SUMMARY = np.dtype(
    [
        (name, np.float64)
        for name in (
            "cases",
            "controls",
            # Pairs won by the case and by the control.
            "wins",
            "losses",
            # Squared deviations of each class's placements, in counts, from their mean.
            "case_spread",
            "control_spread",
            # The most subjects that share a score, within each class.
            "case_mode",
            "control_mode",
            # The largest tie group of both classes together, and the subjects ahead of it.
            "mode",
            "mode_start",
            # Sums of (t³ - t) over the other tie groups, times the group's centred rank to the
            # powers 0, 1 and 2, with the group's own spread included in the last.
            "ties0",
            "ties1",
            "ties2",
        )
    ]
)
Summary: TypeAlias = Any
# Counts under five are few. Rounding must not make five itself one of them.
FEW = 5 - 1e-9


@jit_sums
def _spread(x: Array, y: Array, mean: float) -> float:
    """The squared deviations of y from `mean` over the steps of x, each at its middle."""
    total = 0.0
    for step in range(len(x) - 1):
        before, after = unsigned(step), unsigned(step + 1)
        deviation = (y[after] + y[before]) / 2 - mean
        total += (x[after] - x[before]) * deviation * deviation
    return total


@jit
def summarise_placements(tp: Array, fp: Array, out: Summary) -> None:
    """DeLong, DeLong and Clarke-Pearson's (1988) sums, in two passes so that nothing cancels."""
    out.cases, out.controls = tp[-1] - tp[0], fp[-1] - fp[0]
    out.wins, out.losses = area_under(fp, tp), area_under(tp, fp)
    out.case_spread = _spread(tp, fp, out.losses / out.cases) if out.cases else 0.0
    out.control_spread = _spread(fp, tp, out.wins / out.controls) if out.controls else 0.0


@jit_inline
def tie_terms(start: float, size: float, total: float) -> tuple[float, float, float]:
    """What one tie group adds to `ties0`, `ties1` and `ties2`."""
    excess, rank = size * (size * size - 1), (total - size) / 2 - start
    return excess, excess * rank, excess * (rank * rank + (3 * size * size - 7) / 120)


@jit_inline
def add_tie(out: Summary, start: float, size: float, total: float) -> None:
    """Count one more tie group, keeping the largest apart: it would swamp the others' sums."""
    if size > out.mode:
        start, size, out.mode_start, out.mode = out.mode_start, out.mode, start, size
    terms = tie_terms(start, size, total)
    out.ties0 += terms[0]
    out.ties1 += terms[1]
    out.ties2 += terms[2]


@jit_inline
def clear_ties(out: Summary) -> None:
    out.case_mode = out.control_mode = 1.0
    out.mode = out.mode_start = out.ties0 = out.ties1 = out.ties2 = 0.0


@jit_inline
def _larger(bits: int, value: float) -> int:
    """Floats that are not negative order as their bits do, and only integer maxima vectorise."""
    return max(bits, int(np.float64(value).view(np.int64)))


@jit_sums
def _add_tie_terms(tp: Array, fp: Array, total: float, out: Summary) -> None:
    sum0 = sum1 = sum2 = 0.0
    for step in range(len(tp) - 1):
        before, after = unsigned(step), unsigned(step + 1)
        size = (tp[after] - tp[before]) + (fp[after] - fp[before])
        terms = tie_terms(tp[before] + fp[before], size, total)
        sum0, sum1, sum2 = sum0 + terms[0], sum1 + terms[1], sum2 + terms[2]
    out.ties0 += sum0
    out.ties1 += sum1
    out.ties2 += sum2


@jit
def _summarise_ties(tp: Array, fp: Array, total: float, out: Summary) -> None:
    """What `add_tie` would give for every step, in passes that vectorise."""
    most_cases = most_controls = most = 0
    for step in range(len(tp) - 1):
        before, after = unsigned(step), unsigned(step + 1)
        cases, controls = tp[after] - tp[before], fp[after] - fp[before]
        most_cases, most_controls = _larger(most_cases, cases), _larger(most_controls, controls)
        most = _larger(most, cases + controls)
    out.case_mode = np.int64(most_cases).view(np.float64)
    out.control_mode = np.int64(most_controls).view(np.float64)
    out.mode, step = np.int64(most).view(np.float64), 0
    while step < len(tp) - 2 and (tp[step + 1] - tp[step]) + (fp[step + 1] - fp[step]) < out.mode:
        step += 1
    out.mode_start = tp[step] + fp[step]
    _add_tie_terms(tp[: step + 1], fp[: step + 1], total, out)
    _add_tie_terms(tp[step + 1 :], fp[step + 1 :], total, out)


@jit
def summarise_curve(tp: Array, fp: Array, out: Summary) -> bool:
    """All but its ties. Are there any?"""
    summarise_placements(tp, fp, out)
    clear_ties(out)
    return bool(len(tp) - 1 < out.cases + out.controls)


@jit
def summarise(tp: Array, fp: Array, spans: Array, out: Array) -> bool:
    has_ties = False
    for curve in range(len(spans)):
        has_ties |= summarise_curve(tp[span(spans, curve)], fp[span(spans, curve)], out[curve])
    return has_ties


@jit
def summarise_ties(
    tp: Array, fp: Array, spans: Array, totals: Array, weighted: bool, out: Array
) -> None:
    """`totals` holds the whole curves' ends."""
    for curve in range(len(spans)):
        tps, fps, summary = tp[span(spans, curve)], fp[span(spans, curve)], out[curve]
        if weighted or len(tps) - 1 < summary.cases + summary.controls:
            _summarise_ties(tps, fps, totals[curve, 0] + totals[curve, 1], summary)


@jit
def describe_curves(summaries: Array, out: Array) -> None:
    """Fill the rows of `out` with each curve's AUC and the share in its largest tie group.

    Then come two rows each, for cases and controls: their total, the variance of their placements,
    and their share outside their own largest tie group.
    """
    for row in range(len(summaries)):
        summary = summaries[row]
        m, n = summary.cases, summary.controls
        out[0, row], out[1, row] = (
            summary.wins / (summary.wins + summary.losses),
            summary.mode / (m + n),
        )
        out[2, row], out[3, row] = m, n
        out[4, row] = summary.case_spread / (m * n * n)
        out[5, row] = summary.control_spread / (n * m * m)
        out[6, row] = max(m - summary.case_mode, 0.0) / m
        out[7, row] = max(n - summary.control_mode, 0.0) / n


@jit_inline
def _between(size: float, total: float, more: float, more_total: float) -> float:
    """The spread between the means of two parts (Chan, Golub and LeVeque 1979)."""
    if size == 0 or more == 0:
        return 0.0
    return (total / size - more_total / more) ** 2 * size * more / (size + more)


@jit
def join_pieces(pieces: Array) -> None:
    """Fold the summaries of one curve's pieces into the first."""
    whole, total = pieces[0], 0.0
    for index in range(len(pieces)):
        total += pieces[index].cases + pieces[index].controls
    for index in range(1, len(pieces)):
        piece = pieces[index]
        whole.case_spread += piece.case_spread
        whole.case_spread += _between(whole.cases, whole.losses, piece.cases, piece.losses)
        whole.control_spread += piece.control_spread
        whole.control_spread += _between(whole.controls, whole.wins, piece.controls, piece.wins)
        whole.cases += piece.cases
        whole.controls += piece.controls
        whole.wins += piece.wins
        whole.losses += piece.losses
        whole.case_mode = max(whole.case_mode, piece.case_mode)
        whole.control_mode = max(whole.control_mode, piece.control_mode)
        whole.ties0 += piece.ties0
        whole.ties1 += piece.ties1
        whole.ties2 += piece.ties2
        add_tie(whole, piece.mode_start, piece.mode, total)
