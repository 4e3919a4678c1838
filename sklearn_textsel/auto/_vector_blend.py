"""The fitted blend of the terms' logits with an encoder's vectors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..utils import Floats, Storable, check_shape
from ._confidence import Confidence
from ._vector_space import VectorSpace
from .members import Matrix


def joint_evidence(term_evidence: Floats, familiarity: Floats, full_familiarity: float) -> Floats:
    """Return, from 0 to 1, how usual each text is, by its terms or else by its vector."""
    return np.maximum(term_evidence, np.minimum(familiarity / full_familiarity, 1) ** 2)


class Blended(NamedTuple):
    """Logits and evidence. A logit holds the terms' logit times its `term_factors`, and its `encoder_parts`."""

    logits: Floats
    evidence: Floats
    term_factors: Floats
    encoder_parts: Floats


@dataclass(eq=False)
class VectorBlend(Storable):
    """Gives the scores ``term_weights * term_logits + features @ coef + offsets``, with a column for each problem.

    `space` and `confidence` hold the fields of a `VectorSpace` and of a `Confidence`. A text whose terms have the
    `settling_margin` needs no vector.
    """

    space: tuple
    coef: Matrix
    term_weights: Floats
    offsets: Floats
    confidence: tuple
    full_familiarity: float
    settling_margin: float
    is_softmax: bool

    def apply(self, term_logits: Floats, term_evidence: Floats, vectors: Matrix) -> Blended:
        """Blend what the terms say about some texts with their vectors."""
        space, confidence = VectorSpace(*self.space), Confidence(*self.confidence)
        parts = space.features(vectors) @ self.coef
        scores = self.term_weights * term_logits + parts + self.offsets
        if self.is_softmax:
            scores -= scores.mean(axis=1, keepdims=True)
        evidence = confidence.evidence(joint_evidence(term_evidence, space.familiarity(vectors), self.full_familiarity))
        factors = confidence.factors(scores, evidence)[:, np.newaxis]
        return Blended(confidence.logits(scores, evidence), evidence, factors * self.term_weights, factors * parts)

    def check_columns(self, n_problems: int) -> None:
        """Raise ValueError if the arrays do not fit each other, or this number of problems."""
        space = VectorSpace(*self.space)
        check_shape("coef", self.coef, (None, n_problems))
        check_shape("mean", space.mean, (len(self.coef),))
        check_shape("directions", space.directions, (None, len(self.coef)))
        for array in (self.term_weights, self.offsets, Confidence(*self.confidence).prior):
            check_shape("An array of the blend", array, (n_problems,))
