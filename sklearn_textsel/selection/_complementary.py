"""Choose terms for what they add to the others."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import check_scalar

from ..numerics import ProblemGroup, column_map, problem_groups, take_columns, transposed_product
from ..targets import Labels
from ..utils import Floats, check_weights
from ._base import BaseSelector
from ._term_strength import tfidf_vectors

# Chosen on held-out parts of four training sets, where the score is flat around each of them.
_BALANCE = 0.75
_CLASS_NORM = 1.2
_EPOCHS = 3
# Each round keeps this share of the terms: less while there are many, most of which do not matter.
_MANY, _KEPT_OF_MANY, _KEPT_OF_FEW = 8000, 0.6, 0.85


class ComplementarySelector(BaseSelector):
    """Keep the terms that a linear model would miss most, given the others that are kept.

    Fits class-weighted linear SVMs on log tf-idf, drops the terms whose removal would raise the loss least,
    rescales the documents, and repeats until none is left. A near-synonym of a kept term adds little and goes
    early. The order of dropping does not depend on `k`, so one fit serves every k.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    C : float, default=0.15
        The SVMs' cost of an error. A low one keeps them from trusting rare terms.

    Attributes
    ----------
    scores_ : ndarray of shape (n_terms,)
        Each term's place in the order of dropping, from 1.
    ranking_ : ndarray of shape (n_terms,)
        Each term's rank, from 1 for the best.
    """

    threshold = None
    _scores_presence = False

    def __init__(
        self,
        k: float | str = 2000,
        *,
        min_df: float | str = "auto",
        max_df: float | None = None,
        C: float = 0.15,
    ) -> None:
        self.k = k
        self.min_df = min_df
        self.max_df = max_df
        self.C = C

    def _score(self, X: Any, labels: Labels | None, sample_weight: Any) -> None:
        assert labels is not None
        check_scalar(self.C, "C", (int, float), min_val=0, include_boundaries="neither")
        problems = list(problem_groups(labels, check_weights(sample_weight, X.shape[0]), _BALANCE))
        # Below 1, a value is a weight already, and its logarithm could be negative.
        are_counts = not ((X.data > 0) & (X.data < 1)).any()
        vectors = tfidf_vectors(X, self.table_, sublinear_tf=are_counts).astype(np.float32)
        terms, kept = np.arange(X.shape[1]), np.flatnonzero(self._checked_bounds(self.k).allowed)
        self.scores_ = np.zeros(X.shape[1])
        n_dropped = 0
        while len(kept):
            vectors = normalize(take_columns(vectors, column_map(kept, len(terms)), len(kept)), copy=False)
            terms = terms[np.sort(kept)]
            saliency = self._saliency(vectors, problems, _EPOCHS if n_dropped else 2 * _EPOCHS)
            best_first = np.lexsort((-self.table_.df[terms], -saliency))
            n_kept = int(len(terms) * (_KEPT_OF_MANY if len(terms) > _MANY else _KEPT_OF_FEW))
            kept, dropped = best_first[:n_kept], best_first[n_kept:]
            self.scores_[terms[dropped]] = n_dropped + np.arange(len(dropped), 0, -1)
            n_dropped += len(dropped)

    def _saliency(self, vectors: Any, problems: list[ProblemGroup], n_epochs: int) -> Floats:
        """Estimate the rise in loss from zeroing each term's weights: weight² times the loss's curvature."""
        total = np.zeros(vectors.shape[1])
        for problem in problems:
            weights, _ = problem.solve(vectors, self.C, tol=0.02, max_epochs=n_epochs)
            curvature = 1 + 2 * self.C * transposed_product(vectors, (problem.duals > 0) * problem.costs, power=2)
            used = slice(len(problem.columns))
            total += ((weights[:, used] ** 2 * curvature[:, used]) ** _CLASS_NORM).sum(axis=1)
        return total
