"""Documents as flat word ids."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..utils import Storable, check_indices, check_offsets, check_shape
from ._spans import take_rows
from ._texts import as_rows, as_texts, describe_non_text, offsets_of
from ._words import Numbering, Words


class Document(list[str]):
    """A list of words that explains itself when a vectorizer takes it for a string."""

    __slots__ = ()

    def lower(self) -> NoReturn:
        raise TypeError(
            "These documents are already cut into words. Count them with TermCounter(), "
            "or give the vectorizer analyzer=list, as in TfidfVectorizer(analyzer=list)."
        )


class Tokens(Sequence[list[str]], Storable):
    """Documents cut into words: a read-only sequence of ``list[str]``, stored as integers.

    Indexing by a slice, a mask or an integer array gives `Tokens`, also inside scikit-learn's splitters,
    so texts can be cut once and cross-validated many times.

    Attributes
    ----------
    ids : ndarray of shape (n_tokens,)
        The words of all documents, end to end, as positions in `types`.
    offsets : ndarray of shape (n_documents + 1,)
        Where each document starts in `ids`.
    types : sequence of str
        Distinct words. Some may occur in no document.
    breaks : ndarray of shape (n_tokens,) or None
        True for a word that follows dropped punctuation. N-grams do not run across it.
    tags : Tokens or None
        The part of speech of each word, from ``segment(texts, tags=True)``.

    Examples
    --------
    >>> tokens = Tokens.from_lists([["好", "书", "好"], [], ["书"]])
    >>> tokens[0], len(tokens[1:])
    (['好', '书', '好'], 2)
    >>> tokens.word_counts()
    {'好': 2, '书': 2}
    """

    # scikit-learn then asks for numbers where it needs them, so that `__array__` can say what is missing.
    dtype = np.dtype(object)

    def __init__(
        self,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        types: Words,
        breaks: NDArray[np.bool_] | None = None,
        tags: "Tokens | None" = None,
    ) -> None:
        self.ids = ids
        self.offsets = offsets
        self.types = types
        self.breaks = breaks
        self.tags = tags

    @classmethod
    def from_lists(cls, documents: Iterable[Sequence[str]]) -> "Tokens":
        """Store documents that are already lists of words. `Tokens` are checked and returned as they are.

        Parameters
        ----------
        documents : iterable of lists of str
            The words of each document.

        Returns
        -------
        tokens : Tokens
            The same documents.
        """
        if isinstance(documents, Tokens):
            documents._check_arrays()
            return documents
        is_word_matrix = isinstance(documents, np.ndarray) and documents.ndim == 2
        rows = list(documents) if is_word_matrix and documents.dtype.kind == "U" else as_rows(documents)  # type: ignore[attr-defined]
        for row, words in enumerate(rows):
            if isinstance(words, str):
                raise TypeError(f"Row {row} is raw text, not a list of words. Put ChineseTokenizer() first.")
            if not isinstance(words, list | tuple | np.ndarray):
                raise TypeError(f"Row {row} is {words!r:.40}, not a list of words. Use [] for an empty one.")
        numbering = Numbering()
        try:
            ids = numbering.add_strings(list(chain.from_iterable(rows)))
        except TypeError:
            row, word = next((i, w) for i, words in enumerate(rows) for w in words if not isinstance(w, str))
            raise TypeError(f"Row {row} holds a word that is {describe_non_text(word)}") from None
        return cls(ids, offsets_of(rows), numbering.words())

    @classmethod
    def concatenate(cls, parts: Sequence["Tokens"]) -> "Tokens":
        """Join one or more `Tokens` that were made in the same way.

        Parameters
        ----------
        parts : sequence of Tokens
            The documents to join.

        Returns
        -------
        tokens : Tokens
            All the documents, in order.
        """
        if len(parts) == 1:
            return parts[0]
        numbering = Numbering(sum(len(part.types) for part in parts))
        ids = np.concatenate([numbering.add_words(part.types).take(part.ids) for part in parts])
        lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        breaks = [part.breaks for part in parts if part.breaks is not None]
        tags = [part.tags for part in parts if part.tags is not None]
        return cls(
            ids,
            lengths.cumsum(),
            numbering.words(),
            np.concatenate(breaks) if len(breaks) == len(parts) else None,
            cls.concatenate(tags) if len(tags) == len(parts) else None,
        )

    def _check_arrays(self) -> None:
        """The arrays are public, and kernels check no bounds."""
        if not isinstance(self.types, Words) or self.ids.dtype != np.int32:
            raise ValueError("Tokens need int32 ids, and the types of other Tokens. Use Tokens.from_lists.")
        check_indices("Tokens.ids", self.ids, len(self.types))
        check_offsets("Tokens.offsets", self.offsets, len(self.ids))
        if self.breaks is not None:
            check_shape("Tokens.breaks", self.breaks, self.ids.shape, "b")

    def _from_fields(self, fields: dict[str, Any]) -> None:
        super()._from_fields(fields)
        self._check_arrays()
        if self.tags is not None and not np.array_equal(self.tags.offsets, self.offsets):
            raise ValueError("Tokens.tags must have one tag for each word.")

    @property
    def shape(self) -> tuple[int]:
        """The number of documents. scikit-learn indexes only objects with a shape as arrays."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        strings = self.types.strings
        for start, end in pairwise(self.offsets.tolist()):
            yield Document(strings[self.ids[start:end]].tolist())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        if isinstance(key, int | np.integer):
            row = range(len(self))[key]
            return Document(self.types.strings[self.ids[self.offsets[row] : self.offsets[row + 1]]].tolist())
        rows = np.arange(*key.indices(len(self))) if isinstance(key, slice) else np.arange(len(self))[key]
        if rows.ndim != 1:
            raise IndexError("Index Tokens by an integer, a slice, a mask or a flat array of integers.")
        ids, offsets = take_rows(self.ids, self.offsets, rows)
        breaks = None if self.breaks is None else take_rows(self.breaks, self.offsets, rows)[0]
        return Tokens(ids, offsets, self.types, breaks, None if self.tags is None else self.tags[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.object_]:
        if dtype is not None and np.dtype(dtype).kind in "biuf":
            raise ValueError(
                "This step needs numbers, but it was given Tokens. Put TermCounter() and a weighter before it. "
                "To resample before counting, use TextOverSampler in place of SMOTE."
            )
        return np.fromiter(self, object, len(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokens | list) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = [f"{words[:8]}{'...' * (len(words) > 8)}" for words in self[:3]]
        return f"Tokens({len(self)} documents: {', '.join(shown)}{', ...' * (len(self) > 3)})"

    def word_counts(self) -> dict[str, int]:
        """Count each word over all documents, the most frequent first.

        Returns
        -------
        counts : dict
            The number of occurrences, by word.
        """
        counts = np.bincount(self.ids, minlength=len(self.types))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return dict(zip(self.types.strings[order].tolist(), counts[order].tolist(), strict=True))

    def document_word_counts(self) -> list[dict[str, int]]:
        """Count the words of each document.

        Returns
        -------
        counts : list of dict
            The number of occurrences, by word, for each document.
        """
        return [dict(Counter(words)) for words in self]


def as_documents(X: Any) -> Tokens | list[str]:
    """Return `Tokens` for documents that are cut into words, and checked texts otherwise."""
    if isinstance(X, Tokens):
        return Tokens.from_lists(X)
    rows = as_rows(X)
    return Tokens.from_lists(rows) if rows and isinstance(rows[0], list | tuple | np.ndarray) else as_texts(rows)
