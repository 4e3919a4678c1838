"""Rows of any container that users pass: a list, an array, a sparse matrix, a pandas object or `Tokens`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def take_documents(X: Any, rows: NDArray[np.intp]) -> Any:
    """Return rows of a list, array, sparse matrix, pandas object or `Tokens`, in the same kind of container."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if hasattr(X, "shape"):
        return X[rows]
    # NumPy gathers faster, once it has the items.
    return np.fromiter(X, object, len(X))[rows].tolist() if len(rows) > len(X) else [X[row] for row in rows.tolist()]


def n_documents_in(X: Any) -> int:
    """Count the rows of any of those containers."""
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)
