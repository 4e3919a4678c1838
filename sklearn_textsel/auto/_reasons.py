"""The words of a text that speak for one answer and against another."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..text import CLOSING, OPENING, Terms, Tokens

# So many words are given, judged by so many of the text's strongest terms.
_N_WORDS, _MAX_TERMS = 5, 200


def reasons_in_words(
    words: Tokens, weighted: Any, terms: Terms, coef: NDArray, directions: NDArray
) -> Iterator[list[str]]:
    """Yield each text's best words for the classes with 1 in its row of `directions`, against those with -1."""
    # Two exclusive classes share one row of weights.
    directions = directions if len(coef) > 1 else directions[:, 1:] - directions[:, :1]
    for own_words, direction, (start, end) in zip(words, directions, pairwise(weighted.indptr), strict=True):
        columns, problems = weighted.indices[start:end], np.flatnonzero(direction)
        parts = weighted.data[start:end] * (direction[problems] @ coef[problems[:, np.newaxis], columns])
        order = np.argsort(-np.abs(parts), kind="stable")[:_MAX_TERMS]
        yield _best_words(own_words, terms.take(columns[order]).tolist(), parts[order].tolist())


def _best_words(words: list[str], terms: list[str], parts: list[float]) -> list[str]:
    """Credit each term's part to the words that it is made of or is a piece of, since pieces are hard to read."""
    credit: dict[str, float] = defaultdict(float)
    for term, part in zip(terms, parts, strict=True):
        for piece in (pieces := term.split()):
            credit[piece] += part / len(pieces)
    totals = {}
    for word in dict.fromkeys(words):
        ngrams = [] if word.isascii() else dict.fromkeys([*word, *map("".join, pairwise(word))])
        totals[word] = credit[word] + sum(credit[f"{OPENING}{ngram}{CLOSING}"] for ngram in ngrams)
    return [word for word in sorted(totals, key=totals.__getitem__, reverse=True)[:_N_WORDS] if totals[word] > 0]
