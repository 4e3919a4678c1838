"""Kernels for the word boundaries that need no dictionary: letters, digits, emoji and punctuation."""

import string
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel, signed, unsigned
from ..text import (
    COMBINING,
    DIGIT,
    EMOJI,
    FIRST_HAN,
    IN_BLOCK,
    LAST_HAN,
    LETTER,
    N_CODE_POINTS,
    REGIONAL,
    SIGN,
    SPACE,
    Flags,
    Symbols,
)
from ..utils import Positions
from ._marks import (
    BOUND,
    CONTINUES,
    GUESSED,
    INSIDE,
    JOINS,
    LISTED,
    OUTSIDE,
    RUN,
    RUN_MORE,
    SINGLE,
    WORD,
    Marks,
    TagIds,
)

_ALPHANUMERIC = LETTER | DIGIT
_LF, _CR, _HASH, _PERCENT, _AMPERSAND, _APOSTROPHE, _STAR, _COMMA, _DOT, _UNDERSCORE = map(ord, "\n\r#%&'*,._")
_JOINER, _EMOJI_STYLE, _KEYCAP = 0x200D, 0xFE0F, 0x20E3
# The ids of "eng" and "m" in TAGS.
LATIN_TAG, NUMBER_TAG = 1, 2


@cache
def jieba_traits(tagging: bool) -> Flags:
    """Flag each character as jieba's plain cut, or its tagger, sees it."""
    traits = np.zeros(N_CODE_POINTS, np.uint16)
    traits[FIRST_HAN : LAST_HAN + 1] = IN_BLOCK
    traits[list(map(ord, "+#&._" if tagging else "+#&._%-"))] = IN_BLOCK
    traits[list(map(ord, string.ascii_letters))] = IN_BLOCK | LETTER
    traits[list(map(ord, string.digits))] = IN_BLOCK | DIGIT
    return traits


@kernel
def flag_as_jieba(codes: Symbols, offsets: Positions, traits: Flags, flags: Flags) -> None:
    """Flag blocks, runs of ASCII letters and digits, and CR LF."""
    for document in range(len(offsets) - 1):
        previous = 0
        for position in range(offsets[document], offsets[document + 1]):
            code = codes[position]
            flags[position] = traits[code] | (traits[code] & traits[previous] & IN_BLOCK) * CONTINUES
            if traits[code] & _ALPHANUMERIC and traits[previous] & _ALPHANUMERIC:
                flags[position] |= JOINS
            elif code == _LF and previous == _CR:
                flags[position] |= BOUND
            previous = code


@kernel
def flag_as_reader(codes: Symbols, offsets: Positions, traits: Flags, flags: Flags) -> None:
    """Flag blocks, and bind together what a reader takes for one word or one emoji."""
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        before = 0
        for index in range(unsigned(start), unsigned(end)):
            code, position = codes[index], signed(index)
            now = signed(traits[code])
            now |= (now & before & LETTER != 0) * BOUND | ((now & LETTER != 0) & (before & DIGIT != 0)) * JOINS
            if (now & (LETTER | SPACE | SIGN) == 0) + (now & (COMBINING | EMOJI)):
                following = codes[position + 1] if position + 1 < end else 0
                after = traits[following]
                is_keycap = following == _KEYCAP or (
                    following == _EMOJI_STYLE and position + 2 < end and codes[position + 2] == _KEYCAP
                )
                if is_keycap and (now & DIGIT or code == _HASH or code == _STAR):
                    now = SIGN | EMOJI
                elif now & DIGIT:
                    if before & _ALPHANUMERIC:
                        now |= BOUND if before & DIGIT else JOINS
                elif now & COMBINING:
                    if before & (_ALPHANUMERIC | EMOJI):
                        now = before & ~(JOINS | REGIONAL) | BOUND
                elif now & EMOJI:
                    if before & EMOJI and (codes[position - 1] == _JOINER or before & now & REGIONAL):
                        now = SIGN | EMOJI | BOUND
                elif code == _PERCENT and before & DIGIT:
                    now = IN_BLOCK | BOUND
                elif before & _ALPHANUMERIC and after & _ALPHANUMERIC:
                    shared = before & after
                    inner = code == _UNDERSCORE
                    if code == _APOSTROPHE:  # don't, 1990's
                        inner = after & LETTER != 0
                    elif code == _AMPERSAND:  # R&D
                        inner = shared & LETTER != 0
                    elif code == _DOT or code == _COMMA:
                        length = 1
                        while (
                            position + length + 1 < end
                            and traits[codes[position + length + 1]] & shared & _ALPHANUMERIC
                        ):
                            length += 1
                        if shared & DIGIT:  # 3.14, 1,000
                            inner = code == _DOT or length == 3
                        elif shared & LETTER and code == _DOT and length == 1:  # U.S.A
                            inner = position - 1 == start or not traits[codes[position - 2]] & _ALPHANUMERIC
                    if inner:
                        now = IN_BLOCK | BOUND | (after & _ALPHANUMERIC)
            flags[index] = now | (now & before & IN_BLOCK) * CONTINUES
            before = now


