"""Kernels over the dictionary, a trie in a hash table.

A node is a row of `nodes`. The first 65,536 rows are first characters; the rest are hashed by parent and
character. Column 0 holds that key, `IS_WORD`, and 16 bits that hint at the children, which saves most
failing probes. Column 1, read through `weights`, holds the log frequency and shares its cache line.
A first character has too many children for 16 bits, so `pairs` is a Bloom filter of the words' first two.
"""

import numpy as np
from numpy.typing import NDArray

from ..numerics import HASH_MULTIPLIER, inner_kernel, kernel, signed, unsigned
from ..text import Flags, Symbols
from ..utils import Floats, Positions
from ._marks import BOUND, CONTINUES, GUESSED, INSIDE, JOINS, LISTED, RUN, RUN_MORE, SINGLE, WORD, Marks, TagIds

N_DIRECT = 0x10000
N_PAIR_BYTES = 1 << 18
IS_WORD = 1 << 46
_KEY_MASK = IS_WORD - 1
_FIRST_HINT = 47
_ROOT = -1
_SHORT, _WINDOW, _RING = 4, 1024, 1024
# Added to a weight, by whether it counts. A look-up, unlike a branch, cannot be mispredicted.
_PENALTIES = np.array([-np.inf, 0.0])
# Roles that a user's entry gives to nodes.
DELETED, ENDS_LISTED, STARTS_LISTED = 1, 2, 4


@inner_kernel
def _slot(nodes: Positions, parent: int, code: int) -> int:
    """Return the row that holds this child, or the empty row where it belongs."""
    if parent == _ROOT and code < N_DIRECT:
        return signed(code)
    key = (parent + 1) << 21 | code
    mask = len(nodes) - N_DIRECT - 1
    slot = (key * HASH_MULTIPLIER >> 38) & mask
    while True:
        held = nodes[unsigned(N_DIRECT + slot), 0] & _KEY_MASK
        if min(held, held ^ key) == 0:  # Empty or equal, in one test that nearly always passes.
            break
        slot = (slot + 1) & mask
    return N_DIRECT + slot


@inner_kernel
def _pair_bit(first: int, second: int) -> int:
    return ((first << 21 | second) * HASH_MULTIPLIER >> 38) & (8 * N_PAIR_BYTES - 1)


@kernel
def insert(
    nodes: Positions, pairs: NDArray[np.uint8], codes: Symbols, offsets: Positions, last_nodes: Positions
) -> None:
    """Add a path for each word, none of them empty, and note where it ends."""
    for word in range(len(last_nodes)):
        node = signed(_ROOT)
        for position in range(offsets[word], offsets[word + 1]):
            code = codes[position]
            child = _slot(nodes, node, code)
            nodes[child, 0] |= (node + 1) << 21 | code if code or node != _ROOT else 1
            if node != _ROOT:
                nodes[node, 0] |= 1 << (_FIRST_HINT + (code & 15))
            node = child
        last_nodes[word] = node
        if offsets[word + 1] - offsets[word] > 1:
            bit = _pair_bit(codes[offsets[word]], codes[offsets[word] + 1])
            pairs[bit >> 3] |= 1 << (bit & 7)


@kernel
def find(nodes: Positions, codes: Symbols, start: int, end: int) -> int:
    """Return the node of a word or of a prefix of one, or -1."""
    node = signed(_ROOT)
    for position in range(start, end):
        node = _slot(nodes, node, codes[position])
        if nodes[node, 0] == 0:
            return -1
    return node


