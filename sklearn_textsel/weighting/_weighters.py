"""tf-idf, BM25 and supervised weights."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from ..selection import SCORES, TermClassTable, max_over_classes, ratio, relevance_frequency, smooth_idf
from ..utils import Floats, option_index
from ._base import SATURATING, BaseWeighter


class TfidfWeighter(BaseWeighter):
    """Weight counts by term frequency and inverse document frequency.

    Parameters
    ----------
    tf : {"log", "raw", "relative", "binary"}, default="log"
        1 + log(count); the count; the count over the document's length; or 1.
    idf : {"smooth", "classic"} or None, default="smooth"
        1 + log((1 + N) / (1 + df)), as in ``TfidfTransformer``; log(N / (1 + df)), floored at 0; or 1.
    norm : {"l2", "l1"} or None, default="l2"
        Scale each document to unit length.

    Attributes
    ----------
    term_weights_, idf_ : ndarray of shape (n_terms,)

    Examples
    --------
    >>> TfidfWeighter(tf="raw").fit_transform([[3, 4], [1, 1]]).toarray()[0]
    array([0.6, 0.8])
    """

    def __init__(self, tf: str = "log", idf: str | None = "smooth", norm: str | None = "l2") -> None:
        self.tf = tf
        self.idf = idf
        self.norm = norm

    def _term_weights(self, table: TermClassTable) -> Floats:
        option_index("idf", self.idf, ("smooth", "classic", None))
        if self.idf == "smooth":
            return smooth_idf(table.df, table.n_documents)
        if self.idf == "classic":
            return np.maximum(np.log(table.n_documents / (1 + table.df)), 0)
        return np.ones(table.n_terms)

    @property
    def idf_(self) -> Floats:
        """`term_weights_`, by the name that ``TfidfTransformer`` gives it."""
        return self.term_weights_


class BM25Weighter(BaseWeighter):
    """Weight counts by Okapi BM25, in which repeats saturate and long documents count for less.

    Parameters
    ----------
    k1 : float, default=1.2
        How slowly repeats saturate. 0 counts presence alone.
    b : float, default=0.75
        How much a document's length matters, from 0 to 1. The length is the sum of its row.
    norm : {"l2", "l1"} or None, default="l2"
        Scale each document to unit length.

    Attributes
    ----------
    term_weights_ : ndarray of shape (n_terms,)
        log(1 + (N - df + 0.5) / (df + 0.5)).
    mean_length_ : float
    """

    _fitted_attributes = (*BaseWeighter._fitted_attributes, "total_length_", "mean_length_")

    def __init__(self, k1: float = 1.2, b: float = 0.75, norm: str | None = "l2") -> None:
        self.k1 = k1
        self.b = b
        self.norm = norm

    def _add_lengths(self, X: Any, weights: Floats, reset: bool) -> None:
        earlier = 0.0 if reset else self.total_length_
        self.total_length_: float = earlier + float(weights @ (X @ np.ones(X.shape[1])))
        self.mean_length_ = self.total_length_ / self.table_.n_documents

    def _term_weights(self, table: TermClassTable) -> Floats:
        return np.log(1 + (table.n_documents - table.df + 0.5) / (table.df + 0.5))

    def _tf_part(self) -> tuple[int, tuple[float, float, float]]:
        k1, b = self.k1, self.b
        # On one text, scikit-learn's checks take longer than the weighting, so they only explain faults.
        if not (type(k1) is type(b) is float and k1 >= 0 and 0 <= b <= 1):
            k1 = float(check_scalar(k1, "k1", (int, float, np.number), min_val=0))
            b = float(check_scalar(b, "b", (int, float, np.number), min_val=0, max_val=1))
        return SATURATING, (k1 + 1, k1 * (1 - b), k1 * b / (self.mean_length_ or 1))


def fit_totals(weighter: TfidfWeighter | BM25Weighter, df: Floats, n_documents: int, total_length: float) -> None:
    """Fit a weighter as on a matrix with these document frequencies, this many rows and this sum."""
    no_classes = sparse.csc_matrix((0, len(df))), np.zeros(0)
    weighter.table_ = TermClassTable(*no_classes, df, n_documents, df, n_documents, np.zeros(0, int), None, False)
    weighter.n_features_in_, weighter.term_weights_ = len(df), weighter._term_weights(weighter.table_)
    if isinstance(weighter, BM25Weighter):
        weighter.total_length_, weighter.mean_length_ = float(total_length), float(total_length / n_documents)


class SupervisedWeighter(BaseWeighter):
    """Weight each term by how well it tells the classes apart, in place of idf.

    Parameters
    ----------
    method : str, default="rf"
        "rf" (relevance frequency), "igm" (inverse gravity moment), or the name of any score of
        :class:`TermSelector`, floored at 0. "entropy" is taken as log(number of classes) - H.
    tf : {"log", "raw", "relative", "binary"}, default="log"
        As for :class:`TfidfWeighter`.
    norm : {"l2", "l1"} or None, default="l2"
        Scale each document to unit length.

    Attributes
    ----------
    term_weights_ : ndarray of shape (n_terms,)
    """

    _supervised = True

    def __init__(self, method: str = "rf", tf: str = "log", norm: str | None = "l2") -> None:
        self.method = method
        self.tf = tf
        self.norm = norm

    def _term_weights(self, table: TermClassTable) -> Floats:
        option_index("method", self.method, ("rf", "igm", *SCORES))
        if self.method == "rf":
            return np.maximum(max_over_classes(table, relevance_frequency, present_only=True), 1)
        if self.method == "igm":
            return 1 + 7 * _inverse_gravity_moment(table)
        scores = SCORES[self.method].of(table)[0]
        if self.method == "entropy":
            scores += np.log(2 if table.multilabel else len(table.classes))
        return np.maximum(scores, 0) * (table.df > 0)


def _inverse_gravity_moment(table: TermClassTable) -> Floats:
    indptr, n_terms = table.counts.indptr, table.n_terms
    terms = np.arange(n_terms).repeat(np.diff(indptr))
    counts = table.counts.data[np.lexsort((-table.counts.data, terms))]
    ranks = np.arange(len(terms)) - indptr[terms] + 1
    return ratio(np.bincount(terms, counts * (ranks == 1), n_terms), np.bincount(terms, counts * ranks, n_terms))
