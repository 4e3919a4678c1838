"""Score the training documents with members that have not seen them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numerics import ProblemGroup
from ..similarity import encode_groups
from ..targets import Labels
from ..utils import Floats, Indices, Split
from ._problems import balanced_problems, is_softmax, n_problems
from .members import Blocks, Member, TrainingBlocks

# Held-out scores beyond this many add time and nothing else to a fit of so few parameters.
_MAX_CALIBRATION_SCORES = 3_000_000


class Fold(NamedTuple):
    """One split of the training documents. Its feature blocks were made without the test rows."""

    train: Indices
    test: Indices
    train_blocks: TrainingBlocks
    test_blocks: Blocks
    test_coverage: Floats


class FoldScores(NamedTuple):
    """The members' scores for one fold's test rows, of shape (n_members, n_rows, n_problems)."""

    train: Indices
    test: Indices
    scores: NDArray[np.float32]
    test_coverage: Floats


class HeldOutScores(NamedTuple):
    """Scores of shape (n_members, n_rows, n_problems) for some `rows`, each member's divided by its scale."""

    scores: NDArray[np.float32]
    rows: Indices
    scales: NDArray[np.float32]
    coverage: Floats
    is_learnable: NDArray[np.bool_]


def inner_splits(
    labels: Labels, copies: Indices, groups: Any, random_state: Any, *, is_thorough: bool = False
) -> list[Split]:
    """Split the training documents, or give no splits if they are all one group."""
    from ..evaluation import Folds

    n_groups = encode_groups(copies if groups is None else groups, len(labels)).max() + 1
    # With a tiny class, more folds leave more of it to learn from.
    n_folds = min(n_groups, 5 if is_thorough or (labels.sizes.min() < 100 and len(labels.classes) <= 50) else 3)
    if n_folds < 2:
        return []
    splits = Folds(int(n_folds), random_state=random_state).split_apart(labels, copies, groups)
    return [(train, test) for train, test in splits if len(train)]


def scored_splits(labels: Labels, splits: list[Split]) -> list[Split]:
    """Return the splits with only as many test rows as are worth scoring."""
    step = 1 + len(labels) * n_problems(labels) // _MAX_CALIBRATION_SCORES
    return [(train, test[::step]) for train, test in splits]


def is_learnable(labels: Labels, train: Indices, test: Indices) -> NDArray[np.bool_]:
    """Say which test documents have a class that is also in training."""
    return np.ones(len(test), bool) if labels.codes is None else np.isin(labels.codes[test], labels.codes[train])


def problems_to_solve(models: Sequence[Member]) -> Iterator[tuple[int, slice, ProblemGroup]]:
    """Yield each model's place with each group of its problems. The models of one block share their problems."""
    for block, labels in {model.block: model.labels for model in models}.items():
        for columns, problems in balanced_problems(labels):
            yield from ((place, columns, problems) for place, model in enumerate(models) if model.block == block)


def score_fold(fold: Fold, members: Sequence[tuple[type[Member], float]]) -> FoldScores:
    """Fit each member, with its C, on the fold's training rows, and score its test rows."""
    models = [member(fold.train_blocks, C) for member, C in members]
    blocks = {name: block.merged.project(fold.test_blocks[name]) for name, block in fold.train_blocks.items()}
    scores = np.empty((len(members), len(fold.test), n_problems(models[0].labels)), np.float32)
    for place, columns, problems in problems_to_solve(models):
        scores[place, :, columns] = models[place].score(blocks, problems, models[place].fit(problems))
    return FoldScores(fold.train, fold.test, scores, fold.test_coverage)


def join_folds(folds: Iterable[FoldScores], labels: Labels, members: Sequence[type[Member]]) -> HeldOutScores:
    """Put the folds' scores together, and scale each member's."""
    parts, rows = [np.zeros((len(members), 0, n_problems(labels)), np.float32)], [np.zeros(0, np.intp)]
    coverage, learnable = [np.zeros(0)], [np.zeros(0, bool)]
    for fold in folds:
        parts.append(fold.scores)
        rows.append(fold.test)
        coverage.append(fold.test_coverage)
        learnable.append(is_learnable(labels, fold.train, fold.test))
    scores = np.concatenate(parts, axis=1)
    if is_softmax(labels):
        # A softmax ignores what all the classes' scores have in common, so it must not count towards their scale.
        scores -= scores.mean(axis=2, keepdims=True)
    scales = np.array([member.score_scale(own) for member, own in zip(members, scores, strict=True)], np.float32)
    scores /= scales[:, np.newaxis, np.newaxis]
    return HeldOutScores(scores, np.concatenate(rows), scales, np.concatenate(coverage), np.concatenate(learnable))