@kernel
def follow_route(flags: Flags, steps: NDArray[np.int16], joining: int, marks: Marks) -> None:
    """Mark where words start. A single character with a flag in `joining` continues a single one before it."""
    # No loop branches on the text, which the processor could not predict, and the last two vectorise.
    reach = 0
    for position in range(len(steps)):
        step = steps[position] & (reach - 1) >> 63
        steps[position] = step
        reach += step - 1
    for position in range(len(marks)):
        flag, step = flags[position], steps[position]
        mark = np.uint8(INSIDE) if flag & BOUND else np.uint8(OUTSIDE)
        mark = np.uint8(SINGLE) if flag & IN_BLOCK else mark
        mark = np.uint8(WORD) if (step > 1) | (flag & LISTED != 0) else mark
        marks[position] = mark if step else np.uint8(INSIDE)
    later_flags, later_marks = flags[1:], marks[1:]
    for position in range(len(later_marks)):
        flag, mark = later_flags[position], later_marks[position]
        joins = (mark == SINGLE) & (steps[position] == 1) & (flag & CONTINUES != 0) & (flag & joining != 0)
        later_marks[position] = mark & np.uint8(joins - 1)


@kernel
def tag_latin_words(flags: Flags, marks: Marks, tags: TagIds, digit_tag: int) -> None:
    """Tag the words that were joined from single letters and digits."""
    for position in range(len(marks)):
        if marks[position] >= SINGLE and flags[position] & _ALPHANUMERIC:
            tags[position] = LATIN_TAG if flags[position] & LETTER else digit_tag


@kernel
def split_latin_runs(codes: Symbols, flags: Flags, marks: Marks, tags: TagIds, tagging: bool) -> None:
    r"""Split what the Markov model left of each run, as jieba's regular expressions do.

    The plain cut splits at ``[a-zA-Z0-9]+(\.\d+)?%?``, the tagger at ``[.0-9]+|[a-zA-Z0-9]+``.
    """
    position = 0
    while position < len(marks):
        if marks[position] < RUN:
            position += 1
            continue
        end = position + 1
        while end < len(marks) and marks[end] == RUN_MORE:
            end += 1
        while position < end:
            start, tag = position, 0
            if tagging and (flags[start] & DIGIT or codes[start] == _DOT):
                tag = NUMBER_TAG
                while position < end and (flags[position] & DIGIT or codes[position] == _DOT):
                    position += 1
            elif flags[start] & _ALPHANUMERIC:
                tag = LATIN_TAG
                while position < end and flags[position] & _ALPHANUMERIC:
                    position += 1
                if not tagging:
                    if position + 1 < end and codes[position] == _DOT and flags[position + 1] & DIGIT:
                        position += 1
                        while position < end and flags[position] & DIGIT:
                            position += 1
                    if position < end and codes[position] == _PERCENT:
                        position += 1
            else:
                while position < end and not (flags[position] & _ALPHANUMERIC or (tagging and codes[position] == _DOT)):
                    position += 1
            marks[start], tags[start] = SINGLE, tag
            for inside in range(start + 1, position):
                marks[inside] = INSIDE


@kernel
def list_spans(
    flags: Flags,
    marks: Marks,
    offsets: Positions,
    words_only: NDArray[np.bool_],
    starts: Positions,
    ends: Positions,
    breaks: NDArray[np.bool_],
    token_ends: Positions,
) -> int:
    """List the tokens and give their number. `words_only` says which texts lose white space and punctuation.

    Each step writes to the next free entry, whether it counts or not, so `starts` needs one to spare.
    """
    n_all = 0
    for position in range(len(marks)):
        starts[unsigned(n_all)] = position
        n_all += marks[position] != INSIDE
    starts[n_all] = len(marks)
    n_tokens, document, after_punctuation = 0, 0, False
    for token in range(n_all):
        start, end = unsigned(starts[token]), starts[token + 1]
        while starts[token] >= offsets[document + 1]:
            token_ends[document] = n_tokens
            document, after_punctuation = document + 1, False
        is_word = (flags[start] & (_ALPHANUMERIC | SIGN) != 0) | (marks[start] <= GUESSED) | ~words_only[document]
        free = unsigned(n_tokens)
        starts[free], ends[free], breaks[free] = start, end, after_punctuation
        n_tokens += is_word
        after_punctuation = (after_punctuation | (flags[start] & SPACE == 0)) & ~is_word
    for rest in range(document, len(token_ends)):
        token_ends[rest] = n_tokens
    return n_tokens
