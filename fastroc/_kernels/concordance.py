"""Count the pairs that scores and times put in the same order, in one pass down a ranking.

An event is compared with the subjects of its stratum whose level of time is higher. `subjects`
holds each slot's level, weight and weight as an event, and `tops` each stratum's highest level.
"""

from .design_sums import Ranked
from .jit import Array, jit, jit_inline, unsigned
from .lanes import AHEAD, LANES, Lanes, convert, load, prefetch, store
from .ranking import OPENS_TIE

# A row of the tree is for 16 ranges of levels. It holds the weight above each, and then that of the
# events below each, so that a query is two loads a row and an insertion one vector addition.
BITS, FAN, ROW = 4, 16, 32


@jit
def describe_pairs(
    time: Array,
    slots: Array,
    n_cases: int,
    edges: Array,
    subjects: Array,
    tops: Array,
    pairs: Array,
) -> None:
    """From rows in order of time: the levels, and each slot's pairs as event and as the later."""
    for stratum in range(len(tops)):
        level, below, pending, latest = 0, 0.0, 0.0, 0.0
        for row in range(edges[stratum], edges[stratum + 1]):
            slot = slots[unsigned(row)]
            if pending and (slot >= n_cases or time[unsigned(row)] > latest):
                level, below, pending = level + 1, below + pending, 0.0
            subjects[slot, 0], pairs[1, slot] = level, subjects[slot, 1] * below
            pending, latest = pending + subjects[slot, 2], time[unsigned(row)]
        tops[stratum], above, pending = level, 0.0, 0.0
        for row in range(edges[stratum + 1] - 1, edges[stratum] - 1, -1):
            slot = slots[unsigned(row)]
            if subjects[slot, 0] < level:
                level, above, pending = level - 1, above + pending, 0.0
            pairs[0, slot], pending = subjects[slot, 2] * above, pending + subjects[slot, 1]


@jit_inline
def _visit(
    tree: Array, steps: Array, subjects: Array, slot: int, top: int, inserts: bool
) -> tuple[float, float]:
    """A subject's pairs with those in the tree, as the later one and as the event."""
    level, weight, as_event = unsigned(subjects[slot, 0]), subjects[slot, 1], subjects[slot, 2]
    later = earlier = tree.dtype.type(0)
    base = unsigned(0)
    while top:
        digit, level, top = (
            level & unsigned(FAN - 1),
            level >> unsigned(BITS),
            top >> unsigned(BITS),
        )
        row, base = base + level, base + top + unsigned(1)
        later += tree[row, digit]
        earlier += tree[row, digit + unsigned(FAN)]
        if inserts:
            added = (
                load(steps, digit, ROW) * weight
                + load(steps, digit + unsigned(FAN), ROW) * as_event
            )
            store(tree, row, load(tree, row, ROW) + added)
    return float(weight * earlier), float(as_event * later)


