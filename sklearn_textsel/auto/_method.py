"""The work that is done on the blocks of a corpus, with the settings that were chosen on its sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..numerics import LANES, Lanes, TermTotals, lanes, problem_groups, term_totals
from ..preprocessing import TermCounter
from ..targets import Labels
from ..text import Terms
from ..utils import Floats
from ..weighting import fit_totals
from ._problems import class_balance, n_problems
from ._recipe import MAX_WEIGHTS, commonest_terms, term_factors
from .members import naive_bayes_weights, squared_ratios

# The weights travel between the workers. Each SVM's for this many terms and columns take 128 MB.
_MAX_TERMS, _COLUMNS_PER_TASK = 1_000_000, 2 * LANES
# A block soon fits its own documents. What takes time is agreeing with the other blocks.
_EPOCHS_PER_VISIT = 2
Weights = NDArray[np.float32]
_NONE_MERGED = np.zeros(0, np.float32)


class Vocabulary(NamedTuple):
    """The terms of the whole corpus that are kept, and their fitted weighter."""

    terms: Terms
    weighter: Any


class ClassTotals(NamedTuple):
    """Sums over weighted documents: by class and term, of presence and of values, and by term alone."""

    present: Any
    values: Any
    terms: NDArray[np.float64]


def class_totals(X: Any, labels: Labels) -> ClassTotals:
    """Sum one block."""
    by_class = labels.indicator.T.astype(np.float32)
    present = type(X)((np.ones_like(X.data), X.indices, X.indptr), X.shape)
    return ClassTotals(by_class @ present, by_class @ X, np.array(term_totals(X, np.ones(len(labels))), float))


def add_class_totals(*parts: ClassTotals) -> ClassTotals:
    """Add the sums of several blocks."""
    return ClassTotals(*(reduce(add, own) for own in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Method:
    """What was chosen on the sample, and what the workers need to know of the whole corpus."""

    steps: Pipeline
    counter: TermCounter
    weighter: Any
    min_df: int
    selected: Terms | None
    C: float
    # No documents, but all the classes.
    target: Labels
    class_sizes: Floats
    n_documents: int
    # The value that the sample's SVMs were calibrated with.
    intercept_scaling: float
    # The column names, if the rows' labels are those of a 0/1 matrix.
    indicator_names: tuple[Any, ...] | None = None

    @property
    def column_ranges(self) -> list[slice]:
        """The columns of scores that one task solves together."""
        n_columns = n_problems(self.target)
        return [
            slice(first, min(first + _COLUMNS_PER_TASK, n_columns)) for first in range(0, n_columns, _COLUMNS_PER_TASK)
        ]

    def vocabulary(self, terms: Terms, df: Floats, n_occurrences: Floats) -> Vocabulary:
        """Keep some of the corpus's terms, and fit their weighter."""
        if self.selected is None:
            kept = commonest_terms(df, self.min_df, min(_MAX_TERMS, MAX_WEIGHTS // n_problems(self.target)))
        else:
            kept = np.flatnonzero(self.selected.find(terms) >= 0)
        terms, weighter = terms.take(kept), clone(self.weighter)
        fit_totals(weighter, df[kept], self.n_documents, n_occurrences[kept].sum())
        weighter.term_weights_ = weighter.term_weights_ * term_factors(terms)
        return Vocabulary(terms, weighter)

    def _by_group(self, by_class: Any, columns: slice, weigh: Callable[[Lanes], Lanes]) -> Weights:
        rows, weights = by_class.tocsr()[-n_problems(self.target) :][columns], []
        for group in _groups(rows.shape[0]):
            inside, cells = lanes(rows.shape[1]), rows[group].tocoo()
            inside[cells.col, cells.row] = cells.data
            weights.append(weigh(inside)[:, : group.stop - group.start])
        return np.hstack(weights)

    def nbsvm_scales(self, totals: ClassTotals, columns: slice) -> Weights:
        """Return the squares of the NB-SVM's factors."""
        sums = TermTotals(*totals.terms.astype(np.float32))
        return self._by_group(
            totals.present, columns, lambda own: squared_ratios(own, sums, self.n_documents, _NONE_MERGED)
        )

    def naive_bayes(self, totals: ClassTotals, columns: slice) -> Weights:
        """Return naive Bayes's weights, which are exact."""
        sums = TermTotals(*totals.terms.astype(np.float32))
        return self._by_group(
            totals.values, columns, lambda own: naive_bayes_weights(own, sums, self.target, _NONE_MERGED).coef
        )

    def improve(
        self,
        X: Any,
        labels: Labels,
        columns: slice,
        scales: Weights,
        start: Weights | None,
        duals: Weights | None,
        n_together: int,
    ) -> tuple[Weights, Weights]:
        """Continue both SVMs on one block. Return its share of the new weights, and the block's dual variables.

        `n_together` blocks continue from the same weights, which then become the sum of their shares. Each counts its
        errors that many times, so that the sum never overshoots. This method is known as CoCoA+.
        """
        # The first axis is the member. The last row of the weights holds the intercepts.
        share = np.empty((2, X.shape[1] + 1, scales.shape[1]), np.float32)
        new_duals = np.empty((2, len(labels), scales.shape[1]), np.float32)
        every_group = problem_groups(labels, np.ones(len(labels)), class_balance(labels), self.class_sizes)
        for group, problems in zip(
            _groups(scales.shape[1]), islice(every_group, columns.start // LANES, None), strict=False
        ):
            used = slice(group.stop - group.start)
            for member in range(2):
                weights, factors = lanes(X.shape[1] + 1), _padded(scales[:, group]) if member else None
                problems.duals[:] = 0
                if start is not None:
                    weights[:, used] = start[member, :, group]
                if duals is not None:
                    problems.duals[:, used] = duals[member, :, group]
                solution = weights[:-1], weights[-1:]
                problems.solve(X, self.C * n_together, factors, 0, _EPOCHS_PER_VISIT, self.intercept_scaling, solution)
                np.divide(weights[:, used], n_together, out=share[member, :, group])
                new_duals[member, :, group] = problems.duals[:, used]
        return share, new_duals


def _groups(n_columns: int) -> list[slice]:
    return [slice(first, min(first + LANES, n_columns)) for first in range(0, n_columns, LANES)]


def _padded(columns: Weights) -> Lanes:
    padded = lanes(len(columns))
    padded[:, : columns.shape[1]] = columns
    return padded
