"""Turn words into terms. String work happens once per distinct word."""

import unicodedata
from functools import lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

from ..numerics import kernel
from ..text import COMBINING, LETTER, RECENT, SIGN, SURROGATE, Flags, Symbols, Tokens, Words, from_codes
from ..utils import Ids, Positions

# In place of a term's id. An n-gram runs across what is skipped, and ends at a break.
SKIP, BREAK = -1, -2
_FEW_WORDS = 1000


def _stems(words: list[str]) -> list[str]:
    # A stemmer is not thread-safe, and its own cache is no use on distinct words.
    return Stemmer.Stemmer("english", 0).stemWords(words)


@lru_cache(maxsize=20_000)
def _remembered_stem(word: str) -> str:
    """Stem a word of a short input. Texts that come one at a time share most of theirs."""
    return _stems([word])[0]


@kernel
def _sort_out(codes: Symbols, offsets: Positions, traits: Flags, stem: bool, rows: Ids) -> int:
    """List the words that may be spelled otherwise as terms. A row is negated, less 1, if its accents can compose."""
    n_rows = 0
    for word in range(len(offsets) - 1):
        own = 0
        for position in range(offsets[word], offsets[word + 1]):
            own |= traits[codes[position]]
        # Unicode promises that composition never changes, but only for the characters that a version knows.
        can_compose = own & (COMBINING | RECENT) == COMBINING
        rows[n_rows] = ~word if can_compose else word
        n_rows += own & (LETTER | SIGN | SURROGATE) == LETTER and (stem or can_compose)
    return n_rows


def new_spellings(words: Words, traits: Flags, stem: bool, keep_whole: NDArray[np.bool_] | None) -> dict[int, str]:
    """Compose accents and stem. Returns the term of each word that changes, by the word's id."""
    rows = np.empty(len(words.offsets), np.int32)
    if not (n_rows := _sort_out(words.codes, words.offsets, traits, stem, rows)):
        return {}
    text, bounds = from_codes(words.codes), words.offsets.tolist()
    listed = rows[:n_rows].tolist()
    places = [row if row >= 0 else ~row for row in listed]
    old = [text[bounds[place] : bounds[place + 1]] for place in places]
    new = (
        old
        if min(listed) >= 0
        else [word if row >= 0 else unicodedata.normalize("NFC", word) for row, word in zip(listed, old, strict=True)]
    )
    if stem:
        new = _stems(new) if len(new) > _FEW_WORDS else list(map(_remembered_stem, new))
    return {
        place: term
        for place, word, term in zip(places, old, new, strict=True)
        if term != word and (keep_whole is None or not keep_whole[place])
    }


@kernel
def _replace_ids(
    ids: NDArray[np.int32], breaks: NDArray[np.bool_], offsets: Positions, term_ids: NDArray[np.int32]
) -> None:
    n_kept, start = 0, 0
    for document in range(1, len(offsets)):
        end, after_break = offsets[document], False
        for position in range(start, end):
            term = term_ids[ids[position]]
            after_break |= breaks[position] | (term == BREAK)
            ids[n_kept], breaks[n_kept] = term, after_break
            n_kept += term >= 0
            after_break &= term < 0
        offsets[document], start = n_kept, end


def replace_words(tokens: Tokens, term_ids: NDArray[np.int32], terms: Words) -> Tokens:
    """Replace each word by its term, or drop it. `tokens` gives up its arrays, to save a copy."""
    ids, offsets = tokens.ids, tokens.offsets
    breaks = np.zeros(len(ids), np.bool_) if tokens.breaks is None else tokens.breaks
    _replace_ids(ids, breaks, offsets, term_ids)
    if len(offsets) == 2:  # One text's arrays may belong to a kernel, and cannot be resized.
        return Tokens(ids[: offsets[1]], offsets, terms, breaks[: offsets[1]])
    ids.resize(offsets[-1], refcheck=False)
    breaks.resize(offsets[-1], refcheck=False)
    return Tokens(ids, offsets, terms, breaks)
