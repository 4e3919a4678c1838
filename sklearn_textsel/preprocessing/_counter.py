"""Terms to a matrix of counts."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from ..numerics import column_map
from ..text import Terms, Tokens, Words, merge_terms, script_values
from ..utils import CSRMatrix, Ids, Positions, check_shape, count_or_share, unchanged_on_error, unfitted_on_error
from ._base import TextStep
from ._counting import count_matrix, document_frequencies
from ._ngrams import NO_NGRAMS, Occurrences, Range, Ranges, find_terms

MAX_NGRAM = 32
UNKNOWN = "(unknown terms)"
WordLists = Iterable[Sequence[str]]


class TermCounter(TextStep):
    """Count words, word n-grams and character n-grams.

    Takes :class:`Tokens` or lists of words, and gives a CSR matrix of floats with int32 indices.
    N-grams run across adjacent terms, and never across punctuation.

    Parameters
    ----------
    ngram_range : (int, int) or None, default=(1, 1)
        The shortest and longest word n-gram, named with spaces between the words. None counts no words.
    char_ngram_range : (int, int) or None, default=None
        The shortest and longest character n-gram, named as in ``‹北京›``.
    min_df : int or float, default=1
        Leave out terms in fewer documents than this number, or this share.
    vocabulary : sequence of str or mapping from str to column, default=None
        Fixed columns. Then nothing is learned, and `min_df` does not apply.
    alphabetic_ranges : (ngram_range, char_ngram_range), default=None
        Other ranges for the texts that are written in an alphabet, such as English ones in a Chinese corpus.
    count_unknown : bool, default=False
        Add a last column that counts the occurrences of all the terms that have no column.

    Attributes
    ----------
    terms_ : sequence of str
        The columns: the terms of the fitted documents, in sorted order.
    vocabulary_ : dict
        Each term's column.

    Examples
    --------
    >>> counter = TermCounter(char_ngram_range=(2, 2))
    >>> counter.fit_transform([["好", "书", "好"]]).toarray()
    array([[1., 1., 1., 2.]])
    >>> counter.get_feature_names_out().tolist()
    ['‹书好›', '‹好书›', '书', '好']
    """

    _fitted_attributes = ("terms_",)
    # partial_fit also remembers the terms that are still under min_df.
    _optional_attributes = ("seen_terms_", "seen_frequencies_", "n_documents_seen_")

    def __init__(
        self,
        ngram_range: Range | None = (1, 1),
        char_ngram_range: Range | None = None,
        min_df: float = 1,
        vocabulary: Iterable[str] | Mapping[str, int] | None = None,
        *,
        alphabetic_ranges: Ranges | None = None,
        count_unknown: bool = False,
    ) -> None:
        self.ngram_range = ngram_range
        self.char_ngram_range = char_ngram_range
        self.min_df = min_df
        self.vocabulary = vocabulary
        self.alphabetic_ranges = alphabetic_ranges
        self.count_unknown = count_unknown

    def _find(self, X: WordLists) -> Occurrences:
        return find_terms(Tokens.from_lists(X), *self._ranges())

    def _ranges(self) -> tuple[Ranges, Ranges]:
        ranges = _checked_ranges(self.ngram_range, self.char_ngram_range)
        match self.alphabetic_ranges:
            case None:
                return ranges, ranges
            case (words, characters):
                return ranges, _checked_ranges(words, characters)
        raise ValueError(f"alphabetic_ranges must be None or a pair of ranges, got {self.alphabetic_ranges!r}.")

    def _count(self, found: Occurrences, columns: Ids, n_terms: int) -> Any:
        if self.count_unknown:
            columns[columns < 0] = n_terms
        return count_matrix(found, columns, n_terms + bool(self.count_unknown))

    def _learn(self, found: Occurrences) -> Ids:
        """Set the columns, and give the column of each of ``found.names``."""
        if self.vocabulary is not None:
            self.terms_ = self._fixed_terms()
            return self.terms_.find(found.names)
        n_documents = found.bounds.shape[1] - 1
        frequencies = document_frequencies(found)
        kept = np.flatnonzero(frequencies >= minimum_df(self, n_documents))
        if not len(kept):
            raise ValueError(
                f"No term occurs in min_df={self.min_df} of the {n_documents} documents. Lower min_df."
                if frequencies.any()
                else f"The {n_documents} documents hold no terms: they are empty, or only stop words."
            )
        kept = kept[found.names.take(kept).sorted_order()]
        self.terms_ = found.names.take(kept)
        columns = np.full(len(found.names), -1, np.int32)
        columns[kept] = np.arange(len(kept), dtype=np.int32)
        return columns

    @unfitted_on_error
    def fit(self, X: WordLists, y: object = None) -> "TermCounter":
        """Learn the columns.

        Parameters
        ----------
        X : Tokens or lists of words
            The documents, cut into words.
        y : object, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._learn(self._find(X))
        return self

    @unfitted_on_error
    def fit_transform(self, X: WordLists, y: object = None) -> CSRMatrix:
        """Learn the columns and count, in one pass.

        Parameters
        ----------
        X : Tokens or lists of words
            The documents, cut into words.
        y : object, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        counts : CSR matrix of shape (n_documents, n_terms)
            How often each term occurs in each document.
        """
        found = self._find(X)
        columns = self._learn(found)
        return self._count(found, columns, len(self.terms_))

    @unchanged_on_error
    def partial_fit(self, X: WordLists, y: object = None) -> "TermCounter":
        """Learn from one more batch. The columns equal those of `fit` on all the batches so far.

        They move as terms arrive, so transform only after the last batch.

        Parameters
        ----------
        X : Tokens or lists of words
            The documents, cut into words.
        y : object, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if self.vocabulary is not None:
            return self.fit(X)
        if hasattr(self, "terms_") and not hasattr(self, "seen_terms_"):
            raise ValueError("partial_fit cannot follow fit, which keeps no counts. Use it for every batch.")
        found = self._find(X)
        new_frequencies = document_frequencies(found)
        used = np.flatnonzero(new_frequencies)
        new_terms = found.names.take(used)
        seen, (old_places, new_places) = merge_terms(getattr(self, "seen_terms_", new_terms.take(used[:0])), new_terms)
        frequencies = np.zeros(len(seen), np.int64)
        frequencies[old_places] = getattr(self, "seen_frequencies_", 0)
        frequencies[new_places] += new_frequencies[used]
        n_documents = getattr(self, "n_documents_seen_", 0) + found.bounds.shape[1] - 1
        self.terms_ = seen.take(np.flatnonzero(frequencies >= minimum_df(self, n_documents)))
        self.seen_terms_, self.seen_frequencies_, self.n_documents_seen_ = seen, frequencies, n_documents
        return self

    def _check_fitted_state(self) -> None:
        if not isinstance(self.terms_, Terms):
            raise ValueError("terms_ must hold terms.")
        if hasattr(self, "seen_terms_"):
            check_shape("seen_frequencies_", self.seen_frequencies_, (len(self.seen_terms_),), "i")

    def _fixed_terms(self) -> Terms:
        if isinstance(self.vocabulary, Terms):
            return self.vocabulary
        return Terms.from_names(_checked_names(self.vocabulary), any(ranges[1] for ranges in self._ranges()))

    def _terms(self) -> Terms:
        if not hasattr(self, "terms_"):
            if self.vocabulary is None:
                raise NotFittedError("This TermCounter is not fitted yet. Call fit, or give it a vocabulary.")
            return self._fixed_terms()
        return self.terms_

    def transform(self, X: WordLists) -> CSRMatrix:
        """Count the fitted terms. Others are ignored, unless `count_unknown` is set.

        Parameters
        ----------
        X : Tokens or lists of words
            The documents, cut into words.

        Returns
        -------
        counts : CSR matrix of shape (n_documents, n_terms)
            How often each term occurs in each document.
        """
        terms, found = self._terms(), self._find(X)
        return self._count(found, terms.find(found.names), len(terms))

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column."""
        return self._terms().positions

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the term of each column.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        names : ndarray of str
            The name of each output column.
        """
        return np.append(self._terms().strings, np.array([UNKNOWN] * bool(self.count_unknown), object))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.vocabulary is None
        return tags


def minimum_df(counter: TermCounter, n_documents: int) -> float:
    """Return the number of documents that a term needs to become a column."""
    return max(count_or_share("min_df", counter.min_df, n_documents), 1)


def term_index(counter: TermCounter) -> tuple[Any, ...]:
    """Return the arrays by which :func:`count_known_terms` finds a fitted counter's terms."""
    given, terms = (counter.ngram_range, counter.char_ngram_range, counter.alphabetic_ranges), counter.terms_
    try:
        ranges = _range_array(*given)
    except TypeError:  # A list cannot be a key of the cache.
        ranges = _range_array.__wrapped__(*given)
    return ranges, script_values(), *terms.table, *terms.character_ngram_table


