"""Distinct words, numbered and held in arrays."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..utils import Positions, Storable, check_offsets
from ._spans import Symbols, look_up, sorted_order, take_rows
from ._texts import from_codes, offsets_of, to_codes


class Words(Sequence[str], Storable):
    """An immutable sequence of distinct strings. No Python string exists until one is asked for."""

    def __init__(self, codes: Symbols, offsets: Positions) -> None:
        self.codes = codes
        self.offsets = offsets

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Words":
        """Hold `strings`, which must be distinct."""
        if isinstance(strings, Words):
            return strings
        listed = list(strings)
        return cls(to_codes("".join(listed)), offsets_of(listed))

    @cached_property
    def strings(self) -> NDArray[np.object_]:
        """The words as an array of Python strings, made once and not to be changed."""
        return np.fromiter(self.tolist(), object, len(self))

    @cached_property
    def table(self) -> tuple[Positions, Symbols, Positions]:
        """The hash table, codes and offsets that :func:`look_up` takes."""
        numbering = Numbering(len(self))
        numbering.add_words(self)
        return numbering.slots, self.codes, self.offsets

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each word's id, made once and not to be changed."""
        return {word: position for position, word in enumerate(self)}

    def tolist(self) -> list[str]:
        """Return the words as a new list."""
        text = from_codes(self.codes)
        return [text[start:end] for start, end in pairwise(self.offsets.tolist())]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, key: Any) -> Any:
        return self.strings[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.strings)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Words):
            return np.array_equal(self.offsets, other.offsets) and np.array_equal(self.codes, other.codes)
        return isinstance(other, list) and list(self) == other

    def __repr__(self) -> str:
        return f"<{len(self)} words>"

    def take(self, ids: NDArray[np.integer]) -> "Words":
        """Return the words with these distinct ids."""
        return Words(*take_rows(self.codes, self.offsets, ids))

    def sorted_order(self) -> Positions:
        """Return the ids in the order of ``sorted(self)``."""
        return sorted_order(self.codes, self.offsets)

    def find(self, words: "Words") -> NDArray[np.int32]:
        """Return the id here of each of `words`, or -1."""
        ids = np.empty(len(words), np.int32)
        starts, ends = words.offsets[:-1], words.offsets[1:]
        look_up(words.codes, starts, ends, *self.table, len(self), False, ids)
        return ids

    def __getstate__(self) -> dict[str, Any]:
        lengths = np.diff(self.offsets)
        return {
            "utf8": np.frombuffer(from_codes(self.codes).encode("utf-8", "surrogatepass"), np.uint8),
            "lengths": lengths.astype(np.min_scalar_type(lengths.max(initial=0))),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.codes = to_codes(state["utf8"].tobytes().decode("utf-8", "surrogatepass"))
        self.offsets = np.concatenate([[0], state["lengths"].cumsum(dtype=np.int64)])
        check_offsets("The words' offsets", self.offsets, len(self.codes))

    @classmethod
    def _parameter_names(cls) -> tuple[str, ...]:
        return "utf8", "lengths"

    def _to_fields(self) -> dict[str, Any]:
        return self.__getstate__()

    def _from_fields(self, fields: dict[str, Any]) -> None:
        self.__setstate__(fields)


class Numbering:
    """Number spans of symbols in the order in which they first appear."""

    def __init__(self, expected: int = 0) -> None:
        self._n_words = 0
        self._codes = np.empty(4 * expected + 64, np.uint32)
        self._make_room(expected)

    @classmethod
    def of_table(cls, slots: Positions, codes: Symbols, offsets: Positions, n_words: int) -> "Numbering":
        """Go on with a table that a kernel has filled through :func:`look_up`."""
        numbering = cls.__new__(cls)
        numbering.slots, numbering._codes, numbering._offsets, numbering._n_words = slots, codes, offsets, n_words
        return numbering

    def _make_room(self, n_words: int) -> None:
        capacity = 1 << max(n_words, 32).bit_length()
        self.slots = np.zeros((2 * capacity, 2), np.int64)
        self._offsets = np.zeros(capacity, np.int64)

    def add(self, symbols: Symbols, starts: Positions, ends: Positions) -> NDArray[np.int32]:
        """Return the id of each span, numbering those not seen before."""
        ids = rest = np.empty(len(starts), np.int32)
        while True:
            table = (self.slots, self._codes, self._offsets, self._n_words)
            n_done, self._n_words = look_up(symbols, starts, ends, *table, True, rest)
            if n_done == len(starts):
                return ids
            starts, ends, rest = starts[n_done:], ends[n_done:], rest[n_done:]
            known = self.words()
            if self._n_words + 1 == len(self._offsets):
                self._make_room(3 * self._n_words)
                self._n_words = 0
                self.add_words(known)
            else:
                self._codes = np.empty(2 * len(self._codes) + ends[0] - starts[0], np.uint32)
                self._codes[: len(known.codes)] = known.codes

    def add_words(self, words: Words) -> NDArray[np.int32]:
        """Return the id of each word, numbering those not seen before."""
        return self.add(words.codes, words.offsets[:-1], words.offsets[1:])

    def add_strings(self, strings: Sequence[str]) -> NDArray[np.int32]:
        """Return the id of each string, numbering those not seen before."""
        offsets = offsets_of(strings)
        return self.add(to_codes("".join(strings)), offsets[:-1], offsets[1:])

    def words(self) -> Words:
        """Return the words so far."""
        offsets = self._offsets[: self._n_words + 1]
        return Words(self._codes[: offsets[-1]], offsets)


def merge_sorted(*parts: Words) -> tuple[Words, list[NDArray[np.int32]]]:
    """Return the sorted union of `parts`, and where each part's words stand in it."""
    numbering = Numbering(max(map(len, parts)))
    ids = [numbering.add_words(part) for part in parts]
    union = numbering.words()
    order = union.sorted_order()
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return union.take(order), [places[part_ids] for part_ids in ids]
