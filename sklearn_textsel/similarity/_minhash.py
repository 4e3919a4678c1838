"""Near copies by MinHash and locality-sensitive hashing, with every proposed pair checked exactly."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numerics import HASH_MULTIPLIER, kernel, unsigned
from ..text import DIGIT, LETTER, SIGN, SPACE, Symbols, character_tables, character_traits
from ..utils import Positions

SHINGLE = 5
_MISS_RATE = 0.001
_N_HASHES = 128
# Templated texts can crowd a bucket without being copies. Each is compared with this many other groups at most.
_MAX_COMPARISONS = 32


class NormalizedTexts(NamedTuple):
    """What is left of texts for comparing them, end to end."""

    codes: Symbols
    offsets: Positions


@kernel
def _strip(
    codes: Symbols, offsets: Positions, mapping: Symbols, traits: NDArray, out: Symbols, ends: Positions
) -> None:
    size = 0
    for document in range(len(ends)):
        first = size
        # A text of nothing but punctuation keeps it, or ":)" would be a copy of ":(".
        for attempt in range(2):
            for position in range(unsigned(offsets[document]), unsigned(offsets[document + 1])):
                code = mapping[codes[position]] if codes[position] < len(mapping) else codes[position]
                out[unsigned(size)] = code
                size += traits[code] & SPACE == 0 if attempt else traits[code] & (LETTER | DIGIT | SIGN) != 0
            if size > first:
                break
        ends[document] = size


def normalize_texts(codes: Symbols, offsets: Positions) -> NormalizedTexts:
    """Remove case, width and Traditional forms, and drop their white space and punctuation."""
    out, new_offsets = np.empty(len(codes) + 1, np.uint32), np.zeros_like(offsets)
    _strip(codes, offsets, character_tables()["matching"], character_traits(), out, new_offsets[1:])
    return NormalizedTexts(out[: new_offsets[-1]], new_offsets)


@kernel
def _shingle(codes: Symbols, start: int) -> int:
    key = 0
    for step in range(SHINGLE):
        key = (key ^ (key >> 32) ^ codes[unsigned(start + step)]) * HASH_MULTIPLIER
    return key | 1


@kernel
def _sign(codes: Symbols, offsets: Positions, factors: Symbols, signatures: Symbols) -> None:
    for document in range(len(signatures)):
        lowest = signatures[document]
        for start in range(offsets[document], offsets[document + 1] - SHINGLE + 1):
            value = np.uint32(_shingle(codes, start) >> 32 | 1)
            for slot in range(len(factors)):
                lowest[slot] = min(lowest[slot], np.uint32(value * factors[slot]))


@kernel
def _jaccard(codes: Symbols, offsets: Positions, first: int, second: int) -> float:
    size = 16
    while size < 2 * (offsets[first + 1] - offsets[first] + offsets[second + 1] - offsets[second]):
        size *= 2
    keys, owners = np.zeros(size, np.int64), np.zeros(size, np.int64)
    n_either = n_both = 0
    for side in range(1, 3):
        document = first if side == 1 else second
        for start in range(offsets[document], offsets[document + 1] - SHINGLE + 1):
            key = _shingle(codes, start)
            slot = (key >> 32) & (size - 1)
            while keys[slot] and keys[slot] != key:
                slot = (slot + 1) & (size - 1)
            n_either += owners[slot] == 0
            n_both += (owners[slot] == 1) & (side == 2)
            keys[slot], owners[slot] = key, owners[slot] | side
    return n_both / n_either


@kernel
def _root(parents: Positions, document: int) -> int:
    while parents[document] != document:
        parents[document] = parents[parents[document]]
        document = parents[document]
    return document


@kernel
def _join_buckets(
    codes: Symbols,
    offsets: Positions,
    signatures: Symbols,
    members: Positions,
    keys: Positions,
    threshold: float,
    min_agreeing: int,
    parents: Positions,
) -> None:
    """Join the copies among `members` that share a key. Equal keys are adjacent."""
    for place in range(1, len(members)):
        document, n_compared = members[place], 0
        for earlier in range(place - 1, -1, -1):
            if keys[earlier] != keys[place] or n_compared == _MAX_COMPARISONS or place - earlier > 4 * _MAX_COMPARISONS:
                break
            other = members[earlier]
            own_root, other_root = _root(parents, document), _root(parents, other)
            if own_root == other_root:
                continue
            n_agreeing = 0
            for slot in range(_N_HASHES):
                n_agreeing += signatures[document, slot] == signatures[other, slot]
            if n_agreeing >= min_agreeing and _jaccard(codes, offsets, document, other) >= threshold:
                parents[max(own_root, other_root)] = min(own_root, other_root)
            else:
                n_compared += 1


def near_copies(texts: NormalizedTexts, threshold: float) -> Positions:
    """Return for each of these distinct texts the first one in its chain of near copies."""
    n_texts, generator = len(texts.offsets) - 1, np.random.default_rng(0)
    signatures = np.full((n_texts, _N_HASHES), 2**32 - 1, np.uint32)
    _sign(*texts, generator.integers(2**32, size=_N_HASHES, dtype=np.uint32) | np.uint32(1), signatures)
    # The widest bands that still catch a pair at the threshold, and a count that such a pair hardly falls under.
    width = max(w for w in range(1, 33) if w == 1 or (1 - threshold**w) ** (_N_HASHES // w) <= _MISS_RATE)
    min_agreeing = int(_N_HASHES * threshold - 4 * math.sqrt(_N_HASHES * threshold * (1 - threshold)))
    long_enough, parents = np.flatnonzero(np.diff(texts.offsets) >= SHINGLE), np.arange(n_texts)
    multipliers = generator.integers(2**63, size=width)
    for first in range(0, _N_HASHES - width + 1, width):
        keys = (signatures[:, first : first + width] @ multipliers)[long_enough]
        order = keys.argsort()
        shared = np.diff(keys[order], prepend=0) == 0
        order = order[shared | np.append(shared[1:], False)[: len(order)]]
        order = order[np.lexsort((order, keys[order]))]  # The same order on every processor.
        _join_buckets(*texts, signatures, long_enough[order], keys[order], threshold, min_agreeing, parents)
    while (parents != (grandparents := parents[parents])).any():
        parents = grandparents
    return parents
