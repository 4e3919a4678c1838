"""A blend of members, and how it did on held-out documents."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from ..targets import Labels
from ..utils import Floats
from ._calibration import calibrate, macro_f1
from ._confidence import Confidence
from ._mixture import Mixture
from ._problems import is_softmax, n_problems, predicted_codes
from ._scoring import FoldScores, HeldOutScores, join_folds
from .members import Member

# The held-out loss must fall by this many standard errors, on at least this many documents.
_REQUIRED_ERRORS, _MIN_HELD_OUT = 1.0, 4


class Blend(NamedTuple):
    """The members, their out-of-fold scores, and the rules that were fitted to those scores."""

    members: list[type[Member]]
    held_out: HeldOutScores
    mixture: Mixture
    confidence: Confidence

    def logits(self) -> Floats:
        """Return the logits of the held-out documents."""
        evidence = self.confidence.evidence(self.held_out.coverage)
        return self.confidence.logits(self.mixture.logits(self.held_out.scores), evidence)

    def losses(self, labels: Labels) -> Floats:
        """Return the weighted log loss of each held-out document whose class was in training."""
        logits, own = self.logits(), labels.take(self.held_out.rows)
        truth = own.indicator.toarray()[:, -n_problems(labels) :]
        cells = -truth * log_softmax(logits, axis=1) if is_softmax(labels) else np.logaddexp(0, logits) - truth * logits
        return (cells.sum(axis=1) * own.document_weights)[self.held_out.is_learnable]

    def macro_f1(self, labels: Labels) -> float:
        """Return the mean F1, on the held-out documents, of the classes among them."""
        logits, own = self.logits(), labels.take(self.held_out.rows)
        return macro_f1(own, logits > 0 if labels.multilabel else predicted_codes(logits))


def fit_blend(members: list[type[Member]], folds: Iterable[FoldScores], labels: Labels) -> Blend:
    """Calibrate the mixture of the members on their out-of-fold scores."""
    held_out = join_folds(folds, labels, members)
    return Blend(members, held_out, *calibrate(held_out, labels))


def is_better(candidate: Blend, plain: Blend, labels: Labels) -> bool:
    """Compare two blends on the same held-out documents."""
    gains = plain.losses(labels) - candidate.losses(labels)
    return len(gains) >= _MIN_HELD_OUT and gains.mean() > _REQUIRED_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
