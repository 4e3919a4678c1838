"""Learn from unlabelled texts as well."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ..numerics import column_map, take_columns
from ..selection import weighted_df
from ..targets import Labels
from ..utils import Floats
from ..weighting import TfidfWeighter
from ._guessing import guess_labels
from ._pool import similar_rows
from ._readers import Cut
from ._recipe import Learned, Recipe, count_recipe
from ._search import affordable_ranges
from .members import GUESSES, TERMS, Block

# Fewer unlabelled texts than this, or than this share of the labelled ones, cannot pay for a second model.
_MIN_TEXTS, _MIN_SHARE = 10, 0.1


@dataclass(frozen=True)
class UnlabelledRecipe(Recipe):
    """A recipe whose terms, weights and second block also come from `unlabelled`, with the columns of `counts`."""

    unlabelled: Any = None
    block_names = (TERMS, GUESSES)

    def learn(self, counts: Any, labels: Labels) -> Learned:
        """Guess the unlabelled documents' labels from these labelled ones alone."""
        counts = sparse.vstack([counts, self.unlabelled], "csr")
        weights = np.append(labels.document_weights, np.ones(self.unlabelled.shape[0]))
        kept = self._candidates(_usable_df(counts, len(labels)), labels)
        columns, weighter, weighted = self._weigh(counts, kept, weights)
        guessed = guess_labels(weighted, labels)
        if len(selected := self._select(counts, guessed, kept)) < len(kept):
            columns, weighter, weighted = self._weigh(counts, selected, weights)
        blocks = {TERMS: Block(weighted[: len(labels)], labels), GUESSES: Block(weighted, guessed)}
        return Learned(columns, weighter, blocks)


def _usable_df(counts: Any, n_labelled: int) -> Floats:
    """Return each column's df, or 0 for a term of one unlabelled document, which links it to nothing."""
    df = weighted_df(counts, np.ones(counts.shape[0]))
    is_usable = df > 1
    is_usable[counts.indices[: counts.indptr[n_labelled]]] = True
    return df * is_usable


def are_enough(n_unlabelled: int, n_labelled: int) -> bool:
    """Say whether so many unlabelled texts are worth trying."""
    return n_unlabelled >= max(_MIN_TEXTS, _MIN_SHARE * n_labelled)


def with_unlabelled(recipe: Recipe, cut: Cut) -> UnlabelledRecipe | None:
    """Extend `recipe` to `cut`, which starts with its own documents. Returns None if too few others are like them."""
    n_labelled = recipe.counts.shape[0]
    whole = count_recipe(cut, *affordable_ranges(recipe, cut))
    shared = np.flatnonzero(weighted_df(whole.counts, np.ones(len(cut.rows)))[:-1] > 1)
    if not len(shared):
        return None
    linked = take_columns(whole.counts, column_map(shared, whole.counts.shape[1]), len(shared))
    rows = similar_rows(TfidfWeighter().fit_transform(linked), n_labelled)
    if not are_enough(len(rows), n_labelled):
        return None
    labelled = replace(whole, counts=whole.counts[:n_labelled], weighter=recipe.weighter, max_terms=recipe.max_terms)
    return UnlabelledRecipe(**vars(labelled), unlabelled=whole.counts[rows])
