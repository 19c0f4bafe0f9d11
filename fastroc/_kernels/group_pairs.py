"""The pairs that each tested group wins against each group, `WIDTH` tested groups at a time.

The weight of each that is ahead stays in registers, so a subject costs two vector additions.
"""

from .design_sums import Ranked, tie_end, weight_of
from .jit import Array, jit, unsigned
from .lanes import load, store

WIDTH = 32


@jit
def count_pair_wins(
    ranked: Ranked,
    groups: Array,
    weights: Array | None,
    is_tested: Array,
    totals: Array,
    scales: Array,
    first_tested: int,
    unlisted: Array,
    sums: Array,
    out: Array,
) -> None:
    """Add to markers × groups × tested groups `out` the pairs won, times `scales`.

    Those, and the groups' `totals`, are for each stratum or marker in turn. `is_tested` and `sums`
    are groups × `WIDTH`.
    """
    slots, marks, bounds = ranked
    n_strata, size = len(bounds) // len(out), min(WIDTH, out.shape[2] - first_tested)
    for segment in range(len(bounds)):
        (position, zeros, stop, _), row = bounds[segment], segment % len(scales)
        sums[:] = 0.0
        for group in range(len(sums)):
            unlisted[group] = totals[row, group]
        for listed in range(position, stop if zeros >= 0 else position):
            unlisted[groups[slots[unsigned(listed)]]] -= weight_of(weights, slots[unsigned(listed)])
        ahead = load(sums, 0, WIDTH)
        while position < stop or position == zeros:
            before = ahead
            if position == zeros:
                for group in range(len(sums)):
                    ahead += load(is_tested, group, WIDTH) * unlisted[group]
                for group in range(len(sums)):
                    store(
                        sums, group, load(sums, group, WIDTH) + (before + ahead) * unlisted[group]
                    )
                zeros = -1
                continue
            first, position = position, tie_end(marks, position, stop)
            if position == first + 1:
                # What a group wins against itself is of no use, so a lone subject needs no half.
                slot = slots[unsigned(first)]
                group, weight = groups[slot], weight_of(weights, slot)
                store(sums, group, load(sums, group, WIDTH) + ahead * (2 * weight))
                ahead += load(is_tested, group, WIDTH) * weight
                continue
            for member in range(first, position):
                slot = slots[unsigned(member)]
                ahead += load(is_tested, groups[slot], WIDTH) * weight_of(weights, slot)
            for member in range(first, position):
                slot = slots[unsigned(member)]
                doubled = (before + ahead) * weight_of(weights, slot)
                store(sums, groups[slot], load(sums, groups[slot], WIDTH) + doubled)
        for group in range(len(sums)):
            own, factors = (
                out[segment // n_strata, group, first_tested:],
                scales[row, group, first_tested:],
            )
            for tested in range(size):
                own[unsigned(tested)] += (
                    sums[group, unsigned(tested)] * factors[unsigned(tested)] / 2
                )
