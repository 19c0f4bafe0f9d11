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
# What `count_pairs` tells of a stratum: the pairs won, and the shares of all and of the events that
# are outside their largest tie.
WON, UNTIED, DESCRIBED = 0, 1, 3


@jit_inline
def _query(tree: Array, level: int, top: int) -> tuple[float, float]:
    """The weight that was inserted above a level, and the events' below it."""
    later = earlier = tree.dtype.type(0)
    base = unsigned(0)
    while top:
        digit, level, top = (
            level & unsigned(FAN - 1),
            level >> unsigned(BITS),
            top >> unsigned(BITS),
        )
        later += tree[base + level, digit]
        earlier += tree[base + level, digit + unsigned(FAN)]
        base += top + unsigned(1)
    return float(later), float(earlier)


@jit_inline
def _insert(tree: Array, steps: Array, subject: Array, top: int) -> None:
    level, weight, as_event, base = unsigned(subject[0]), subject[1], subject[2], unsigned(0)
    while top:
        digit, level, top = (
            level & unsigned(FAN - 1),
            level >> unsigned(BITS),
            top >> unsigned(BITS),
        )
        added = (
            load(steps, digit, ROW) * weight + load(steps, digit + unsigned(FAN), ROW) * as_event
        )
        store(tree, base + level, load(tree, base + level, ROW) + added)
        base += top + unsigned(1)


@jit_inline
def _record(
    tree: Array, subject: Array, top: int, scale: float, slot: int, balances: Array, losses: Array
) -> float:
    later, earlier = _query(tree, unsigned(subject[0]), top)
    won, lost = scale * subject[1] * earlier, scale * subject[2] * later
    balances[slot] += won - lost
    if len(losses):
        losses[slot] += lost
    return float(won)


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
    """Add up markers × slots pairs, times their stratum's scale, with ties at half.

    `losses`, unless it has no columns, gets those that each event loses, and `balances` those won
    as the later subject less these. `steps` is what a subject and an event add, by digit.
    """
    slots, marks, bounds = ranked
    for segment in range(len(bounds)):
        marker, stratum = divmod(segment, len(tops))
        position, stop, top = bounds[segment, 0], bounds[segment, 2], unsigned(tops[stratum])
        balance, lost, scale = balances[marker], losses[marker], scales[stratum]
        tree[: tops[stratum] // (FAN - 1) + 8] = 0
        won = total = events = mode = event_mode = 0.0
        while position < stop:
            if top >= 2**14:
                far, near = (
                    slots[min(position + AHEAD, stop - 1)],
                    slots[min(position + AHEAD // 2, stop - 1)],
                )
                prefetch(subjects, far)
                prefetch(balance, far)
                prefetch(tree, unsigned(subjects[near, 0]) >> unsigned(BITS))
            finish = position + 1
            while finish < stop and not marks[unsigned(finish)] & OPENS_TIE:
                finish += 1
            slot = slots[unsigned(position)]
            tied, tied_events = float(subjects[slot, 1]), float(subjects[slot, 2])
            if finish == position + 1:
                won += _record(tree, subjects[slot], top, scale, slot, balance, lost)
                _insert(tree, steps, subjects[slot], top)
            else:
                tied = tied_events = 0.0
                for is_before in True, False:
                    for slot in slots[position:finish]:
                        won += _record(tree, subjects[slot], top, scale / 2, slot, balance, lost)
                    for slot in slots[position : finish if is_before else position]:
                        _insert(tree, steps, subjects[slot], top)
                        tied, tied_events = (
                            tied + subjects[slot, 1],
                            tied_events + subjects[slot, 2],
                        )
            total, events, position = total + tied, events + tied_events, finish
            mode, event_mode = max(mode, tied), max(event_mode, tied_events)
        own = described[marker, stratum]
        own[WON], own[UNTIED], own[UNTIED + 1] = won, 1 - mode / total, 1 - event_mode / events


@jit
def centre(values: Array, as_event: Array, as_either: Array, balances: Array) -> None:
    """Turn balances into influences: each slot's pairs won, less those expected."""
    for marker, value in enumerate(values):
        for slot in range(len(as_event)):
            balances[marker, unsigned(slot)] += (
                as_event[unsigned(slot)] - value * as_either[unsigned(slot)]
            )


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
