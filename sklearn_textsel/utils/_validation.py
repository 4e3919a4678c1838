"""Checks on parameters, sample weights and arrays."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array


def option_index(name: str, value: Any, options: tuple) -> int:
    """Return the position of a parameter's value among its options."""
    if not (value is None or isinstance(value, str)) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")
    return options.index(value)


def count_or_share(name: str, value: Any, total: int, alternative: str | None = None) -> float:
    """Read a parameter that is a whole number, or a share of `total`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0:
        return int(value)
    if isinstance(value, float | np.floating) and 0 <= value <= 1:
        # Without the rounding, 0.07 of 100 would be a little over 7.
        return round(float(value) * total, 9)
    also = f", or {alternative}" if alternative else ""
    raise ValueError(f"{name} must be a whole number or a share up to 1.0{also}, got {value!r}.")


def check_weights(sample_weight: Any, n_documents: int) -> NDArray[np.float64]:
    """Return one non-negative weight per document, all ones by default."""
    if sample_weight is None:
        return np.ones(n_documents)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_documents, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight")
    if weights.shape != (n_documents,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_documents} documents.")
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative in row {weights.argmin()}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every document. At least one weight must be non-zero.")
    return weights


def check_shape(name: str, array: Any, shape: tuple[int | None, ...], kinds: str = "f") -> None:
    """Require an array of this shape, where None is any length, with one of these dtype kinds."""
    if not (isinstance(array, np.ndarray) or sparse.issparse(array)):
        raise ValueError(f"{name} must be an array, got {type(array).__name__}.")
    fits = array.ndim == len(shape) and all(size in (None, own) for size, own in zip(shape, array.shape, strict=True))
    if not fits or (kinds and array.dtype.kind not in kinds):
        raise ValueError(f"{name} has shape {array.shape} and type {array.dtype}, which do not fit the other arrays.")


def check_indices(name: str, indices: Any, size: int) -> None:
    """Require a flat array of integers that are all from 0 to ``size - 1``."""
    check_shape(name, indices, (None,), "i")
    # Seen as unsigned, a negative index is too large, so one pass finds both faults.
    if len(indices) and indices.view(f"u{indices.itemsize}").max() >= size:
        raise ValueError(f"{name} holds an index outside the range from 0 to {size - 1}.")


def check_offsets(name: str, offsets: Any, n_values: int, n_rows: int | None = None) -> None:
    """Require offsets that start at 0, never fall, and end at `n_values`."""
    check_shape(name, offsets, (None if n_rows is None else n_rows + 1,), "i")
    if not len(offsets) or offsets[0] != 0 or offsets[-1] != n_values or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"{name} must start at 0, never fall, and end at the number of values, {n_values}.")


def check_sparse_structure(X: Any) -> None:
    """Refuse a CSR or CSC matrix whose indices point outside it. SciPy does not check this when it makes one."""
    if sparse.issparse(X) and X.format in ("csr", "csc") and X.ndim == 2:
        n_major, n_minor = X.shape if X.format == "csr" else X.shape[::-1]
        n_values = min(int(X.indptr[-1]), len(X.indices), len(X.data))
        check_offsets("The sparse matrix's indptr", X.indptr, n_values, n_major)
        check_indices("The sparse matrix", X.indices[:n_values], n_minor)
