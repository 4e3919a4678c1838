"""Rank the documents by how likely their labels are to be wrong."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from ..utils import Floats, Indices, in_batches, take_documents
from ._task import Answers, Task, names_of, one_answer_each

# The weight of a recurring mistake, beside the log odds of the label. These were chosen on six training sets.
_HABIT_WEIGHT = 2
# This share of the documents, the most suspect ones, show which classes are mixed up. Each pair gets some more.
_CLEAREST_SHARE, _ADDED_MISTAKES = 0.02, 6
# The copies of a text that are named as conflicting with it.
_MAX_CONFLICTS = 10


def suspect_table(task: Task, answers: Answers, is_multilabel: bool, n: int | None) -> pd.DataFrame:
    """Return the first `n` suspects, or all."""
    answers = one_answer_each(answers)
    has_probabilities = answers.models[0].has_probabilities
    truth, scores = answers.truth, answers.scores
    if is_multilabel:
        supports = np.where(truth, scores, has_probabilities - scores)
        support = supports.min(axis=1)
        probability = np.where(answers.chosen, scores, has_probabilities - scores).min(axis=1)
        # This is the log of the odds of the given labels against the likeliest other set of labels.
        margins = logit(supports.clip(1e-9, 1 - 1e-9)) if has_probabilities else supports
        trust = np.minimum(margins, 0).sum(axis=1) + np.maximum(margins.min(axis=1), 0)
    else:
        support, probability = scores[truth], scores[answers.chosen]
        rivals = np.where(truth, -np.inf, scores)
        trust = _trust(truth.argmax(axis=1), support, rivals) if has_probabilities else support - rivals.max(axis=1)
    conflicts, is_outvoted = _conflicts(task.copies[answers.rows], truth, trust, (answers.chosen == truth).all(axis=1))
    # Of copies with different labels, only one label can be right, however little the model knows.
    order = np.lexsort((trust, ~is_outvoted))[:n]

    table = {
        "row": answers.rows[order],
        "text": [str(task.texts[row]) for row in answers.rows[order]],
        "label": names_of(truth[order], answers.classes, is_multilabel),
        "suggested": names_of(answers.chosen[order], answers.classes, is_multilabel),
        "probability": probability[order] if has_probabilities else np.nan,
        "label_probability": support[order] if has_probabilities else np.nan,
        "terms": _reasons(task, answers, order),
        "conflicts_with": [answers.rows[conflicts.get(place, [])].tolist() for place in order.tolist()],
    }
    return pd.DataFrame(table)


def _trust(codes: Indices, support: Floats, rivals: Floats) -> Floats:
    """A label is suspect if it is unlikely, if one other class is likely, and if that class often gets this label."""
    n_classes, best = rivals.shape[1], rivals.argmax(axis=1)
    trust = np.log(np.maximum(support, 1e-15)) - np.log(np.maximum(rivals.max(axis=1), 1e-15))
    is_clear = np.zeros(len(trust))
    is_clear[np.argsort(trust, kind="stable")[: int(_CLEAREST_SHARE * len(trust))]] = 1
    # A document is left out of its own counts.
    same_mistake, any_mistake = (
        np.bincount(keys, is_clear)[keys] - is_clear for keys in (best * n_classes + codes, best)
    )
    habits = (same_mistake + _ADDED_MISTAKES) / (any_mistake + _ADDED_MISTAKES * (n_classes - 1))
    return trust - _HABIT_WEIGHT * np.log(habits)


def _conflicts(
    copies: Indices, truth: NDArray[np.bool_], trust: Floats, is_right: NDArray[np.bool_]
) -> tuple[dict[int, list[int]], NDArray[np.bool_]]:
    """Return the copies that have other labels than each document, and whether its label is the less likely one."""
    conflicts: dict[int, list[int]] = {}
    is_outvoted = np.zeros(len(copies), bool)
    repeated = np.flatnonzero(np.bincount(copies)[copies] > 1)
    by_label: dict[int, dict[bytes, list[int]]] = {}
    for place in repeated.tolist():
        by_label.setdefault(copies[place], {}).setdefault(truth[place].tobytes(), []).append(place)
    for sides in (list(own.values()) for own in by_label.values() if len(own) > 1):
        best = max(sides, key=lambda side: (len(side), trust[side].max()))
        for side in sides:
            others = sorted(
                place for other in sides[: _MAX_CONFLICTS + 1] if other is not side for place in other[:_MAX_CONFLICTS]
            )
            conflicts |= dict.fromkeys(side, others[:_MAX_CONFLICTS])
            # If the model gets both right, the small difference between the copies is what matters.
            is_outvoted[side] = (side is not best) & ~(is_right[side] & is_right[best[0]])
    return conflicts, is_outvoted


def _reasons(task: Task, answers: Answers, order: Indices) -> list[list[str]]:
    """List the terms for the suggested label and against the given one, where they differ."""
    directions = answers.chosen[order].astype(np.int8) - answers.truth[order]
    reasons: list[list[str]] = [[] for _ in order]
    for number, (model, columns) in enumerate(zip(answers.models, answers.model_columns, strict=True)):
        doubted = np.flatnonzero(directions.any(axis=1) & (answers.answered_by[order] == number))
        for batch in in_batches((task.texts[answers.rows[order[place]]], place) for place in doubted):
            places = np.array([place for _, place in batch])
            found = model.reasons(take_documents(task.X, answers.rows[order[places]]), directions[places][:, columns])
            for place, terms in zip(places, found, strict=True):
                reasons[place] = terms
    return reasons