@lru_cache(16)
def _range_array(words: Any, characters: Any, alphabetic: Any) -> Positions:
    """Return the shortest and longest n-gram, by kind and then by script."""
    by_script = TermCounter(words, characters, alphabetic_ranges=alphabetic)._ranges()
    return np.array([[own[kind] or NO_NGRAMS for own in by_script] for kind in range(2)], np.int64)


def count_unsorted(counter: TermCounter, X: WordLists) -> tuple[Any, Terms]:
    """Count every term that occurs, and return the matrix and its terms. It saves the time of sorting them."""
    found = counter._find(X)
    used = np.flatnonzero(document_frequencies(found))
    return count_matrix(found, column_map(used, len(found.names)), len(used)), found.names.take(used)


def _checked_ranges(words: Any, characters: Any) -> Ranges:
    if words is None and characters is None:
        raise ValueError("ngram_range and char_ngram_range are both None, so there is nothing to count.")
    return _checked_range("ngram_range", words), _checked_range("char_ngram_range", characters)


def _checked_range(name: str, lengths: Any) -> Range | None:
    if lengths is None:
        return None
    match lengths:
        case (int() | np.integer() as low, int() | np.integer() as high) if 1 <= low <= high <= MAX_NGRAM:
            return int(low), int(high)
    raise ValueError(f"{name} must be None or (low, high) with 1 <= low <= high <= {MAX_NGRAM}, got {lengths!r}.")


def _checked_names(vocabulary: Any) -> Words:
    if isinstance(vocabulary, Words):
        return vocabulary
    if isinstance(vocabulary, Mapping):
        if sorted(vocabulary.values()) != list(range(len(vocabulary))):
            raise ValueError("The columns in vocabulary must run from 0, with no gap or repeat.")
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    terms = sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else list(vocabulary)
    if isinstance(vocabulary, str) or not terms or not all(isinstance(term, str) for term in terms):
        raise ValueError("vocabulary must be a collection of one or more strings.")
    if len(set(terms)) < len(terms):
        ordered = sorted(terms)
        repeated = next(term for term, other in zip(ordered, ordered[1:], strict=False) if term == other)  # noqa: RUF007
        raise ValueError(f"vocabulary lists {repeated!r} more than once.")
    return Words.of(terms)
