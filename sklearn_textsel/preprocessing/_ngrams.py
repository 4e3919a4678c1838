"""Find the word and character n-grams of `Tokens`, on ids, and spell each distinct one once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel
from ..text import (
    BATCH_CHARACTERS,
    CLOSING,
    OPENING,
    Numbering,
    Symbols,
    Terms,
    Tokens,
    Words,
    alphabetic_documents,
    batch_bounds,
    take_rows,
)
from ..utils import Positions

Range = tuple[int, int]
# The range of word n-grams and the range of character n-grams.
Ranges = tuple[Range | None, Range | None]
NO_NGRAMS = (1, 0)
_OPENING, _CLOSING, _SPACE = map(ord, (OPENING, CLOSING, " "))


class Occurrences(NamedTuple):
    """Terms in documents. Each row of `bounds` gives the documents' offsets in `ids` for one kind of term."""

    ids: NDArray[np.int32]
    bounds: Positions
    names: Terms


@kernel
def list_grams(
    breaks: NDArray[np.bool_],
    offsets: Positions,
    lengths: Positions,
    starts: Positions,
    ends: Positions,
    gram_ends: Positions,
) -> int:
    """List the n-grams that span no break, and return their number. `lengths` has each document's range."""
    n_grams = 0
    for document in range(len(offsets) - 1):
        phrase_start, shortest, longest = offsets[document], lengths[document, 0], lengths[document, 1]
        for last in range(offsets[document], offsets[document + 1]):
            if breaks[last]:
                phrase_start = last
            for length in range(shortest, longest + 1):
                if last + 1 - length < phrase_start:
                    break
                starts[n_grams], ends[n_grams] = last + 1 - length, last + 1
                n_grams += 1
        gram_ends[document] = n_grams
    return n_grams


@kernel
def _spell_word_grams(
    word_ids: Symbols,
    gram_offsets: Positions,
    codes: Symbols,
    offsets: Positions,
    out: Symbols,
    ends: Positions,
) -> None:
    size = 0
    for gram in range(len(ends)):
        for position in range(gram_offsets[gram], gram_offsets[gram + 1]):
            if position > gram_offsets[gram]:
                out[size] = _SPACE
                size += 1
            for letter in range(offsets[word_ids[position]], offsets[word_ids[position] + 1]):
                out[size] = codes[letter]
                size += 1
        ends[gram] = size


@kernel
def _spell_character_grams(codes: Symbols, offsets: Positions, out: Symbols, ends: Positions) -> None:
    for gram in range(len(ends)):
        out[offsets[gram] + 2 * gram] = _OPENING
        for position in range(offsets[gram], offsets[gram + 1]):
            out[position + 2 * gram + 1] = codes[position]
        ends[gram] = offsets[gram + 1] + 2 * gram + 2
        out[ends[gram] - 1] = _CLOSING


