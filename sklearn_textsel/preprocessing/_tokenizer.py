"""Texts to terms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..segmentation import Lexicon, UserDict, cut_text, cut_texts, in_threads, lexicon_for, read_user_dict
from ..text import (
    Numbering,
    Tokens,
    Words,
    as_texts,
    character_tables,
    character_traits,
    from_codes,
    is_alphabetic,
    is_word,
    map_characters,
    matching_set,
    normalize_words,
    to_codes,
    traits_of,
)
from ..utils import unchanged_on_error
from ._base import StatelessTextStep
from ._spelling import BREAK, SKIP, new_spellings, replace_words
from ._stop_words import StopWords, read_stop_words

_CALLS_WITH_ONE_TEXT = count()


@dataclass(frozen=True)
class _Prepared:
    lexicon: Lexicon | None
    stop_words: Words | None
    user_words: Words | None
    kept_tags: NDArray[np.bool_] | None


class ChineseTokenizer(StatelessTextStep):
    """Cut Chinese, English and mixed text into terms.

    Chinese is cut with jieba's dictionary and models, Traditional as if it were Simplified. Other scripts are
    split as a reader would split them. White space and punctuation go; one-character words and emoji stay.
    An instance is also a function from one text to its terms, so it serves as a vectorizer's ``analyzer``.

    Parameters
    ----------
    pos : str or sequence of str, default=None
        Keep only words whose part-of-speech tag starts with one of these, such as ``("n", "v")``. The text is
        then cut as jieba's tagger cuts it, which can differ from the plain cut.
    stop_words : {"default", "chinese", "english"}, list, path or None, default="default"
        Words to drop, in any case or width. The built-in lists hold function words and no negation.
        A list may name a built-in one to extend it: ``["default", "图"]``.
    stem : bool, default=True
        Reduce English words to their Snowball stems. Words in `user_dict` stay whole.
    lowercase : bool, default=True
        Give terms in lower case.
    user_dict : path, list or dict, default=None
        More words, as for :func:`segment`.
    hmm : bool, default=True
        Look for Chinese words that the dictionary lacks.
    segmenter : callable, default=None
        Another function from a text to its words, in place of ours.
    n_jobs : int, default=None
        Threads. -1 means one per core.
    keep_latin : bool, default=True
        Let words in Latin or another alphabet pass the `pos` filter, since the tagger cannot judge them.
    keep_punctuation : bool or "chinese", default=False
        Keep each punctuation mark and space as a term. In short Chinese texts they say much about the class.
        "chinese" keeps them except in texts that are written in an alphabet.
    keep_symbols : bool, default=True
        Treat symbols such as ★ and ♪ as emoji, which are terms. If False, they are punctuation.

    Attributes
    ----------
    stop_words_ : tuple of str
    user_dict_ : tuple of (word, frequency, tag)
        What was read at `fit` or first use. Both travel in the pickle, so their files may go.

    Examples
    --------
    >>> ChineseTokenizer().transform(["我不喜欢这本书, but I loved the Ａ股 chapters"])[0]
    ['不', '喜欢', '本书', 'love', 'a股', 'chapter']
    >>> ChineseTokenizer(pos="n")("這臺電腦的軟件很好")
    ['電腦', '軟件']
    """

    _optional_attributes = ("stop_words_", "user_dict_")
    _cache_attributes = ("_prepared",)

    def __init__(
        self,
        pos: str | Iterable[str] | None = None,
        stop_words: StopWords = "default",
        stem: bool = True,
        lowercase: bool = True,
        user_dict: UserDict = None,
        hmm: bool = True,
        segmenter: Callable[[str], Iterable[str]] | None = None,
        n_jobs: int | None = None,
        keep_latin: bool = True,
        keep_punctuation: bool | str = False,
        keep_symbols: bool = True,
    ) -> None:
        self.pos = pos
        self.stop_words = stop_words
        self.stem = stem
        self.lowercase = lowercase
        self.user_dict = user_dict
        self.hmm = hmm
        self.segmenter = segmenter
        self.n_jobs = n_jobs
        self.keep_latin = keep_latin
        self.keep_punctuation = keep_punctuation
        self.keep_symbols = keep_symbols

    def __setattr__(self, name: str, value: Any) -> None:
        # The step works unfitted, so a changed parameter must not leave behind what was read for the old one.
        self.__dict__.pop("_prepared", None)
        self.__dict__.pop(f"{name}_", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_prepared"}

    def _check_fitted_state(self) -> None:
        read_user_dict(getattr(self, "user_dict_", None) and list(self.user_dict_))

    @unchanged_on_error
    def fit(self, X: object, y: object = None) -> "ChineseTokenizer":
        """Check the parameters and read their files. Nothing is learned from `X`.

        Parameters
        ----------
        X : object
            Not read.
        y : object, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self.stop_words_ = read_stop_words(self.stop_words)
        self.user_dict_ = read_user_dict(self.user_dict)
        return super().fit(X)

    def _prepare(self) -> _Prepared:
        if prepared := vars(self).get("_prepared"):
            return prepared
        if not hasattr(self, "stop_words_"):
            self.stop_words_ = read_stop_words(self.stop_words)
        if not hasattr(self, "user_dict_"):
            self.user_dict_ = read_user_dict(self.user_dict)
        if isinstance(self.keep_punctuation, str) and (self.keep_punctuation != "chinese" or self.segmenter):
            raise ValueError("keep_punctuation must be True, False or, with the built-in segmenter, 'chinese'.")
        if self.segmenter is None:
            lexicon = lexicon_for(self.user_dict_, "reader")
        elif not callable(self.segmenter):
            raise TypeError(f"segmenter must be a function from a text to its words, got {self.segmenter!r}.")
        elif self.pos is not None or self.user_dict_:
            raise ValueError("pos and user_dict belong to the built-in segmenter. Leave out segmenter, or them.")
        else:
            lexicon = None
        self._prepared = prepared = _Prepared(
            lexicon,
            matching_set(self.stop_words_) or None,
            matching_set(word for word, _, _ in self.user_dict_) or None,
            None if lexicon is None or self.pos is None else _tags_starting_with(self.pos, lexicon),
        )
        return prepared

    def transform(self, X: Iterable[str]) -> Tokens:
        """Return the terms of each text.

        Parameters
        ----------
        X : iterable of str
            The raw texts.

        Returns
        -------
        tokens : Tokens
            It reads as a list of terms for each text.
        """
        prepared, texts = self._prepare(), as_texts(X)
        # The short path is one more kernel to compile. A program that cuts one text only once should not wait for it.
        if len(texts) == 1 and next(_CALLS_WITH_ONE_TEXT):
            return tokens_of(self, texts[0])
        return self._in_batches(texts, prepared)

    def _in_batches(self, texts: list[str], prepared: _Prepared) -> Tokens:
        # Someone else's segmenter may not be safe in threads.
        n_jobs = self.n_jobs if prepared.lexicon else None
        return in_threads(lambda part, row: self._tokenize(part, row, prepared), texts, n_jobs)

    def __call__(self, text: str) -> list[str]:
        """Return the terms of one text."""
        tokens = tokens_of(self, text)
        return list(map(tokens.types.tolist().__getitem__, tokens.ids.tolist()))

    def _tokenize(self, texts: list[str], first_row: int, prepared: _Prepared) -> Tokens:
        spelling = "lower" if self.lowercase else "cased"
        if prepared.lexicon:
            tagging = prepared.kept_tags is not None
            table = character_tables()[spelling]
            tokens, numbering = cut_texts(
                texts,
                first_row,
                prepared.lexicon,
                self.hmm,
                tagging,
                table,
                self.keep_punctuation,
                self.keep_symbols,
            )
        else:
            tokens, numbering = self._cut_with_segmenter(texts, spelling)
        return self._as_terms(tokens, numbering, prepared)

    def _as_terms(self, tokens: Tokens, numbering: Numbering, prepared: _Prepared) -> Tokens:
        words, stop_words, user_words = tokens.types, prepared.stop_words, prepared.user_words
        matching = normalize_words(words, "matching") if stop_words or user_words else words
        keep_whole = user_words.find(matching) >= 0 if user_words else None
        changed = new_spellings(words, character_traits(self.keep_symbols), bool(self.stem), keep_whole)
        if not (changed or stop_words or tokens.tags is not None or tokens.breaks is None):
            return tokens
        term_ids = np.arange(len(words), dtype=np.int32)
        if changed:
            term_ids.put(list(changed), numbering.add_strings(list(changed.values())))
        if stop_words:
            term_ids[stop_words.find(matching) >= 0] = SKIP
        if tokens.tags is not None and prepared.kept_tags is not None:
            kept = prepared.kept_tags[tokens.tags.ids]
            if self.keep_latin:
                kept |= is_alphabetic(traits_of(words, self.keep_symbols))[tokens.ids]
            tokens.ids[~kept] = len(term_ids)
            term_ids = np.append(term_ids, np.int32(SKIP))
        return replace_words(tokens, term_ids, numbering.words())

    def _cut_with_segmenter(self, texts: list[str], spelling: str) -> tuple[Tokens, Numbering]:
        assert self.segmenter is not None
        narrow = character_tables()["narrow"]
        results = (self.segmenter(from_codes(map_characters(to_codes(text), narrow))) for text in texts)
        try:
            tokens = Tokens.from_lists([words if isinstance(words, str) else list(words) for words in results])
        except TypeError as error:
            raise TypeError(f"segmenter must give a list of strings for each text. {error}") from error
        words = Words.of(word.strip() for word in tokens.types)
        numbering = Numbering(len(words))
        word_ids = numbering.add_words(normalize_words(words, spelling))
        if not self.keep_punctuation:
            word_ids[~is_word(traits_of(words, self.keep_symbols))] = BREAK
        word_ids[np.diff(words.offsets) == 0] = SKIP
        return replace_words(tokens, word_ids, numbering.words()), numbering


