"""The members that read an encoder's vectors. Their constants were chosen on four training sets."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning

from ...targets import Labels

Matrix = NDArray[np.float32]

_MAX_PENALTY = 3
# From this many labels, logistic regression is better than ridge regression, and worth its passes.
_MANY_LABELS = 2000
# Scores are blended and calibrated afterwards, so a rough solution loses nothing. The tolerance is divided by the
# number of classes, because each class's gradient is only its share of the whole.
_C, _TOLERANCE, _MAX_ITERATIONS = 30, 0.01, 60


class Examples(NamedTuple):
    """Centred unit vectors, their classes as a 0/1 matrix, and how much each counts."""

    vectors: Matrix
    truth: Matrix
    weights: Matrix
    is_multilabel: bool


# The weights of each dimension for each class, and the intercepts.
VectorMember = Callable[[Examples], tuple[Matrix, Matrix]]


def _shrunk_solve(rows: Matrix, right: Matrix) -> Matrix:
    """Solve ``(rows.T @ rows + penalty) @ x = right``, through the smaller of the two Gram matrices."""
    n_rows, n_dimensions = rows.shape
    # Beyond 1, the penalty is about the mean eigenvalue.
    penalty = min(1 + n_rows / n_dimensions, _MAX_PENALTY)
    gram = rows @ rows.T if n_rows < n_dimensions else rows.T @ rows
    gram[np.diag_indices_from(gram)] += penalty
    factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
    if n_rows < n_dimensions:
        return (right - rows.T @ linalg.cho_solve(factor, rows @ right)) / np.float32(penalty)
    return linalg.cho_solve(factor, right)


def whitened_centroids(examples: Examples) -> tuple[Matrix, Matrix]:
    """Compare a vector with each class's mean, after damping the directions in which texts of one class differ."""
    vectors, truth, weights, is_multilabel = examples
    memberships = truth * weights[:, np.newaxis]
    centroids = vectors.T @ (memberships / np.maximum(memberships.sum(axis=0), 1e-9))
    residuals = vectors if is_multilabel else vectors - truth @ centroids.T
    directions = _shrunk_solve(residuals * np.sqrt(weights)[:, np.newaxis], centroids)
    # The mean of a few texts is longer than the mean of many, which must not decide between their classes.
    lengths = np.sqrt(np.maximum((centroids * directions).sum(axis=0), 1e-9))
    return directions / lengths, np.zeros(truth.shape[1], np.float32)


def ridge(examples: Examples) -> tuple[Matrix, Matrix]:
    """Regress each class on the vectors, with equal weight for every class. The mean vector scores 0."""
    vectors, truth, weights, is_multilabel = examples
    sizes = np.maximum(weights @ truth, 1e-9)
    if is_multilabel:
        truth = truth / np.sqrt(sizes / weights.sum())
    else:
        balanced = weights * (truth @ (1 / sizes))
        weights = balanced * (weights.sum() / balanced.sum())
    mean_vector, mean_truth = weights @ vectors / weights.sum(), weights @ truth / weights.sum()
    roots = np.sqrt(weights)[:, np.newaxis]
    rows = (vectors - mean_vector) * roots
    coef = _shrunk_solve(rows, rows.T @ ((truth - mean_truth) * roots))
    return coef, -mean_vector @ coef


def logistic(examples: Examples) -> tuple[Matrix, Matrix]:
    """Fit a softmax over exclusive classes. A class with no example gets the score 0."""
    vectors, truth, weights, _ = examples
    if np.count_nonzero(truth.any(axis=0)) < 3:
        return ridge(examples)
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=_C, tol=_TOLERANCE / truth.shape[1], max_iter=_MAX_ITERATIONS, class_weight="balanced")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(vectors, truth.argmax(axis=1), weights)
    placement = np.eye(truth.shape[1], dtype=np.float32)[model.classes_]
    return model.coef_.T.astype(np.float32) @ placement, model.intercept_.astype(np.float32) @ placement


def vector_members(labels: Labels) -> tuple[VectorMember, ...]:
    """Return the members that suit these labels."""
    return whitened_centroids, logistic if len(labels) >= _MANY_LABELS and not labels.multilabel else ridge
