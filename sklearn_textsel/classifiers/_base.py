"""What the classifiers share: they score every class, and the labels follow from the scores."""

import warnings
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..numerics import check_matrix
from ..targets import Labels, encode_labels, require_two_classes
from ..utils import Floats, MatrixLike, Storable, check_shape


class ScoringClassifier(ClassifierMixin, BaseEstimator, Storable):
    """A single- or multi-label classifier over a sparse or dense matrix."""

    classes_: NDArray
    multilabel_: bool
    n_features_in_: int
    _fitted_attributes: ClassVar[tuple[str, ...]] = ("classes_", "multilabel_", "n_features_in_")
    _optional_attributes = ("feature_names_in_",)

    def _decide(self, X: Any) -> Floats:
        """Score checked CSR input as `decision_function` does, but always with a column per problem."""
        raise NotImplementedError

    def _check_fitted_state(self) -> None:
        check_shape("classes_", self.classes_, (None,), "")

    def _check_input(self, X: Any) -> Any:
        if not hasattr(self, "classes_"):
            check_is_fitted(self, "classes_")
        return check_matrix(self, X, reset=False, counts=False)

    def decision_function(self, X: MatrixLike) -> Floats:
        """Score each class; higher is more likely, and a label of several applies where its score is above 0.

        The shape is (n_documents, n_classes), or (n_documents,) for the second of two exclusive classes.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.

        Returns
        -------
        scores : ndarray
            The columns are in the order of `classes_`.
        """
        scores = self._decide(self._check_input(X))
        if self.multilabel_ or len(self.classes_) > 2:
            return scores
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]

    def predict(self, X: MatrixLike) -> NDArray:
        """Return each document's class, or for a multi-label target a 0/1 matrix.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.

        Returns
        -------
        labels : ndarray of shape (n_documents,) or (n_documents, n_classes)
            The classes, or a 0/1 matrix.
        """
        scores = self.decision_function(X)
        if self.multilabel_:
            return (scores > 0).astype(int)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags


def start_fit(classifier: ScoringClassifier, X: Any, y: Any, counts: bool = False) -> tuple[Any, Labels]:
    """Check the training data, and record its columns and classes in `classifier`."""
    X = check_matrix(classifier, X, reset=True, counts=counts)
    if getattr(y, "shape", ())[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected. It is read as one."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    labels = encode_labels(y, X.shape[0])
    require_two_classes(len(labels.classes), classifier)
    classifier.classes_, classifier.multilabel_ = labels.classes, labels.multilabel
    return X, labels


class LinearClassifier(ScoringClassifier):
    """A classifier that scores by ``X @ coef_.T + intercept_``. `coef_` is in Fortran order."""

    coef_: NDArray
    intercept_: NDArray
    _fitted_attributes = (*ScoringClassifier._fitted_attributes, "coef_", "intercept_")

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        # Two exclusive classes may share one row of weights.
        has_one_row = len(self.classes_) == 2 and not self.multilabel_ and len(self.coef_) == 1
        n_rows = 1 if has_one_row else len(self.classes_)
        check_shape("coef_", self.coef_, (n_rows, self.n_features_in_))
        check_shape("intercept_", self.intercept_, (n_rows,))

    def _decide(self, X: Any) -> Floats:
        return linear_scores(X, self.coef_) + self.intercept_


def linear_scores(X: Any, coef: NDArray) -> Floats:
    """Return ``X @ coef.T`` for a checked CSR matrix."""
    if X.shape[0] == 1:
        return (X.data @ coef.T.take(X.indices, axis=0))[np.newaxis]
    if X.nnz < X.shape[1] and X.dtype != coef.dtype:
        # SciPy would convert all the weights, however few are needed.
        used = type(X)((X.data, np.arange(X.nnz, dtype=X.indices.dtype), X.indptr), shape=(X.shape[0], X.nnz))
        return used @ coef.T[X.indices].astype(np.float64)
    return X @ coef.T
