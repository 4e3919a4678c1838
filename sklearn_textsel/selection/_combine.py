"""Turn a formula for one class into one score per term, without a dense class-by-term array.

A formula is worked out for each stored cell. Where a class lacks a term, the value depends only on the class
and the term's df, so it is worked out once per distinct df.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ..numerics import kernel, unsigned
from ..utils import Floats, check_indices, check_offsets
from ._formulas import Cells
from ._table import TermClassTable

Formula = Callable[[Cells], Floats]
# Few enough cells that NumPy's temporary arrays stay in the processor's cache.
_CELLS_PER_BLOCK = 1 << 13
_ABSENT_CELLS_PER_BLOCK = 1 << 20


def stored_scores(table: TermClassTable, formula: Formula, alpha: float = 0.5) -> Floats:
    """Return the formula's value for each entry of ``table.counts.data``."""
    counts = table.counts
    scores = table.df.repeat(np.diff(counts.indptr))
    for start in range(0, counts.nnz, _CELLS_PER_BLOCK):
        block = slice(start, start + _CELLS_PER_BLOCK)
        sizes = table.class_sizes.take(counts.indices[block])
        scores[block] = formula(Cells(counts.data[block], scores[block], sizes, table.n_documents, alpha))
    return scores


def dense_scores(table: TermClassTable, formula: Formula, alpha: float) -> Floats:
    """Return the formula's value for every class and term."""
    scores = table.counts.toarray()
    for label, size in enumerate(table.class_sizes):
        scores[label] = formula(Cells(scores[label], table.df, size, table.n_documents, alpha))
    return scores


def _absent_scores(table: TermClassTable, formula: Formula, alpha: float) -> Iterator[tuple[NDArray, Floats]]:
    """Yield blocks of shape (distinct dfs, classes), and each term's row, which may lie outside the block."""
    whole = table.df.astype(np.int64)
    if (whole == table.df).all() and table.n_documents <= 16 * table.n_rows:
        occurs = np.bincount(whole) > 0
        levels, rows = np.flatnonzero(occurs).astype(np.float64), (occurs.cumsum() - 1).take(whole)
    else:
        levels, rows = np.unique(table.df, return_inverse=True)
    n_classes = len(table.classes)
    step = max(1, _ABSENT_CELLS_PER_BLOCK // n_classes)
    for start in range(0, len(levels), step):
        df = levels[start : start + step, np.newaxis]
        cells = Cells(np.zeros((len(df), n_classes)), df, table.class_sizes, table.n_documents, alpha)
        yield rows - start, formula(cells)


@kernel
def _sum(
    indptr: NDArray,
    classes: NDArray,
    stored: Floats,
    shares: Floats,
    rows: NDArray,
    absent: Floats,
    totals: Floats,
    out: Floats,
) -> None:
    for term in range(len(out)):
        row = rows[term]
        if 0 <= row < len(absent):
            total = 0.0
            for cell in range(unsigned(indptr[term]), unsigned(indptr[term + 1])):
                label = unsigned(classes[cell])
                total += shares[label] * (stored[cell] - absent[row, label])
            out[term] = total + totals[row]


def sum_over_classes(table: TermClassTable, formula: Formula, alpha: float = 0.5, weighted: bool = False) -> Floats:
    """Sum the formula over all classes, each `weighted` by its share of the documents or not."""
    shares = table.class_sizes / table.n_documents if weighted else np.ones(len(table.classes))
    cells = (table.counts.indptr, table.counts.indices, stored_scores(table, formula, alpha))
    scores = np.empty(table.n_terms)
    for rows, absent in _absent_scores(table, formula, alpha):
        _sum(*cells, shares, rows, absent, (absent * shares).sum(axis=1), scores)
    return scores


@kernel
def _raise_to_absent(
    indptr: NDArray, classes: NDArray, rows: NDArray, absent: Floats, order: NDArray, out: Floats
) -> None:
    holder = np.empty(absent.shape[1], np.int64)
    for label in range(len(holder)):
        holder[label] = -1
    for term in range(len(out)):
        row = rows[term]
        if 0 <= row < len(absent) and absent[row, order[row, 0]] > out[term]:
            for cell in range(indptr[term], indptr[term + 1]):
                holder[classes[cell]] = term
            for place in range(len(holder)):
                if holder[order[row, place]] != term:
                    out[term] = max(out[term], absent[row, order[row, place]])
                    break


def max_over_classes(table: TermClassTable, formula: Formula, alpha: float = 0.5, present_only: bool = False) -> Floats:
    """Return the formula's highest value over the classes, or those that hold the term (-inf if none does)."""
    indptr, scores = table.counts.indptr, np.full(table.n_terms, -np.inf)
    np.maximum.at(scores, np.arange(table.n_terms).repeat(np.diff(indptr)), stored_scores(table, formula, alpha))
    if not present_only:
        for rows, absent in _absent_scores(table, formula, alpha):
            _raise_to_absent(indptr, table.counts.indices, rows, absent, np.argsort(-absent, axis=1), scores)
    return scores


def class_rankings(table: TermClassTable, formula: Formula, alpha: float) -> tuple[NDArray, NDArray, Floats]:
    """List each class's terms, best first, among those more common inside it than outside.

    Returns each class's offset in the list, the terms, and their scores.
    """
    by_class = table.counts.copy()
    by_class.data = stored_scores(table, formula, alpha)
    by_class.data[stored_scores(table, lambda cells: cells.cross) <= 0] = np.nan
    # With the columns in the order that settles ties, a stable sort by score is enough.
    tie_order = np.argsort(-table.df, kind="stable")
    by_class = by_class[:, tie_order].tocsr()
    terms, scores = [], []
    for start, end in zip(by_class.indptr[:-1], by_class.indptr[1:], strict=True):
        row = by_class.data[start:end]
        order = np.argsort(-row, kind="stable")[: np.count_nonzero(~np.isnan(row))]
        terms.append(tie_order[by_class.indices[start:end][order]])
        scores.append(row[order])
    return np.cumsum([0, *map(len, terms)]), np.concatenate(terms), np.concatenate(scores)


@kernel
def _take_turns(cursors: NDArray, ends: NDArray, terms: NDArray, free: NDArray[np.bool_], named: NDArray) -> int:
    n_named, n_playing = 0, len(cursors)
    while n_playing:
        n_left = 0
        for player in range(n_playing):
            cursor, end = cursors[player], ends[player]
            while cursor < end and not free[terms[cursor]]:
                cursor += 1
            if cursor < end:
                named[n_named], free[terms[cursor]] = terms[cursor], False
                cursors[n_left], ends[n_left] = cursor + 1, end
                n_named, n_left = n_named + 1, n_left + 1
        n_playing = n_left
    return n_named


def round_robin(offsets: NDArray, terms: NDArray, eligible: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Let the classes take turns to name their best remaining term, and give the terms as they were named."""
    check_indices("The classes' rankings", terms, len(eligible))
    check_offsets("The offsets of the classes' rankings", offsets, len(terms))
    named = np.empty(len(eligible), np.int64)
    return named[: _take_turns(offsets[:-1].copy(), offsets[1:].copy(), terms, eligible.copy(), named)]
