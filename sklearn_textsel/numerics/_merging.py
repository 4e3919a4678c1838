"""Merge the columns that a linear model cannot tell apart. Most n-grams occur in one document only.

If k terms have the value x in one document and occur in no other, they get equal weights. One column with the value
x√k gives the same inner products between documents, and so the same model.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..utils import Ids
from ._jit import kernel, unsigned
from ._lanes import Lanes
from ._sparse import make_csr

# The rare terms of a document have only a few distinct values. Any past this many stay unmerged.
_MAX_VALUES = 16


@kernel
def _number_shared(indices: Ids, columns: Ids) -> int:
    """Number the columns that several documents hold. The others, which start as zeros, get -1."""
    for column in indices:
        columns[unsigned(column)] += 1
    n_shared = 0
    for column in range(len(columns)):
        is_shared = columns[column] > 1
        columns[column] = n_shared if is_shared else -1
        n_shared += is_shared
    return n_shared


@kernel
def _merge(
    data: NDArray,
    indices: Ids,
    indptr: NDArray,
    n_shared: int,
    columns: Ids,
    sizes: Ids,
    values: NDArray,
    out: NDArray,
    out_indices: Ids,
    out_ends: NDArray,
) -> int:
    """Write the merged rows, and the merged column of each rare term. Returns the number of merged columns."""
    n_cells = n_merged = 0
    for row in range(len(out_ends)):
        first = n_merged
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            term, value = unsigned(indices[cell]), data[cell]
            if columns[term] >= 0:
                out[unsigned(n_cells)], out_indices[unsigned(n_cells)] = value, columns[term]
                n_cells += 1
                continue
            place = first
            while place < n_merged and values[place] != value:
                place = place + 1 if place - first < _MAX_VALUES else n_merged
            n_merged += place == n_merged
            columns[term], values[place] = n_shared + place, value
            sizes[place] += 1
        for place in range(first, n_merged):
            out[n_cells], out_indices[n_cells] = values[place] * np.sqrt(np.float32(sizes[place])), n_shared + place
            n_cells += 1
        out_ends[row] = n_cells
    return n_merged


class MergedColumns:
    """A float32 CSR matrix `X` in fewer columns. Its last ``len(sizes)`` columns each stand for that many terms."""

    def __init__(self, X: Any) -> None:
        self._columns = np.zeros(X.shape[1], np.int32)
        n_shared = _number_shared(X.indices[: X.nnz], self._columns)
        sizes, values = np.zeros(X.shape[1] - n_shared + 1, np.int32), np.empty(X.shape[1] - n_shared, np.float32)
        data, indices, indptr = np.empty(X.nnz, np.float32), np.empty(X.nnz, np.int32), np.zeros_like(X.indptr)
        n_merged = _merge(
            X.data, X.indices, X.indptr, n_shared, self._columns, sizes, values, data, indices, indptr[1:]
        )
        # The terms of no document share one more column.
        is_absent = self._columns < 0
        self._columns[is_absent], sizes[n_merged] = n_shared + n_merged, np.count_nonzero(is_absent)
        self.sizes = sizes[: n_merged + bool(sizes[n_merged])].astype(np.float32)
        self._shares = np.append(np.ones(n_shared, np.float32), self.sizes**-0.5)
        self.X = make_csr(data[: indptr[-1]], indices[: indptr[-1]], indptr, len(self._shares))

    def project(self, X: Any) -> Any:
        """Return other documents in the merged columns, which a row may then hold more than once."""
        indices = self._columns.take(X.indices)
        return make_csr(X.data * self._shares.take(indices), indices, X.indptr, len(self._shares))

    def expand(self, weights: Lanes) -> Lanes:
        """Turn a row of weights for each merged column into a row for each term. `weights` is overwritten."""
        first = len(weights) - len(self.sizes)
        weights[first:] *= self._shares[first:, np.newaxis]
        return weights.take(self._columns, axis=0)
