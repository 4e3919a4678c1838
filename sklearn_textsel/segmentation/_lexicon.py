"""jieba's dictionary plus a user's entries, ready to cut text."""

import math
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from ..text import (
    FIRST_HAN,
    IN_BLOCK,
    Flags,
    Symbols,
    Words,
    character_tables,
    character_traits,
    map_characters,
    script_values,
    to_codes,
)
from ..utils import Positions
from . import _boundaries, _hmm, _jieba_data, _trie
from ._boundaries import jieba_traits
from ._marks import BOUND, JOINS, Marks, TagIds
from ._one_text import cut_one_text
from ._user_dict import Entry

# Whose rules decide blocks and Latin words: jieba's plain cut, jieba's tagger, or a reader's.
Rules = Literal["plain", "tagger", "reader"]

# The tagger keeps 256 bytes for each character of a run in which the dictionary finds no word.
MAX_TAGGED_RUN = 100_000
NO_MAPPING = np.zeros(0, np.uint32)


class RunTooLongError(ValueError):
    """The tagger met a run past `MAX_TAGGED_RUN`. The one argument is where it starts."""


class Lexicon:
    """A dictionary that never changes once built, so threads and estimators can share it.

    Under a reader's rules, entries and text are both seen through the "matching" table.
    """

    def __init__(self, entries: tuple[Entry, ...], rules: Rules) -> None:
        self.rules = rules
        self._traits = character_traits() if rules == "reader" else jieba_traits(rules == "tagger")
        base = _jieba_data.dictionary()
        n_characters = len(base["codes"]) + 2 * sum(len(word) for word, _, _ in entries)
        n_nodes = _trie.N_DIRECT + (1 << n_characters.bit_length())
        self._nodes = np.zeros((n_nodes, 2), np.int64)
        self._pairs = np.zeros(_trie.N_PAIR_BYTES, np.uint8)
        self._weights = self._nodes.view(np.float64)
        self._node_tags = np.zeros(n_nodes, np.uint16)
        self._roles = np.zeros(n_nodes, np.uint8)
        self._total = int(base["frequencies"].sum())
        self._has_listed = self._has_deleted = False
        self.tag_ids = dict(_jieba_data.TAG_IDS)

        codes = self._as_matched(base["codes"])
        nodes = self._insert(codes, base["offsets"])
        # Where two words are mapped to one the last write wins, so the one that did not change goes last.
        changes = np.flatnonzero(codes != base["codes"])
        changed, n_changes = np.unique(base["offsets"].searchsorted(changes, "right") - 1, return_counts=True)
        # A wholly Traditional word, such as 噹噹, would bring into Simplified text a word that jieba lacks.
        is_wanted = (n_changes < np.diff(base["offsets"])[changed]) | (codes[base["offsets"][changed]] < FIRST_HAN)
        order = np.concatenate([changed[is_wanted], np.delete(np.arange(len(nodes)), changed)])
        nodes = nodes[order]
        self._nodes[nodes, 0] |= _trie.IS_WORD
        self._weights[nodes, 1] = base["weights"][order]
        self._node_tags[nodes] = base["tags"][order]

        if entries:
            frequencies = dict(zip(nodes.tolist(), base["frequencies"][order].tolist(), strict=True))
            for entry in entries:
                self._add(*entry, frequencies)
        self.tag_names = Words.of(self.tag_ids)

    def _as_matched(self, codes: Symbols) -> Symbols:
        return map_characters(codes, character_tables()["matching"]) if self.rules == "reader" else codes

    def _insert(self, codes: Symbols, offsets: Positions) -> Positions:
        nodes = np.empty(len(offsets) - 1, np.int64)
        _trie.insert(self._nodes, self._pairs, codes, offsets, nodes)
        return nodes

    def _add(self, word: str, frequency: int | None, tag: str | None, frequencies: dict[int, int]) -> None:
        codes = self._as_matched(to_codes(word))
        if frequency is None:
            frequency = self._winning_frequency(codes, frequencies)
        node = int(self._insert(codes, np.array([0, len(codes)]))[0])
        frequencies[node] = frequency
        self._total += frequency
        if tag:
            self._node_tags[node] = self.tag_ids.setdefault(tag, len(self.tag_ids))
        if frequency == 0:
            self._nodes[node, 0] &= ~_trie.IS_WORD
            self._weights[node, 1] = 0.0
            self._roles[node] = int(self._roles[node]) & ~_trie.ENDS_LISTED | _trie.DELETED
            self._has_deleted = True
            return
        self._nodes[node, 0] |= _trie.IS_WORD
        self._weights[node, 1] = math.log(frequency)
        if not (self._traits[codes] & IN_BLOCK).all():
            for end in range(1, len(codes) + 1):
                self._roles[_trie.find(self._nodes, codes, 0, end)] |= _trie.STARTS_LISTED
            self._roles[node] |= _trie.ENDS_LISTED
            self._has_listed = True

    def _winning_frequency(self, codes: Symbols, frequencies: dict[int, int]) -> int:
        """Return a frequency at which a word just beats its parts, as jieba's ``suggest_freq`` does."""

        def frequency_of(start: int, end: int) -> int:
            node = _trie.find(self._nodes, codes, start, end)
            return 1 if node < 0 else frequencies.get(node, 0)

        # jieba asks its plain cut, also on behalf of its tagger.
        rules: Rules = "reader" if self.rules == "reader" else "plain"
        _, marks, _ = self._mark(
            codes, np.array([0, len(codes)]), rules, hmm=False, tagging=False, listed=False, keep_symbols=True
        )
        share = 1.0
        for start, end in pairwise([*marks.nonzero()[0].tolist(), len(codes)]):
            share *= frequency_of(start, end) / float(self._total)
        return max(int(share * self._total) + 1, frequency_of(0, len(codes)))

    def mark(
        self, codes: Symbols, offsets: Positions, hmm: bool, tagging: bool, keep_symbols: bool = True
    ) -> tuple[Flags, Marks, TagIds]:
        """Flag each character of these texts, mark where words start, and tag them there if `tagging`."""
        return self._mark(self._as_matched(codes), offsets, self.rules, hmm, tagging, self._has_listed, keep_symbols)

    @property
    def is_plain(self) -> bool:
        """Whether :meth:`cut_one` applies. A deleted word, or an entry with a space, needs more kernels."""
        return not (self._has_listed or self._has_deleted or self.rules == "tagger")

    @cached_property
    def _tables(self) -> tuple[Any, ...]:
        model = _jieba_data.word_model().values()
        return script_values(), self._nodes, self._pairs, self._weights, *model, math.log(self._total)

    def cut_one(self, text: str, hmm: bool, spelling: Symbols, punctuation: int, keep_symbols: bool) -> tuple[Any, ...]:
        """Return what :func:`cut_one_text` does."""
        is_reader = self.rules == "reader"
        traits = character_traits(keep_symbols) if is_reader else self._traits
        matching = character_tables()["matching"] if is_reader else NO_MAPPING
        return cut_one_text(to_codes(text), traits, matching, spelling, is_reader, hmm, punctuation, *self._tables)

    def _mark(
        self,
        codes: Symbols,
        offsets: Positions,
        rules: Rules,
        hmm: bool,
        tagging: bool,
        listed: bool,
        keep_symbols: bool,
    ) -> tuple[Flags, Marks, TagIds]:
        size = len(codes)
        flags, marks, tags = np.empty(size, np.uint16), np.empty(size, np.uint8), np.zeros(size, np.uint16)
        if rules == "reader":
            _boundaries.flag_as_reader(codes, offsets, character_traits(keep_symbols), flags)
        else:
            _boundaries.flag_as_jieba(codes, offsets, jieba_traits(rules == "tagger"), flags)
        if listed:
            _trie.set_listed_apart(codes, offsets, flags, self._nodes, self._roles, self._node_tags, tags)
        steps = np.ones(size, np.int16)
        _trie.choose_route(codes, flags, self._nodes, self._pairs, self._weights, math.log(self._total), steps)
        # With its Markov model, jieba splits Latin text by patterns of its own instead of joining letters.
        joins_letters = rules == "reader" or not hmm
        _boundaries.follow_route(flags, steps, joins_letters * (JOINS | BOUND), marks)
        if tagging:
            _trie.tag_words(codes, marks, self._nodes, self._node_tags, steps, tags)
        hmm = hmm and (rules != "reader" or codes.max(initial=0) >= FIRST_HAN)
        if hmm:
            _trie.mark_runs(codes, flags, self._nodes, self._pairs, marks)

        if hmm and tagging:
            came_from = np.empty((min(size, MAX_TAGGED_RUN), 256), np.uint8)
            model = _jieba_data.tag_model().values()
            if (start := _hmm.guess_tagged_words(codes, marks, tags, *model, came_from=came_from)) >= 0:  # type: ignore[misc]
                raise RunTooLongError(start)
        elif hmm:
            _hmm.guess_words(codes, marks, *_jieba_data.word_model().values())
        if hmm and self._has_deleted and rules != "tagger":
            _trie.split_deleted(codes, self._nodes, self._roles, marks)

        if not joins_letters:
            _boundaries.split_latin_runs(codes, flags, marks, tags, tagging)
        elif tagging:
            digit_tag = _boundaries.NUMBER_TAG if rules == "reader" else _boundaries.LATIN_TAG
            _boundaries.tag_latin_words(flags, marks, tags, digit_tag)
        return flags, marks, tags


@lru_cache(maxsize=6)
def lexicon_for(entries: tuple[Entry, ...], rules: Rules) -> Lexicon:
    """Build a lexicon, or give the equal one that was built lately."""
    return Lexicon(entries, rules)
