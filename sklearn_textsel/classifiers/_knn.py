"""k nearest neighbours, each voting with its cosine."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import Tags, check_scalar

from ..numerics import make_csr
from ..similarity import nearest_documents
from ..utils import Floats, MatrixLike, Target, check_shape, unfitted_on_error
from ._base import ScoringClassifier, start_fit


class WeightedKNNClassifier(ScoringClassifier):
    """Score a class by the sum of the cosines of those among the nearest documents that carry it.

    A document that shares no term with any training document gets the classes' shares of those.

    Parameters
    ----------
    n_neighbors : int, default=30
        How many training documents vote.
    threshold : float, default=0.5
        For a multi-label target, the share of the vote that a label must exceed.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> knn = WeightedKNNClassifier().fit([[1, 0], [3, 4], [0, 1]], ["a", "a", "b"])
    >>> knn.class_scores([[0, 2]]), knn.predict([[0, 2]]).tolist()
    (array([[0.8, 1. ]]), ['b'])
    """

    _fitted_attributes = (*ScoringClassifier._fitted_attributes, "documents_", "document_labels_", "class_shares_")
    _cache_attributes = ("_postings",)

    def __init__(self, n_neighbors: int = 30, threshold: float = 0.5) -> None:
        self.n_neighbors = n_neighbors
        self.threshold = threshold

    def _check_parameters(self) -> None:
        check_scalar(self.n_neighbors, "n_neighbors", (int, np.integer), min_val=1)
        check_scalar(self.threshold, "threshold", (int, float), min_val=0, max_val=1)

    @unfitted_on_error
    def fit(self, X: MatrixLike, y: Target) -> "WeightedKNNClassifier":
        """Keep the documents and their labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes)
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._check_parameters()
        X, labels = start_fit(self, X, y)
        self.documents_, self.document_labels_ = normalize(X.astype(np.float64), copy=False), labels.indicator.tocsr()
        self.class_shares_ = labels.sizes / len(labels)
        self._index_by_term()
        return self

    def _index_by_term(self) -> None:
        self._postings = self.documents_.astype(np.float32).tocsc()

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        check_shape("documents_", self.documents_, (None, self.n_features_in_))
        check_shape("document_labels_", self.document_labels_, (self.documents_.shape[0], len(self.classes_)))
        check_shape("class_shares_", self.class_shares_, self.classes_.shape)
        if self.documents_.format != "csr":
            raise ValueError("documents_ must be a sparse CSR matrix.")

    def _vote(self, X: Any) -> tuple[Floats, Floats]:
        """Return each class's votes, and all the votes."""
        self._check_parameters()  # They may have changed since the fit.
        if not hasattr(self, "_postings"):
            self._index_by_term()
        n_known = self.documents_.shape[0]
        k = min(self.n_neighbors, n_known)
        nearest, cosines = nearest_documents(X, self.documents_, self._postings, k)
        votes = make_csr(cosines.ravel(), nearest.ravel(), np.arange(X.shape[0] + 1) * k, n_known)
        votes = votes @ self.document_labels_
        return votes.toarray(), cosines.sum(axis=1, keepdims=True)

    def _shares(self, X: Any) -> Floats:
        votes, total = self._vote(X)
        return np.divide(votes, total, out=np.tile(self.class_shares_, (len(votes), 1)), where=total > 0)

    def _decide(self, X: Any) -> Floats:
        return self._shares(X) - self.threshold * self.multilabel_

    def class_scores(self, X: MatrixLike) -> Floats:
        """Return the sums of cosines, of shape (n_documents, n_classes).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.

        Returns
        -------
        scores : ndarray of shape (n_documents, n_classes)
            The votes for each class.
        """
        return self._vote(self._check_input(X))[0]

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return each class's share of the vote.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.

        Returns
        -------
        shares : ndarray of shape (n_documents, n_classes)
            From 0 to 1, in the order of `classes_`.
        """
        return np.minimum(self._shares(self._check_input(X)), 1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the checks' blobs, which differ in more than direction
        return tags