@inner_kernel
def _match_short_words(
    codes: Symbols,
    flags: Flags,
    nodes: Positions,
    pairs: NDArray[np.uint8],
    weights: Floats,
    low: int,
    high: int,
    matches: Floats,
    deeper: Positions,
    starts: NDArray[np.uint32],
    reached: Positions,
    fetched: Positions,
) -> int:
    """Find the words of 2 to 4 characters that start in a window, and give the last place where one may.

    All walks advance a level at a time, so the processor waits for many rows of `nodes` at once.
    """
    n_candidates, n_walks, last_start = 0, 0, low
    following = flags[low + 1 : high + 1]
    here = flags[low:high]
    for row in range(len(following)):
        starts[unsigned(n_candidates)] = low + row
        n_candidates += (following[row] & CONTINUES != 0) & (here[row] & BOUND == 0)
    for candidate in range(n_candidates):
        start = starts[candidate]
        code = codes[start]
        bit = _pair_bit(code, codes[start + unsigned(1)])
        starts[unsigned(n_walks)], reached[unsigned(n_walks)] = start, code
        n_walks += (pairs[bit >> 3] >> (bit & 7)) & 1
    for walk in range(n_walks):
        if reached[walk] >= N_DIRECT:
            reached[walk] = _slot(nodes, signed(_ROOT), codes[starts[walk]])

    for length in range(2, _SHORT + 1):
        for walk in range(n_walks):  # Only to fetch the rows.
            key = (reached[walk] + 1) << 21 | codes[unsigned(starts[walk] + length - 1)]
            fetched[walk] = nodes[unsigned(N_DIRECT + ((key * HASH_MULTIPLIER >> 38) & (len(nodes) - N_DIRECT - 1))), 0]
        n_going = 0
        for walk in range(n_walks):
            start = starts[walk]
            node = unsigned(_slot(nodes, reached[walk], codes[unsigned(start + length - 1)]))
            entry, within = nodes[node, 0], start + length < len(codes)
            end = unsigned(start + length - 1 + within)
            after = flags[end] * within
            is_word = (entry & IS_WORD != 0) & (after & BOUND == 0)
            matches[unsigned(start - low), length - 1] = weights[node, 1] + _PENALTIES[unsigned(is_word)]
            goes_on = (entry >> (_FIRST_HINT + (codes[end] & 15))) & (after & CONTINUES != 0)
            last_start = max(last_start, start * (is_word | goes_on))
            starts[unsigned(n_going)], reached[unsigned(n_going)] = start, node
            n_going += goes_on
        n_walks = n_going
    for walk in range(n_walks):
        deeper[starts[walk] - low] = reached[walk]
    return last_start


@kernel
def choose_route(
    codes: Symbols,
    flags: Flags,
    nodes: Positions,
    pairs: NDArray[np.uint8],
    weights: Floats,
    log_total: float,
    steps: NDArray[np.int16],
) -> None:
    """Raise `steps`, all ones, to the length of the first word on the most probable route from each place."""
    size = len(codes)
    window = size if size < _WINDOW else _WINDOW
    matches, deeper = np.empty((window, _SHORT)), np.empty(window, np.int64)
    starts, reached, fetched = (
        np.empty(window, np.uint32),
        np.empty(window, np.int64),
        np.empty(window, np.int64),
    )
    # The score of the best route from each place to its block's end, in a ring longer than any word.
    best = np.empty(_RING)
    for slot in range(_RING):
        best[slot] = 0.0
    high, stale = size, window
    while high > 0:
        low = high - window if high > window else 0
        for row in range(stale):
            matches[row, 1] = matches[row, 2] = matches[row, 3] = -np.inf
            deeper[row] = 0
        # Past the block of the last long word, as in nearly all English, there is nothing to choose.
        end = (
            _match_short_words(
                codes, flags, nodes, pairs, weights, low, high, matches, deeper, starts, reached, fetched
            )
            + 1
        )
        while end < high and flags[end] & CONTINUES:
            end += 1
        if end < high:
            best[end & (_RING - 1)] = 0.0
        ahead = best[end & (_RING - 1)]
        for start in range(end - 1, low - 1, -1):
            at, row = unsigned(start), unsigned(start - low)
            # The order of these sums, and ties going to the longer word, are jieba's.
            top, step = -np.inf, 1
            for length in range(2, _SHORT + 1):
                score = matches[row, length - 1] - log_total + best[(start + length) & (_RING - 1)]
                step = length if score >= top else step
                top = score if score > top else top
            node, stop = deeper[row], start + _SHORT
            while node and stop < size and flags[stop] & CONTINUES:
                node = _slot(nodes, node, codes[stop])
                stop += 1
                if nodes[node, 0] == 0:
                    break
                if nodes[node, 0] & IS_WORD and (stop == size or not flags[stop] & BOUND):
                    score = weights[node, 1] - log_total + best[stop & (_RING - 1)]
                    if score >= top:
                        top, step = score, stop - start
            # A character that is no word counts as seen once, but only where no word starts.
            first = codes[at] if codes[at] < N_DIRECT else 0
            counts = (nodes[first, 0] & IS_WORD != 0) | (top == -np.inf)
            score = weights[first, 1] + _PENALTIES[unsigned(counts)] - log_total + ahead
            steps[at] = 1 + (step - 1) * (top >= score)
            ahead = (top if top > score else score) * (flags[at] & CONTINUES != 0)
            best[start & (_RING - 1)] = ahead
        high, stale = low, end - low


