"""Drop training documents that can only mislead."""

import re
from collections import Counter
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from ..targets import Labels
from ..text import SPACE, Tokens, character_batches, character_traits, is_word
from ._base import TextSampler

_WORD, _SYMBOL, _BROKEN = 1, 2, 3
# What text turns into when read in the wrong encoding: GBK or UTF-8 as Latin-1, and U+FFFD's bytes as GBK.
_MOJIBAKE = re.compile(r"(?:锟斤拷)+|[\u0080-\u00ff\u0152-\u0192\u02c6\u02dc\u2013-\u203a\u20ac\u2122]{6,}")


class NoiseFilter(TextSampler):
    """Drop empty, short, garbled and repeated training documents, with their labels.

    As a sampler it acts only in `fit`, so no test document is ever dropped. A class that would lose all its
    documents keeps one of each of its texts.

    Parameters
    ----------
    min_length : int, default=1
        The fewest letters, digits, Chinese characters and emoji that a document may have.
    max_symbol_share : float, default=0.8
        The largest share of punctuation and symbols among visible characters. A run of one symbol counts once.
    max_garbled_share : float, default=0.3
        The largest share of replacement, private-use and wrongly decoded characters.
    drop_duplicates : bool, default=True
        Keep only the first of equal texts, white space aside, that have equal labels.
    drop_conflicts : bool, default=True
        Among equal texts with different labels, keep those whose label has a majority, or none.

    Attributes
    ----------
    dropped_ : dict
        From each dropped row to why: "empty", "too short", "garbled", "mostly symbols", "conflicting labels"
        or "duplicate".
    sample_indices_ : ndarray
        The rows kept.

    Examples
    --------
    >>> noise = NoiseFilter()
    >>> noise.fit_resample(["好书", " ", "好书", "太差", "锟斤拷锟斤拷"], [1, 1, 1, 0, 0])
    (['好书', '太差'], [1, 0])
    >>> noise.dropped_
    {1: 'empty', 2: 'duplicate', 4: 'garbled'}
    """

    _fitted_attributes = ("sample_indices_", "dropped_")

    def __init__(
        self,
        min_length: int = 1,
        max_symbol_share: float = 0.8,
        max_garbled_share: float = 0.3,
        drop_duplicates: bool = True,
        drop_conflicts: bool = True,
    ) -> None:
        self.min_length = min_length
        self.max_symbol_share = max_symbol_share
        self.max_garbled_share = max_garbled_share
        self.drop_duplicates = drop_duplicates
        self.drop_conflicts = drop_conflicts

    def _choose(self, documents: Tokens | list[str], labels: Labels) -> NDArray[np.intp]:
        check_scalar(self.min_length, "min_length", (int, np.integer), min_val=0)
        for name in ("max_symbol_share", "max_garbled_share"):
            check_scalar(getattr(self, name), name, (int, float), min_val=0, max_val=1)
        texts = list(map(" ".join, documents)) if isinstance(documents, Tokens) else documents
        spaceless = ["".join(text.split()) for text in texts]
        reasons = self._judge_alone(texts)
        self._judge_copies(spaceless, labels, reasons)

        members = labels.indicator
        for label in np.flatnonzero(members.T @ (reasons == "") == 0):
            rows = members[:, label].indices.tolist()
            if not (reasons[rows] == "").any():  # An earlier rescue may have served this label too.
                reasons[list({spaceless[row]: row for row in reversed(rows)}.values())] = ""
        self.dropped_ = {row: reasons[row] for row in np.flatnonzero(reasons != "").tolist()}
        return np.flatnonzero(reasons == "")

    def _judge_alone(self, texts: list[str]) -> NDArray[np.object_]:
        words, symbols, broken = _count_kinds(texts)
        visible = words + symbols + broken
        faults = {
            "empty": visible == 0,
            "garbled": broken > self.max_garbled_share * visible,
            "mostly symbols": symbols > self.max_symbol_share * visible,
            "too short": words < self.min_length,
        }
        return np.select(list(faults.values()), list(faults), "").astype(object)

    def _judge_copies(self, texts: list[str], labels: Labels, reasons: NDArray[np.object_]) -> None:
        copies: dict[str, list[int]] = {}
        for row in np.flatnonzero(reasons == "").tolist():
            copies.setdefault(texts[row], []).append(row)
        carried = labels.indicator.tocsr()
        for rows in (rows for rows in copies.values() if len(rows) > 1):
            keys = [carried.indices[carried.indptr[row] : carried.indptr[row + 1]].tobytes() for row in rows]
            winner, votes = Counter(keys).most_common(1)[0]
            seen = set()
            for row, key in zip(rows, keys, strict=True):
                if self.drop_conflicts and (key != winner or 2 * votes <= len(rows)):
                    reasons[row] = "conflicting labels"
                elif self.drop_duplicates and key in seen:
                    reasons[row] = "duplicate"
                seen.add(key)


@cache
def _kinds() -> NDArray[np.uint8]:
    traits = character_traits()
    kinds = np.select([is_word(traits), traits & SPACE != 0], [_WORD, 0], _SYMBOL)
    kinds[np.r_[0x00:0x09, 0x0E:0x1C, 0x7F:0x85, 0x86:0xA0, 0xD800:0xF900, 0xFFFD]] = _BROKEN
    return kinds.astype(np.uint8)


def _as_broken(found: re.Match[str]) -> str:
    # A row of dashes or dots is only punctuation.
    return "\ufffd" * len(found[0]) if any(map(str.isalpha, found[0])) else found[0]


def _count_kinds(texts: list[str]) -> NDArray[np.int64]:
    """Count each text's word characters, symbols and broken characters."""
    parts = [np.zeros((0, 4), np.int64)]
    for codes, offsets in character_batches(
        [text if text.isascii() else _MOJIBAKE.sub(_as_broken, text) for text in texts]
    ):
        found = _kinds()[codes]
        repeats = np.append(False, codes[1:] == codes[:-1])[: len(codes)] & (found == _SYMBOL)
        repeats[offsets[offsets < len(codes)]] = False
        rows = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        parts.append(np.bincount(4 * rows + found * ~repeats, minlength=4 * (len(offsets) - 1)).reshape(-1, 4))
    return np.concatenate(parts).T[1:]
