"""Tables over all of Unicode: what each character is, and how it is normalized.

A saved model's terms depend on these tables, so they are read from characters.json and not from Python or a
library, whose tables change between releases. That file must never change.
"""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel
from ..utils import Positions
from ._spans import Symbols
from ._traits import COMBINING, DIGIT, EMOJI, IN_BLOCK, LETTER, RECENT, REGIONAL, SIGN, SPACE, SURROGATE, SYMBOL, Flags
from ._words import Numbering, Words

N_CODE_POINTS = 0x110000
# No character above this is mapped to another.
_N_MAPPED = 0x32400
_TRAITS_BY_KIND = {
    "space": SPACE,
    "surrogate": SURROGATE,
    "letter": IN_BLOCK | LETTER,
    "digit": IN_BLOCK | DIGIT,
    "sign": SIGN,
    "han": IN_BLOCK | SIGN,
    "connector": IN_BLOCK,
    "emoji": SIGN | EMOJI,
    "regional_indicator": SIGN | EMOJI | REGIONAL,
    "combining": SPACE | COMBINING,
    "symbol": SIGN | EMOJI | SYMBOL,
}


def _read() -> dict[str, Any]:
    return json.loads(files(__package__).joinpath("characters.json").read_bytes())


def _ranges(listed: str) -> Iterator[tuple[int, int]]:
    """Yield the first and last code point of each entry in a list such as ``41-5A AA``."""
    for entry in listed.split():
        first, _, last = entry.partition("-")
        yield int(first, 16), int(last or first, 16)


@cache
def character_tables() -> dict[str, NDArray]:
    """Return the tables by name. Each is indexed by code point.

    "traits" holds each character's flags. The others are mappings, and each does more than the one before:
    "narrow" removes full width, "cased" the curly apostrophe, "lower" upper case, and "matching" Traditional forms.
    """
    data, traits = _read(), np.zeros(N_CODE_POINTS, np.uint16)
    for kind, flags in _TRAITS_BY_KIND.items():
        for first, last in _ranges(data["kinds"][kind]):
            traits[first : last + 1] = flags
    for first, last in _ranges(data["sets"]["after_unicode_13"]):
        traits[first : last + 1] |= RECENT
    tables: dict[str, NDArray] = {"traits": traits}
    mapping = np.arange(_N_MAPPED, dtype=np.uint32)
    for name, listed in data["maps"].items():
        pairs = [int(code, 16) for code in listed.replace(">", " ").split()]
        step = np.arange(_N_MAPPED, dtype=np.uint32)
        step[pairs[0::2]] = pairs[1::2]
        tables[name] = mapping = step.take(mapping)
    return tables


@cache
def character_traits(keep_symbols: bool = True) -> Flags:
    """Return each character's flags. Without `keep_symbols`, symbols such as ★ are punctuation."""
    traits = character_tables()["traits"]
    return traits if keep_symbols else traits * (traits & SYMBOL == 0)


@cache
def character_class(name: str) -> str:
    r"""Return a fixed ``\w`` or ``\d``, to put between the brackets of a regular expression."""
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in _ranges(_read()["sets"][name]))


@kernel
def map_codes(codes: Symbols, table: Symbols, out: Symbols) -> None:
    """The kernel of :func:`map_characters`."""
    for position in range(len(codes)):
        code = codes[position]
        out[position] = table[code] if code < len(table) else code


def map_characters(codes: Symbols, table: Symbols) -> Symbols:
    """Map each character through `table`. Those past its end stay."""
    out = np.empty_like(codes)
    map_codes(codes, table, out)
    return out


def normalize_words(words: Words, table: str) -> Words:
    """Spell each word through one of the mappings. The result may hold repeats, so it only serves to look up."""
    return Words(map_characters(words.codes, character_tables()[table]), words.offsets)


def matching_set(strings: Iterable[str]) -> Words:
    """Hold words so that any width, case or script of them can be found."""
    numbering = Numbering()
    numbering.add_words(normalize_words(Words.of(strings), "matching"))
    return numbering.words()


@kernel
def _union_of_traits(codes: NDArray[np.uint32], offsets: Positions, traits: NDArray, out: NDArray) -> None:
    for word in range(len(out)):
        for position in range(offsets[word], offsets[word + 1]):
            out[word] |= traits[codes[position]]


def traits_of(words: Words, keep_symbols: bool = True) -> NDArray[np.uint16]:
    """Return for each word the flags that any of its characters has."""
    out = np.zeros(len(words), np.uint16)
    _union_of_traits(words.codes, words.offsets, character_traits(keep_symbols), out)
    return out


def is_alphabetic(traits: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Say which words have letters and no Chinese character."""
    return traits & (LETTER | SIGN) == LETTER


def is_word(traits: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Say which tokens are more than white space and punctuation."""
    return traits & (LETTER | DIGIT | SIGN) != 0
