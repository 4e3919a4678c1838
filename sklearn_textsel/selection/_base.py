"""What every selector shares: validation, `k`, the df bounds, ties and `transform`."""

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from typing_extensions import Self

from ..numerics import FLOAT_TYPES, check_matrix, column_map, take_columns
from ..targets import Labels, encode_labels, require_two_classes
from ..utils import (
    CSRMatrix,
    Floats,
    Indices,
    MatrixLike,
    Storable,
    Target,
    check_shape,
    count_or_share,
    unfitted_on_error,
)
from ._combine import round_robin
from ._floor import FLOOR_SHARE, automatic_floor
from ._input_check import warn_non_term_columns
from ._scores import SCORES, Score
from ._table import TermClassTable, check_table, count_table
from ._top_terms import top_terms

if TYPE_CHECKING:
    import pandas as pd

Mask = NDArray[np.bool_]


class _Bounds(NamedTuple):
    allowed: Mask
    floor: int
    k: int


class _SparseOutputMixin:
    """Sparse input stays sparse, whatever ``transform_output`` asks for.

    scikit-learn wraps the methods of its own mixins' subclasses to return DataFrames, so these stand outside them.
    """

    def transform(self: Any, X: MatrixLike) -> CSRMatrix | NDArray:
        """Keep the selected columns.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.

        Returns
        -------
        selected : {ndarray, CSR matrix} of shape (n_documents, n_kept)
            Sparse input stays sparse.
        """
        columns, n_kept = self._columns()
        if not sparse.issparse(X):
            return SelectorMixin.transform(self, X)
        selected, dtype = (
            take_columns(check_matrix(self, X, reset=False, counts=False), columns, n_kept),
            cast(Any, X).dtype,
        )
        return selected if dtype in FLOAT_TYPES else selected.astype(dtype)

    def fit_transform(
        self: Any, X: MatrixLike, y: Target | None = None, **fit_params: ArrayLike
    ) -> CSRMatrix | NDArray:
        """Fit, then keep the selected columns.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
        **fit_params : dict
            Passed to `fit`, such as `sample_weight`.

        Returns
        -------
        selected : {ndarray, CSR matrix} of shape (n_documents, n_kept)
            Sparse input stays sparse.
        """
        return self.fit(X, y, **fit_params).transform(X)