@jit
def _sweep(
    slots: Array,
    marks: Array,
    subjects: Array,
    top: int,
    scale: float,
    steps: Array,
    tree: Array,
    balances: Array,
    losses: Array,
) -> tuple[float, float, float]:
    """The pairs won, and the weights of the largest ties of several: in all, and of events."""
    position, stop, has_losses = unsigned(0), unsigned(len(slots)), len(losses) > 0
    wins = mode = event_mode = 0.0
    while position < stop:
        if top >= unsigned(2**14):
            far = slots[min(position + unsigned(AHEAD), stop - unsigned(1))]
            near = slots[min(position + unsigned(AHEAD // 2), stop - unsigned(1))]
            prefetch(subjects, far)
            prefetch(balances, far)
            leaf = tree[unsigned(subjects[near, 0]) >> unsigned(BITS)]
            prefetch(leaf, 0)
            prefetch(leaf, FAN)
        finish = position + unsigned(1)
        if finish == stop or marks[finish] & OPENS_TIE:
            slot, position = slots[position], finish
            won, lost = _visit(tree, steps, subjects, slot, top, True)
            wins, balances[slot] = wins + won, scale * (won - lost)
            if has_losses:
                losses[slot] = scale * lost
            continue
        while finish < stop and not marks[finish] & OPENS_TIE:
            finish += unsigned(1)
        tie, position, tied, tied_events = slots[position:finish], finish, 0.0, 0.0
        for share in 0.0, 1.0:
            for slot in tie:
                won, lost = _visit(tree, steps, subjects, slot, top, False)
                wins += won / 2
                balances[slot] = (balances[slot] if share else 0.0) + scale * (won - lost) / 2
                if has_losses:
                    losses[slot] += scale * lost / 2
            for slot in tie[: 0 if share else len(tie)]:
                _visit(tree, steps, subjects, slot, top, True)
                tied, tied_events = tied + subjects[slot, 1], tied_events + subjects[slot, 2]
        mode, event_mode = max(mode, tied), max(event_mode, tied_events)
    return wins, mode, event_mode


@jit
def count_pairs(
    ranked: Ranked,
    subjects: Array,
    tops: Array,
    scales: Array,
    steps: Array,
    tree: Array,
    balances: Array,
    losses: Array,
    described: Array,
) -> None:
    """Count markers × slots pairs, times their stratum's scale, with ties at half.

    `losses`, unless it has no columns, gets those that each event loses, and `balances` those won
    as the later subject less these. `steps` is what a subject and an event add, by digit.
    `described` gets what `_sweep` returns for each marker and stratum.
    """
    slots, marks, bounds = ranked
    for segment in range(len(bounds)):
        (marker, stratum), own = (
            divmod(segment, len(tops)),
            slice(bounds[segment, 0], bounds[segment, 2]),
        )
        tree[: tops[stratum] // (FAN - 1) + 8] = 0
        known = subjects, unsigned(tops[stratum]), scales[stratum], steps, tree
        found = _sweep(slots[own], marks[own], *known, balances[marker], losses[marker])
        for index, value in enumerate(found):
            described[index, marker, stratum] = value


@jit
def centre(values: Array, shares: Array, balances: Array) -> None:
    """Turn balances into influences: each slot's pairs won, less those expected."""
    as_event, as_later = shares[0], shares[1]
    for marker, value in enumerate(values):
        out = balances[marker]
        for slot in range(len(out)):
            out[slot] += (1 - value) * as_event[slot] - value * as_later[slot]


@jit_inline
def _events_below(tree: Array, level: int) -> Lanes:
    total = convert(0, 0.0)
    while level:
        total += load(tree, level, LANES)
        level &= level - 1
    return total


@jit
def score_resamples(
    ranked: Ranked,
    levels: Array,
    tops: Array,
    weights: Array,
    as_events: Array,
    room: Array,
    out: Array,
) -> None:
    """Fill markers × lanes `out` with the C-index under slots × lanes weights.

    `room` is for a Fenwick tree of the events, and for each level's events and subjects.
    """
    (slots, marks, bounds), tree, events, subjects = ranked, room[0], room[1], room[2]
    for marker in range(len(out)):
        twice_won = pairs = convert(0, 0.0)
        for stratum, top in enumerate(tops):
            position, _, stop, _ = bounds[marker * len(tops) + stratum]
            room[:, : top + 1] = 0.0
            while position < stop:
                finish = position + 1
                while finish < stop and not marks[unsigned(finish)] & OPENS_TIE:
                    finish += 1
                # Nobody is compared with themselves, so a lone subject needs one query.
                is_tie = finish > position + 1
                for is_before in range(1, -1 if is_tie else 0, -1):
                    for slot in slots[position:finish]:
                        weight = convert(load(weights, slot, LANES), 0.0) * (2 - is_tie)
                        twice_won += weight * _events_below(tree, levels[slot])
                    for slot in slots[position : finish if is_before else position]:
                        level = levels[slot]
                        store(
                            subjects,
                            level,
                            load(subjects, level, LANES) + load(weights, slot, LANES),
                        )
                        if slot < len(as_events):
                            added, node = load(as_events, slot, LANES), level + 1
                            store(events, level, load(events, level, LANES) + added)
                            while node <= top:
                                store(tree, node, load(tree, node, LANES) + added)
                                node += node & -node
                position = finish
            below = convert(0, 0.0)
            for level in range(top + 1):
                pairs += below * load(subjects, level, LANES)
                below += load(events, level, LANES)
        store(out, marker, twice_won / (pairs + pairs))
