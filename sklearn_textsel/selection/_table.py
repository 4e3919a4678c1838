"""How many documents of each class hold each term."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import check_non_negative

from ..numerics import FLOAT_TYPES, as_csr, kernel, unsigned
from ..targets import Labels, encode_labels
from ..text import Terms, Words, merge_terms
from ..utils import Floats, MatrixLike, Storable, Target, check_shape, check_sparse_structure, check_weights


@kernel
def _count_documents(
    data: NDArray, indices: NDArray, indptr: NDArray, weights: Floats, plain: bool, totals: Floats
) -> None:
    if plain:  # One long loop is twice as fast as many short ones.
        for cell in range(indptr[-1]):
            totals[unsigned(indices[cell])] += data[cell] > 0
        return
    for row in range(len(weights)):
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            totals[unsigned(indices[cell])] += weights[row] * (data[cell] > 0)


def weighted_df(X: Any, weights: Floats) -> Floats:
    """Sum the weights of the documents that hold each term."""
    totals = np.zeros(X.shape[1])
    _count_documents(X.data, X.indices, X.indptr, weights, bool((weights == 1).all()), totals)
    return totals


@kernel
def _count_classes(
    data: NDArray,
    indices: NDArray,
    indptr: NDArray,
    weights: Floats,
    members: NDArray,
    member_offsets: NDArray,
    totals: Floats,
    terms: NDArray[np.int32],
    counts: Floats,
    class_ends: NDArray,
    df: Floats,
) -> None:
    """List each class's terms and their counts. `totals` is zeroed scratch; `terms` has a place to spare."""
    size = 0
    for label in range(len(class_ends)):
        first = size
        for row in members[member_offsets[label] : member_offsets[label + 1]]:
            weight = weights[row]
            for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
                term, added = unsigned(indices[cell]), weight * (data[cell] > 0)
                terms[unsigned(size)] = term
                size += (totals[term] == 0) & (added > 0)
                totals[term] += added
        for place in range(unsigned(first), unsigned(size)):
            term = unsigned(terms[place])
            counts[place], totals[term] = totals[term], 0.0
            df[term] += counts[place]
        class_ends[label] = size


@dataclass(eq=False, repr=False)
class TermClassTable(Storable):
    """Document counts by class and term: all that a score needs to know.

    Tables add with ``+`` or ``sum``. Classes are matched by name, and so are terms where both tables name them,
    so batches of a corpus can be counted apart.

    Attributes
    ----------
    counts : sparse CSC matrix of shape (n_classes, n_terms)
        Documents of each class that hold each term.
    class_sizes : ndarray of shape (n_classes,)
    df : ndarray of shape (n_terms,)
        Documents that hold each term.
    n_documents : float
        This and the three above sum `sample_weight`, if it was given.
    unweighted_df, n_rows
        `df` and `n_documents` with every positive weight taken as 1.
    classes : ndarray of shape (n_classes,)
        Sorted labels, or column numbers for a multi-label target. Empty for a table made without labels.
    terms : sequence of str or None
    multilabel : bool

    Examples
    --------
    >>> first = TermClassTable.from_counts([[2, 1], [1, 0]], ["a", "b"], terms=["书", "好"])
    >>> both = first + TermClassTable.from_counts([[3]], ["b"], terms=["好"])
    >>> list(both.terms), both.counts.toarray().tolist()
    (['书', '好'], [[1.0, 1.0], [1.0, 1.0]])
    """

    counts: Any
    class_sizes: Floats
    df: Floats
    n_documents: float
    unweighted_df: Floats
    n_rows: int
    classes: NDArray
    terms: Terms | None
    multilabel: bool

    @classmethod
    def from_counts(
        cls,
        X: MatrixLike,
        y: Target | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        terms: Iterable[str] | None = None,
    ) -> "TermClassTable":
        """Count a non-negative matrix, in which a term is present wherever its value is above 0.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_terms)
            Counts or weights, with a row for each document.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
        sample_weight : array-like of shape (n_documents,), default=None
            How much each document counts.
        terms : sequence of str, default=None
            The name of each column. Tables with names can be added whatever their columns are.

        Returns
        -------
        table : TermClassTable
            The counts by class and term.
        """
        check_sparse_structure(X)
        X = check_array(X, accept_sparse="csr", dtype=FLOAT_TYPES, ensure_min_features=0)
        if X.shape[1]:
            check_non_negative(X, cls.__name__)
        table = count_table(as_csr(X), None if y is None else encode_labels(y, X.shape[0]), sample_weight)
        if terms is not None:
            table.terms = terms if isinstance(terms, Terms) else Terms.from_names(Words.of(terms), True)
            if len(table.terms) != X.shape[1] or (table.terms is not terms and len(set(table.terms)) != X.shape[1]):
                raise ValueError(f"terms must give each of the {X.shape[1]} columns a name of its own.")
        return table

    @property
    def n_terms(self) -> int:
        """The number of columns."""
        return len(self.df)

    def take(self, columns: NDArray[np.integer]) -> "TermClassTable":
        """Return the table of some of the terms.

        Parameters
        ----------
        columns : ndarray of int
            The terms to keep.

        Returns
        -------
        table : TermClassTable
            A new table.
        """
        return replace(
            self,
            counts=self.counts[:, columns],
            df=self.df[columns],
            unweighted_df=self.unweighted_df[columns],
            terms=None if self.terms is None else self.terms.take(columns),
        )

    def _from_fields(self, fields: dict[str, Any]) -> None:
        super()._from_fields(fields)
        check_table(self)

    def __add__(self, other: "TermClassTable") -> "TermClassTable":
        if not isinstance(other, TermClassTable):
            return NotImplemented
        check_table(self)
        check_table(other)
        return add_tables([self, other])

    def __radd__(self, other: int) -> "TermClassTable":
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"TermClassTable({self.n_rows} documents, {len(self.classes)} classes, {self.n_terms} terms)"


