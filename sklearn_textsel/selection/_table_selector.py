"""Selectors whose score is a function of the table alone, and which can therefore learn from a stream."""

from collections.abc import Hashable, Iterable
from typing import Any

from numpy.typing import ArrayLike
from scipy.special import chdtrc
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from typing_extensions import Self

from ..numerics import check_matrix
from ..targets import Labels, encode_labels
from ..utils import Floats, MatrixLike, Target, check_indices, check_offsets, unchanged_on_error, unfitted_on_error
from ._base import BaseSelector
from ._combine import dense_scores
from ._input_check import warn_non_term_columns
from ._scores import SCORES, Score
from ._table import TermClassTable, add_batch, check_table


class TableSelector(BaseSelector):
    """Keep the best terms by the score named `_method`."""

    _method: str
    _optional_attributes = (*BaseSelector._optional_attributes, "class_rankings_", "declared_classes_")
    # For the subclasses whose scores have no use for these parameters.
    combine = "max"
    alpha = 0.5

    def _definition(self) -> Score:
        return SCORES[self._method]

    def _score(self, X: Any, labels: Labels | None, sample_weight: Any) -> None:
        self.scores_, self.class_rankings_ = self._definition().of(self.table_, self.combine, self.alpha)

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        if rankings := getattr(self, "class_rankings_", None):
            offsets, terms = rankings
            check_indices("class_rankings_", terms, self.n_features_in_)
            check_offsets("The offsets of class_rankings_", offsets, len(terms), len(self.table_.classes))

    def _needs_only_the_table(self) -> bool:
        return True

    @available_if(lambda self: self._needs_only_the_table())
    @unfitted_on_error
    def fit_table(self, table: TermClassTable) -> Self:
        """Fit on counts that are already made, such as the sum of the tables of many batches.

        Parameters
        ----------
        table : TermClassTable
            The counts.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_table(table)
        return self._fit_counted(table, None, None, None)

    @available_if(lambda self: self._needs_only_the_table())
    @unchanged_on_error
    def partial_fit(
        self,
        X: MatrixLike,
        y: Target | None = None,
        classes: Iterable[Hashable] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch with the same columns. The result equals `fit` on all the batches so far.

        A batch may hold a single class. If `classes` is given, now or earlier, any other label is an error.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
        classes : array-like, default=None
            All the classes. If they are given, now or earlier, any other label is an error.
        sample_weight : array-like of shape (n_documents,), default=None
            How much each document counts.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        seen = getattr(self, "table_", None)
        X = check_matrix(self, X, reset=seen is None)
        labels = encode_labels(y, X.shape[0]) if self._definition().needs_labels else None
        warn_non_term_columns(self, X, labels)
        self.declared_classes_: Any = getattr(self, "declared_classes_", None) if classes is None else list(classes)
        self.table_ = add_batch(seen, X, labels, self.declared_classes_, sample_weight)
        if labels is not None and len(self.table_.classes) < 2:
            return self
        return self._fit_counted(self.table_, None, None, None)

    @property
    def class_scores_(self) -> Floats:
        """Each class's score against the rest: a dense array of shape (n_classes, n_terms), made on demand."""
        check_is_fitted(self, "scores_")
        score = self._definition()
        if score.formula is None:
            raise AttributeError("This score has no value per class, so there is no class_scores_.")
        return dense_scores(self.table_, score.per_class, self.alpha)

    @property
    def pvalues_(self) -> Floats:
        """For χ² and G, the p-value of each term in its best class, not corrected for the number of tests."""
        check_is_fitted(self, "scores_")
        score = self._definition()
        if score not in (SCORES["chi_square"], SCORES["g_test"]):
            raise AttributeError("Only the scores chi_square and g_test have pvalues_.")
        return chdtrc(1, score.of(self.table_)[0])


class CombiningSelector(TableSelector):
    """A table selector with the parameter `combine`."""

    def __init__(
        self,
        k: float | str = 2000,
        *,
        min_df: float | str = "auto",
        max_df: float | None = None,
        threshold: float | None = None,
        combine: str = "max",
    ) -> None:
        super().__init__(k, min_df=min_df, max_df=max_df, threshold=threshold)
        self.combine = combine


class SmoothedSelector(CombiningSelector):
    """A table selector with the parameters `combine` and `alpha`."""

    def __init__(
        self,
        k: float | str = 2000,
        *,
        min_df: float | str = "auto",
        max_df: float | None = None,
        threshold: float | None = None,
        combine: str = "max",
        alpha: float = 0.5,
    ) -> None:
        super().__init__(k, min_df=min_df, max_df=max_df, threshold=threshold, combine=combine)
        self.alpha = alpha