class BaseSelector(_SparseOutputMixin, SelectorMixin, BaseEstimator, Storable):
    """Keep the best terms by `scores_`, which a subclass sets in `_score`."""

    scores_: Floats
    _fitted_attributes = ("table_", "n_features_in_")
    # A stream has no scores until it has seen two classes.
    _optional_attributes: ClassVar[tuple[str, ...]] = ("classes_", "scores_", "floor_share_", "feature_names_in_")
    _cache_attributes = ("_selected",)
    # Whether the score depends only on which values are non-zero.
    _scores_presence: ClassVar[bool] = True

    def __init__(
        self,
        k: float | str = 2000,
        *,
        min_df: float | str = "auto",
        max_df: float | None = None,
        threshold: float | None = None,
    ) -> None:
        self.k = k
        self.min_df = min_df
        self.max_df = max_df
        self.threshold = threshold

    def _definition(self) -> Score:
        """Return the score that says whether labels and a floor are needed, and that ranks within a class."""
        return SCORES["chi_square"]

    def _score(self, X: Any, labels: Labels | None, sample_weight: Any) -> None:
        raise NotImplementedError

    @unfitted_on_error
    def fit(self, X: MatrixLike, y: Target | None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Score the terms of a non-negative matrix.

        `y` holds a label per document, or is a dense or sparse 0/1 matrix with a column per label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
        sample_weight : array-like of shape (n_documents,), default=None
            How much each document counts.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        X = check_matrix(self, X, reset=True)
        labels = encode_labels(y, X.shape[0]) if self._definition().needs_labels else None
        if self._scores_presence:
            warn_non_term_columns(self, X, labels)
        return self._fit_counted(count_table(X, labels, sample_weight), X, labels, sample_weight)

    def _fit_counted(self, table: TermClassTable, X: Any, labels: Labels | None, sample_weight: Any) -> Any:
        if self._definition().needs_labels:
            require_two_classes(len(table.classes), self)
        self.table_, self.classes_, self.n_features_in_ = table, table.classes, table.n_terms
        self.floor_share_ = FLOOR_SHARE
        self._checked_bounds(self.k)  # A bad parameter should not wait for a slow score.
        self._score(X, labels, sample_weight)
        self._selected: tuple | None = None
        self._columns()
        return self

    def _check_fitted_state(self) -> None:
        check_table(self.table_, self.n_features_in_)
        if hasattr(self, "scores_"):
            check_shape("scores_", self.scores_, (self.n_features_in_,))
            check_shape("classes_", self.classes_, self.table_.classes.shape, "")

    def _checked_bounds(self, k: Any) -> _Bounds:
        df, n_rows = self.table_.unweighted_df, self.table_.n_rows
        is_auto = isinstance(self.min_df, str) and self.min_df == "auto"
        floor = 1 if is_auto else max(1, int(np.ceil(count_or_share("min_df", self.min_df, n_rows, '"auto"'))))
        ceiling = n_rows if self.max_df is None else count_or_share("max_df", self.max_df, n_rows, "None")
        if ceiling < floor:
            raise ValueError(f"max_df={self.max_df} allows fewer documents than min_df={self.min_df!r} demands.")
        if not (self.threshold is None or (isinstance(self.threshold, Real) and not np.isnan(self.threshold))):
            raise ValueError(f"threshold must be a number or None, got {self.threshold!r}.")
        if isinstance(k, Real) and k == 0:
            raise ValueError("k must be above 0, or no term would be left.")
        n_kept = (
            len(df) if isinstance(k, str) and k == "all" else max(1, round(count_or_share("k", k, len(df), '"all"')))
        )
        allowed = (df >= floor) & (df <= ceiling)
        return _Bounds(allowed, floor, n_kept)

    def _has_floor(self) -> bool:
        is_auto = isinstance(self.min_df, str) and self.min_df == "auto"
        return is_auto and self.threshold is None and self._definition().favours_rare

    def _bounds(self, k: Any) -> _Bounds:
        bounds = self._checked_bounds(k)
        if not self._has_floor():
            return bounds
        terms = np.flatnonzero(bounds.allowed)
        floor = automatic_floor(self.table_, terms, self.scores_, bounds.k, self.floor_share_)
        return bounds._replace(floor=floor)

    def _best_of(self, eligible: Mask, n: int) -> NDArray[np.intp]:
        """Return the best `n` eligible terms, in order."""
        named = np.zeros(0, np.intp)
        if rankings := getattr(self, "class_rankings_", None):
            named = round_robin(rankings[0], rankings[1], eligible)[:n]
            eligible, n = eligible.copy(), n - len(named)
            eligible[named] = False
        if n <= 0:
            return named
        terms = np.flatnonzero(eligible)
        scores = self.scores_[terms]
        if n < len(terms):
            contenders = scores >= np.partition(scores, -n)[-n]
            terms, scores = terms[contenders], scores[contenders]
        return np.concatenate([named, terms[np.lexsort((-self.table_.df[terms], -scores))[:n]]])

    def _best(self, bounds: _Bounds, n: int) -> NDArray[np.intp]:
        """Return the best `n` allowed terms, in order. Those under the floor only fill what is left."""
        common = self.table_.unweighted_df >= bounds.floor
        best = self._best_of(bounds.allowed & common, n)
        if len(best) < n:
            best = np.concatenate([best, self._best_of(bounds.allowed & ~common, n - len(best))])
        return best

    def _kept(self, k: Any) -> NDArray[np.intp]:
        """Return the terms that this `k` keeps."""
        bounds = self._bounds(k)
        if self.threshold is not None:
            return np.flatnonzero(bounds.allowed & (self.scores_ >= self.threshold))
        return self._best(bounds, bounds.k)

    def _columns(self) -> tuple[NDArray[np.int32], int]:
        """Return the column map and how many it keeps. As in SelectKBest, a new `k` needs no new fit."""
        if not hasattr(self, "_selected"):
            check_is_fitted(self, "scores_", msg="This %(name)s is not fitted yet, or has seen only one class.")
            self._selected = None
        settings = repr((self.k, self.min_df, self.max_df, self.threshold))
        if self._selected is None or self._selected[0] != settings:
            kept = self._kept(self.k)
            self._selected = (settings, column_map(kept, self.n_features_in_), len(kept))
        return self._selected[1:]

    def _get_support_mask(self) -> Mask:
        return self._columns()[0] >= 0

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Name the kept terms, by `input_features` or else by the names in the table, if it has any.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The name of each input column.

        Returns
        -------
        names : ndarray of str
            The name of each output column.
        """
        check_is_fitted(self, "scores_")
        if input_features is None and self.table_.terms is not None:
            return self.table_.terms.take(self.get_support(indices=True)).strings
        return super().get_feature_names_out(input_features)

    @property
    def min_df_(self) -> int:
        """The floor or lower bound in force, in documents."""
        check_is_fitted(self, "scores_")
        return self._bounds(self.k).floor

    @property
    def ranking_(self) -> NDArray[np.intp]:
        """Each term's rank, from 1 for the best. Terms that can never be kept come last."""
        check_is_fitted(self, "scores_")
        bounds, n_terms, occurs = self._bounds(self.k), self.n_features_in_, self.table_.df > 0
        tiers = [
            self._best(bounds, n_terms),
            self._best_of(occurs & ~bounds.allowed, n_terms),
            np.flatnonzero(~occurs),
        ]
        ranking = np.empty(n_terms, np.intp)
        ranking[np.concatenate(tiers)] = np.arange(1, n_terms + 1)
        return ranking

    def top_terms(self, n: int = 10, feature_names: Iterable[str] | None = None) -> "pd.DataFrame":
        """List each class's best `n` kept terms, among those more common inside it than outside.

        Parameters
        ----------
        n : int, default=10
            The number of terms for each class.
        feature_names : sequence of str, default=None
            The names of the input's terms, or of only the kept ones, which is what
            ``pipeline[:-1].get_feature_names_out()`` gives.

        Returns
        -------
        terms : DataFrame
            ``class``, ``term``, ``score``, and the numbers of documents inside and outside the class, with and without
            the term: ``inside_with``, ``outside_with``, ``inside_without`` and ``outside_without``. A selector that
            uses no labels gives its best terms overall, with ``df``.
        """
        kept = np.flatnonzero(self.get_support())
        if feature_names is None:
            feature_names = self.table_.terms or getattr(self, "feature_names_in_", None)
        return top_terms(
            self.table_, kept, self.scores_, self._definition(), getattr(self, "alpha", 0.5), n, feature_names
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        try:
            tags.target_tags.required = self._definition().needs_labels
        except ValueError:  # A bad parameter is for fit to report.
            tags.target_tags.required = True
        return tags


def fit_counted(selector: BaseSelector, table: TermClassTable, X: Any, labels: Labels) -> BaseSelector:
    """Fit on a checked matrix whose table is already counted, so that one table can serve many selectors."""
    return selector._fit_counted(table, X, labels, None) if selector._definition().needs_labels else selector.fit(X)


def kept_terms(selector: BaseSelector, k: Any) -> Indices:
    """Return the columns that a fitted selector keeps at this `k`, best first."""
    return selector._kept(k)


def floor_at(selector: BaseSelector, k: Any) -> int | None:
    """Return the automatic floor that a fitted selector applies at this `k`, or None if it has none."""
    return selector._bounds(k).floor if selector._has_floor() else None
