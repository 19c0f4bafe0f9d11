"""Sums of squared influences under sampling weights and clusters, from the listed scores alone.

`ranked` is a ranking's (slots, marks, bounds). `codes` gives each slot's group: the tested ones
first, then the other controls, then those who take no part. Tested groups are each other's controls
if `pooled`. `means` is markers × classes × tested groups: the weight of the other class that is
ahead of the average case, and of the average control.
"""

from .jit import Array, jit, jit_inline, unsigned
from .lanes import AHEAD, prefetch
from .ranking import OPENS_TIE

Ranked = tuple[Array, Array, Array]


@jit_inline
def weight_of(weights: Array | None, slot: int) -> float:
    return 1.0 if weights is None else weights[slot]


@jit_inline
def tie_end(marks: Array, position: int, stop: int) -> int:
    position += 1
    while position < stop and not marks[unsigned(position)] & OPENS_TIE:
        position += 1
    return position


@jit_inline
def _fetch_ahead(slots: Array, position: int, codes: Array, weights: Array | None) -> int:
    slot: int = slots[unsigned(min(position + AHEAD, len(slots) - 1))]
    prefetch(codes, slot)
    if weights is not None:
        prefetch(weights, slot)
    return slot


@jit
def sum_present(
    ranked: Ranked, codes: Array, values: Array | None, gone: Array, out: Array
) -> None:
    """Add up by code the `values` of the slots with each marker's score. `gone` is all false."""
    slots, _, bounds = ranked
    for marker in range(len(bounds)):
        for position in range(bounds[marker, 2], bounds[marker, 3]):
            gone[slots[position]] = True
        for slot in range(len(codes)):
            out[marker, codes[slot]] += 0.0 if gone[slot] else weight_of(values, slot)
            gone[slot] = False


@jit_inline
def _pass_group(
    group: int, own: Array, pool: Array, tie: Array, pooled: bool, means: Array, state: Array
) -> None:
    """Count a group's subjects in a tie, and the controls since its last.

    `own`, `pool` and `tie` hold (Σw, Σw²): of the group here, and of the pool before and here.
    """
    cases, counted = state[0, group], state[1, group]
    controls = pool[0] + tie[0] / 2 - pooled * (cases + own[0] / 2)
    tied = max(tie[1] - pooled * own[1], 0.0)
    state[2, group] += own[1] * (controls - means[0, group]) ** 2
    state[3, group] += (pool[1] - counted) * (cases - means[1, group]) ** 2
    state[3, group] += tied * (cases + own[0] / 2 - means[1, group]) ** 2
    state[0, group], state[1, group] = cases + own[0], pool[1] + tie[1]
    own[0] = own[1] = 0.0


@jit
def weighted_squares(
    ranked: Ranked,
    codes: Array,
    weights: Array,
    totals: Array,
    pooled: bool,
    means: Array,
    work: Array,
    out: Array,
) -> None:
    """Σ w² (placement - mean)² over cases and controls, in the last two of four rows of `out`.

    `weights` is slots × (w, w²), and `totals` their sums by code, for each marker or for all.
    `work` is twice (codes + 2) × 2 zeros.
    """
    slots, marks, bounds = ranked
    n_tested, here, unlisted = out.shape[2], work[0], work[1]
    pool, tie = here[-2], here[-1]
    for marker in range(len(bounds)):
        position, zeros, stop, _ = bounds[marker]
        state, own_means = out[marker], means[marker]
        for code in range(n_tested + 1 if zeros >= 0 else 0):
            for power in range(2):
                unlisted[code, power] = totals[min(marker, len(totals) - 1), code, power]
        for listed in range(position, stop if zeros >= 0 else position):
            slot = slots[unsigned(listed)]
            unlisted[codes[slot], 0] -= weights[slot, 0]
            unlisted[codes[slot], 1] -= weights[slot, 1]
        pool[0] = pool[1] = 0.0
        while position < stop or position == zeros:
            tie[0] = tie[1] = 0.0
            if position == zeros:
                for code in range(0 if pooled else n_tested, n_tested + 1):
                    tie[0] += max(unlisted[code, 0], 0.0)
                    tie[1] += max(unlisted[code, 1], 0.0)
                for group in range(n_tested):
                    _pass_group(group, unlisted[group], pool, tie, pooled, own_means, state)
                zeros = -1
            else:
                first, position = position, tie_end(marks, position, stop)
                for member in range(first, position):
                    _fetch_ahead(slots, member, codes, weights)
                    slot = slots[unsigned(member)]
                    code = codes[slot]
                    in_pool = (code == n_tested) | (pooled & (code < n_tested))
                    for power in range(2):
                        here[code, power] += weights[slot, power]
                        tie[power] += weights[slot, power] * in_pool
                for member in range(first, position):
                    code = codes[slots[unsigned(member)]]
                    if code < n_tested and here[code, 0] > 0:
                        _pass_group(code, here[code], pool, tie, pooled, own_means, state)
            pool[0] += tie[0]
            pool[1] += tie[1]
        tie[0] = tie[1] = 0.0
        for group in range(n_tested):
            _pass_group(group, here[group], pool, tie, pooled, own_means, state)


