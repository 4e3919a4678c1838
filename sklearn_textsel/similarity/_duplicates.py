"""Groups of exact and near copies."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from ..text import BATCH_CHARACTERS, Numbering, Tokens, as_documents, batch_bounds, character_batches, take_rows
from ..utils import Indices
from ._minhash import NormalizedTexts, near_copies, normalize_texts


def duplicate_groups(texts: Iterable[str] | Iterable[Sequence[str]], threshold: float = 0.8) -> Indices:
    """Number the documents so that copies share a number. Pass it as ``groups=`` to a splitter.

    Texts are compared by their letters, digits, Chinese characters and emoji, in any case, width or script.
    Two are near copies if their sets of 5-character shingles have a Jaccard similarity of at least
    `threshold`, and a group is a chain of copies. MinHash proposes the pairs, missing about 1 in 1,000 of those
    right at the threshold, and each is checked exactly.

    Parameters
    ----------
    texts : iterable of str, Tokens or lists of words
        The documents.
    threshold : float, default=0.8
        From 0.3 to 1. At 1, only equal texts are copies.

    Returns
    -------
    groups : ndarray of shape (n_documents,)
        From 0, in order of first appearance.

    Examples
    --------
    >>> duplicate_groups(["房间很干净，服务也好。", "太吵了", "房间很干净 服务也好!!"])
    array([0, 1, 0])
    """
    check_scalar(threshold, "threshold", (int, float), min_val=0.3, max_val=1)
    groups, distinct = _exact_copies(as_documents(texts))
    if threshold == 1 or len(distinct.offsets) < 3:
        return groups
    return np.unique(near_copies(distinct, float(threshold)), return_inverse=True)[1][groups]


def text_fingerprints(texts: list[str]) -> NDArray[np.uint32]:
    """Return a checksum of each text. Exact copies, as :func:`duplicate_groups` sees them, have the same one."""
    checksums: list[int] = []
    for codes, offsets in character_batches(texts):
        kept = normalize_texts(codes, offsets)
        content = memoryview(kept.codes.astype("<u4", copy=False).tobytes())
        checksums += (zlib.crc32(content[start:end]) for start, end in pairwise((4 * kept.offsets).tolist()))
    return np.array(checksums, np.uint32)


def _exact_copies(documents: Tokens | list[Any]) -> tuple[Indices, NormalizedTexts]:
    numbering, parts = Numbering(len(documents)), [np.zeros(0, np.int32)]
    for codes, offsets in _character_batches(documents):
        kept = normalize_texts(codes, offsets)
        parts.append(numbering.add(kept.codes, kept.offsets[:-1], kept.offsets[1:]))
    distinct = numbering.words()
    return np.concatenate(parts).astype(np.intp), NormalizedTexts(distinct.codes, distinct.offsets)


def _character_batches(documents: Tokens | list[Any]) -> Iterable[tuple[NDArray, NDArray]]:
    if not isinstance(documents, Tokens):
        yield from character_batches(documents)
        return
    for first, stop in batch_bounds(documents.offsets, BATCH_CHARACTERS):
        offsets = documents.offsets[first : stop + 1]
        ids = documents.ids[offsets[0] : offsets[-1]]
        codes, word_starts = take_rows(documents.types.codes, documents.types.offsets, ids)
        yield codes, word_starts[offsets - offsets[0]]


def encode_groups(groups: Any, n_documents: int) -> Indices:
    """Number a user's groups from 0. With none, each document is its own."""
    if groups is None:
        return np.arange(n_documents)
    values = np.asarray(groups)
    if values.shape != (n_documents,):
        raise ValueError(f"groups has shape {values.shape}, but there are {n_documents} documents.")
    if values.dtype.kind in "iubUS":
        return np.unique(values, return_inverse=True)[1]
    numbers: dict[Any, int] = {}
    for row, value in enumerate(listed := values.tolist()):
        if value is None or type(value).__name__ == "NAType" or value != value:
            raise ValueError(f"groups is missing in row {row}. Give that document a group of its own.")
        numbers.setdefault(value, len(numbers))
    return np.fromiter(map(numbers.__getitem__, listed), np.intp, n_documents)
