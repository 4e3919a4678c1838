"""The paired difference between two models' answers to the same texts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..corpus import cell_text
from ._scores import difference_table
from ._task import Answers, Task, names_of, one_answer_each
from ._verdicts import difference_verdict


@dataclass(frozen=True, repr=False, eq=False)
class Difference:
    """What :meth:`Assessment.compare` found.

    Attributes
    ----------
    scores : DataFrame
        For each metric: ``new``, ``old``, their ``difference``, and its 95% interval from ``low`` to ``high``.
    changed : DataFrame
        The texts whose answers differ: ``row``, ``text``, ``label``, ``new``, ``old``, and ``change``, which is
        "broken", "fixed" or "still wrong".
    """

    scores: pd.DataFrame
    changed: pd.DataFrame

    def verdict(self) -> str:
        """Say whether the new model is better."""
        return difference_verdict(self.scores, self.changed)

    def __repr__(self) -> str:
        return f"{self.verdict()}\n\n{self.scores.round(4)}"


def find_difference(task: Task, new: Answers, old: Answers, is_multilabel: bool) -> Difference:
    """Compare answers to the same rows."""
    ours, theirs = one_answer_each(new), one_answer_each(old)
    if _labelled_rows(ours) != _labelled_rows(theirs):
        raise ValueError("Two assessments can be compared only if they scored the same texts, with the same labels.")
    return Difference(
        difference_table(new, old, task.units, is_multilabel), _changed(task, ours, theirs, is_multilabel)
    )


def _labelled_rows(answers: Answers) -> list[tuple[int, set[str]]]:
    return list(zip(answers.rows.tolist(), _spelled(answers.truth, answers.classes), strict=True))


def _spelled(flags: NDArray[np.bool_], classes: list[Any]) -> list[set[str]]:
    return list(map(set, names_of(flags, list(map(cell_text, classes)), True)))


def _changed(task: Task, new: Answers, old: Answers, is_multilabel: bool) -> pd.DataFrame:
    ours, theirs = (_spelled(own.chosen, own.classes) for own in (new, old))
    places = np.flatnonzero([mine != other for mine, other in zip(ours, theirs, strict=True)])
    is_right, was_right = ((own.chosen == own.truth).all(axis=1)[places] for own in (new, old))
    table = {
        "row": new.rows[places],
        "text": [str(task.texts[row]) for row in new.rows[places]],
        "label": names_of(new.truth[places], new.classes, is_multilabel),
        "new": names_of(new.chosen[places], new.classes, is_multilabel),
        "old": names_of(old.chosen[places], old.classes, is_multilabel),
        "change": np.select([is_right, was_right], ["fixed", "broken"], "still wrong"),
    }
    return pd.DataFrame(table).sort_values("change", kind="stable", ignore_index=True)
