"""What every weighter shares: a weight is (a function of the count) x (the term's weight), then scaled."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from typing_extensions import Self

from ..numerics import check_matrix, kernel, make_csr, unsigned
from ..selection import TermClassTable, add_batch, check_table
from ..targets import encode_labels, require_two_classes
from ..utils import (
    CSRMatrix,
    Floats,
    MatrixLike,
    PlainOutputMixin,
    Storable,
    Target,
    check_shape,
    check_weights,
    option_index,
    unchanged_on_error,
    unfitted_on_error,
)

TF_PARTS = ("raw", "relative", "log", "binary")
_RAW, _RELATIVE, _LOG, _BINARY, SATURATING = range(5)
_NORMS = (None, "l1", "l2")
# Nearly every count is a small whole number, and a look-up is several times as fast as a logarithm.
_LOG_TF = np.concatenate([[0], 1 + np.log(np.arange(1, 256))])


@kernel
def weigh_cells(
    counts: NDArray,
    indices: NDArray,
    indptr: NDArray,
    term_weights: Floats,
    tf: int,
    saturation: tuple[float, float, float],
    norm: int,
    out: NDArray,
) -> None:
    """Write the weights of a CSR matrix's counts to `out`."""
    if tf == _LOG:
        for cell in range(len(out)):
            whole = np.uint8(np.int32(counts[cell]))
            out[cell] = _LOG_TF[whole] if whole == counts[cell] else 1 + np.log(counts[cell])
    else:
        for cell in range(len(out)):
            out[cell] = counts[cell] > 0 if tf == _BINARY else counts[cell]
    for row in range(len(indptr) - 1):
        start, end = unsigned(indptr[row]), unsigned(indptr[row + 1])
        length = total = 0.0
        if tf == _RELATIVE or tf == SATURATING:
            for cell in range(start, end):
                length += out[cell]
            for cell in range(start, end):
                if out[cell] and tf == _RELATIVE:
                    out[cell] /= length
                elif out[cell]:
                    out[cell] *= saturation[0] / (out[cell] + saturation[1] + saturation[2] * length)
        for cell in range(start, end):
            value = out[cell] * term_weights[unsigned(indices[cell])]
            out[cell] = value
            total += abs(value) if norm == 1 else value * value
        if norm and total:
            factor = 1 / (total if norm == 1 else np.sqrt(total))
            for cell in range(start, end):
                out[cell] *= factor


class BaseWeighter(OneToOneFeatureMixin, PlainOutputMixin, BaseEstimator, Storable):
    """Weight counts by `term_weights_`, which a subclass works out from the table."""

    norm: str | None
    tf: str
    _supervised = False
    _fitted_attributes: ClassVar[tuple[str, ...]] = ("table_", "n_features_in_")
    # A supervised stream has no weights until it has seen two classes.
    _optional_attributes = ("term_weights_", "feature_names_in_")

    def _term_weights(self, table: TermClassTable) -> Floats:
        raise NotImplementedError

    def _tf_part(self) -> tuple[int, tuple[float, float, float]]:
        """Return the kind of tf and, for a saturating one, the p, q, r of ``p * tf / (tf + q + r * length)``."""
        return option_index("tf", self.tf, TF_PARTS), (0.0, 0.0, 0.0)

    def _add(self, X: Any, y: Any, classes: Any, sample_weight: Any, reset: bool) -> Any:
        """Count a batch, and give it as checked CSR."""
        X = check_matrix(self, X, reset=reset)
        labels = encode_labels(y, X.shape[0]) if self._supervised else None
        self.table_: TermClassTable = add_batch(None if reset else self.table_, X, labels, classes, sample_weight)
        self._add_lengths(X, check_weights(sample_weight, X.shape[0]), reset)
        if not self._supervised or len(self.table_.classes) > 1:
            self.term_weights_ = self._term_weights(self.table_)
            self._tf_part()
        option_index("norm", self.norm, _NORMS)
        return X

    def _add_lengths(self, X: Any, weights: Floats, reset: bool) -> None:
        """Learn what the table does not hold."""

    def _check_fitted_state(self) -> None:
        check_table(self.table_, self.n_features_in_)
        if hasattr(self, "term_weights_"):
            check_shape("term_weights_", self.term_weights_, (self.n_features_in_,))

    @unfitted_on_error
    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Any:
        X = self._add(X, y, None, sample_weight, reset=True)
        if self._supervised:
            require_two_classes(len(self.table_.classes), self)
        return X

    def fit(self, X: MatrixLike, y: Target | None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn each term's weight from a non-negative matrix.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            The labels. Only :class:`SupervisedWeighter` uses them.
        sample_weight : array-like of shape (n_documents,), default=None
            How much each document counts.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit(X, y, sample_weight)
        return self

    def fit_transform(
        self, X: MatrixLike, y: Target | None = None, sample_weight: ArrayLike | None = None
    ) -> CSRMatrix:
        """Learn each term's weight, and return the weighted documents.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            The labels. Only :class:`SupervisedWeighter` uses them.
        sample_weight : array-like of shape (n_documents,), default=None
            How much each document counts.

        Returns
        -------
        weights : CSR matrix of shape (n_documents, n_terms)
            The weighted documents.
        """
        return self._apply(self._fit(X, y, sample_weight))

    @unchanged_on_error
    def partial_fit(
        self,
        X: MatrixLike,
        y: Target | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch with the same columns. The result equals `fit` on all the batches so far.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            The labels. Only :class:`SupervisedWeighter` uses them.
        classes : array-like, default=None
            All the classes. If they are given, now or earlier, any other label is an error.
        sample_weight : array-like of shape (n_documents,), default=None
            How much each document counts.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._add(X, y, classes, sample_weight, reset=not hasattr(self, "table_"))
        return self

    def transform(self, X: MatrixLike) -> CSRMatrix:
        """Return the weights as a new CSR matrix. float32 stays float32.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.

        Returns
        -------
        weights : CSR matrix of shape (n_documents, n_terms)
            The weighted documents.
        """
        if not hasattr(self, "term_weights_"):
            check_is_fitted(self, "term_weights_")
        return self._apply(check_matrix(self, X, reset=False))

    def _apply(self, X: Any) -> Any:
        if self.term_weights_.shape != X.shape[1:]:
            raise ValueError(f"X has {X.shape[1]} columns, but term_weights_ has shape {self.term_weights_.shape}.")
        out = np.empty(X.nnz, X.dtype)
        weigh_cells(X.data, X.indices, X.indptr, *kernel_arguments(self), out)
        weighted = make_csr(out, X.indices[: X.nnz].copy(), X.indptr.copy(), X.shape[1])
        weighted.has_canonical_format = True
        return weighted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.target_tags.required = self._supervised
        return tags


def kernel_arguments(weighter: BaseWeighter) -> tuple[Floats, int, tuple[float, float, float], int]:
    """Return a fitted weighter's state as :func:`weigh_cells` takes it."""
    return weighter.term_weights_, *weighter._tf_part(), option_index("norm", weighter.norm, _NORMS)
