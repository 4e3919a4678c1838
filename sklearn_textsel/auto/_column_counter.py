"""Count the terms of a table, with each column's kept apart."""

from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags

from ..corpus import key_of
from ..numerics import column_map, make_csr, row_sums, take_columns
from ..preprocessing import UNKNOWN
from ..text import Terms, Words, offsets_of
from ..utils import Ids, Indices, PlainOutputMixin, Storable, check_indices
from ._tables import Layout, cells_by_layout

# The column that a term is listed under when it counts in whichever column it stands.
ANY_COLUMN = "(any)"


class ColumnCounter(PlainOutputMixin, BaseEstimator, Storable):
    """Turn a DataFrame into counts of fixed terms. A last column counts all the others.

    A term counts twice: once for its own column, and once for any column. So a word in a title can mean something else
    than in a body, and yet what is learned in one helps in the other. The value of a categorical column is one term.

    Parameters
    ----------
    stripper, cleaner, tokenizer
        The steps that each text cell goes through.
    counter : TermCounter
        Fitted, with ``count_unknown=True``.
    layout : tuple
        The fields of a `Layout`.
    categories : list of list of str
        The known values of each categorical column.
    kept : ndarray of int
        Increasing positions among: the counter's columns for any column, the same for each text column, the categories.
    """

    _cache_attributes = ("terms_", "_columns", "_category_numbers")
    count_unknown = True

    def __init__(
        self,
        stripper: Any,
        cleaner: Any,
        tokenizer: Any,
        counter: Any,
        layout: tuple[Any, ...],
        categories: list[list[str]],
        kept: Indices,
    ) -> None:
        self.stripper = stripper
        self.cleaner = cleaner
        self.tokenizer = tokenizer
        self.counter = counter
        self.layout = layout
        self.categories = categories
        self.kept = kept

    def fit(self, X: Any, y: Any = None) -> "ColumnCounter":
        """Do nothing, since the terms are fixed."""
        return self

    def transform(self, X: Any) -> Any:
        """Return the counts as a CSR matrix. Plain texts count as the longest column."""
        layout = Layout(*self.layout)
        columns = cells_by_layout(X, layout)
        texts = (self.cleaner.transform(self.stripper.transform(columns[place])) for place in layout.text)
        counts = self.counter.transform(self.tokenizer.transform(list(chain(*texts))))
        return self.choose(self.spread(counts, [columns[place] for place in layout.categorical]))

    def spread(self, counts: Any, values: list[list[str]]) -> Any:
        """Lay side by side the counts of the text columns, which lie one under the other, and the categories."""
        n_text = len(Layout(*self.layout).text)
        n_rows = counts.shape[0] // n_text
        parts = [counts[place * n_rows : (place + 1) * n_rows] for place in range(n_text)]
        blocks = [sum(parts[1:], parts[0]), *parts]
        for numbers, cells in zip(self._category_numbers, values, strict=True):
            found = np.array([numbers.get(key_of(cell), -1) for cell in cells], np.int32)
            is_known = found >= 0
            blocks.append(
                make_csr(np.ones(is_known.sum()), found[is_known], np.append(0, is_known.cumsum()), len(numbers))
            )
        return sparse.hstack(blocks, "csr")

    def choose(self, spread: Any) -> Any:
        """Keep the `kept` columns of what :meth:`spread` returns, and count the rest in one more."""
        known = take_columns(spread, self._columns, len(self.kept))
        unknown = type(known)((row_sums(spread) - row_sums(known))[:, np.newaxis])
        return sparse.hstack([known, unknown], "csr")

    def sources(self) -> tuple[Indices, Indices]:
        """Return each kept column's block, in the order of :meth:`spread`, and its place in that block."""
        starts = np.cumsum([0, *self._widths()])
        blocks = starts.searchsorted(self.kept, "right") - 1
        return blocks, self.kept - starts[blocks]

    def narrowed(self, columns: Indices) -> "ColumnCounter":
        """Return a counter of only these of its columns, which holds no other term."""
        blocks, places = (part[columns] for part in self.sources())
        is_term = blocks <= len(Layout(*self.layout).text)
        # A counter needs one term at the least.
        terms = np.union1d(places[is_term], [0])
        places[is_term] = terms.searchsorted(places[is_term])
        narrowed = ColumnCounter(**self.get_params(deep=False) | {"counter": with_terms(self.counter, terms)})
        narrowed.kept = np.cumsum([0, *narrowed._widths()])[blocks] + places
        return narrowed

    @property
    def _vocabulary(self) -> Terms:
        # A clone of the counter is not fitted, but it keeps its fixed terms.
        return getattr(self.counter, "terms_", self.counter.vocabulary)

    def _widths(self) -> list[int]:
        n_blocks = 1 + len(Layout(*self.layout).text)
        return [*[len(self._vocabulary) + 1] * n_blocks, *map(len, self.categories)]

    @cached_property
    def _columns(self) -> Ids:
        check_indices("kept", self.kept, sum(self._widths()))
        return column_map(self.kept, sum(self._widths()))

    @cached_property
    def _category_numbers(self) -> list[dict[str, int]]:
        return [{value: number for number, value in enumerate(values)} for values in self.categories]

    @cached_property
    def terms_(self) -> Terms:
        """The term of each column. One term may have several columns."""
        terms, values = self._vocabulary, Words.of(list(chain(*self.categories)))
        codes, offsets = (
            np.append(terms.codes, values.codes),
            np.append(terms.offsets, terms.offsets[-1] + values.offsets[1:]),
        )
        both = Terms(codes, offsets, np.append(terms.is_character_ngram, np.zeros(len(values), bool)))
        blocks, places = self.sources()
        starts = [0] * (1 + len(Layout(*self.layout).text)) + list(len(terms) + offsets_of(self.categories))
        ids = np.take(starts, blocks) + places
        check_indices("kept", ids, len(both))
        return both.take(ids)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the table's columns."""
        return np.array(Layout(*self.layout).names, object)

    def column_names(self) -> NDArray[np.object_]:
        """Name the table's column that each term stands in."""
        layout = Layout(*self.layout)
        return np.append(ANY_COLUMN, self.feature_names_in_[layout.text + layout.categorical])[self.sources()[0]]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the terms as in ``title: 房间``, or for a category as in ``channel = app``."""
        signs = np.where(self.sources()[0] > len(Layout(*self.layout).text), " = ", ": ").astype(object)
        return np.append(self.column_names() + signs + self.terms_.strings, np.array([UNKNOWN], object))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string = False, True
        return tags


def with_terms(counter: Any, columns: Indices) -> Any:
    """Return a copy of a fitted TermCounter or ColumnCounter that has only these of its columns."""
    if isinstance(counter, ColumnCounter):
        return counter.narrowed(columns)
    return clone(counter).set_params(min_df=1, vocabulary=counter.terms_.take(columns)).fit([])
