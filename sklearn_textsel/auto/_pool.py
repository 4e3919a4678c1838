"""Choose which of the unlabelled texts to learn from."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ..numerics import row_sums
from ..similarity import duplicate_groups
from ..text import RefusedTextError
from ..utils import Indices, in_batches, take_documents
from ._inputs import missing_as_empty
from ._readers import TextReader

# More texts than this add time and memory, and hardly any accuracy. The last limit is on texts times classes.
MAX_TEXTS, MAX_BYTES, _MAX_SCORES = 200_000, 24_000_000, 10_000_000
# The opening of a long text shows its topic. This is about 1,000 Chinese characters or 500 English words.
_OPENING_BYTES = 3000
# The texts that are least like the labelled ones are left out, as far as they are this many times too common.
_EXCESS = 4


def read_unlabelled(unlabelled: Any, reader: TextReader) -> list[str]:
    """Return the texts of `fit`'s `unlabelled` argument. A missing value counts as an empty text."""
    if unlabelled is None:
        return []
    source = unlabelled() if callable(unlabelled) else unlabelled
    try:
        texts = reader.rows(missing_as_empty(source))
    except (TypeError, ValueError) as error:
        raise type(error)(f"unlabelled: {error}") from None
    if not texts and isinstance(unlabelled, Iterator):
        raise ValueError("unlabelled is an iterator with nothing left. Pass a list, which can be read for every fit.")
    return texts


def sample_texts(
    unlabelled: list[str], labelled: list[str], reader: TextReader, n_classes: int, seed: Any
) -> list[str]:
    """Return the cleaned openings of a random sample of `unlabelled`, without copies of each other or of `labelled`."""
    distinct = list(dict.fromkeys(unlabelled))
    rows = check_random_state(seed).permutation(len(distinct))[: min(MAX_TEXTS, _MAX_SCORES // n_classes)]
    openings: list[str] = []
    n_bytes = 0
    for batch in in_batches((distinct[row], row) for row in rows.tolist()):
        try:
            cleaned = reader.clean([text for text, _ in batch])
        except RefusedTextError as error:
            raise ValueError(f"Row {unlabelled.index(batch[error.row][0])} of unlabelled {error.reason}") from None
        new = reader.change([text for text in cleaned if text.strip()], _openings)
        openings += new
        if (n_bytes := n_bytes + len("".join(new).encode(errors="replace"))) >= MAX_BYTES:
            break
    copies = duplicate_groups(reader.change(labelled, _openings) + openings)
    firsts = np.unique(copies, return_index=True)[1] - len(labelled)
    return take_documents(openings, firsts[firsts >= 0])


def _openings(texts: list[str]) -> list[str]:
    return [text[:_OPENING_BYTES].encode(errors="replace")[:_OPENING_BYTES].decode(errors="ignore") for text in texts]


def similar_rows(X: Any, n_labelled: int) -> Indices:
    """Return the unlabelled rows of the weighted matrix `X` that could be of the same kind as the labelled ones.

    A row's likeness is the sum, over its terms, of how much commoner they are in the labelled rows than in all. A
    labelled row is left out of its own estimate, so if both sets are of one kind, their likenesses are alike.
    """
    labelled = X[:n_labelled]
    totals, labelled_totals = (part.T @ np.ones(part.shape[0], np.float32) for part in (X, labelled))
    # This is each total's sampling error, so that neither common nor rare terms decide alone.
    scales = 1 / np.sqrt(np.maximum(totals, 1e-9))
    overlaps, masses = X @ (labelled_totals * scales), np.full(X.shape[0], labelled_totals.sum())
    overlaps[:n_labelled] -= labelled.power(2) @ scales
    masses[:n_labelled] -= row_sums(labelled)
    likeness = overlaps / np.maximum(masses, 1e-9) - X @ (totals * scales) / max(totals.sum(), 1e-9)

    own, others = np.sort(likeness[:n_labelled]), likeness[n_labelled:]
    shares_below = np.sort(others).searchsorted(own) / len(others)
    # Adding 2 allows for chance among the few least usual labelled rows.
    has_excess = shares_below >= _EXCESS * (np.arange(n_labelled) + 2) / (n_labelled + 2)
    return n_labelled + np.flatnonzero(others >= own[has_excess].max(initial=-np.inf))
