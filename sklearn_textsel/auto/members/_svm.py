"""A linear SVM."""

import numpy as np
from numpy.typing import NDArray

from ...numerics import Lanes, ProblemGroup
from ...targets import Labels
from ._base import LinearWeights, Member

# Scores are blended and calibrated afterwards, so a rough solution loses nothing. On training data, twice this
# tolerance began to cost accuracy.
_TOLERANCE, _MAX_EPOCHS = 0.2, 30
# A constant feature as long as the documents themselves would halve every step of the solver.
_INTERCEPT_SCALING = 0.5
# With this many documents or fewer, or with the rare labels of a multi-label target, those two shortcuts cost up to
# half a point on training data. Such problems get the full intercept and this tolerance.
_FEW_DOCUMENTS, _CLOSE_TOLERANCE = 300, 0.03
# The margin fixes the size of an SVM's scores, whatever the documents are. Divided by this, they are near to logits.
_SCORE_SCALE = 0.4


def get_solver_options(labels: Labels) -> tuple[float, float]:
    """Return the tolerance and the intercept scaling of an SVM that is calibrated on `labels`."""
    is_small_or_sparse = len(labels) <= _FEW_DOCUMENTS or labels.multilabel
    return (_CLOSE_TOLERANCE, 1.0) if is_small_or_sparse else (_TOLERANCE, _INTERCEPT_SCALING)


class SVMMember(Member):
    """One class-balanced linear SVM for each class against the rest."""

    name = "svm"
    max_epochs = _MAX_EPOCHS

    def fit(self, problems: ProblemGroup) -> LinearWeights:
        tolerance, intercept = get_solver_options(self.labels)
        scales = self._squared_scales(problems)
        return LinearWeights(*problems.solve(self.X, self.C, scales, tolerance, self.max_epochs, intercept))

    def _squared_scales(self, problems: ProblemGroup) -> Lanes | None:
        """Return the square of a factor for each term in each problem, or None to take the terms as they are."""
        return None

    @staticmethod
    def score_scale(scores: NDArray[np.float32]) -> float:
        return _SCORE_SCALE
