"""A linear SVM over naive Bayes log-count ratios."""

import warnings
from collections.abc import Hashable, Mapping

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_scalar
from sklearn.utils.class_weight import compute_sample_weight

from ..numerics import log_count_ratios, problem_groups
from ..utils import MatrixLike, Target, unfitted_on_error
from ._base import LinearClassifier, start_fit


class NBSVMClassifier(LinearClassifier):
    """For each class against the rest, a linear SVM on features scaled by their naive Bayes log-count ratios.

    The ratios count the documents in which a value is above 0. The SVM takes the values as given, so put a
    weighter before it.

    Parameters
    ----------
    C : float, default=1.0
        The cost of an error, as in ``LinearSVC``.
    alpha : float, default=1.0
        Added to each count.
    beta : float, default=1.0
        The SVM's share of each weight. The rest is the mean weight, so at 0 this is naive Bayes.
    class_weight : dict, "balanced" or None, default=None
        Weights each document by its class.
    tol : float, default=0.01
        The root mean square of the documents' dual gradients at which fitting stops.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_terms), or (1, n_terms) for two exclusive classes
        The ratios are folded in.
    intercept_ : ndarray of shape (n_classes,) or (1,)
    classes_ : ndarray of shape (n_classes,)
    """

    def __init__(
        self,
        C: float = 1.0,
        alpha: float = 1.0,
        beta: float = 1.0,
        class_weight: Mapping[Hashable, float] | str | None = None,
        tol: float = 0.01,
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.beta = beta
        self.class_weight = class_weight
        self.tol = tol

    @unfitted_on_error
    def fit(self, X: MatrixLike, y: Target) -> "NBSVMClassifier":
        """Fit one model for each class.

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
        for name in ("C", "alpha", "tol"):
            check_scalar(getattr(self, name), name, (int, float), min_val=0, include_boundaries="neither")
        beta = check_scalar(self.beta, "beta", (int, float), min_val=0, max_val=1)
        X, labels = start_fit(self, X, y)
        X, weights, balance = X.astype(np.float32, copy=False), np.ones(X.shape[0]), 0.0
        if labels.codes is not None:
            weights = compute_sample_weight(self.class_weight, labels.classes[labels.codes]).astype(np.float64)
        elif self.class_weight == "balanced":
            balance = 1.0
        elif self.class_weight is not None:
            raise ValueError("For a multi-label target, class_weight must be 'balanced' or None.")
        present, is_counted = (X > 0).astype(np.float32), np.sign(weights)
        df = (present.T @ is_counted).astype(np.float32)
        coefs, intercepts, converged = [], [], True
        for problem in problem_groups(labels, weights, balance):
            used = slice(len(problem.columns))
            ratios = log_count_ratios(problem.totals(present, is_counted), df, self.alpha)
            coef, intercept = (part[:, used] for part in problem.solve(X, self.C, ratios**2, self.tol))
            converged &= problem.converged
            if beta < 1:
                ratios, signs = ratios[:, used], problem.signs[:, used]
                mean = np.abs(np.divide(coef, ratios, out=np.zeros_like(coef), where=ratios != 0)).mean(axis=0)
                prior = np.log(np.maximum((signs > 0).sum(axis=0), 0.5) / np.maximum((signs < 0).sum(axis=0), 0.5))
                coef, intercept = (
                    beta * coef + (1 - beta) * mean * ratios,
                    beta * intercept + (1 - beta) * mean * prior,
                )
            coefs.append(coef)
            intercepts.append(intercept[0])
        if not converged:
            message = "NBSVMClassifier did not converge. Scale the rows, for example with TfidfWeighter, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.coef_, self.intercept_ = (
            np.hstack(coefs, dtype=np.float64).T,
            np.hstack(intercepts, dtype=np.float64),
        )
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the checks' blobs, where every feature is always present
        return tags
