"""From TextClassifier's input to counts, for plain texts and for tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline, make_pipeline

from ..corpus import key_of
from ..text import JoinedCells, Tokens
from ._column_counter import ColumnCounter
from ._tables import Layout, find_layout, get_single_column_name, is_table, rows_by_layout, select_texts

# A term's weight for its own column, relative to its weight for any column, in the longest column. Shorter columns get
# more, so that each has the same say. Chosen on two training sets.
_OWN_COLUMN_FACTOR = 0.5


class Cut(NamedTuple):
    """The tokens of some `rows`. For a table, the text columns lie one under the other.

    If the rows are a sample, the whole corpus is `growth` times as large.
    """

    rows: list[Any]
    tokens: Tokens
    reader: "TextReader"
    growth: float = 1.0


@dataclass(frozen=True)
class TextReader:
    """Reads plain texts with the steps strip, clean and tokenize. Of a DataFrame, it reads `text_column`."""

    steps: Pipeline
    text_column: str | None = field(default=None, kw_only=True)

    def rows(self, X: Any) -> list[str]:
        """Return a text for each document of `X`."""
        return select_texts(X, self.text_column)

    def change(self, rows: list[str], transform: Callable[[list[str]], list[str]]) -> list[str]:
        """Send the texts in `rows` through `transform`."""
        return transform(rows)

    def clean(self, rows: list[str]) -> list[str]:
        """Strip and clean the texts in `rows`."""
        return self.change(rows, self.steps[:-1].transform)

    def cut(self, rows: list[Any]) -> Cut:
        """Cut clean rows into words."""
        return Cut(rows, self.steps[-1].fit_transform(self._texts(rows)), self)

    def _texts(self, rows: list[Any]) -> list[str]:
        return rows

    def arrange(self, cut: Cut, counter: Any, counts: Any, factors: NDArray[np.float32]) -> tuple[Any, Any, Any]:
        """Turn a counter of `cut`'s tokens, its counts and its terms' factors into those of the rows."""
        return counter, counts, factors

    def steps_before_counting(self) -> list[tuple[str, Any]]:
        """Return the steps that the fitted pipeline starts with."""
        return list(self.steps.steps)


@dataclass(frozen=True)
class TableReader(TextReader):
    """Reads a table. Its rows are `JoinedCells`."""

    layout: Layout

    def rows(self, X: Any) -> list[str]:
        return rows_by_layout(X, self.layout)

    def change(self, rows: list[Any], transform: Callable[[list[str]], list[str]]) -> list[str]:
        # A category is matched as it was typed, so only a copy of it is cleaned, when it is cut.
        columns = [[row.cells[place] for row in rows] for place in range(len(self.layout.names))]
        for place in set(self.layout.text) - set(self.layout.categorical):
            columns[place] = transform(columns[place])
        return [JoinedCells.of(cells, self.layout.prose) for cells in zip(*columns, strict=True)]

    def _texts(self, rows: list[Any]) -> list[str]:
        columns = {place: [row.cells[place] for row in rows] for place in self.layout.text}
        for place in columns.keys() & self.layout.categorical:
            columns[place] = self.steps[:-1].transform(columns[place])
        return list(chain(*columns.values()))

    def arrange(self, cut: Cut, counter: Any, counts: Any, factors: NDArray[np.float32]) -> tuple[Any, Any, Any]:
        layout = self.layout
        values = [[row.cells[place] for row in cut.rows] for place in layout.categorical]
        categories = [sorted(set(map(key_of, cells)) - {""}) for cells in values]
        steps = (step for _, step in self.steps.steps)
        table = ColumnCounter(*steps, counter, tuple(layout), categories, np.zeros(0, np.intp))  # type: ignore[call-arg]
        spread = table.spread(counts, values)
        is_used = np.bincount(spread.indices, minlength=spread.shape[1]) > 0
        # These columns count unknown terms.
        is_used[len(factors) :: len(factors) + 1][: 1 + len(layout.text)] = False
        table.kept = np.flatnonzero(is_used)

        n_terms = np.diff(counts.indptr).reshape(len(layout.text), -1)
        lengths = np.maximum(n_terms.sum(axis=1) / np.maximum(np.count_nonzero(n_terms, axis=1), 1), 1)
        own = _OWN_COLUMN_FACTOR * np.where(
            np.isin(layout.text, layout.categorical), 1, np.sqrt(lengths.max() / lengths)
        )
        by_block = np.array([1, *own, *[np.sqrt(lengths.max())] * len(categories)], np.float32)
        blocks, places = table.sources()
        by_term = np.where(blocks <= len(layout.text), factors.take(places, mode="clip"), np.float32(1))
        return table, table.choose(spread), by_block[blocks] * by_term

    def steps_before_counting(self) -> list[tuple[str, Any]]:
        return []


def reader_for(X: Any, steps: Pipeline) -> TextReader:
    """Return the reader that suits `X`."""
    if is_table(X):
        return TableReader(steps, find_layout(X))
    return TextReader(steps, text_column=get_single_column_name(X))


def fitted_reader(pipeline: Pipeline) -> TextReader:
    """Return the reader of a pipeline that TextClassifier has fitted."""
    first = pipeline.steps[0][1]
    if not isinstance(first, ColumnCounter):
        return TextReader(pipeline[:3])
    return TableReader(make_pipeline(first.stripper, first.cleaner, first.tokenizer), Layout(*first.layout))