@kernel
def tag_words(codes: Symbols, marks: Marks, nodes: Positions, node_tags: TagIds, steps: NDArray, tags: TagIds) -> None:
    """Return the dictionary's tag to each word of the route."""
    for start in range(len(marks)):
        if marks[start] == SINGLE and codes[start] < N_DIRECT:
            tags[start] = node_tags[codes[start]]
        elif marks[start] == WORD and steps[start] > 1:
            tags[start] = node_tags[find(nodes, codes, start, start + steps[start])]


@kernel
def mark_runs(codes: Symbols, flags: Flags, nodes: Positions, pairs: NDArray[np.uint8], marks: Marks) -> None:
    """Mark each run of single characters that is not itself a word, for a Markov model to look into."""
    # Listing the runs before looking any up keeps mispredictions out of the scan.
    firsts = np.empty(len(marks) // 2 + 1, np.int64)
    n_runs, paired_before = 0, False
    later_flags, later_marks = flags[1:], marks[1:]
    for position in range(len(later_marks)):
        paired = (
            (marks[position] == SINGLE) & (later_marks[position] == SINGLE) & (later_flags[position] & CONTINUES != 0)
        )
        firsts[unsigned(n_runs)] = position
        n_runs += paired & ~paired_before
        paired_before = paired
    for run in range(n_runs):
        start, end = firsts[run], firsts[run] + 2
        while end < len(marks) and marks[end] == SINGLE and flags[end] & CONTINUES:
            end += 1
        bit = _pair_bit(codes[start], codes[start + 1])
        whole = find(nodes, codes, start, end) if (pairs[bit >> 3] >> (bit & 7)) & 1 else -1
        if whole < 0 or not nodes[whole, 0] & IS_WORD:
            marks[start] = RUN
            for position in range(start + 1, end):
                marks[position] = RUN_MORE


@kernel
def set_listed_apart(
    codes: Symbols,
    offsets: Positions,
    flags: Flags,
    nodes: Positions,
    roles: NDArray[np.uint8],
    node_tags: TagIds,
    tags: TagIds,
) -> None:
    """Take each leftmost, longest listed entry out of its blocks, unless that would cut a Latin word."""
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        while start < end:
            node, stop = signed(_ROOT), start
            for last in range(start, start if flags[start] & (JOINS | BOUND) else end):
                node = _slot(nodes, node, codes[last])
                if not roles[node] & STARTS_LISTED:
                    break
                if roles[node] & ENDS_LISTED and (last + 1 == end or not flags[last + 1] & (JOINS | BOUND)):
                    stop, tags[start] = last + 1, node_tags[node]
            for position in range(start, stop):
                flags[position] = LISTED if position == start else BOUND
            if start < stop < end:
                flags[stop] &= ~CONTINUES
            start = stop if stop > start else start + 1


@kernel
def split_deleted(codes: Symbols, nodes: Positions, roles: NDArray[np.uint8], marks: Marks) -> None:
    """Break guessed words that the user gave a frequency of 0 into characters."""
    for start in range(len(marks)):
        if marks[start] == GUESSED:
            end = start + 1
            while end < len(marks) and marks[end] == INSIDE:
                end += 1
            node = find(nodes, codes, start, end)
            if node >= 0 and roles[node] & DELETED:
                for position in range(start, end):
                    marks[position] = GUESSED