def _number_grams(tokens: Tokens, lengths: Positions, characters: bool) -> tuple[list[NDArray], Positions, Words]:
    """Return the n-gram ids batch by batch, each document's offset in them, and the symbols behind each id.

    `lengths` holds the shortest and the longest n-gram of each document.
    """
    numbering = Numbering(min(len(tokens.ids), 100_000))
    parts, bounds, n_grams = [], np.zeros(len(tokens) + 1, np.int64), 0
    n_lengths = int((lengths[:, 1] - lengths[:, 0]).max(initial=0)) + 1
    for first, stop in batch_bounds(tokens.offsets, BATCH_CHARACTERS // 2):
        inside = slice(tokens.offsets[first], tokens.offsets[stop])
        symbols, offsets = tokens.ids[inside].view(np.uint32), tokens.offsets[first : stop + 1] - inside.start
        breaks = np.zeros(len(symbols), np.bool_) if tokens.breaks is None else tokens.breaks[inside]
        if characters:
            symbols, word_starts = take_rows(tokens.types.codes, tokens.types.offsets, tokens.ids[inside])
            offsets, phrase_starts = word_starts[offsets], word_starts[:-1][breaks]
            breaks = np.zeros(len(symbols) + 1, np.bool_)
            breaks[phrase_starts] = True
        starts, ends = np.empty((2, len(symbols) * n_lengths), np.int64)
        n_new = list_grams(breaks, offsets, lengths[first:stop], starts, ends, bounds[first + 1 : stop + 1])
        parts.append(numbering.add(symbols, starts[:n_new], ends[:n_new]))
        bounds[first + 1 : stop + 1] += n_grams
        n_grams += n_new
    return parts, bounds, numbering.words()


def _spell(grams: Words, types: Words, characters: bool) -> Words:
    offsets = np.zeros(len(grams) + 1, np.int64)
    if characters:
        codes = np.empty(len(grams.codes) + 2 * len(grams), np.uint32)
        _spell_character_grams(grams.codes, grams.offsets, codes, offsets[1:])
    else:
        n_letters = (types.offsets[1:] - types.offsets[:-1]).take(grams.codes).sum()
        codes = np.empty(n_letters + len(grams.codes) - len(grams), np.uint32)
        _spell_word_grams(grams.codes, grams.offsets, types.codes, types.offsets, codes, offsets[1:])
    return Words(codes, offsets)


def find_terms(tokens: Tokens, ranges: Ranges, alphabetic_ranges: Ranges) -> Occurrences:
    """List every occurrence of the n-grams asked for, which may differ for texts in an alphabet.

    `names` may hold words that do not occur.
    """
    if len(tokens.types) > 2 * len(tokens.ids):
        # A few documents out of a large corpus should not pay for all its words.
        used, places = np.unique(tokens.ids, return_inverse=True)
        tokens = Tokens(places.astype(np.int32), tokens.offsets, tokens.types.take(used), tokens.breaks)
    if ranges == alphabetic_ranges == ((1, 1), None):
        return Occurrences(tokens.ids, tokens.offsets[np.newaxis], Terms(tokens.types.codes, tokens.types.offsets))

    scripts = np.zeros(len(tokens), np.bool_) if ranges == alphabetic_ranges else alphabetic_documents(tokens)
    n_alphabetic = np.count_nonzero(scripts)
    # The ranges of a script that does not occur would only cost time.
    in_use = [
        alphabetic_ranges if n_alphabetic == len(tokens) else ranges,
        alphabetic_ranges if n_alphabetic else ranges,
    ]
    word_ranges = [words or NO_NGRAMS for words, _ in in_use]
    character_ranges = [characters or NO_NGRAMS for _, characters in in_use]

    def by_document(two_ranges: list[Range]) -> Positions:
        return np.array(two_ranges, np.int64).take(scripts.view(np.uint8), axis=0)

    words, kinds = tokens.types, []
    if (ranges[1] or alphabetic_ranges[1]) and (words.codes == _OPENING).any():
        words = Words.of(f"\\{word}" if word.lstrip("\\").startswith(OPENING) else word for word in words)
    if all(low == 1 <= high for low, high in word_ranges):
        # Single words need no numbering of their own.
        kinds.append(([tokens.ids], tokens.offsets, words))
        word_ranges = [(2, high) for _, high in word_ranges]
    has_word_grams, has_character_grams = (
        any(low <= high for low, high in own) for own in (word_ranges, character_ranges)
    )
    if has_word_grams:
        parts, bounds, grams = _number_grams(tokens, by_document(word_ranges), False)
        kinds.append((parts, bounds, _spell(grams, words, False)))
    if has_character_grams:
        parts, bounds, grams = _number_grams(tokens, by_document(character_ranges), True)
        kinds.append((parts, bounds, _spell(grams, words, True)))

    ids: NDArray[np.int32] = np.empty(sum(bounds[-1] for _, bounds, _ in kinds), np.int32)
    all_bounds = np.empty((len(kinds), len(tokens) + 1), np.int64)
    name_offsets = [np.zeros(1, np.int64)]
    n_ids = n_names = n_codes = 0
    for kind, (parts, bounds, names) in enumerate(kinds):
        np.add(bounds, n_ids, out=all_bounds[kind])
        name_offsets.append(names.offsets[1:] + n_codes)
        for part in parts:
            np.add(part, n_names, out=ids[n_ids : n_ids + len(part)])
            n_ids += len(part)
        n_names, n_codes = n_names + len(names), n_codes + len(names.codes)
    names = Words(np.concatenate([names.codes for _, _, names in kinds]), np.concatenate(name_offsets))
    if has_word_grams and (words.codes == _SPACE).any():
        # The word "机器 学习" and the pair of 机器 and 学习 have one name, so they are one term.
        numbering = Numbering(len(names))
        ids, names = numbering.add_words(names)[ids], numbering.words()
    terms = Terms(names.codes, names.offsets)
    if has_character_grams:
        # They were added last, and share their names with no other term.
        terms.is_character_ngram[len(terms) - len(grams) :] = True
    return Occurrences(ids, all_bounds, terms)
