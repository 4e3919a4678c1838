"""Count a fitted counter's terms inside a kernel, for callers that want scores and need no matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics import HASH_MULTIPLIER, inner_kernel, signed, unsigned
from ..text import OPENING, Symbols, add_values, look_up
from ..utils import Ids, Positions
from ._ngrams import list_grams

_OPENING, _SPACE = ord(OPENING), ord(" ")


@inner_kernel
def _lay_out(codes: Symbols, offsets: Positions, ids: Ids, breaks: NDArray[np.bool_]) -> tuple[Any, ...]:
    """Return the words end to end, the same with a space after each, where each starts in the first, and the breaks."""
    starts = np.zeros(len(ids) + 1, np.int64)
    for token, word in enumerate(ids):
        starts[token + 1] = starts[token] + offsets[word + 1] - offsets[word]
    joined, spaced = np.empty(starts[-1], np.uint32), np.empty(starts[-1] + len(ids), np.uint32)
    character_breaks, has_opening = np.zeros(starts[-1] + 1, np.bool_), False
    for token, word in enumerate(ids):
        shift = offsets[word] - starts[token]
        for place in range(starts[token], starts[token + 1]):
            joined[unsigned(place)] = spaced[unsigned(place + token)] = code = codes[unsigned(place + shift)]
            has_opening |= code == _OPENING
        spaced[starts[token + 1] + token] = _SPACE
        character_breaks[starts[token]] |= breaks[token]
    return joined, spaced, starts, character_breaks, has_opening


@inner_kernel
def _grams(breaks: NDArray[np.bool_], offsets: Positions, scripts: Ids, ranges: Positions) -> tuple[Any, ...]:
    """List the n-grams of each document, by the range for its script."""
    lengths, room = np.empty((len(scripts), 2), np.int64), 0
    for row in range(len(scripts)):
        low, high = ranges[signed(scripts[row] < 0), 0], ranges[signed(scripts[row] < 0), 1]
        lengths[row, 0], lengths[row, 1] = low, high
        room += (high - low + 1) * (offsets[row + 1] - offsets[row])
    starts, ends, bounds = np.empty(room, np.int64), np.empty(room, np.int64), np.zeros(len(offsets), np.int64)
    n_grams = list_grams(breaks, offsets, lengths, starts, ends, bounds[1:])
    return starts[:n_grams], ends[:n_grams], bounds, np.empty(n_grams, np.int32)


@inner_kernel
def _tally(words: Ids, word_bounds: Positions, grams: Ids, gram_bounds: Positions) -> tuple[Any, ...]:
    """Count each document's columns, in the order of their first occurrence. A column of -1 is left out."""
    counts, columns = np.empty(len(words) + len(grams) + 1), np.empty(len(words) + len(grams) + 1, np.int32)
    indptr, totals, n_slots = np.zeros(len(word_bounds), np.int32), np.empty(len(word_bounds) - 1), 256
    for row in range(len(totals)):
        totals[row] = word_bounds[row + 1] - word_bounds[row] + gram_bounds[row + 1] - gram_bounds[row]
        while n_slots < 8 * totals[row]:
            n_slots *= 2
    # A slot holds a cell plus 1. One that an earlier row filled counts as empty.
    slots, n_cells = np.zeros(n_slots, np.int32), 0
    for row in range(len(totals)):
        first = n_cells
        for kind in range(2):
            found, bounds = (grams, gram_bounds) if kind else (words, word_bounds)
            for place in range(unsigned(bounds[row]), unsigned(bounds[row + 1])):
                column = found[place]
                slot = (column * HASH_MULTIPLIER >> 32) & (n_slots - 1)
                cell = slots[unsigned(slot)] - 1
                while cell >= first and columns[unsigned(cell)] != column:
                    slot = (slot + 1) & (n_slots - 1)
                    cell = slots[unsigned(slot)] - 1
                if cell >= first:
                    counts[unsigned(cell)] += 1
                else:
                    counts[unsigned(n_cells)], columns[unsigned(n_cells)] = 1, column
                    n_cells += column >= 0
                    slots[unsigned(slot)] = n_cells * (column >= 0)
        indptr[row + 1] = n_cells
    return counts[:n_cells], columns[:n_cells], indptr, totals


@inner_kernel
def count_known_terms(tokens: tuple[Any, ...], index: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the arrays of a CSR matrix, each document's number of occurrences, and whether these are right.

    `tokens` holds the codes and offsets of the words, then the ids, breaks and offsets. `index` is from `term_index`.
    The result is wrong if a word holds the bracket that names character n-grams, since such words are escaped.
    """
    codes, word_offsets, ids, breaks, offsets = tokens
    ranges, script_values, slots, names, name_offsets, gram_slots, grams, gram_offsets, gram_columns = index
    joined, spaced, starts, character_breaks, has_opening = _lay_out(codes, word_offsets, ids, breaks)
    character_offsets, scripts = np.empty(len(offsets), np.int64), np.empty(len(offsets) - 1, np.int32)
    for row, offset in enumerate(offsets):
        character_offsets[row] = starts[offset]
    add_values(joined, character_offsets, script_values, scripts)
    adds = len(ids) < 0  # A literal False would cost another compilation.

    firsts, ends, word_bounds, words = _grams(breaks, offsets, scripts, ranges[0])
    for gram in range(len(firsts)):
        firsts[gram], ends[gram] = starts[firsts[gram]] + firsts[gram], starts[ends[gram]] + ends[gram] - 1
    look_up(spaced, firsts, ends, slots, names, name_offsets, signed(0), adds, words)

    firsts, ends, gram_bounds, found = _grams(character_breaks, character_offsets, scripts, ranges[1])
    look_up(joined, firsts, ends, gram_slots, grams, gram_offsets, signed(0), adds, found)
    for gram in range(len(found)):
        found[gram] = gram_columns[unsigned(found[gram] + 1)]
    return _tally(words, word_bounds, found, gram_bounds), not has_opening
