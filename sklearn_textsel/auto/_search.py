"""Choose features, weighting and C on one held-out part of the training documents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..targets import Labels
from ..text import alphabetic_documents
from ..utils import Split, Threads
from ..weighting import BM25Weighter
from ._calibration import calibrated_losses
from ._readers import Cut
from ._recipe import Recipe, count_recipe
from ._scoring import Fold, is_learnable, join_folds, score_fold
from .members import SVMMember

# The ranges of word n-grams and of character n-grams: the default, then a richer candidate.
_CHINESE_NGRAMS = ((1, 1), (1, 2)), ((1, 2), (1, 3))
_ALPHABETIC_NGRAMS = ((1, 2), None), ((1, 2), (3, 4))
_NGRAMS = _CHINESE_NGRAMS, _ALPHABETIC_NGRAMS
# Above this many Chinese tokens, the richer n-grams do not pay. An alphabetic word gives three times as many n-grams.
_LARGE_CORPUS, _ALPHABETIC_COST = 2_000_000, 3
_DEFAULT_C, _CANDIDATE_CS = 1.0, (0.3, 1.0, 3.0)
# A candidate must lower the held-out loss by this factor, or the choice would follow noise.
_REQUIRED_LOSS_RATIO = 0.99
_MIN_HELD_OUT = 50
# A script with less than this share of the documents could not lower the loss enough, so its n-grams are not searched.
_MIN_SCRIPT_SHARE = 0.1


class Candidate(NamedTuple):
    """A recipe, and the fold of the first split that it gave, if that was made."""

    recipe: Recipe
    fold: Fold | None


def _losses(candidate: Candidate, labels: Labels, Cs: Sequence[float]) -> list[float]:
    """Return the SVM's calibrated log loss on the held-out part, for each C."""
    assert candidate.fold is not None
    scores = score_fold(candidate.fold, [(SVMMember, C) for C in Cs])
    return calibrated_losses(join_folds([scores], labels, [SVMMember] * len(Cs)), labels)


def search(cut: Cut, labels: Labels, splits: list[Split], threads: Threads) -> tuple[Candidate, float]:
    """Return the best recipe and C, changing one thing at a time from a default that is good everywhere."""
    if not splits or is_learnable(labels, *splits[0]).sum() < _MIN_HELD_OUT:
        # There are too few documents to choose by. With so few, parts of words help in any script.
        return Candidate(count_recipe(cut, _CHINESE_NGRAMS[0], _ALPHABETIC_NGRAMS[1]), None), _DEFAULT_C

    def candidate(recipe: Recipe, weighter: Any = None) -> Candidate:
        recipe = recipe if weighter is None else replace(recipe, weighter=weighter)
        return Candidate(recipe, recipe.fold(labels, *splits[0]))

    def enriched(ranges: Sequence[Any], script: int) -> Recipe:
        return count_recipe(cut, *(_NGRAMS[place][1] if place == script else own for place, own in enumerate(ranges)))

    defaults = _CHINESE_NGRAMS[0], _ALPHABETIC_NGRAMS[0]
    scripts = [
        place for place, (share, is_cheap) in enumerate(_scripts(cut)) if share >= _MIN_SCRIPT_SHARE and is_cheap
    ]
    # Other threads prepare the rivals meanwhile.
    first_enriched = threads.start(enriched, defaults, scripts[0]) if scripts else None
    recipe = count_recipe(cut, *defaults)
    with_bm25, best = threads.start(candidate, recipe, BM25Weighter()), candidate(recipe)
    losses = dict(zip(_CANDIDATE_CS, _losses(best, labels, _CANDIDATE_CS), strict=True))
    C = min(losses, key=lambda C: losses[C] * (_REQUIRED_LOSS_RATIO if C == _DEFAULT_C else 1))
    best_loss = losses[C]

    def compare(rival: Candidate) -> None:
        nonlocal best, best_loss
        (loss,) = _losses(rival, labels, [C])
        if loss < _REQUIRED_LOSS_RATIO * best_loss:
            best, best_loss = rival, loss

    compare(with_bm25())
    for script in scripts:
        recipe = first_enriched() if first_enriched and script == scripts[0] else enriched(best.recipe.ranges, script)
        compare(candidate(recipe, best.recipe.weighter))
    return best, C


def _scripts(cut: Cut) -> list[tuple[float, bool]]:
    """Return the share of Chinese and of alphabetic documents, and whether their richer n-grams are affordable."""
    is_alphabetic, lengths = alphabetic_documents(cut.tokens), cut.growth * np.diff(cut.tokens.offsets)
    scripts = (~is_alphabetic, 1), (is_alphabetic, _ALPHABETIC_COST)
    return [(documents.mean(), cost * lengths[documents].sum() <= _LARGE_CORPUS) for documents, cost in scripts]


def affordable_ranges(recipe: Recipe, cut: Cut) -> list[Any]:
    """Return the n-gram ranges of `recipe` for each script, or the default ones where `cut` has too many tokens."""
    return [
        recipe.ranges[place] if is_affordable else _NGRAMS[place][0]
        for place, (_, is_affordable) in enumerate(_scripts(cut))
    ]
