"""Count occurrences into document frequencies and into a sparse matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel, make_csr
from ..text import batch_bounds
from ..utils import Ids, Positions
from ._ngrams import Occurrences

# Occurrences sorted in one call: few enough to stay in the processor's cache.
_BATCH = 1 << 13


@kernel
def _count_documents(ids: Ids, bounds: Positions, seen: Ids) -> None:
    for document in range(bounds.shape[1] - 1):
        for kind in range(len(bounds)):
            for position in range(bounds[kind, document], bounds[kind, document + 1]):
                term = ids[position]
                seen[term, 0] += seen[term, 1] != document + 1
                seen[term, 1] = document + 1


def document_frequencies(found: Occurrences) -> Ids:
    """Count the documents that hold each of ``found.names``."""
    # Beside each count is the last document that added to it, which saves clearing a set per document.
    seen = np.zeros((len(found.names), 2), np.int32)
    _count_documents(found.ids, found.bounds, seen)
    return seen[:, 0]


@kernel
def _list_cells(ids: Ids, bounds: Positions, first: int, stop: int, columns: Ids, cells: Positions) -> int:
    n_cells = 0
    for document in range(first, stop):
        for kind in range(len(bounds)):
            for position in range(bounds[kind, document], bounds[kind, document + 1]):
                column = columns[ids[position]]
                cells[n_cells] = document << 32 | column
                n_cells += column >= 0
    return n_cells


@kernel
def _tally(cells: Positions, n_stored: int, data: NDArray[np.float64], indices: Ids, row_sizes: Ids) -> int:
    previous, count = -1, 0
    for cell in cells:
        is_new = cell != previous
        n_stored += is_new
        row_sizes[cell >> 32] += is_new
        count = 1 if is_new else count + 1
        data[n_stored - 1], indices[n_stored - 1] = count, cell & 0xFFFFFFFF
        previous = cell
    return n_stored


def count_matrix(found: Occurrences, columns: Ids, n_columns: int) -> Any:
    """Count into CSR with sorted indices. `columns` gives each name's column, or -1 to ignore it."""
    # Room for every occurrence. Pages that are never written take no memory.
    data, indices = np.empty(len(found.ids)), np.empty(len(found.ids), np.int32)
    row_sizes = np.zeros(found.bounds.shape[1], np.int32)
    totals, n_stored = found.bounds.sum(axis=0), 0
    for first, stop in batch_bounds(totals, _BATCH):
        cells = np.empty(totals[stop] - totals[first], np.int64)
        cells = cells[: _list_cells(found.ids, found.bounds, first, stop, columns, cells)]
        cells.sort()
        n_stored = _tally(cells, n_stored, data, indices, row_sizes[1:])
    data.resize(n_stored, refcheck=False)
    indices.resize(n_stored, refcheck=False)
    matrix = make_csr(data, indices, row_sizes.cumsum(), n_columns)
    matrix.has_canonical_format = True
    return matrix