@jit_inline
def _pass_half(
    slot: int, codes: Array, weights: Array | None, n_tested: int, pooled: bool, ahead: Array
) -> float:
    """Count half of a subject as ahead, and return what that adds to the pool of controls."""
    code, half = codes[slot], weight_of(weights, slot) / 2
    ahead[code] += half
    return float(half * ((code == n_tested) | (pooled & (code < n_tested))))


@jit
def place_units(
    ranked: Ranked,
    marker: int,
    codes: Array,
    weights: Array | None,
    units: Array,
    totals: Array,
    pooled: bool,
    work: Array,
    touched: Array,
    sums: Array,
) -> int:
    """Add each listed subject's weighted placement to units × classes × tested groups `sums`.

    Placements are taken relative to those of a sparse marker's zeros, which the first two rows of
    `work` get by class; it has two more, each as long as `totals`, the weights by code. The units
    that were added to are flagged in `touched[0]`, listed in `touched[1]`, and counted.
    """
    slots, marks, bounds = ranked
    position, zeros, stop, _ = bounds[marker]
    n_tested, ahead, unlisted, count = sums.shape[2], work[2], work[3], 0
    for code in range(len(totals)):
        ahead[code], unlisted[code] = 0.0, totals[code] if zeros >= 0 else 0.0
    for listed in range(position, stop if zeros >= 0 else position):
        slot = slots[unsigned(listed)]
        unlisted[codes[slot]] -= weight_of(weights, slot)
        ahead[codes[slot]] -= weight_of(weights, slot) * (listed < zeros)
    pool = pool_zeros = 0.0
    for code in range(n_tested + 1):
        ahead[code] -= unlisted[code] / 2
        in_pool = pooled or code == n_tested
        pool, pool_zeros = pool + ahead[code] * in_pool, pool_zeros + unlisted[code] * in_pool
    for group in range(n_tested):
        work[0, group], work[1, group] = pooled * ahead[group] - pool, -ahead[group]

    while position < stop:
        if position == zeros:
            pool += pool_zeros
            for code in range(n_tested):
                ahead[code] += unlisted[code]
        first, position = position, tie_end(marks, position, stop)
        for member in range(first, position):
            prefetch(units, _fetch_ahead(slots, member, codes, weights))
            soon = units[slots[unsigned(min(member + AHEAD // 2, stop - 1))]]
            prefetch(sums, soon)
            prefetch(touched[0], soon)
            pool += _pass_half(slots[unsigned(member)], codes, weights, n_tested, pooled, ahead)
        for member in range(first, position):
            slot = slots[unsigned(member)]
            code, unit, weight = codes[slot], units[slot], weight_of(weights, slot)
            touched[1, count] = unit
            count += 1 - touched[0, unit]
            touched[0, unit] = 1
            # Multiplying by conditions avoids branches that no processor could predict.
            as_control = weight * ((code == n_tested) | (pooled & (code < n_tested)))
            for group in range(n_tested):
                sums[unit, 1, unsigned(group)] += as_control * ahead[unsigned(group)]
            own, as_case = unsigned(min(code, n_tested - 1)), weight * (code < n_tested)
            sums[unit, 0, own] += as_case * (pool - pooled * ahead[own])
            sums[unit, 1, own] -= as_case * pooled * ahead[own]
        for member in range(first, position):
            pool += _pass_half(slots[unsigned(member)], codes, weights, n_tested, pooled, ahead)
    return count


@jit
def cluster_squares(
    ranked: Ranked,
    codes: Array,
    weights: Array | None,
    clusters: Array,
    totals: Array,
    pooled: bool,
    means: Array,
    tables: Array,
    work: Array,
    touched: Array,
    sums: Array,
    offsets: Array,
    out: Array,
) -> None:
    """With a and b a cluster's deviations as cases and controls: Σa², Σb², Σab, Σ(a f + b h)².

    `tables` is clusters × (case weight, control weight, f, h) × tested groups, for each marker or
    for all. Where a marker lists few clusters, `out` gets only what they add to the sums of a
    marker whose every subject deviates by the zeros' `offsets`. Elsewhere those are 0.
    """
    n_clusters, n_tested = tables.shape[1], tables.shape[3]
    for marker in range(len(means)):
        row = min(marker, len(tables) - 1)
        arguments = ranked, marker, codes, weights, clusters, totals[row], pooled
        count = place_units(*arguments, work, touched, sums)
        visits_all = ranked[2][marker, 1] < 0 or 2 * count > n_clusters
        for side in range(2):
            for group in range(n_tested):
                work[side, group] -= means[marker, side, group]
                offsets[marker, side, group] = 0.0 if visits_all else work[side, group]
        result, skipped = out[marker], 0.0 if visits_all else 1.0
        for index in range(n_clusters if visits_all else count):
            cluster = index if visits_all else touched[1, index]
            table, own, touched[0, cluster] = tables[row, cluster], sums[cluster], 0
            for signed in range(n_tested):
                group = unsigned(signed)
                a0, b0 = -work[0, group] * table[0, group], work[1, group] * table[1, group]
                a, b = a0 - own[0, group], b0 + own[1, group]
                f, h, own[0, group], own[1, group] = table[2, group], table[3, group], 0.0, 0.0
                result[0, group] += a * a - skipped * a0 * a0
                result[1, group] += b * b - skipped * b0 * b0
                result[2, group] += a * b - skipped * a0 * b0
                result[3, group] += (a * f + b * h) ** 2 - skipped * (a0 * f + b0 * h) ** 2
