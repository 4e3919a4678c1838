"""Texts to `Tokens`."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np
from joblib import effective_n_jobs

from ..text import (
    BATCH_CHARACTERS,
    Numbering,
    RefusedTextError,
    Symbols,
    Tokens,
    alphabetic_texts,
    as_texts,
    character_batches,
    map_characters,
    offsets_of,
)
from ..utils import Threads
from ._boundaries import list_spans
from ._lexicon import MAX_TAGGED_RUN, NO_MAPPING, Lexicon, RunTooLongError, lexicon_for
from ._one_text import DROP, KEEP, KEEP_IN_CHINESE
from ._user_dict import UserDict, read_user_dict

_MEASURED_TEXTS = 2000


def segment(
    texts: Iterable[str],
    *,
    tags: bool = False,
    hmm: bool = True,
    user_dict: UserDict = None,
    n_jobs: int | None = None,
) -> Tokens:
    """Cut texts exactly as jieba's precise mode does.

    Parameters
    ----------
    texts : iterable of str
        A list, array, Series or generator.
    tags : bool, default=False
        Cut as ``jieba.posseg.lcut`` does, and put its parts of speech in ``tokens.tags``.
    hmm : bool, default=True
        Look for words that the dictionary lacks.
    user_dict : path, list or dict, default=None
        More words: a file in jieba's format, a list of words or of (word, frequency, tag), or a dict from
        word to frequency, tag or both. Entries with spaces or punctuation match too.
    n_jobs : int, default=None
        Threads. -1 means one per core.

    Returns
    -------
    tokens : Tokens
        ``tokens[i]`` equals ``jieba.lcut(texts[i])``, white space and punctuation included.

    Examples
    --------
    >>> tokens = segment(["我来到北京清华大学"], tags=True)
    >>> tokens[0], tokens.tags[0]
    (['我', '来到', '北京', '清华大学'], ['r', 'v', 'ns', 'nt'])
    """
    lexicon = lexicon_for(read_user_dict(user_dict), "tagger" if tags else "plain")
    listed = as_texts(texts)
    if len(listed) == 1 and lexicon.is_plain:
        return cut_text(listed[0], lexicon, hmm)[0]
    return in_threads(lambda part, row: cut_texts(part, row, lexicon, hmm, tags)[0], listed, n_jobs)


def in_threads(work: Callable[[list[str], int], Tokens], texts: list[str], n_jobs: int | None) -> Tokens:
    """Share out the texts by length. `work` gets a run of them and the number of its first row."""
    n_threads = 1 if len(texts) < 2 else effective_n_jobs(n_jobs)
    if n_threads > 1:
        # Measuring every short text would take a twentieth as long as cutting it, in one thread.
        step = 1 + len(texts) // _MEASURED_TEXTS
        offsets = offsets_of(texts[::step])
        n_threads = min(n_threads, step * int(offsets[-1]) // BATCH_CHARACTERS)
    if n_threads <= 1:
        return work(texts, 0)
    inner = (step * offsets[:-1].searchsorted(np.arange(1, n_threads) * (offsets[-1] // n_threads))).tolist()
    with Threads(n_threads) as threads:
        parts = threads.map(lambda rows: work(texts[rows[0] : rows[1]], rows[0]), pairwise([0, *inner, len(texts)]))
        return Tokens.concatenate(list(parts))


def cut_text(
    text: str,
    lexicon: Lexicon,
    hmm: bool,
    spelling: Symbols = NO_MAPPING,
    keep_punctuation: bool | str = True,
    keep_symbols: bool = True,
) -> tuple[Tokens, Numbering]:
    """Do what :func:`cut_texts` does, sooner, for one text and a lexicon that `is_plain`."""
    if len(text) > BATCH_CHARACTERS:
        return cut_texts([text], 0, lexicon, hmm, False, spelling, keep_punctuation, keep_symbols)
    punctuation = KEEP_IN_CHINESE if keep_punctuation == "chinese" else KEEP if keep_punctuation else DROP
    ids, offsets, breaks, *table = lexicon.cut_one(text, bool(hmm), spelling, punctuation, keep_symbols)
    numbering = Numbering.of_table(*table)
    return Tokens(ids, offsets, numbering.words(), None if keep_punctuation is True else breaks), numbering


def cut_texts(
    texts: Sequence[str],
    first_row: int,
    lexicon: Lexicon,
    hmm: bool,
    tagging: bool,
    spelling: Symbols | None = None,
    keep_punctuation: bool | str = True,
    keep_symbols: bool = True,
) -> tuple[Tokens, Numbering]:
    """Cut texts with a lexicon, and spell the words through the mapping `spelling`.

    Also returns the numbering of the words, which can take more.
    """
    hmm, tagging = bool(hmm), bool(tagging)
    # There is at most a token per character. Pages that are never written take no memory.
    capacity = sum(map(len, texts))
    ids, breaks = np.empty(capacity, np.int32), np.empty(capacity + 1, np.bool_)
    tag_ids = np.empty(capacity * tagging, np.int32)
    token_offsets = np.zeros(len(texts) + 1, np.int64)
    numbering = Numbering(min(capacity // 6, 60_000))
    row = n_tokens = 0
    for codes, offsets in character_batches(texts):
        try:
            flags, marks, tags = lexicon.mark(codes, offsets, hmm, tagging, keep_symbols)
        except RunTooLongError as error:
            culprit = first_row + row + offsets.searchsorted(error.args[0], "right") - 1
            reason = (
                f"has more than {MAX_TAGGED_RUN:,} Chinese characters in a row with no word "
                "or punctuation among them, which is past the tagger's limit."
            )
            raise RefusedTextError(int(culprit), reason) from None
        starts, ends = np.empty((2, len(codes) + 1), np.int64)
        token_ends = token_offsets[row + 1 : row + len(offsets)]
        if keep_punctuation == "chinese":
            words_only = alphabetic_texts(codes, offsets)
        else:
            words_only = np.full(len(token_ends), not keep_punctuation)
        n_new = list_spans(flags, marks, offsets, words_only, starts, ends, breaks[n_tokens:], token_ends)
        spelled = codes if spelling is None else map_characters(codes, spelling)
        ids[n_tokens : n_tokens + n_new] = numbering.add(spelled, starts[:n_new], ends[:n_new])
        if tagging:
            tag_ids[n_tokens : n_tokens + n_new] = tags[starts[:n_new]]
        token_ends += n_tokens
        row, n_tokens = row + len(token_ends), n_tokens + n_new
    for array in (ids, breaks, tag_ids):
        array.resize(min(n_tokens, len(array)), refcheck=False)
    word_tags = Tokens(tag_ids, token_offsets, lexicon.tag_names) if tagging else None
    return Tokens(
        ids, token_offsets, numbering.words(), None if keep_punctuation is True else breaks, word_tags
    ), numbering
