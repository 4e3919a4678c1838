"""A way from tokens to a weighted matrix."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numerics import column_map, row_sums, take_columns
from ..preprocessing import Ranges, TermCounter
from ..selection import weighted_df
from ..targets import Labels
from ..text import Terms, alphabetic_texts
from ..utils import Floats, Ids, Indices
from ..weighting import TfidfWeighter
from ._column_counter import with_terms
from ._coverage import CoverageWeighter, coverage, fit_weighter
from ._problems import n_problems
from ._readers import Cut
from ._scoring import Fold
from .members import TERMS, Block, TrainingBlocks

# Above this many tokens, terms seen in one document are left out. They cost much and add nothing there.
_HUGE_CORPUS = 6_000_000
# The most weights that a model may have: 400 MB. With very many classes, only the commonest terms are kept.
MAX_WEIGHTS = 100_000_000
# In an alphabet, a word gives a pair and many character n-grams, which would drown it. Chosen on training data.
_WORD_NGRAM_FACTOR, _CHARACTER_NGRAM_FACTOR = 0.5, 0.3
# The shortest character n-gram of an alphabetic text, with its two brackets. Chinese texts give shorter ones.
_MIN_ALPHABETIC_NAME = 5


class Learned(NamedTuple):
    """What a recipe learned from some documents: the column map, the fitted weighter, and their unit rows."""

    columns: Ids
    weighter: Any
    blocks: TrainingBlocks


@dataclass(frozen=True)
class Recipe:
    """A fitted counter, its counts of all the training documents, and the unfitted steps that follow it.

    The last column of `counts` holds the occurrences of the terms that the counter left out.
    """

    counter: Any
    counts: Any
    term_factors: NDArray[np.float32]
    ranges: tuple[Ranges, Ranges]
    min_df: int
    weighter: Any
    max_terms: int | None = None
    block_names: ClassVar[tuple[str, ...]] = (TERMS,)

    def learn(self, counts: Any, labels: Labels) -> Learned:
        """Choose and weight the terms of some rows of `counts`."""
        kept = self._select(counts, labels, self._candidates(weighted_df(counts, np.ones(len(labels))), labels))
        columns, weighter, weighted = self._weigh(counts, kept, labels.weights)
        return Learned(columns, weighter, {TERMS: Block(weighted, labels)})

    def _candidates(self, df: Floats, labels: Labels) -> Indices:
        return commonest_terms(df[:-1], self.min_df, MAX_WEIGHTS // n_problems(labels))

    def _select(self, counts: Any, labels: Labels, kept: Indices) -> Indices:
        if self.max_terms is None or len(kept) <= self.max_terms:
            return kept
        candidates = take_columns(counts, column_map(kept, counts.shape[1]), len(kept))
        if np.count_nonzero(labels.sizes) > 1 and candidates.nnz:
            # Its import takes a tenth of a second, which predicting should not pay.
            from ..selection import ComplementarySelector

            kept = kept[ComplementarySelector(self.max_terms).fit(candidates, labels, labels.weights).get_support()]
        return kept[: self.max_terms]

    def _weigh(self, counts: Any, kept: Indices, weights: Floats | None) -> tuple[Ids, Any, Any]:
        columns = column_map(kept, counts.shape[1])
        known = take_columns(counts, columns, len(kept))
        weighter = fit_weighter(self.weighter, known, self.term_factors[kept], weights)
        return columns, weighter, weighter.transform(known)

    def fold(self, labels: Labels, train: Indices, test: Indices) -> Fold:
        """Weight a split as if its test documents were new: their terms, df and labels are unknown."""
        learned, counts = self.learn(self.counts[train], labels.take(train)), self.counts[test]
        known = take_columns(counts, learned.columns, learned.weighter.n_features_in_)
        test_blocks = dict.fromkeys(learned.blocks, learned.weighter.transform(known))
        return Fold(train, test, learned.blocks, test_blocks, coverage(row_sums(known), row_sums(counts)))

    def steps(self, learned: Learned) -> list[tuple[str, Any]]:
        """Return the fitted steps from tokens to weights, with only the kept terms."""
        kept = np.flatnonzero(learned.columns >= 0)
        return fitted_steps(with_terms(self.counter, kept), self.weighter, self.term_factors[kept], learned.weighter)


def commonest_terms(df: Floats, min_df: int, room: int) -> Indices:
    """Return the columns with at least `min_df` documents, or the commonest of them if they are more than `room`."""
    kept = np.flatnonzero(df >= min(min_df, df.max()))
    return kept if len(kept) <= room else np.sort(kept[np.argsort(-df[kept], kind="stable")[:room]])


def fitted_steps(counter: Any, weighter: Any, factors: NDArray[np.float32], fitted: Any) -> list[tuple[str, Any]]:
    """Return the steps from tokens to weights. `fitted` is the fitted `weighter`, with the factors applied."""
    step = CoverageWeighter(weighter, factors)
    step.weighter_, step.n_features_in_ = fitted, len(factors) + 1
    return [("count", counter), ("weight", step)]


def count_recipe(cut: Cut, chinese: Ranges, alphabetic: Ranges) -> Recipe:
    """Count these n-grams of Chinese and of alphabetic texts, to be weighted by tf-idf."""
    min_df = 2 if cut.growth * len(cut.tokens.ids) > _HUGE_CORPUS else 1
    counter = TermCounter(*chinese, min_df=min_df, alphabetic_ranges=alphabetic, count_unknown=True)
    counts = counter.fit_transform(cut.tokens)
    counter, counts, factors = cut.reader.arrange(cut, counter, counts, term_factors(counter.terms_))
    counts.data = counts.data.astype(np.float32)
    return Recipe(counter, counts, factors, (chinese, alphabetic), min_df, TfidfWeighter())


def term_factors(terms: Terms) -> NDArray[np.float32]:
    """Return a factor for each term's weight."""
    is_alphabetic, is_character_ngram = alphabetic_texts(terms.codes, terms.offsets), terms.is_character_ngram
    has_space = np.logical_or.reduceat(terms.codes == ord(" "), terms.offsets[:-1])
    factors = np.ones(len(terms), np.float32)
    factors[is_alphabetic & ~is_character_ngram & has_space] = _WORD_NGRAM_FACTOR
    factors[is_alphabetic & is_character_ngram & (np.diff(terms.offsets) >= _MIN_ALPHABETIC_NAME)] = (
        _CHARACTER_NGRAM_FACTOR
    )
    return factors
