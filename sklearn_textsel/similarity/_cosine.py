"""Cosines between documents, a row at a time, so the document-by-document matrix never exists."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel, unsigned
from ..utils import Floats, SparseArrays

Pairs = tuple[NDArray[np.int32], NDArray[np.int32], Floats]
_PAIRS_PER_BLOCK = 1 << 20


def _arrays(matrix: Any) -> SparseArrays:
    # Unsigned indices spare the inner loop Numba's test for negative ones.
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.data.astype(np.float64, copy=False), indices, matrix.indptr


@kernel
def _list_pairs(
    rows: SparseArrays, row: int, postings: SparseArrays, firsts: NDArray, floor: float, products: Floats, pairs: Pairs
) -> tuple[int, int]:
    n_pairs = 0
    while row < len(products) and n_pairs + len(products) <= len(pairs[0]):
        for cell in range(rows[2][row], rows[2][row + 1]):
            value, term = rows[0][cell], rows[1][cell]
            # Each term's postings start after this row, so a pair is met once.
            firsts[term] += 1
            for posting in range(unsigned(firsts[term]), unsigned(postings[2][term + 1])):
                products[postings[1][posting]] += value * postings[0][posting]
        for other in range(unsigned(row + 1), unsigned(len(products))):
            if products[other] > floor:
                pairs[0][n_pairs], pairs[1][n_pairs], pairs[2][n_pairs] = row, other, products[other]
                n_pairs += 1
            products[other] = 0.0
        row += 1
    return row, n_pairs


def similar_pairs(vectors: Any, floor: Callable[[], float]) -> Iterator[Pairs]:
    """Yield, in blocks, the pairs i < j of unit-length CSR rows whose cosine exceeds ``floor()``, and the cosines.

    The floor is asked anew for each block, so the caller can raise it as better pairs arrive.
    """
    rows, postings = _arrays(vectors), _arrays(vectors.tocsc())
    firsts, products = postings[2][:-1].copy(), np.zeros(vectors.shape[0])
    row, size = 0, _PAIRS_PER_BLOCK + len(products)
    while row < len(products):
        pairs = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
        row, n_pairs = _list_pairs(rows, row, postings, firsts, float(floor()), products, pairs)
        yield pairs[0][:n_pairs], pairs[1][:n_pairs], pairs[2][:n_pairs]
