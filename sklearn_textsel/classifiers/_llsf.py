"""The linear least-squares fit."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar

from ..numerics import kernel
from ..utils import Floats, MatrixLike, Target, unfitted_on_error
from ._base import LinearClassifier, start_fit

_CLASSES_PER_BLOCK = 32
_MAX_STEPS = 1000


@kernel
def _add_multiple(out: Floats, factors: Floats, added: Floats) -> None:
    """``out += factors * added`` in one pass, with no temporary array."""
    for row in range(len(out)):
        for column in range(len(factors)):
            out[row, column] += factors[column] * added[row, column]


class LLSFClassifier(LinearClassifier):
    """The regularised least-squares map from term weights to the 0/1 class matrix.

    Parameters
    ----------
    alpha : float, default=1.0
        The penalty on the squared coefficients, as in ``Ridge``.
    fit_intercept : bool, default=False
        Whether each class gets an intercept. The original method has none.
    threshold : float, default=0.5
        For a multi-label target, the fitted value that a label must exceed.
    tol : float, default=1e-6
        The relative residual at which conjugate gradients stop.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_terms)
    intercept_ : ndarray of shape (n_classes,)
    classes_ : ndarray of shape (n_classes,)
    """

    def __init__(
        self, alpha: float = 1.0, fit_intercept: bool = False, threshold: float = 0.5, tol: float = 1e-6
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.threshold = threshold
        self.tol = tol

    @unfitted_on_error
    def fit(self, X: MatrixLike, y: Target) -> "LLSFClassifier":
        """Fit the weights by conjugate gradients, which need no square matrix.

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
        for name in ("alpha", "tol"):
            check_scalar(getattr(self, name), name, (int, float), min_val=0, include_boundaries="neither")
        X, labels = start_fit(self, X, y)
        X = X.astype(np.float64, copy=False)
        self.coef_ = np.empty((len(self.classes_), X.shape[1]), order="F")
        self.intercept_ = np.zeros(len(self.classes_))
        for first in range(0, len(self.classes_), _CLASSES_PER_BLOCK):
            block = slice(first, first + _CLASSES_PER_BLOCK)
            targets = labels.indicator[:, block].toarray(order="C")
            coef = self._solve(X, targets)
            self.coef_[block] = coef.T
            if self.fit_intercept:
                self.intercept_[block] = (targets - X @ coef).mean(axis=0)
        return self

    def _solve(self, X: Any, targets: Floats) -> Floats:
        """Run conjugate gradients on all the classes at once, which Ridge does one class at a time."""

        def to_terms(values: Floats) -> Floats:
            return X.T @ (values - values.mean(axis=0) if self.fit_intercept else values)

        def dot(a: Floats, b: Floats) -> Floats:
            return np.maximum(np.einsum("ij,ij->j", a, b), 1e-300)

        # Dividing by the diagonal evens out common and rare terms, and so keeps the steps few in a large corpus.
        scales = 1 / (X.power(2).T @ np.ones((X.shape[0], 1)) + self.alpha)
        residual = to_terms(targets)
        solution, direction = np.zeros_like(residual), scales * residual
        size = dot(residual, direction)
        goal = np.maximum(self.tol**2 * size, 1e-300)
        for _ in range(_MAX_STEPS):
            if (size <= goal).all():
                break
            image = to_terms(X @ direction)
            _add_multiple(image, np.full(len(size), float(self.alpha)), direction)
            step = size / dot(direction, image) * (size > goal)
            _add_multiple(solution, step, direction)
            _add_multiple(residual, -step, image)
            np.multiply(scales, residual, out=image)
            size, previous = dot(residual, image), size
            _add_multiple(image, size / previous, direction)
            direction = image
        else:
            warnings.warn("LLSF did not converge. Raise alpha, or scale the rows.", ConvergenceWarning, stacklevel=4)
        return solution

    def _decide(self, X: Any) -> Floats:
        return super()._decide(X) - self.threshold * self.multilabel_

    def class_scores(self, X: MatrixLike) -> Floats:
        """Return the fitted values, of shape (n_documents, n_classes).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.

        Returns
        -------
        scores : ndarray of shape (n_documents, n_classes)
            Near 1 where the class applies, and near 0 elsewhere.
        """
        return super()._decide(self._check_input(X))
