"""An NB-SVM."""

import numpy as np
from numpy.typing import NDArray

from ...numerics import Lanes, ProblemGroup, TermTotals, log_count_ratios, weighted_sums
from ._svm import SVMMember

# Chosen on held-out parts of four training sets.
_SMOOTHING = 0.25


def squared_ratios(inside: Lanes, totals: TermTotals, n_documents: int, sizes: NDArray[np.float32]) -> Lanes:
    """Overwrite the classes' document counts `inside` with the squares of the terms' factors."""
    scales = log_count_ratios(inside, totals.df, _SMOOTHING, sizes)
    # Documents keep a mean squared length of 1, so that C means the same as in the plain SVM.
    mean_squares = weighted_sums(scales, totals.squares, square_first=True) / n_documents
    scales *= (1 / np.maximum(mean_squares, 1e-9)).astype(np.float32)
    return scales


class NBSVMMember(SVMMember):
    """A linear SVM on terms that are scaled by their naive Bayes log-count ratios."""

    name = "nbsvm"

    def _squared_scales(self, problems: ProblemGroup) -> Lanes:
        inside = problems.totals(self.X, self.labels.document_weights, of_presence=True)
        return squared_ratios(inside, self.data.totals, len(self.labels), self.data.merged.sizes)
