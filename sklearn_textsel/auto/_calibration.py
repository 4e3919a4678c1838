"""Choose the blend from the members' held-out scores."""

import numpy as np
from numpy.typing import NDArray

from ..targets import Labels
from ..utils import Floats, Indices
from ._confidence import Confidence, fit_confidence
from ._mixture import Mixture, Prior, fit_mixture
from ._problems import is_softmax, n_problems, predicted_codes
from ._scoring import HeldOutScores
from ._shares import class_shares, prior_logits

# These were chosen on six training sets, with 30 labels and more. The members favour large classes, so with few
# documents the offsets do the opposite. A label of several has its own sigmoid, and needs its own offset.
_FEW_LABELS_PRIOR = Prior(
    size_offset=-0.3,
    weight_penalty=15,
    shared_offset_penalty=20,
    class_offset_penalty=30,
    first_member_factor=4,
    weight_slope=0.3,
)
_MANY_LABELS_PRIOR = Prior(size_offset=0, weight_penalty=2, shared_offset_penalty=1, class_offset_penalty=10)
_MULTI_LABEL_PRIOR = Prior(size_offset=0, weight_penalty=2, shared_offset_penalty=1, class_offset_penalty=1)
_SEARCH_PRIOR = _MULTI_LABEL_PRIOR._replace(class_offset_penalty=None)
# While the mixture is fitted, a class counts as its share to the power 1 minus this. Otherwise the large classes
# alone would decide the members' weights.
_FITTING_BALANCE = 0.25
# With this many held-out documents, the weak prior is enough, and macro-F1 can choose another balance.
_MANY_LABELS, _FINAL_BALANCES = 2000, (-0.125, 0.0, 0.125, 0.25)
# Any balance but 0 makes the probabilities less exact, so it must gain this much macro-F1 for each unit.
_BALANCE_COST = 0.01


def calibrate(held_out: HeldOutScores, labels: Labels, **changes: float) -> tuple[Mixture, Confidence]:
    """Return the mixture of the members, and the rule that turns its scores into calibrated logits.

    `changes` replace fields of the usual `Prior`.
    """
    if labels.codes is None:
        prior = _MULTI_LABEL_PRIOR._replace(**changes)
        mixture = _fit(held_out.scores, held_out, labels, labels.document_weights, prior)
    else:
        mixture = _single_label_mixture(held_out, labels, labels.codes, changes)
    if not len(held_out.rows):
        # The documents are all one group. Only the first member's scores have a known scale without held-out ones.
        weights = np.zeros_like(mixture.weights)
        weights[0] = 1
        mixture = mixture._replace(weights=weights, offsets=prior_logits(labels))
    scores = mixture.logits(held_out.scores)
    if is_softmax(labels):
        mixture = mixture._replace(offsets=mixture.offsets - mixture.offsets.mean())
        scores -= scores.mean(axis=1, keepdims=True)
    scale, confidence = fit_confidence(scores, held_out, labels)
    return mixture._replace(weights=scale * mixture.weights, offsets=scale * mixture.offsets), confidence


def _single_label_mixture(
    held_out: HeldOutScores, labels: Labels, codes: Indices, changes: dict[str, float]
) -> Mixture:
    class_weights = class_shares(labels) ** (1 - _FITTING_BALANCE) / labels.weighted_sizes
    weights = class_weights[codes] * labels.document_weights
    has_few_labels = held_out.is_learnable.sum() < _MANY_LABELS
    prior = (_FEW_LABELS_PRIOR if has_few_labels else _MANY_LABELS_PRIOR)._replace(**changes)
    mixture = _fit(held_out.scores, held_out, labels, weights / weights.mean(), prior)
    if has_few_labels:
        return mixture
    logits = mixture.logits(held_out.scores)[held_out.is_learnable]
    truth = labels.take(held_out.rows[held_out.is_learnable])

    def shift(balance: float) -> Floats:
        """Return the offsets that undo the fitting balance and put `balance` in its place."""
        return (_FITTING_BALANCE - balance) * prior_logits(labels)

    def quality(balance: float) -> float:
        return macro_f1(truth, predicted_codes(logits + shift(balance))) - _BALANCE_COST * abs(balance)

    return mixture._replace(offsets=mixture.offsets + shift(max(_FINAL_BALANCES, key=quality)))


def calibrated_losses(held_out: HeldOutScores, labels: Labels) -> list[float]:
    """Return the log loss of each member alone, after it is calibrated."""
    weights = labels.document_weights
    return [_fit(own[np.newaxis], held_out, labels, weights, _SEARCH_PRIOR).loss for own in held_out.scores]


def _fit(
    scores: NDArray[np.float32], held_out: HeldOutScores, labels: Labels, weights: Floats, prior: Prior
) -> Mixture:
    """Fit on the held-out documents whose class was in training. `weights` has an entry for every document."""
    rows = held_out.rows[held_out.is_learnable]
    # Of two exclusive classes, only the second has a column.
    truth = labels.take(rows).indicator.astype(bool).toarray()[:, -n_problems(labels) :]
    log_sizes = _centred_log_sizes(labels)
    return fit_mixture(scores[:, held_out.is_learnable], truth, weights[rows], log_sizes, prior, is_softmax(labels))


def _centred_log_sizes(labels: Labels) -> Floats:
    """Return each column's log class size, relative to the classes that it competes with."""
    log_sizes = np.log(np.maximum(labels.sizes, 1))
    return np.diff(log_sizes) if n_problems(labels) == 1 else log_sizes - log_sizes.mean()


def macro_f1(labels: Labels, predicted: NDArray) -> float:
    """Return the mean F1 of the classes that occur in `labels`. `predicted` holds codes, or is a 0/1 matrix."""
    weights, true = labels.document_weights, labels.weighted_sizes
    if labels.codes is None:
        claimed, right = weights @ predicted, labels.indicator.multiply(predicted).T @ weights
    else:
        claimed = np.bincount(predicted, weights, len(true))
        right = np.bincount(labels.codes, weights * (labels.codes == predicted), len(true))
    return float(np.mean(2 * right[true > 0] / (true + claimed)[true > 0])) if true.any() else 0.0
