"""Tell which script a text is in. Each text is judged alone, so its terms never depend on the others."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel, unsigned
from ..utils import Positions
from ._characters import N_CODE_POINTS, character_tables, character_traits
from ._spans import Symbols
from ._tokens import Tokens
from ._traits import FIRST_HAN, LAST_HAN, LETTER

# A text is alphabetic if it has more than this many letters for each Chinese character.
_LETTERS_PER_HAN = 10


@cache
def script_values() -> NDArray[np.int32]:
    """Return a value for each character. Those of an alphabetic text add up to less than 0."""
    values = -(character_traits() & LETTER != 0).astype(np.int32)
    values[FIRST_HAN : LAST_HAN + 1] = _LETTERS_PER_HAN
    return values


@cache
def traditional_values() -> NDArray[np.int32]:
    """Return a value for each character. Those of a Traditional text add up to more than 0."""
    lower, matching = (character_tables()[name] for name in ("lower", "matching"))
    traditional, values = np.flatnonzero(lower != matching), np.zeros(N_CODE_POINTS, np.int32)
    # Some Simplified forms, such as 果 and 里, are also used in Traditional text. Big5 holds those.
    simplified = [code for code in matching[traditional].tolist() if not chr(code).encode("big5", "ignore")]
    values[simplified], values[traditional] = -1, 2
    return values


@kernel
def add_values(symbols: Symbols, offsets: Positions, values: NDArray[np.int32], totals: NDArray[np.int32]) -> None:
    """Sum the values of each row's symbols."""
    for row in range(len(totals)):
        total = 0
        for position in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            total += values[symbols[position]]
        totals[row] = min(max(total, -(1 << 30)), 1 << 30)


def _totals(symbols: Symbols, offsets: Positions, values: NDArray[np.int32]) -> NDArray[np.int32]:
    totals = np.empty(len(offsets) - 1, np.int32)
    add_values(symbols, offsets, values, totals)
    return totals


def alphabetic_texts(codes: Symbols, offsets: Positions) -> NDArray[np.bool_]:
    """Say which of these texts are in an alphabet."""
    return _totals(codes, offsets, script_values()) < 0


def traditional_texts(codes: Symbols, offsets: Positions) -> NDArray[np.bool_]:
    """Say which of these texts are in Traditional Chinese."""
    return _totals(codes, offsets, traditional_values()) > 0


def alphabetic_documents(tokens: Tokens) -> NDArray[np.bool_]:
    """Say which of these documents are in an alphabet."""
    word_values = _totals(tokens.types.codes, tokens.types.offsets, script_values())
    return _totals(tokens.ids.view(np.uint32), tokens.offsets, word_values) < 0