def tokens_of(tokenizer: ChineseTokenizer, text: str) -> Tokens:
    """Return the terms of one text, by the shortest path that the tokenizer's parameters allow."""
    prepared = tokenizer._prepare()
    lexicon = prepared.lexicon
    if not (isinstance(text, str) and lexicon and lexicon.is_plain and prepared.kept_tags is None):
        return tokenizer._in_batches(as_texts([text]), prepared)
    table = character_tables()["lower" if tokenizer.lowercase else "cased"]
    return tokenizer._as_terms(
        *cut_text(text, lexicon, tokenizer.hmm, table, tokenizer.keep_punctuation, tokenizer.keep_symbols), prepared
    )


def _tags_starting_with(pos: str | Iterable[str], lexicon: Lexicon) -> NDArray[np.bool_]:
    prefixes = [pos] if isinstance(pos, str) else list(pos)
    kept = np.zeros(len(lexicon.tag_ids), np.bool_)
    for prefix in prefixes or [""]:
        matches = [isinstance(prefix, str) and prefix != "" and tag.startswith(prefix) for tag in lexicon.tag_ids]
        if not any(matches):
            raise ValueError(f"pos holds {prefix!r}, which starts no tag. Tags: {' '.join(sorted(lexicon.tag_ids))}.")
        kept |= matches
    # "e" asks for interjections, not for English.
    kept[lexicon.tag_ids["eng"]] = "eng" in prefixes
    return kept
