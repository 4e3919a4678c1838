"""How much of a text a model knows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..numerics import check_matrix, column_map, formula, row_sums, take_columns
from ..utils import Floats, PlainOutputMixin, Storable, check_shape, unfitted_on_error

# Every text is taken to hold this many more unknown terms, so that a very short one never counts as fully known.
_ASSUMED_UNKNOWN = 8


@formula
def coverage(n_known: Any, n_terms: Any) -> Any:
    """Return the share of each text's term occurrences that are known."""
    return n_known / (n_terms + _ASSUMED_UNKNOWN)


def fit_weighter(weighter: Any, counts: Any, term_factors: NDArray | None, weights: Floats | None) -> Any:
    """Return a fitted copy of `weighter` whose term weights are multiplied by `term_factors`."""
    fitted = clone(weighter).fit(counts, sample_weight=weights)
    if term_factors is not None:
        fitted.term_weights_ = fitted.term_weights_ * term_factors
    return fitted


class CoverageWeighter(PlainOutputMixin, BaseEstimator, Storable):
    """Weight the counts of a ``TermCounter(count_unknown=True)``, and give each row its coverage as its length.

    The coverage is the share of the text's term occurrences that are known. The last column, which counts the
    unknown ones, is left out of the result.

    Parameters
    ----------
    weighter : TfidfWeighter or BM25Weighter
    term_factors : ndarray of shape (n_terms,), default=None
        A factor for each term's weight.

    Attributes
    ----------
    weighter_ : the fitted weighter
    """

    _fitted_attributes = ("weighter_", "n_features_in_")
    _optional_attributes = ("feature_names_in_",)
    _cache_attributes = ("_known_columns",)
    n_features_in_: int

    def __init__(self, weighter: Any, term_factors: NDArray | None = None) -> None:
        self.weighter = weighter
        self.term_factors = term_factors

    @unfitted_on_error
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "CoverageWeighter":
        """Learn the weights of the known terms."""
        known = self._known(check_matrix(self, X, reset=True))
        self.weighter_ = fit_weighter(self.weighter, known, self.term_factors, sample_weight)
        return self

    def transform(self, X: Any) -> Any:
        """Return the weights of the known terms as a CSR matrix."""
        if not hasattr(self, "weighter_"):
            check_is_fitted(self, "weighter_")
        X = check_matrix(self, X, reset=False)
        known = self._known(X)
        weighted = self.weighter_.transform(known)
        weighted.data *= coverage(row_sums(known), row_sums(X)).repeat(weighted.indptr[1:] - weighted.indptr[:-1])
        return weighted

    def _known(self, X: Any) -> Any:
        if not hasattr(self, "_known_columns"):
            self._known_columns = column_map(np.arange(X.shape[1] - 1), X.shape[1])
        known = take_columns(X, self._known_columns, X.shape[1] - 1)
        known.has_canonical_format = True
        return known

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the known terms."""
        check_is_fitted(self, "weighter_")
        return self.weighter_.get_feature_names_out(None if input_features is None else input_features[:-1])

    def _check_fitted_state(self) -> None:
        if self.weighter_.n_features_in_ != self.n_features_in_ - 1:
            raise ValueError("weighter_ must have one column for each known term.")
        if self.term_factors is not None:
            check_shape("term_factors", self.term_factors, (self.n_features_in_ - 1,))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
