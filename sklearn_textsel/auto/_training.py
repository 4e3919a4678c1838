"""The stages of TextClassifier's fit, in order."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from ..similarity import duplicate_groups
from ..targets import Labels
from ..utils import Progress, Split, Threads
from ._blend import BlendedLinearClassifier
from ._held_out import Blend, fit_blend, is_better
from ._pool import sample_texts
from ._readers import TextReader
from ._recipe import Recipe
from ._refitting import Solution, solve_members
from ._scoring import Fold, FoldScores, inner_splits, score_fold, scored_splits
from ._search import search
from ._unlabelled import are_enough, with_unlabelled
from ._vector_training import EncoderFit, blend_encoder
from .members import members_of


class Trained(NamedTuple):
    """The fitted pipeline, the last blend, the number of unlabelled texts in it, and their gain in macro-F1."""

    pipeline: Pipeline
    blend: Blend
    n_unlabelled: int
    unlabelled_gain: float
    with_encoder: EncoderFit | None = None


@dataclass(frozen=True)
class Training:
    """The settings of one fit. With `scores_all`, five folds give every document a held-out score."""

    reader: TextReader
    max_terms: int | None
    random_state: Any
    progress: Progress
    scores_all: bool
    encoder: Any
    threads: Threads

    def run(self, texts: list[str], labels: Labels, groups: Any, unlabelled: list[str]) -> Trained:
        """Choose and fit the pipeline, and fit the encoder if there is one."""
        texts = self.reader.clean(texts)
        if self.encoder is not None:
            # An encoder that cannot be loaded should fail before the long work.
            self.encoder.fit(list(map(str, texts)))
        all_splits = inner_splits(
            labels, duplicate_groups(texts), groups, self.random_state, is_thorough=self.scores_all
        )
        scored = scored_splits(labels, all_splits)
        splits = all_splits if self.scores_all else scored
        has_unlabelled = bool(splits) and are_enough(len(unlabelled), len(texts))

        @cache
        def pool() -> list[str]:
            sample = sample_texts(unlabelled, texts, self.reader, len(labels.classes), self.random_state)
            return sample if are_enough(len(sample), len(texts)) else []

        # Each model counts its terms and is cross-validated. The cut, the last fit and the encoder are steps too.
        n_term_steps = 2 + (1 + len(splits)) * (1 + has_unlabelled)
        self.progress.total = n_term_steps + (self.encoder is not None)
        cut = self.reader.cut(texts)
        self.progress.advance()

        (recipe, first_fold), C = search(cut, labels, scored, self.threads)
        if self.max_terms is not None or not (splits and np.array_equal(splits[0][1], scored[0][1])):
            recipe, first_fold = replace(recipe, max_terms=self.max_terms), None
        # The last fit needs nothing from the folds, so a spare thread can start it now.
        last_fit = None if has_unlabelled else self.threads.start(self._fit_members, recipe, labels, C)
        blend, n_unlabelled, gain = self._cross_validate(recipe, labels, splits, C, first_fold), 0, 0.0
        if has_unlabelled and pool() and (extended := with_unlabelled(recipe, self.reader.cut(texts + pool()))):
            rival = self._cross_validate(extended, labels, splits, C)
            if is_better(rival, blend, labels):
                n_unlabelled, gain = extended.unlabelled.shape[0], rival.macro_f1(labels) - blend.macro_f1(labels)
                recipe, blend = extended, rival

        last_steps, solutions = last_fit() if last_fit else self._fit_members(recipe, labels, C)
        model = BlendedLinearClassifier(C, self.random_state)._take(blend, solutions, labels)
        self.progress.advance(n_term_steps - self.progress.n_done)
        steps = [*self.reader.steps_before_counting(), *last_steps, ("classify", model)]
        added = None
        if self.encoder is not None:
            added = blend_encoder(self.encoder, texts, labels, blend, splits, pool if has_unlabelled else list)
            self.progress.advance()
        if added is not None:
            blend, n_unlabelled, gain = added.blend, max(n_unlabelled, added.n_unlabelled), gain + added.unlabelled_gain
        return Trained(Pipeline(steps), blend, n_unlabelled, gain, added)

    def choose(self, texts: list[str], labels: Labels, growth: float) -> tuple[Recipe, float, Blend]:
        """Choose the recipe, C and the blend on a sample of a corpus that is `growth` times as large."""
        texts = self.reader.clean(texts)
        splits = scored_splits(labels, inner_splits(labels, duplicate_groups(texts), None, self.random_state))
        (recipe, first_fold), C = search(self.reader.cut(texts)._replace(growth=growth), labels, splits, self.threads)
        if self.max_terms is not None:
            recipe, first_fold = replace(recipe, max_terms=self.max_terms), None
        return recipe, C, self._cross_validate(recipe, labels, splits, C, first_fold)

    def _fit_members(self, recipe: Recipe, labels: Labels, C: float) -> tuple[list[Any], Iterable[Solution]]:
        """Return the steps from tokens to weights, and the members' solutions for all the documents."""
        learned = recipe.learn(recipe.counts, labels)
        solutions = solve_members(members_of(recipe.block_names), learned.blocks, C)
        # One thread adds each solution to the blend as it comes, and so never holds them all.
        return recipe.steps(learned), list(solutions) if self.threads.n_threads > 1 else solutions

    def _cross_validate(
        self, recipe: Recipe, labels: Labels, splits: list[Split], C: float, first_fold: Fold | None = None
    ) -> Blend:
        self.progress.advance()
        members = members_of(recipe.block_names)

        def score(number: int) -> FoldScores:
            fold = first_fold if first_fold and not number else recipe.fold(labels, *splits[number])
            return score_fold(fold, [(member, C) for member in members])

        return fit_blend(members, self.progress.over(self.threads.map(score, range(len(splits)))), labels)
