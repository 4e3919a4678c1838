"""Naive Bayes."""

import numpy as np
from numpy.typing import NDArray

from ...numerics import Lanes, ProblemGroup, TermTotals, lanes, log_count_ratios
from ...targets import Labels
from .._problems import is_softmax
from ._base import LinearWeights, Member

# Chosen on held-out parts of four training sets.
_SMOOTHING = 0.03


def naive_bayes_weights(inside: Lanes, totals: TermTotals, labels: Labels, sizes: NDArray[np.float32]) -> LinearWeights:
    """Overwrite the classes' sums `inside` with the terms' weights."""
    # A merged column holds one term's value times this root, and its weight is one term's times the same.
    roots, merged, values = np.sqrt(sizes), slice(len(inside) - len(sizes), None), totals.values.copy()
    values[merged] /= roots
    inside[merged] /= roots[:, np.newaxis]
    # Every class is given the same mass, or smoothing would flatten the small ones.
    # A softmax cancels whatever all classes are compared with, but it must be the same for all.
    weights = log_count_ratios(
        inside, values, _SMOOTHING, sizes, n_equal_classes=len(labels.classes), is_against_all=is_softmax(labels)
    )
    weights[merged] *= roots[:, np.newaxis]
    return LinearWeights(weights, lanes(1))


class NaiveBayesMember(Member):
    """Multinomial naive Bayes on the term weights, without a prior."""

    name = "naive_bayes"

    def fit(self, problems: ProblemGroup) -> LinearWeights:
        inside = problems.totals(self.X, self.labels.document_weights)
        return naive_bayes_weights(inside, self.data.totals, self.labels, self.data.merged.sizes)

    @staticmethod
    def score_scale(scores: NDArray[np.float32]) -> float:
        # These scores grow with the length of the documents.
        return max(float(scores.std()), 1) if scores.size else 1
