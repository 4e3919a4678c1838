"""Guess the labels of unlabelled documents, by expectation-maximisation for naive Bayes.

Every matrix here has the labelled documents as its first rows. The constants were chosen on seven training sets.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from ..numerics import leave_one_out_scores
from ..targets import Labels, labels_from_codes
from ..utils import Indices
from ._problems import balanced_problems
from ._shares import class_shares
from .members import TERMS, Block, SVMMember

Scores = NDArray[np.float32]

_ROUNDS, _SMOOTHING = 5, 0.1
# The scores are scaled to these standard deviations before they become probabilities.
_FIRST_SHARPNESS, _SHARPNESS, _SINGLE_ROUND_SHARPNESS = 3.0, 5.0, 4.0
# The SVM's share of the scores in every round, which keeps a class from drifting towards some other topic. Naive Bayes
# is worse at telling apart labels that occur together.
_SVM_SHARE, _MULTI_LABEL_SVM_SHARE = 0.25, 0.5
# At 1, the guesses would have the class shares of the labels. Those may be chance, or the user's choice.
_SHARE_MATCHING, _MATCHING_STEPS = 0.6, 4
# How much a sure guess counts beside a label.
_GUESS_WEIGHT = 0.3


def guess_labels(X: Any, labels: Labels) -> Labels:
    """Return labels for all the rows of `X`: the given ones, then guesses, which have lower weights."""
    n_labelled, present = len(labels), np.flatnonzero(labels.sizes)
    if not len(present):
        nothing = sparse.csc_matrix((X.shape[0], len(labels.classes)))
        return Labels(labels.classes, None, nothing)
    given = (labels.indicator[:, present].toarray() * labels.document_weights[:, np.newaxis]).astype(np.float32)
    shares = class_shares(labels)[present].astype(np.float32)
    probabilities = _independent_probabilities if labels.multilabel else _exclusive_probabilities
    svm_share = _MULTI_LABEL_SVM_SHARE if labels.multilabel else _SVM_SHARE

    svm_scores = _standardised(_svm_scores(X, labels)[n_labelled:, present], labels)
    guesses = probabilities(_FIRST_SHARPNESS * svm_scores, shares)
    for _ in range(_ROUNDS):
        scores = _standardised(_naive_bayes_scores(X, np.vstack([given, guesses]), labels)[n_labelled:], labels)
        guesses = probabilities(
            np.float32(_SHARPNESS) * (scores + np.float32(svm_share) * (svm_scores - scores)), shares
        )
    return _with_guesses(labels, present, guesses)


def guess_once(scores: Scores, labels: Labels) -> Labels:
    """Return `labels`, then a guess for each row of `scores`, which has a column for each class."""
    present = np.flatnonzero(labels.sizes)
    guesses = np.zeros((len(scores), 0), np.float32)
    if len(present):
        probabilities = _independent_probabilities if labels.multilabel else _exclusive_probabilities
        logits = np.float32(_SINGLE_ROUND_SHARPNESS) * _standardised(scores[:, present], labels)
        guesses = probabilities(logits, class_shares(labels)[present].astype(np.float32))
    return _with_guesses(labels, present, guesses)


def _with_guesses(labels: Labels, present: Indices, guesses: Scores) -> Labels:
    """Append the likeliest of the `present` classes, weighted by how sure they are."""
    if labels.codes is None:
        rows, columns = np.nonzero(guesses > 0.5)
        chosen = sparse.csc_matrix((np.ones(len(rows)), (rows, present[columns])), (len(guesses), len(labels.classes)))
        guessed = Labels(labels.classes, None, sparse.vstack([labels.indicator, chosen], "csc"))
        confidence = np.maximum(guesses, 1 - guesses).min(axis=1, initial=1)
    else:
        guessed = labels_from_codes(labels.classes, np.append(labels.codes, present[guesses.argmax(axis=1)]))
        confidence = guesses.max(axis=1)
    return replace(guessed, weights=np.append(labels.document_weights, _GUESS_WEIGHT * confidence))


def _naive_bayes_scores(X: Any, memberships: Scores, labels: Labels) -> Scores:
    if not labels.multilabel:
        return leave_one_out_scores(X, memberships, _SMOOTHING)
    # Each label is compared with one more class, which holds every document.
    scores = leave_one_out_scores(X, np.column_stack([memberships, np.ones(X.shape[0], np.float32)]), _SMOOTHING)
    return scores[:, :-1] - scores[:, -1:]


def _svm_scores(X: Any, labels: Labels) -> Scores:
    """Score all the rows with an SVM of the labelled ones, with a column for each class."""
    svm = SVMMember({TERMS: Block(X[: len(labels)], labels)}, 1.0)
    rows = {TERMS: svm.data.merged.project(X)}
    scores = np.hstack([svm.score(rows, problems, svm.fit(problems)) for _, problems in balanced_problems(labels)])
    return scores if scores.shape[1] == len(labels.classes) else np.hstack([-scores, scores])


def _standardised(scores: Scores, labels: Labels) -> Scores:
    if labels.multilabel:
        return (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-6)
    scores = scores - (scores @ np.full(scores.shape[1], 1 / scores.shape[1], np.float32))[:, np.newaxis]
    return scores / max(scores.std(), np.float32(1e-6))


def _exclusive_probabilities(logits: Scores, shares: Scores) -> Scores:
    """Return a softmax whose class totals are moved towards `shares`, by Sinkhorn's iteration."""
    odds, factors = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30)), np.ones_like(shares)
    for _ in range(_MATCHING_STEPS):
        factors = (shares * len(odds) / ((1 / (odds @ factors)) @ odds)) ** _SHARE_MATCHING
    return odds * factors / (odds @ factors)[:, np.newaxis]


def _independent_probabilities(logits: Scores, shares: Scores) -> Scores:
    """Return a sigmoid for each label, which is one half where as many documents lie above as its share says."""
    ordered = np.sort(logits.T, axis=1)
    thresholds = ordered[np.arange(len(shares)), ((1 - shares) * (len(logits) - 1)).astype(np.intp)]
    return expit(logits - thresholds)
