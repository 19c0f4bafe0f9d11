"""Split rankings by stratum. Each marker's strata then pass for markers of their own."""

from .design_sums import Ranked
from .jit import Array, jit, unsigned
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
