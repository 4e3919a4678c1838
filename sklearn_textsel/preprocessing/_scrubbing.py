"""Character-level cleaning, on a batch of texts at a time."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel
from ..segmentation import INSIDE, lexicon_for
from ..text import (
    EMOJI,
    FIRST_HAN,
    LAST_HAN,
    LETTER,
    Symbols,
    character_batches,
    character_tables,
    character_traits,
    from_codes,
    traditional_texts,
    traditional_values,
)
from ..utils import Positions
from ._opencc import convert_script

_DELETE = 0xFFFFFFFF
_LF, _CR, _NON_JOINER, _JOINER = 0x0A, 0x0D, 0x200C, 0x200D
# Arabic and Indic scripts spell with the joiners. They lie between these.
_FIRST_JOINING, _LAST_JOINING = 0x0600, 0x109F
# Characters looked at on each side of a line break.
_CONTEXT = 3
# Up to this many characters, Python replaces them sooner than the kernels can be called.
_SHORT_TEXT = 500


@cache
def _replacements(width: bool, invisible: bool) -> Symbols:
    table = character_tables()["narrow"][:0x10000].copy() if width else np.arange(0x10000, dtype=np.uint32)
    if invisible:
        controls = np.r_[0x00:0x09, 0x0E:0x1C, 0x7F:0xA0]
        zero_width = np.r_[0xAD, 0x180E, 0x200B:0x2010, 0x202A:0x202F, 0x2060:0x2065, 0x2066:0x206A, 0xFEFF]
        table[controls] = table[zero_width] = _DELETE
        table[np.r_[0x0B, 0x0C, 0x1C:0x20, 0x85, 0xA0]] = ord(" ")
    return table


@kernel
def _replace(codes: Symbols, offsets: Positions, table: Symbols, traits: NDArray, changed: NDArray) -> None:
    """Replace and delete characters in place, and move `offsets` to match."""
    size, start = 0, 0
    for document in range(len(changed)):
        end, difference = offsets[document + 1], 0
        for position in range(start, end):
            code = codes[position]
            new = table[code] if code < len(table) else code
            if new == _DELETE and _NON_JOINER <= code <= _JOINER and size > offsets[document]:
                before = codes[size - 1]
                after = traits[codes[position + 1]] if position + 1 < end else 0
                if _FIRST_JOINING <= before <= _LAST_JOINING or (
                    after & EMOJI
                    and before > _JOINER
                    and not traits[before] & LETTER
                    and not FIRST_HAN <= before <= LAST_HAN
                ):
                    new = code
            codes[size] = new
            size += new != _DELETE
            difference |= new ^ code
        changed[document] = difference != 0
        offsets[document + 1], start = size, end


@kernel
def _list_wraps(codes: Symbols, offsets: Positions, wraps: Positions, windows: Symbols) -> int:
    """List the line breaks between Chinese characters, and the text around each as if it were not there."""
    n_wraps = 0
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        for position in range(start + 1, end - 1):
            if codes[position] != _LF:
                continue
            first = position - (codes[position - 1] == _CR and position - 1 > start)
            if FIRST_HAN <= codes[first - 1] <= LAST_HAN and FIRST_HAN <= codes[position + 1] <= LAST_HAN:
                for step in range(_CONTEXT):
                    before, after = first - _CONTEXT + step, position + 1 + step
                    windows[n_wraps, step] = codes[before] if before >= start else _LF
                    windows[n_wraps, _CONTEXT + step] = codes[after] if after < end else _LF
                wraps[n_wraps, 0], wraps[n_wraps, 1], wraps[n_wraps, 2] = document, first, position
                n_wraps += 1
    return n_wraps


def _unwrap(codes: Symbols, offsets: Positions, changed: NDArray) -> tuple[Symbols, Positions]:
    """Delete the line breaks that fall inside a dictionary word."""
    wraps = np.empty((len(codes) // 2, 3), np.int64)
    windows = np.empty((len(codes) // 2, 2 * _CONTEXT), np.uint32)
    n_wraps = _list_wraps(codes, offsets, wraps, windows)
    if not n_wraps:
        return codes, offsets
    window_offsets = np.arange(n_wraps + 1) * 2 * _CONTEXT
    _, marks, _ = lexicon_for((), "reader").mark(windows[:n_wraps].ravel(), window_offsets, False, False)
    wraps = wraps[:n_wraps][marks[_CONTEXT :: 2 * _CONTEXT] == INSIDE]
    changed[wraps[:, 0]] = True
    deleted = wraps[:, 1:].ravel()
    deleted = deleted[np.diff(deleted, prepend=-1) > 0]
    return np.delete(codes, deleted), offsets - deleted.searchsorted(offsets)


def clean_characters(texts: list[str], width: bool, invisible: bool, unwrap: bool, simplify: bool) -> list[str]:
    """Fold width, delete invisible characters, mend wrapped words, and convert the texts that are Traditional."""
    if len(texts) == 1 and len(texts[0]) < _SHORT_TEXT:
        needs_kernels, replacements = _simple_cleaning(width, invisible)
        if not needs_kernels.search(texts[0]):
            return [texts[0].translate(replacements)]
    table, traits = _replacements(width, invisible), character_traits(False)
    cleaned: list[str] = []
    for codes, offsets in character_batches(texts):
        changed = np.empty(len(offsets) - 1, np.bool_)
        _replace(codes, offsets, table, traits, changed)
        codes = codes[: offsets[-1]]
        if unwrap and _LF in codes:
            codes, offsets = _unwrap(codes, offsets, changed)
        first = len(cleaned)
        rows = changed.nonzero()[0]
        if 4 * len(rows) > len(changed):
            text = from_codes(codes)
            cleaned += [text[start:end] for start, end in pairwise(offsets.tolist())]
        else:
            cleaned += texts[first : first + len(changed)]
            for row in rows.tolist():
                cleaned[first + row] = from_codes(codes[offsets[row] : offsets[row + 1]])
        for row in traditional_texts(codes, offsets).nonzero()[0].tolist() if simplify else ():
            # These two also know the variant characters of Hong Kong and Taiwan.
            cleaned[first + row] = convert_script(convert_script(cleaned[first + row], "hk2t"), "tw2s")
    return cleaned


@cache
def _simple_cleaning(width: bool, invisible: bool) -> tuple[re.Pattern[str], dict[int, int | None]]:
    """Return a pattern for the characters whose fate depends on the others, and the replacements for the rest."""
    table = _replacements(width, invisible)
    changed = np.flatnonzero(table != np.arange(len(table)))
    replacements = {
        old: None if new == _DELETE else new for old, new in zip(changed.tolist(), table[changed].tolist(), strict=True)
    }
    traditional = "".join(map(chr, np.flatnonzero(traditional_values()[: len(table)] > 0).tolist()))
    return re.compile(f"[\n{chr(_NON_JOINER)}{chr(_JOINER)}{traditional}{chr(len(table))}-\U0010ffff]"), replacements
