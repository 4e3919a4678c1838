"""The columns of a matrix of counts."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..utils import Ids, Positions, check_shape
from ._spans import Symbols, take_rows
from ._texts import from_codes
from ._words import Numbering, Words, merge_sorted

# A character n-gram is named ‹北京›, so that it differs from the word 北京.
OPENING, CLOSING = "‹", "›"


class Terms(Words):
    """Distinct terms by name. `is_character_ngram` tells character n-grams from words and word n-grams."""

    def __init__(self, codes: Symbols, offsets: Positions, is_character_ngram: NDArray[np.bool_] | None = None) -> None:
        super().__init__(codes, offsets)
        self.is_character_ngram = np.zeros(len(self), np.bool_) if is_character_ngram is None else is_character_ngram

    @classmethod
    def from_names(cls, names: Words, has_character_ngrams: bool) -> "Terms":
        """Read terms that come from outside with only their names, as a user's vocabulary does."""
        if not has_character_ngrams:
            return cls(names.codes, names.offsets)
        first_characters = np.append(names.codes, np.uint32(0))[names.offsets[:-1]]
        return cls(names.codes, names.offsets, (first_characters == ord(OPENING)) & (np.diff(names.offsets) > 2))

    def take(self, ids: NDArray[np.integer]) -> "Terms":
        """Return the terms with these distinct ids."""
        return Terms(*take_rows(self.codes, self.offsets, ids), self.is_character_ngram[ids])

    @cached_property
    def character_ngram_table(self) -> tuple[Any, ...]:
        """A `table` of the character n-grams without their brackets, then -1 and the column of each."""
        columns = np.flatnonzero(self.is_character_ngram & (np.diff(self.offsets) > 2))
        numbering = Numbering(len(columns))
        ids = numbering.add(self.codes, self.offsets[columns] + 1, self.offsets[columns + 1] - 1)
        by_id, inner = np.full(len(columns) + 1, -1, np.int32), numbering.words()
        by_id[ids + 1] = columns
        return numbering.slots, inner.codes, inner.offsets, by_id

    def text_of(self, term: int) -> str:
        """Return a term as it stands in a text."""
        margin = int(self.is_character_ngram[term])
        return from_codes(self.codes[self.offsets[term] + margin : self.offsets[term + 1] - margin])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"is_character_ngram": self.is_character_ngram}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.is_character_ngram = state["is_character_ngram"]
        check_shape("is_character_ngram", self.is_character_ngram, (len(self),), "b")

    @classmethod
    def _parameter_names(cls) -> tuple[str, ...]:
        return *super()._parameter_names(), "is_character_ngram"


def merge_terms(*parts: Terms) -> tuple[Terms, list[Ids]]:
    """Return the sorted union of `parts`, and where each part's terms stand in it."""
    union, places = merge_sorted(*parts)
    merged = Terms(union.codes, union.offsets)
    for part, part_places in zip(parts, places, strict=True):
        merged.is_character_ngram[part_places[part.is_character_ngram]] = True
    return merged, places
