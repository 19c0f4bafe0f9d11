"""Rank subjects by sorting plain integers, which is several times faster than an argsort.

Each integer packs the leading bits of a key with the key's index in its marker. Keys that share
those bits are told apart afterwards. Markers lie end to end, between their `offsets`.
"""

import numpy as np

from .jit import Array, jit, jit_inline, unsigned

# The bits of a ranked subject's mark.
CASE, OPENS_TIE = 1, 2

_ALL = np.uint64(2**64 - 1)
_SIGN = np.uint64(2**63)
_INFINITY = np.float64(np.inf).view(np.uint64)
# The longest run of shared leading bits that insertion sorts faster than another round does.
SHORT_RUN = 24


@jit_inline
def _ordered(bits: int) -> int:
    """An integer that sorts as the float with these bits does, with any NaN last."""
    flipped = bits ^ (unsigned(np.int64(bits) >> 63) | _SIGN)
    return _ALL if bits & ~_SIGN > _INFINITY else flipped  # type: ignore[return-value]


@jit
def pack(bits: Array, offsets: Array, mask: int, packed: Array) -> bool:
    """Replace the low `mask` bits of each float64 key by its index. Were they all zero?"""
    dropped = unsigned(0)
    for marker in range(len(offsets) - 1):
        keys = bits[offsets[marker] : offsets[marker + 1]]
        out = packed[offsets[marker] : offsets[marker + 1]]
        for index in range(len(keys)):
            key = keys[unsigned(index)]
            dropped |= key
            out[unsigned(index)] = (_ordered(key) & ~mask) | unsigned(index)
    return dropped & mask == 0


@jit
def _settle(bits: Array, packed: Array, mask: int, marks: Array) -> bool:
    """Order a run with the same leading bits by its full keys, unless that needs a real sort."""
    first, differs = _ordered(bits[packed[0] & mask]), False
    for position in range(1, len(packed)):
        differs |= _ordered(bits[packed[unsigned(position)] & mask]) != first
    if not differs:
        return True
    for position in range(len(packed)):
        index = packed[position] & mask
        packed[position] = ((_ordered(bits[index]) & mask) << unsigned(32)) | index
    if len(packed) > SHORT_RUN:
        return False
    for position in range(1, len(packed)):
        item = packed[position]
        while position and packed[position - 1] > item:
            packed[position] = packed[position - 1]
            position -= 1
        packed[position] = item
    mark_ties(packed, unsigned(2**32 - 1), marks)
    return True


@jit
def mark_ties(packed: Array, mask: int, marks: Array) -> int:
    """Mark where the leading bits of sorted integers change, and count where they do not."""
    repeats = 0
    if len(packed):
        marks[0] = OPENS_TIE
    for position in range(len(packed) - 1):
        same = packed[unsigned(position)] ^ packed[unsigned(position + 1)] <= mask
        marks[unsigned(position + 1)] = 0 if same else OPENS_TIE
        repeats += same
    return repeats


@jit
def find_ties(
    bits: Array, packed: Array, offsets: Array, mask: int, exact: bool, marks: Array, runs: Array
) -> int:
    """Mark the tie groups of sorted `packed`, and return how many `runs` remain to be sorted.

    Such a run, a (start, stop), is left repacked with its trailing bits above 32 bits of index.
    """
    n_runs = 0
    for marker in range(len(offsets) - 1):
        start, stop = offsets[marker], offsets[marker + 1]
        repeats = mark_ties(packed[start:stop], mask, marks[start:stop])
        keys, position = bits[start:stop], start
        while repeats and not exact:
            while marks[unsigned(position + 1)]:
                position += 1
            end = position + 2
            while end < stop and not marks[unsigned(end)]:
                end += 1
            if not _settle(keys, packed[position:end], mask, marks[position:end]):
                runs[n_runs, 0], runs[n_runs, 1] = position, end
                n_runs += 1
            repeats -= end - position - 1
            position = end
    return n_runs


@jit_inline
def _count_ranked_below(keys: Array, packed: Array, mask: int, bound: float) -> int:
    """How many of a marker's ranked keys are at most `bound`."""
    low, high = 0, len(packed)
    while low < high:
        middle = (low + high) >> 1
        if keys[packed[middle] & mask] <= bound:
            low = middle + 1
        else:
            high = middle
    return low


@jit
def unpack(
    keys: Array,
    packed: Array,
    offsets: Array,
    mask: int,
    key_slots: Array | None,
    n_cases: int,
    n_subjects: int,
    slots: Array,
    marks: Array,
    bounds: Array,
) -> None:
    """Write each ranked subject's slot and class, and each marker's bounds.

    A key's slot is its index unless `key_slots` says otherwise. The bounds are (start, zeros,
    stop, end): missing scores lie from `stop` to `end`, and the subjects that a sparse marker
    does not list form a tie group just before position `zeros`, which is otherwise -1.
    """
    for marker in range(len(offsets) - 1):
        start, end = offsets[marker], offsets[marker + 1]
        for position in range(start, end):
            slot = packed[unsigned(position)] & mask
            if key_slots is not None:
                slot = unsigned(key_slots[unsigned(start) + slot])
            slots[unsigned(position)] = slot
            marks[unsigned(position)] |= slot < unsigned(n_cases)
        own, ranked = keys[start:end], packed[start:end]
        zeros = start + _count_ranked_below(own, ranked, mask, 0.0)
        bounds[marker, 0] = start
        bounds[marker, 1] = zeros if end - start < n_subjects else -1
        bounds[marker, 2] = start + _count_ranked_below(own, ranked, mask, np.inf)
        bounds[marker, 3] = end
