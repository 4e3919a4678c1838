"""The sparse matrices that our steps take and give."""

import copy
import sys
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.utils.validation import check_non_negative, validate_data

from ..utils import Floats, check_sparse_structure
from ._jit import kernel, unsigned

FLOAT_TYPES = (np.float64, np.float32)


def make_csr(data: NDArray, indices: NDArray, indptr: NDArray, n_columns: int) -> Any:
    """Make a CSR matrix of the type that scikit-learn is set to give, with the int32 indices it needs."""
    if indptr[-1] >= 2**31:
        raise ValueError(
            f"The matrix would hold {indptr[-1]:,} values, past scikit-learn's limit of 2**31. "
            "Transform fewer documents at a time."
        )
    kind = sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix
    return _csr(kind, data, indices.astype(np.int32, copy=False), indptr.astype(np.int32, copy=False), n_columns)


def _csr(kind: type, data: NDArray, indices: NDArray, indptr: NDArray, n_columns: int) -> Any:
    if len(indptr) != 2 or len(data) != indptr[1]:
        return kind((data, indices, indptr), shape=(len(indptr) - 1, n_columns))
    # For one document, SciPy's constructor takes longer than the work that filled the arrays.
    row = copy.copy(_empty_row(kind, n_columns))
    row.data, row.indices, row.indptr = data, indices, indptr
    return row


@lru_cache(16)
def _empty_row(kind: type, n_columns: int) -> Any:
    return kind((1, n_columns))


def as_csr(X: Any) -> Any:
    """Return a sparse or dense matrix as CSR in which no cell is stored twice. `X` is not changed."""
    if not sparse.issparse(X):
        return sparse.csr_matrix(X)
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


@kernel
def _is_valid(data: NDArray, indices: NDArray, indptr: NDArray, n_columns: int, lowest: float) -> bool:
    """Say whether every index is in range, and every value is finite and at least `lowest`."""
    n_values, n_faults = indptr[-1], 0
    later = indptr[1:]
    for row in range(len(later)):
        n_faults += later[row] < indptr[row]
    if n_faults or indptr[0] != 0 or n_values > len(data) or n_values > len(indices):
        return False
    for cell in range(n_values):
        value, column = data[cell], indices[cell]
        n_faults += not ((value >= lowest) & (value < np.inf) & (column >= 0) & (column < n_columns))
    return n_faults == 0


def check_matrix(estimator: Any, X: Any, *, reset: bool, counts: bool = True) -> Any:
    """Validate `X` for an estimator and return it as CSR floats. `counts` must not be negative."""
    is_plain = sparse.issparse(X) and X.format == "csr" and X.ndim == 2 and X.dtype in FLOAT_TYPES
    # On a small matrix, scikit-learn's validation takes longer than all the work, so it only explains faults.
    if (
        is_plain
        and (min(X.shape) > 0 if reset else X.shape[1] == estimator.n_features_in_)
        and len(X.indptr) == X.shape[0] + 1
        and _is_valid(X.data, X.indices, X.indptr, X.shape[1], 0.0 if counts else -sys.float_info.max)
    ):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        return as_csr(X)
    check_sparse_structure(X)
    X = validate_data(estimator, X, accept_sparse="csr", dtype=FLOAT_TYPES, reset=reset)
    if counts:
        check_non_negative(X, type(estimator).__name__)
    return as_csr(X)


@kernel
def _keep_cells(
    data: NDArray,
    indices: NDArray,
    indptr: NDArray,
    columns: NDArray,
    kept: NDArray,
    places: NDArray,
    ends: NDArray,
) -> None:
    size = 0
    for row in range(len(ends)):
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            column = columns[unsigned(indices[cell])]
            kept[unsigned(size)], places[unsigned(size)] = data[cell], column
            size += column >= 0
        ends[row] = size


def column_map(kept: NDArray[np.integer], n_columns: int) -> NDArray[np.int32]:
    """Return each column's place among the `kept` ones, which stay in their order, or -1."""
    columns = np.full(n_columns, -1, np.int32)
    columns[np.sort(kept)] = np.arange(len(kept), dtype=np.int32)
    return columns


def take_columns(X: Any, columns: NDArray[np.int32], n_kept: int) -> Any:
    """Apply a :func:`column_map` to a CSR matrix, in time that does not depend on its width."""
    if len(columns) != X.shape[1]:
        raise ValueError(f"X has {X.shape[1]} columns, but the selection was made among {len(columns)}.")
    data, indices = np.empty(X.nnz + 1, X.dtype), np.empty(X.nnz + 1, np.int32)
    indptr = np.zeros(X.shape[0] + 1, np.int32 if X.nnz < 2**31 else np.int64)
    _keep_cells(X.data, X.indices, X.indptr, columns, data, indices, indptr[1:])
    data.resize(indptr[-1], refcheck=False)
    indices.resize(indptr[-1], refcheck=False)
    return _csr(type(X), data, indices, indptr, n_kept)


@kernel
def _sum_rows(data: NDArray, indptr: NDArray, squared: bool, sums: Floats) -> None:
    for row in range(len(sums)):
        total = 0.0
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            total += data[cell] * data[cell] if squared else data[cell]
        sums[row] = total


def row_sums(X: Any, squared: bool = False) -> Floats:
    """Sum the values in each row of a checked CSR matrix, or their squares."""
    sums = np.empty(X.shape[0])
    _sum_rows(X.data, X.indptr, squared, sums)
    return sums
