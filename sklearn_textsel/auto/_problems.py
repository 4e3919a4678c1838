"""The two-class problems that a target is made of. Each has one column of scores."""

from collections.abc import Iterator

import numpy as np

from ..numerics import LANES, ProblemGroup, problem_groups
from ..targets import Labels
from ..utils import Floats, Indices


def n_problems(labels: Labels) -> int:
    """Count the columns of scores: two exclusive classes need only one."""
    return 1 if len(labels.classes) == 2 and not labels.multilabel else len(labels.classes)


def is_softmax(labels: Labels) -> bool:
    """Say whether the columns of scores compete, or each gives a probability of its own."""
    return n_problems(labels) > 1 and not labels.multilabel


def class_balance(labels: Labels) -> float:
    """Return the power of the inverse class size that weights each class."""
    return 0.5 if labels.multilabel else 1.0


def balanced_problems(labels: Labels) -> Iterator[tuple[slice, ProblemGroup]]:
    """Yield the class-balanced problems, sixteen at a time, each group after its columns."""
    for number, problems in enumerate(problem_groups(labels, labels.document_weights, class_balance(labels))):
        yield slice(number * LANES, number * LANES + len(problems.columns)), problems


def predicted_codes(scores: Floats) -> Indices:
    """Return the class that each row of scores chooses, among exclusive classes."""
    return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(np.intp)