def check_table(table: TermClassTable, n_terms: int | None = None) -> None:
    """Refuse a table whose arrays disagree. Its attributes are public, and kernels check no bounds."""
    check_shape("The table's df", table.df, (n_terms,), "fi")
    check_shape("The table's unweighted_df", table.unweighted_df, table.df.shape, "fi")
    check_shape("The table's classes", table.classes, (None,), "")
    check_shape("The table's class_sizes", table.class_sizes, table.classes.shape, "fi")
    check_shape("The table's counts", table.counts, (len(table.classes), table.n_terms), "fi")
    if getattr(table.counts, "format", None) != "csc":
        raise ValueError("The table's counts must be a sparse CSC matrix.")
    check_sparse_structure(table.counts)
    if table.terms is not None and len(table.terms) != table.n_terms:
        raise ValueError(f"The table has {table.n_terms} columns, but names {len(table.terms)} terms.")


def count_table(X: Any, labels: Labels | None, sample_weight: Any = None) -> TermClassTable:
    """Count a CSR matrix that is already checked."""
    n_terms, weights = X.shape[1], check_weights(sample_weight, X.shape[0])
    if labels is None:
        counts, sizes, classes = sparse.csc_matrix((0, n_terms)), np.zeros(0), np.zeros(0, int)
    else:
        members = labels.indicator
        room = min(int(np.diff(X.indptr)[members.indices].sum()), n_terms * members.shape[1]) + 1
        terms, values, df = np.empty(room, np.int32), np.empty(room), np.zeros(n_terms)
        ends = np.zeros(members.shape[1] + 1, np.int64)
        arrays = (X.data, X.indices, X.indptr, weights, members.indices, members.indptr)
        _count_classes(*arrays, np.zeros(n_terms), terms, values, ends[1:], df)
        for array in (terms, values):
            array.resize(ends[-1], refcheck=False)
        counts = sparse.csr_matrix((values, terms, ends), shape=(members.shape[1], n_terms))
        sizes, classes = members.T @ weights, labels.classes
        if not labels.multilabel and not sizes.all():
            counts, sizes, classes = counts[sizes > 0], sizes[sizes > 0], classes[sizes > 0]
        counts = counts.tocsc()
    if labels is None or labels.multilabel:
        df = weighted_df(X, weights)
    unweighted = df if sample_weight is None else weighted_df(X, np.sign(weights))
    multilabel = labels is not None and labels.multilabel
    n_rows = int(np.count_nonzero(weights))
    return TermClassTable(counts, sizes, df, float(weights.sum()), unweighted, n_rows, classes, None, multilabel)


def add_tables(tables: Sequence[TermClassTable]) -> TermClassTable:
    """Add any number of tables in one go."""
    first = tables[0]
    # Label columns without names can be matched only by position.
    widths = {len(table.classes) for table in tables if table.multilabel and table.classes.dtype.kind not in "UO"}
    if len(widths) > 1 or len({(table.multilabel, table.multilabel or len(table.classes) > 0) for table in tables}) > 1:
        raise ValueError("These tables have different kinds of target, or different numbers of label columns.")
    if len({table.classes.dtype.kind in "UO" for table in tables}) > 1:
        raise ValueError("One table's classes are strings and another's are numbers. Convert them to one type.")
    named = [table.terms for table in tables if table.terms is not None]
    terms, places = None, [np.arange(first.n_terms, dtype=np.int32)] * len(tables)
    if len(named) == len(tables):
        terms, places = merge_terms(*named)
    elif named or len({table.n_terms for table in tables}) > 1:
        raise ValueError("Tables add only if all name their terms, or none does and their columns are the same.")
    classes = np.unique(np.concatenate([table.classes for table in tables]))
    shape = (len(classes), first.n_terms if terms is None else len(terms))
    sizes, df, unweighted = np.zeros(shape[0]), np.zeros(shape[1]), np.zeros(shape[1])
    cell_rows, cell_columns = [], []
    for table, columns in zip(tables, places, strict=True):
        rows = classes.searchsorted(table.classes).astype(np.int32)
        sizes[rows] += table.class_sizes
        df[columns] += table.df
        unweighted[columns] += table.unweighted_df
        cell_rows.append(rows[table.counts.indices])
        cell_columns.append(columns.repeat(np.diff(table.counts.indptr)))
    values = np.concatenate([table.counts.data for table in tables])
    counts = sparse.csc_matrix((values, (np.concatenate(cell_rows), np.concatenate(cell_columns))), shape=shape)
    n_documents, n_rows = sum(table.n_documents for table in tables), sum(table.n_rows for table in tables)
    return TermClassTable(counts, sizes, df, n_documents, unweighted, n_rows, classes, terms, first.multilabel)


def add_batch(
    seen: TermClassTable | None, X: Any, labels: Labels | None, classes: Any, sample_weight: Any
) -> TermClassTable:
    """Add one batch of a `partial_fit`, whose labels must be among `classes` if those are given."""
    if labels is not None and classes is not None and not labels.multilabel:
        unknown = set(labels.classes.tolist()) - set(np.asarray(classes).tolist())
        if unknown:
            raise ValueError(f"y holds {sorted(unknown)}, which classes does not list.")
    batch = count_table(X, labels, sample_weight)
    if seen is None:
        return batch
    total = replace(seen, terms=None) + batch
    total.terms = seen.terms
    return total
