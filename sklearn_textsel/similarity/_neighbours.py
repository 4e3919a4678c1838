"""The nearest documents by cosine, for sixteen queries at a time.

Queries share their common terms, which have the longest postings, so one pass over those serves them all.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics import LANES, Lanes, add_product, any_greater, kernel, lanes, unsigned
from ..utils import Floats, SparseArrays


@kernel
def _add_products(
    queries: SparseArrays,
    first: int,
    postings: SparseArrays,
    slots: NDArray,
    terms: NDArray,
    values: Lanes,
    products: Lanes,
) -> None:
    """Add each document's dot products with a block of queries. Leaves `slots` and `values` as it found them."""
    n_slots = 1  # The first row of `values` holds ones.
    for query in range(first, min(first + LANES, len(queries[2]) - 1)):
        for cell in range(queries[2][query], queries[2][query + 1]):
            term = queries[1][cell]
            if slots[term] == 0:
                slots[term], terms[n_slots] = n_slots, term
                n_slots += 1
            values[slots[term], query - first] = queries[0][cell]
    for slot in range(1, n_slots):
        for posting in range(unsigned(postings[2][terms[slot]]), unsigned(postings[2][terms[slot] + 1])):
            add_product(products, postings[1][posting], values, slot, values, 0, postings[0][posting])
        slots[terms[slot]] = 0
        for lane in range(LANES):
            values[slot, lane] = 0


@kernel
def _keep_best(products: Lanes, bars: Lanes, nearest: NDArray, best: Floats) -> None:
    """Keep each query's highest products in order, and clear `products`."""
    last = nearest.shape[1] - 1
    for document in range(len(products)):
        if any_greater(products, document, bars, 0):
            for lane in range(len(nearest)):
                product, place = products[document, lane], last
                if product > bars[0, lane]:
                    while place and best[lane, place - 1] < product:
                        nearest[lane, place], best[lane, place] = nearest[lane, place - 1], best[lane, place - 1]
                        place -= 1
                    nearest[lane, place], best[lane, place] = document, product
                    bars[0, lane] = best[lane, last]
        for lane in range(LANES):
            products[document, lane] = 0


@kernel
def _rescore(queries: SparseArrays, documents: SparseArrays, spread: Floats, nearest: NDArray, cosines: Floats) -> None:
    """Replace the float32 products by cosines in full precision."""
    for query in range(len(nearest)):
        start, end, length = queries[2][query], queries[2][query + 1], 0.0
        for cell in range(start, end):
            spread[queries[1][cell]] = queries[0][cell]
            length += spread[queries[1][cell]] ** 2
        for place in range(nearest.shape[1]):
            if cosines[query, place]:
                document, total = nearest[query, place], 0.0
                for cell in range(unsigned(documents[2][document]), unsigned(documents[2][document + 1])):
                    total += documents[0][cell] * spread[unsigned(documents[1][cell])]
                cosines[query, place] = max(total, 0) / np.sqrt(length)
        for cell in range(start, end):
            spread[queries[1][cell]] = 0


def nearest_documents(queries: Any, documents: Any, postings: Any, k: int) -> tuple[NDArray[np.int32], Floats]:
    """Return the `k` nearest documents to each CSR query, and their cosines.

    `documents` is CSR with rows of unit length, and `postings` is the same as float32 CSC. Ties go to the earlier
    document. Where fewer than `k` have a positive cosine, the rest have cosine 0.
    """
    n_queries, n_terms = queries.shape
    if k < 1 or documents.shape[1] != n_terms or postings.shape != documents.shape:
        raise ValueError(f"Cannot find {k} neighbours of shape {queries.shape} among shape {documents.shape}.")
    nearest, cosines = np.zeros((n_queries, k), np.int32), np.zeros((n_queries, k))
    rows, by_row, by_term = ((matrix.data, matrix.indices, matrix.indptr) for matrix in (queries, documents, postings))
    room = min(n_terms, min(n_queries, LANES) * np.diff(queries.indptr).max(initial=0)) + 1
    slots, terms, values = np.zeros(n_terms, np.int32), np.empty(room, np.int64), lanes(room)
    values[0], products, bars = 1, lanes(documents.shape[0]), lanes(1)
    for first in range(0, n_queries, LANES):
        _add_products(rows, first, by_term, slots, terms, values, products)
        bars[:] = 0
        _keep_best(products, bars, nearest[first : first + LANES], cosines[first : first + LANES])
    _rescore(rows, by_row, np.zeros(n_terms), nearest, cosines)
    return nearest, cosines
