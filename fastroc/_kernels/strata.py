"""Split rankings by stratum. Each marker's strata then pass for markers of their own."""

import numpy as np

from .design_sums import Ranked
from .jit import Array, jit, jit_inline, unsigned
from .moments import add_tie, clear_ties
from .ranking import CASE, OPENS_TIE


@jit
def partition(
    ranked: Ranked, stratum: Array, sizes: Array, work: Array, out: Ranked, sources: Array
) -> None:
    """`stratum` is by slot, and `work` strata × 2. `sources` gets each one's earlier position."""
    (slots, marks, bounds), (own_slots, own_marks, own_bounds) = ranked, out
    for marker in range(len(bounds)):
        start, zeros, stop, end = bounds[marker]
        own = own_bounds[marker * len(sizes) : (marker + 1) * len(sizes)]
        own[:] = 0
        for column, (first, last) in enumerate(
            ((start, max(start, zeros)), (max(start, zeros), stop), (stop, end)), 1
        ):
            for position in range(first, last):
                own[stratum[slots[unsigned(position)]], column] += 1
        for index in range(len(sizes)):
            ahead, behind, missing = own[index, 1], own[index, 2], own[index, 3]
            own[index, 0] = work[index, 0] = start
            own[index, 1] = start + ahead if ahead + behind + missing < sizes[index] else -1
            own[index, 2], work[index, 1] = start + ahead + behind, -1
            own[index, 3] = start = start + ahead + behind + missing
        tie = 0
        for position in range(bounds[marker, 0], end):
            slot, mark = slots[unsigned(position)], marks[unsigned(position)]
            index, tie = stratum[slot], tie + mark // OPENS_TIE
            place = unsigned(work[index, 0])
            own_slots[place], sources[place] = slot, position
            own_marks[place] = mark & CASE | OPENS_TIE * (work[index, 1] != tie)
            work[index, 0], work[index, 1] = place + 1, tie


@jit
def sort_short(keys: Array, edges: Array, longest: int) -> None:
    """Sort each row between `edges` that are at most `longest` apart. NaN goes last."""
    for row in keys:
        for index in range(len(edges) - 1):
            start, stop = edges[index], edges[index + 1]
            for last in range(start + 1, stop if stop - start <= longest else start):
                # Passing every earlier key, rather than stopping, leaves no branch to predict.
                key = row[unsigned(last)]
                for position in range(start, last):
                    other = row[unsigned(position)]
                    swap = (key < other) | (other != other)
                    row[unsigned(position)], key = (key, other) if swap else (other, key)
                row[unsigned(last)] = key


@jit
def pool_summaries(summaries: Array, weights: Array, out: Array) -> None:
    """Fill the rows of `out` from curves × strata, whose `weights` repeat if they are fewer.

    The rows are the mean AUC, its variance by class, and the shares outside the largest tie: of
    all, of cases and of controls. Where a class has one subject, the stratum's variance is told by
    its distance from the mean, and counts with the cases'.
    """
    for curve in range(len(summaries)):
        own, shares = summaries[curve], weights[curve % len(weights)]
        value = of_cases = of_controls = untied = untied_cases = untied_controls = 0.0
        for stratum, weight in enumerate(shares):
            if weight != 0:
                value += weight * own[stratum].wins / (own[stratum].wins + own[stratum].losses)
        for stratum, weight in enumerate(shares):
            if weight == 0:
                continue
            summary = own[stratum]
            m, n = summary.cases, summary.controls
            scale, outside = weight / (m * n), weight * (1 - summary.mode / (m + n))
            untied += outside
            if min(m, n) == 1:
                gap = summary.wins * scale - value * weight
                of_cases += gap * gap / (1 - weight) if weight < 1 else np.nan
                untied_cases, untied_controls = untied_cases + outside, untied_controls + outside
            else:
                of_cases += summary.case_spread * scale * scale * m / (m - 1)
                of_controls += summary.control_spread * scale * scale * n / (n - 1)
                untied_cases += weight * (1 - summary.case_mode / m)
                untied_controls += weight * (1 - summary.control_mode / n)
        value = 1.0 if value > 1 else value
        for row, each in enumerate(
            (value, of_cases, of_controls, untied, untied_cases, untied_controls)
        ):
            out[row, curve] = each


@jit_inline
def _tally(keys: Array, start: int, stop: int, key: float) -> tuple[int, int]:
    """How many of some keys are ahead of one, and how many equal it."""
    ahead = tied = 0
    while start < stop:
        other, start = keys[unsigned(start)], start + 1
        ahead, tied = ahead + (other < key), tied + (other == key)
    return ahead, tied


@jit
def summarise_sets(keys: Array, edges: Array, out: Array) -> None:
    """Summarise markers × strata that have one case each, for which a curve would cost too much."""
    for marker in range(len(keys)):
        row = keys[marker]
        for stratum in range(edges.shape[1] - 1):
            start, stop, summary = edges[1, stratum], edges[1, stratum + 1], out[marker, stratum]
            key, size = row[unsigned(stratum)], stop - start
            ahead, tied = _tally(row, start, stop, key)
            summary.cases, summary.controls, summary.losses = 1.0, size, ahead + tied / 2
            summary.wins, summary.case_spread = size - ahead - tied / 2, 0.0
            summary.control_spread = summary.wins - tied / 4 - summary.wins**2 / size
            clear_ties(summary)
            if tied:
                add_tie(summary, ahead, tied + 1, size + 1)
            first = start
            for position in range(start + 1, stop + 1):
                if position == stop or row[unsigned(position)] != row[unsigned(first)]:
                    run, value = position - first, row[unsigned(first)]
                    summary.control_mode = max(summary.control_mode, run)
                    if run > 1 and value != key:
                        add_tie(summary, first - start + (key < value), run, size + 1)
                    first = position
