"""A logistic model that turns the members' scores into probabilities.

A class's logit is a weighted sum of the members' scores for that class, plus an offset. There are few parameters:

- Each member has one weight for the smallest class and one for the largest, and the classes between follow a line.
  A small class needs another weight, because its scores lie closer together.
- The offsets are a constant, a multiple of the class's log size, and optionally a part of its own for each class.

Each parameter is drawn towards a prior value by a quadratic penalty, so with few documents the prior stands.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ..utils import Floats

# The prior value of the sum of the members' weights.
_PRIOR_TOTAL_WEIGHT = 3.0
# The first member always counts, so that an unlucky split of a tiny corpus cannot leave an empty model.
_MIN_FIRST_WEIGHT = 0.1
# Classes whose sizes differ less than twentyfold, which is 3 in logarithms, use only the middle of the line.
_MIN_LOG_SIZE_RANGE = 3.0


class Prior(NamedTuple):
    """The prior multiple of the log size, and the penalties, in the same unit as one document's log loss."""

    size_offset: float
    weight_penalty: float
    shared_offset_penalty: float
    # None leaves out the offsets of single classes.
    class_offset_penalty: float | None
    # The first member's prior weight, as a multiple of each other's.
    first_member_factor: float = 1.0
    # The smallest class's prior weights are this share above the middle, and the largest's as far below.
    weight_slope: float = 0.0


class Mixture(NamedTuple):
    """`weights` for each member and column, `offsets` for each column, and the mean log loss that they gave."""

    weights: Floats
    offsets: Floats
    loss: float

    def logits(self, scores: NDArray[np.float32]) -> Floats:
        """Blend scores of shape (n_members, n_documents, n_columns)."""
        return np.einsum("mc,mdc->dc", self.weights.astype(scores.dtype), scores) + self.offsets


class _Parameters:
    """The layout of the flat vector that the optimiser works on: the members' weights, then the offsets."""

    def __init__(self, n_members: int, log_sizes: Floats, prior: Prior) -> None:
        middle = (log_sizes.min() + log_sizes.max()) / 2
        largeness = 0.5 + (log_sizes - middle) / max(np.ptp(log_sizes), _MIN_LOG_SIZE_RANGE)
        self._weight_basis = np.stack([1 - largeness, largeness])
        self._n_weights = 2 * n_members

        n_columns = len(log_sizes)
        self._offset_basis = np.column_stack([np.ones(n_columns), log_sizes])
        offset_penalties = [prior.shared_offset_penalty] * 2
        if prior.class_offset_penalty is not None:
            self._offset_basis = np.column_stack([self._offset_basis, np.eye(n_columns)])
            offset_penalties += [prior.class_offset_penalty] * n_columns

        n_offsets = len(offset_penalties)
        prior_offsets = [0.0, prior.size_offset] + [0.0] * (n_offsets - 2)
        shares = np.array([prior.first_member_factor] + [1.0] * (n_members - 1))
        weights = np.outer(_PRIOR_TOTAL_WEIGHT * shares / shares.sum(), 1 + prior.weight_slope * np.array([1, -1]))
        self.prior = np.append(weights, prior_offsets)
        self.penalties = np.array([prior.weight_penalty] * self._n_weights + offset_penalties)
        lower_bounds = [_MIN_FIRST_WEIGHT] * 2 + [0.0] * (self._n_weights - 2) + [-np.inf] * n_offsets
        self.bounds = [(lower, np.inf) for lower in lower_bounds]

    def expand(self, vector: Floats) -> tuple[Floats, Floats]:
        """Return the weights for each member and column, and the offsets for each column."""
        weights, offsets = vector[: self._n_weights], vector[self._n_weights :]
        return weights.reshape(-1, 2) @ self._weight_basis, self._offset_basis @ offsets

    def gradient(self, by_weight: Floats, by_offset: Floats) -> Floats:
        """Turn the gradients for what :meth:`expand` returns into the gradient for the vector."""
        return np.concatenate([(by_weight @ self._weight_basis.T).ravel(), by_offset @ self._offset_basis])


def _log_loss(logits: NDArray, truth: NDArray[np.bool_], is_softmax: bool) -> tuple[NDArray, NDArray]:
    """Return each document's log loss, and its gradient for `logits`. Both arguments have a row for each class."""
    if is_softmax:
        logits -= logits.max(axis=0)
        probabilities = np.exp(logits)
        total = probabilities.sum(axis=0)
        probabilities /= total
        log_normalizer = np.log(total)
    else:
        probabilities = expit(logits)
        # This is log(1 + exp(logit)), in a form that cannot overflow.
        log_normalizer = (np.maximum(logits, 0) - np.log(np.maximum(probabilities, 1 - probabilities))).sum(axis=0)
    probabilities -= truth
    return log_normalizer - (logits * truth).sum(axis=0), probabilities


def fit_mixture(
    scores: NDArray[np.float32],
    truth: NDArray[np.bool_],
    document_weights: Floats,
    log_sizes: Floats,
    prior: Prior,
    is_softmax: bool,
) -> Mixture:
    """Minimise the penalised log loss of `scores`, of shape (n_members, n_documents, n_columns)."""
    n_members, n_documents, _ = scores.shape
    parameters = _Parameters(n_members, log_sizes, prior)
    # Classes go first in memory, where NumPy reduces over them quickly.
    scores, truth = np.ascontiguousarray(scores.transpose(0, 2, 1)), np.ascontiguousarray(truth.T)
    importance, per_document = document_weights.astype(np.float32), 1 / max(n_documents, 1)

    def loss_and_gradient(vector: Floats) -> tuple[float, Floats]:
        weights, offsets = parameters.expand(vector)
        logits = np.einsum("mc,mcd->cd", weights.astype(np.float32), scores)
        logits += offsets.astype(np.float32)[:, np.newaxis]
        losses, errors = _log_loss(logits, truth, is_softmax)
        errors *= importance
        gradient = parameters.gradient(np.einsum("mcd,cd->mc", scores, errors), errors.sum(axis=1, dtype=np.float64))

        from_prior = vector - parameters.prior
        loss = (losses * importance).sum(dtype=np.float64) + parameters.penalties @ from_prior**2 / 2
        return loss * per_document, (gradient + parameters.penalties * from_prior) * per_document

    options = {"ftol": 1e-6, "maxiter": 100}
    found = minimize(
        loss_and_gradient, parameters.prior, jac=True, method="L-BFGS-B", bounds=parameters.bounds, options=options
    )
    return Mixture(*parameters.expand(found.x), float(found.fun))
