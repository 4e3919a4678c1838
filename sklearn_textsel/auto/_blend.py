"""One calibrated linear model, blended from several."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.preprocessing import normalize
from sklearn.utils import Tags, check_scalar

from ..classifiers import LinearClassifier, linear_scores, start_fit
from ..numerics import kernel, row_sums
from ..targets import Labels
from ..utils import Floats, check_shape, unfitted_on_error
from ._confidence import Confidence
from ._held_out import Blend, fit_blend
from ._refitting import Solution, add_up, solve_members
from ._scoring import Fold, inner_splits, score_fold, scored_splits
from .members import TERMS, Block, members_of


def _lengths(X: Any) -> Floats:
    return np.sqrt(row_sums(X, squared=True))


@kernel
def _softmax(logits: Floats, out: Floats) -> None:
    """If `out` has one more column, it comes first and has the logit 0."""
    shift = out.shape[1] - logits.shape[1]
    for row in range(len(out)):
        top, total = 0.0 if shift else -np.inf, 0.0
        for column in range(logits.shape[1]):
            top = logits[row, column] if logits[row, column] > top else top
        for column in range(out.shape[1]):
            out[row, column] = math.exp((logits[row, column - shift] if column >= shift else 0.0) - top)
            total += out[row, column]
        for column in range(out.shape[1]):
            out[row, column] /= total


class BlendedLinearClassifier(LinearClassifier):
    """A linear SVM, an NB-SVM and naive Bayes, blended into one linear model with calibrated logits.

    The blend is fitted on cross-validated scores, which also calibrates it. This is the last step of the
    pipeline that :class:`TextClassifier` chooses, and expects non-negative rows whose length is their coverage.
    A row with little coverage gets probabilities near to the class shares.

    Parameters
    ----------
    C : float, default=1.0
        The SVMs' cost of an error.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_terms), or (1, n_terms) for two exclusive classes
    intercept_ : ndarray of shape (n_classes,) or (1,)
    shares_ : ndarray of shape (3,) or (5,)
        The three models' shares of the blend, then those of two more that learned from unlabelled texts.
    always_labelled_ : bool
        Whether every training document had a label.
    prior_logits_, full_coverage_, low_top_score_, top_score_power_
        The rule that turns the linear scores into logits. docs/reference/classifier.md states it.
    """

    _fitted_attributes = (
        *LinearClassifier._fitted_attributes,
        "shares_",
        "always_labelled_",
        "prior_logits_",
        "full_coverage_",
        "low_top_score_",
        "top_score_power_",
    )

    def __init__(self, C: float = 1.0, random_state: Any = 0) -> None:
        self.C = C
        self.random_state = random_state

    @unfitted_on_error
    def fit(self, X: Any, y: Any, groups: Any = None) -> "BlendedLinearClassifier":
        """Fit, keeping each of `groups` in one fold."""
        check_scalar(self.C, "C", (int, float), min_val=0, include_boundaries="neither")
        X, labels = start_fit(self, X, y, counts=True)
        coverage, X = _lengths(X), normalize(X.astype(np.float32), copy=False)
        X.eliminate_zeros()
        splits = scored_splits(labels, inner_splits(labels, np.arange(len(labels)), groups, self.random_state))
        folds = (
            Fold(train, test, {TERMS: Block(X[train], labels.take(train))}, {TERMS: X[test]}, coverage[test])
            for train, test in splits
        )
        members = members_of([TERMS])
        blend = fit_blend(members, (score_fold(fold, [(own, self.C) for own in members]) for fold in folds), labels)
        return self._take(blend, solve_members(members, {TERMS: Block(X, labels)}, self.C), labels)

    def _take(self, blend: Blend, solutions: Iterable[Solution], labels: Labels) -> "BlendedLinearClassifier":
        """Become the blend of the members' solutions."""
        weights = blend.mixture.weights
        self.prior_logits_, self.full_coverage_, self.low_top_score_, self.top_score_power_ = blend.confidence
        self.coef_, self.intercept_ = add_up(solutions, blend, labels)
        self.shares_ = weights.sum(axis=1) / weights.sum()
        self.n_features_in_, self.classes_, self.multilabel_ = self.coef_.shape[1], labels.classes, labels.multilabel
        self.always_labelled_ = bool(labels.indicator.sum(axis=1).all())
        return self

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        check_shape("shares_", self.shares_, (max(np.size(self.shares_), len(members_of([TERMS]))),))
        check_shape("prior_logits_", self.prior_logits_, self.intercept_.shape)

    def _confidence(self) -> Confidence:
        return Confidence(self.prior_logits_, self.full_coverage_, self.low_top_score_, self.top_score_power_)

    def _scores(self, X: Any) -> tuple[Floats, Floats]:
        """Return the linear scores of the rows at unit length, and the rows' lengths."""
        lengths = _lengths(X)
        return linear_scores(X, self.coef_) / np.maximum(lengths, 1e-30)[:, np.newaxis] + self.intercept_, lengths

    def _decide(self, X: Any) -> Floats:
        (scores, lengths), confidence = self._scores(X), self._confidence()
        return confidence.logits(scores, confidence.evidence(lengths))

    def evidence(self, X: Any) -> Floats:
        """Return, from 0 to 1, how much of each row is known, compared with the held-out training documents."""
        return self._confidence().evidence(_lengths(X))

    def contributions(self, row: Any, problem: int) -> Floats:
        """Return each stored value's part of one row's logit."""
        (scores, lengths), confidence = self._scores(row), self._confidence()
        factors = confidence.factors(scores, confidence.evidence(lengths))
        return row.data * self.coef_[problem, row.indices] * (factors / (lengths[0] or 1))

    def decide(self, logits: Floats) -> tuple[NDArray[np.bool_], Floats]:
        """Return, with a column for each class, which classes these logits choose and their probabilities."""
        probabilities = self._probabilities(logits)
        return self._chosen(probabilities, 0.5), probabilities

    def _probabilities(self, logits: Floats) -> Floats:
        logits = logits.astype(np.float64, copy=False).reshape(-1, len(self.coef_))
        if self.multilabel_:
            return expit(logits)
        probabilities = np.empty((len(logits), max(logits.shape[1], 2)))
        _softmax(np.ascontiguousarray(logits), probabilities)
        return probabilities

    def _chosen(self, scores: Floats, threshold: float) -> NDArray[np.bool_]:
        chosen = (scores > threshold) & self.multilabel_
        if self.always_labelled_:
            chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return chosen

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability. For a multi-label target they need not sum to 1."""
        return self._probabilities(self.decision_function(X))

    def predict(self, X: Any) -> NDArray:
        """Return each document's class, or a 0/1 matrix.

        If every training document had a label, a document with none above one half gets its likeliest.
        """
        if not getattr(self, "multilabel_", False):
            return super().predict(X)
        return self._chosen(self.decision_function(X), 0).astype(int)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags
