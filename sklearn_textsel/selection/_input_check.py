"""Detect input columns that are measurements, which a score of term presence cannot rank."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..targets import Labels
from ..utils import Floats, Indices

_MIN_ROW_COUNT = 20
# A column depends on a class if their squared correlation reaches this, and its chi-square statistic reaches this.
_MIN_SQUARED_CORRELATION, _MIN_CHI_SQUARE = 0.05, 20
# The count of a term that every document contains has at least this correlation with the number of distinct terms.
_MIN_LENGTH_CORRELATION = 0.3
_MAX_LISTED_COLUMNS = 10


def warn_non_term_columns(selector: Any, X: Any, labels: Labels | None) -> None:
    """Warn if the CSR matrix `X` has columns that are never zero, and whose values cannot be those of a term."""
    if X.shape[0] < _MIN_ROW_COUNT or not len(columns := _find_nonzero_columns(X)):
        return
    if not len(columns := _find_measurement_columns(X, columns, labels)):
        return
    names = getattr(selector, "feature_names_in_", np.arange(X.shape[1]))[columns[:_MAX_LISTED_COLUMNS]].tolist()
    message = (
        f"{type(selector).__name__} scores a column only by the rows in which it is non-zero. The columns {names} of X "
        "are never zero and do not look like term counts, so their values are ignored. Put the selector inside the "
        "text branch of a ColumnTransformer, or use SelectKBest for numeric columns."
    )
    warnings.warn(message, stacklevel=4)


def _find_nonzero_columns(X: Any) -> Indices:
    """Return the columns that are non-zero in every row. For term counts, a few rows usually exclude them all."""
    columns = X.indices[: X.indptr[1]]
    for row in np.linspace(0, X.shape[0] - 1, _MIN_ROW_COUNT, dtype=np.intp):
        columns = np.intersect1d(columns, X.indices[X.indptr[row] : X.indptr[row + 1]])
    return columns[np.asarray((X[:, columns] > 0).sum(axis=0)).ravel() == X.shape[0]] if len(columns) else columns


def _find_measurement_columns(X: Any, columns: Indices, labels: Labels | None) -> Indices:
    values = X[:, columns].toarray().astype(np.float64)
    is_varying = np.ptp(values, axis=0) > 0
    if len(columns) == X.shape[1] and (values != np.rint(values)).any():
        return columns[is_varying]
    if labels is None:
        return columns[:0]
    # A normalized term weight is at most 1, and does not grow with the document's length.
    is_candidate = is_varying & (values.max(axis=0) > 1)
    z_scores, row_count = _compute_z_scores(values), X.shape[0]
    # A header word repeats only in very long documents, and a frequent character's counts have outliers.
    # The linear scale detects the first, and the logarithmic scale the second.
    lengths = np.diff(X.indptr)
    products = (
        _compute_z_scores(lengths) @ z_scores,
        _compute_z_scores(np.log(lengths)) @ _compute_z_scores(np.log(values)),
    )
    length_correlations = np.maximum(*products) / row_count
    class_variances = np.maximum(labels.sizes.astype(np.float64) * (row_count - labels.sizes), 1)
    squared_correlations = ((labels.indicator.T @ z_scores) ** 2 / class_variances[:, np.newaxis]).max(axis=0)
    depends_on_class = squared_correlations >= max(_MIN_SQUARED_CORRELATION, _MIN_CHI_SQUARE / row_count)
    return columns[is_candidate & depends_on_class & (length_correlations < _MIN_LENGTH_CORRELATION)]


def _compute_z_scores(values: NDArray) -> Floats:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)
