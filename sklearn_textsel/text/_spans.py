"""Kernels that hash, gather and sort spans of a flat array of symbols (characters or word ids)."""

import numpy as np
from numpy.typing import NDArray

from ..numerics import HASH_MULTIPLIER, inner_kernel, kernel, unsigned
from ..utils import Positions

Symbols = NDArray[np.uint32]

_SYMBOL_BITS = 21
_LARGEST_PACKED = 0x1DFFFE
_ASCII_KEY = 0xF << 59  # above any key of three packed symbols
_GROUP = 128
_SIGN_BIT = -(1 << 63)


@inner_kernel
def _key(symbols: Symbols, start: int, length: int) -> int:
    """Return a short span itself, packed, and for any other a hash, which is negative."""
    key, all_bits = 0, 0
    if 0 < length <= 3:
        first, third = symbols[unsigned(start)], symbols[unsigned(start + length - 1)]
        second = symbols[unsigned(start + (length > 1))]
        key = ((first + 1) << _SYMBOL_BITS | (second + 1) * (length > 1)) << _SYMBOL_BITS | (third + 1) * (length > 2)
        if first <= _LARGEST_PACKED and second <= _LARGEST_PACKED and third <= _LARGEST_PACKED:
            return key
    elif 3 < length <= 8:
        key = length - 1
        # Always eight steps, the last symbol repeated: a loop of unknown length costs a misprediction.
        for step in range(8):
            symbol = symbols[unsigned(start + min(step, length - 1))]
            key = key << 7 | symbol
            all_bits |= symbol
        if all_bits < 128:
            return _ASCII_KEY | key
    for position in range(unsigned(start), unsigned(start + length)):
        key = (key ^ (key >> 29) ^ symbols[position]) * HASH_MULTIPLIER
    return key | _SIGN_BIT


@kernel
def look_up(
    symbols: Symbols,
    starts: Positions,
    ends: Positions,
    slots: Positions,
    stored: Symbols,
    offsets: Positions,
    n_stored: int,
    add: bool,
    ids: NDArray[np.int32],
) -> tuple[int, int]:
    """Write each span's id, or -1, to `ids`. With `add`, store unknown spans until room runs out.

    `slots` is a hash table of (key, id + 1) rows. Returns how many spans were done and how many are stored.
    """
    mask = len(slots) - 1
    keys = np.empty(_GROUP, np.int64)
    for span in range(len(starts)):
        if span % _GROUP == 0:
            # Fetching a group's slots before any is needed lets the processor wait for them together.
            group_end = span + _GROUP if span + _GROUP < len(starts) else len(starts)
            for member in range(span, group_end):
                keys[member - span] = _key(symbols, starts[member], ends[member] - starts[member])
            for member in range(span, group_end):
                key = keys[member - span]
                ids[member] = slots[unsigned(((key ^ (key >> 31)) * HASH_MULTIPLIER >> 32) & mask), 1]
        key, start, length = keys[span % _GROUP], starts[span], ends[span] - starts[span]
        slot = ((key ^ (key >> 31)) * HASH_MULTIPLIER >> 32) & mask
        while slots[slot, 1]:
            if slots[slot, 0] == key:
                if key >= 0:
                    break
                first = offsets[slots[slot, 1] - 1]
                difference = offsets[slots[slot, 1]] - first - length
                if difference == 0:
                    for step in range(length):
                        difference |= stored[first + step] ^ symbols[start + step]
                    if difference == 0:
                        break
            slot = (slot + 1) & mask
        if add and slots[slot, 1] == 0:
            first = offsets[n_stored]
            if n_stored + 1 == len(offsets) or first + length > len(stored):
                return span, n_stored
            for step in range(length):
                stored[first + step] = symbols[start + step]
            n_stored += 1
            offsets[n_stored] = first + length
            slots[slot, 0], slots[slot, 1] = key, n_stored
        ids[span] = slots[slot, 1] - 1
    return len(starts), n_stored


@kernel
def _copy_rows(values: NDArray, starts: Positions, offsets: Positions, out: NDArray) -> bool:
    for row in range(len(starts)):
        shift = starts[row] - offsets[row]
        if not (offsets[row] <= offsets[row + 1] <= len(out) and 0 <= starts[row] <= len(values)):
            return False
        if offsets[row + 1] + shift > len(values):
            return False
        for position in range(offsets[row], offsets[row + 1]):
            out[position] = values[position + shift]
    return True


def take_rows(values: NDArray, offsets: Positions, rows: NDArray[np.integer]) -> tuple[NDArray, Positions]:
    """Gather rows of a ragged array, and give their values and offsets."""
    starts = offsets[:-1][rows]
    new_offsets = np.zeros(len(starts) + 1, np.int64)
    (offsets[1:][rows] - starts).cumsum(out=new_offsets[1:])
    out = np.empty(new_offsets[-1], values.dtype)
    if not _copy_rows(values, starts, new_offsets, out):
        raise ValueError(f"The offsets must never fall, and must stay within the {len(values)} values.")
    return out, new_offsets


@kernel
def _prefix_keys(symbols: Symbols, offsets: Positions, keys: Positions) -> None:
    for word in range(len(keys)):
        key = 0
        for position in range(offsets[word], offsets[word] + 3):
            key <<= _SYMBOL_BITS
            if position < offsets[word + 1]:
                key |= symbols[position] + 1
        keys[word] = key


@kernel
def _order_ties(
    symbols: Symbols, offsets: Positions, sorted_keys: Positions, order: Positions, spare: Positions
) -> None:
    """Merge-sort each run of equal keys by what follows the third symbol."""
    start = 0
    while start < len(order):
        stop = start + 1
        while stop < len(order) and sorted_keys[stop] == sorted_keys[start]:
            stop += 1
        width = 1
        while width < stop - start:
            for low in range(start, stop - width, 2 * width):
                middle = low + width
                high = middle + width if middle + width < stop else stop
                left, right = low, middle
                for out in range(low, high):
                    left_first = right == high
                    if left < middle and right < high:
                        a, a_end = offsets[order[left]] + 3, offsets[order[left] + 1]
                        b, b_end = offsets[order[right]] + 3, offsets[order[right] + 1]
                        while a < a_end and b < b_end and symbols[a] == symbols[b]:
                            a += 1
                            b += 1
                        left_first = a == a_end or (b < b_end and symbols[a] < symbols[b])
                    spare[out] = order[left] if left_first else order[right]
                    left += left_first
                    right += not left_first
                for out in range(low, high):
                    order[out] = spare[out]
            width *= 2
        start = stop


def sorted_order(codes: Symbols, offsets: Positions) -> Positions:
    """Return the order in which ``sorted`` would put these distinct strings."""
    keys = np.empty(len(offsets) - 1, np.int64)
    _prefix_keys(codes, offsets, keys)
    order = keys.argsort()
    _order_ties(codes, offsets, keys[order], order, keys)
    return order
