"""Cut one text in one call. For a short text, calling each kernel from Python takes longer than their work."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel, signed
from ..text import Flags, Symbols, add_values, look_up, map_codes
from ..utils import Floats, Positions
from ._boundaries import flag_as_jieba, flag_as_reader, follow_route, list_spans, split_latin_runs
from ._hmm import guess_words
from ._marks import BOUND, JOINS
from ._trie import choose_route, mark_runs

# Whether to keep punctuation and white space.
DROP, KEEP, KEEP_IN_CHINESE = range(3)


@kernel
def cut_one_text(
    codes: Symbols,
    traits: Flags,
    matching: Symbols,
    spelling: Symbols,
    is_reader: bool,
    hmm: bool,
    punctuation: int,
    script_values: NDArray[np.int32],
    nodes: Positions,
    pairs: NDArray[np.uint8],
    weights: Floats,
    initial: Floats,
    move: Floats,
    emission: Floats,
    log_total: float,
) -> tuple[Any, ...]:
    """Return the word ids, their offsets and breaks, and the table of the words, as `Numbering` holds it."""
    size = len(codes)
    offsets, matched = np.zeros(2, np.int64), np.empty(size, np.uint32)
    flags, marks, steps = np.empty(size, np.uint16), np.empty(size, np.uint8), np.ones(size, np.int16)
    offsets[1] = size
    map_codes(codes, matching, matched)
    if is_reader:
        flag_as_reader(matched, offsets, traits, flags)
    else:
        flag_as_jieba(matched, offsets, traits, flags)
    choose_route(matched, flags, nodes, pairs, weights, log_total, steps)
    follow_route(flags, steps, (is_reader or not hmm) * (JOINS | BOUND), marks)
    if hmm:
        mark_runs(matched, flags, nodes, pairs, marks)
        guess_words(matched, marks, initial, move, emission)
        if not is_reader:
            split_latin_runs(matched, flags, marks, np.empty(size, np.uint16), is_reader)

    script, words_only = np.empty(1, np.int32), np.empty(1, np.bool_)
    add_values(codes, offsets, script_values, script)
    words_only[0] = punctuation == DROP or (punctuation == KEEP_IN_CHINESE and script[0] < 0)
    starts, ends, breaks = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64), np.empty(size + 1, np.bool_)
    token_offsets = np.zeros(2, np.int64)
    n_tokens = list_spans(flags, marks, offsets, words_only, starts, ends, breaks, token_offsets[1:])

    capacity = 16
    # The tokenizer may add a stem for each word.
    while capacity < 2 * n_tokens + 2:
        capacity *= 2
    slots, word_offsets = np.zeros((2 * capacity, 2), np.int64), np.zeros(capacity, np.int64)
    stored, ids = np.empty(2 * size + 1, np.uint32), np.empty(n_tokens, np.int32)
    map_codes(codes, spelling, matched)
    _, n_words = look_up(matched, starts[:n_tokens], ends, slots, stored, word_offsets, signed(0), size >= 0, ids)
    return ids, token_offsets, breaks[:n_tokens], slots, stored, word_offsets, n_words
