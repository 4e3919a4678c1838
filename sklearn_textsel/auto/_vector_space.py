"""Where the training texts lie among an encoder's vectors."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..utils import Floats
from .members import Matrix

# The main directions are found in a sample of this many vectors. There is one for each few texts, up to a limit.
_SAMPLE_SIZE, _TEXTS_PER_DIRECTION, _MAX_DIRECTIONS = 1000, 4, 24
# Nonsense lies only about one and a half times as far out as the least usual tenth of the texts.
_RADIUS_QUANTILE, _NEARNESS_POWER = 0.9, 4


def unit_rows(vectors: Matrix) -> Matrix:
    """Scale each row to length 1. A row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))


class VectorSpace(NamedTuple):
    """The training vectors' mean, the distance from it that most stay within, and as rows their main directions."""

    mean: Matrix
    radius: float
    directions: Matrix

    @classmethod
    def of(cls, vectors: Matrix) -> "VectorSpace":
        """Describe some training vectors."""
        mean = vectors.mean(axis=0)
        sample = vectors[:: 1 + len(vectors) // _SAMPLE_SIZE] - mean
        radius = float(np.quantile(np.linalg.norm(sample, axis=1), _RADIUS_QUANTILE))
        n_directions = min(1 + len(sample) // _TEXTS_PER_DIRECTION, _MAX_DIRECTIONS, sample.shape[1])
        return cls(mean, radius, randomized_svd(unit_rows(sample), n_directions, n_iter=2, random_state=0)[2])

    def features(self, vectors: Matrix) -> Matrix:
        """Centre the vectors and give them unit length. Raw vectors all point nearly the same way."""
        return unit_rows(vectors - self.mean)

    def familiarity(self, vectors: Matrix) -> Floats:
        """Return the share of each centred vector that lies along the main directions, lowered beyond the radius."""
        nearness = np.minimum(self.radius / np.maximum(np.linalg.norm(vectors - self.mean, axis=1), 1e-12), 1)
        shares = np.square(self.features(vectors) @ self.directions.T).sum(axis=1, dtype=np.float64)
        return shares * nearness**_NEARNESS_POWER
