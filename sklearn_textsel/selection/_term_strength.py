"""Term strength: how likely a term is to recur in a related document."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import check_scalar

from ..numerics import kernel
from ..similarity import Pairs, similar_pairs
from ..targets import Labels
from ..utils import Floats, check_weights
from ._formulas import ratio, smooth_idf
from ._scores import SCORES, Score
from ._table import TermClassTable, weighted_df
from ._table_selector import TableSelector


class TermStrengthSelector(TableSelector):
    """Keep the terms with the highest P(t in y | t in x) over pairs of related documents.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    related : {"label", "cosine"}, default="label"
        Documents are related if they share a label, or if their tf-idf vectors are close. "cosine" needs no
        labels. Its time grows with the square of the number of documents; its memory does not.
    min_similarity : float, default=None
        The cosine that related documents exceed. If None, it follows from `n_related`.
    n_related : float, default=10
        The mean number of related documents wanted.

    Attributes
    ----------
    min_similarity_ : float
        The cut-off used, for "cosine".
    """

    _optional_attributes = (*TableSelector._optional_attributes, "min_similarity_")

    def __init__(
        self,
        k: float | str = 2000,
        *,
        min_df: float | str = "auto",
        max_df: float | None = None,
        threshold: float | None = None,
        related: str = "label",
        min_similarity: float | None = None,
        n_related: float = 10,
    ) -> None:
        super().__init__(k, min_df=min_df, max_df=max_df, threshold=threshold)
        self.related = related
        self.min_similarity = min_similarity
        self.n_related = n_related

    def _definition(self) -> Score:
        if self.related not in ("label", "cosine"):
            raise ValueError(f"related must be 'label' or 'cosine', got {self.related!r}.")
        return SCORES["term_strength"] if self.related == "label" else Score(needs_labels=False, favours_rare=True)

    def _needs_only_the_table(self) -> bool:
        return self.related != "cosine"

    def _score(self, X: Any, labels: Labels | None, sample_weight: Any) -> None:
        if self.related == "label":
            return super()._score(X, labels, sample_weight)
        weights = check_weights(sample_weight, X.shape[0])
        vectors = tfidf_vectors(X, self.table_)
        # A weight stands for copies of a document, and copies are related to each other.
        n_related = np.maximum(weights - 1, 0) * (np.diff(vectors.indptr) > 0)
        sharing = weighted_df(vectors, weights * n_related)
        if self.min_similarity is None:
            wanted = check_scalar(self.n_related, "n_related", (int, float), min_val=0, include_boundaries="neither")
            pairs, self.min_similarity_ = _closest_pairs(vectors, weights, wanted * weights.sum() - weights @ n_related)
            blocks: Any = [pairs]
        else:
            self.min_similarity_ = check_scalar(
                self.min_similarity, "min_similarity", (int, float), min_val=0, max_val=1
            )
            blocks = similar_pairs(vectors, lambda: self.min_similarity_ + _ROUNDING)
        for first, second, _ in blocks:
            _count_shared(
                vectors.indices,
                vectors.indptr,
                weights,
                first,
                second,
                np.full(X.shape[1], -1),
                sharing,
                n_related,
            )
        self.scores_ = ratio(sharing, weighted_df(vectors, weights * n_related))
        return None


# Cosines that differ by less than this are the same cosine.
_ROUNDING = 1e-12


def tfidf_vectors(X: Any, table: TermClassTable, sublinear_tf: bool = False) -> Any:
    """Weight `X` as ``TfidfTransformer`` does, but with the table's df, which knows the sample weights."""
    X = X.astype(np.float64)
    X.eliminate_zeros()
    weighter = TfidfTransformer(sublinear_tf=sublinear_tf).fit(X[:1])
    weighter.idf_ = smooth_idf(table.df, table.n_documents)
    return weighter.transform(X, copy=False)


def _closest_pairs(vectors: Any, weights: Floats, n_ordered_pairs: float) -> tuple[Pairs, float]:
    """Return the closest pairs, enough to make up `n_ordered_pairs`, and a cosine just under theirs."""
    floor = 0.0
    kept: Any = (np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))
    for block in similar_pairs(vectors, lambda: floor):  # noqa: B023  (meant to see it rise)
        joined: Any = [np.concatenate([kept[part], block[part]]) for part in range(3)]
        first, second, cosines = joined
        order = np.argsort(-cosines)
        last = (2 * weights[first] * weights[second])[order].cumsum().searchsorted(n_ordered_pairs)
        if last < len(order):
            floor = float(cosines[order[last]])
        close = cosines >= floor - _ROUNDING
        kept = first[close], second[close], cosines[close]
    return kept, max(0.0, floor - 2 * _ROUNDING)


@kernel
def _count_shared(
    indices: NDArray,
    indptr: NDArray,
    weights: Floats,
    first: NDArray,
    second: NDArray,
    holder: NDArray,
    sharing: Floats,
    n_related: Floats,
) -> None:
    """Count each pair, both ways round, for the terms that it shares and for its two documents."""
    for pair in range(len(first)):
        x, y = first[pair], second[pair]
        if pair == 0 or x != first[pair - 1]:
            for cell in range(indptr[x], indptr[x + 1]):
                holder[indices[cell]] = x
        for cell in range(indptr[y], indptr[y + 1]):
            sharing[indices[cell]] += 2 * weights[x] * weights[y] * (holder[indices[cell]] == x)
        n_related[x] += weights[y]
        n_related[y] += weights[x]
