"""How well a model does on labelled documents that it has not seen."""

import html
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar

from ..auto import Predictor
from ..corpus import printable
from ..evaluation import Comparison
from ..utils import Split, write_atomically
from ._curve import answers_by_size
from ._difference import Difference, find_difference
from ._scores import difference_table, score_table
from ._suspects import suspect_table
from ._task import Answers, Task
from ._thresholds import find_threshold, threshold_table, usual_thresholds
from ._verdicts import curve_verdict, score_verdict


class Origin(NamedTuple):
    """Where the texts came from: a name, each text's place, and the places that were left out, by reason."""

    name: str
    places: Sequence[Any]
    skipped: Mapping[str, Sequence[Any]]


class Assessment:
    """What :func:`assess` found. Each part is computed when it is first asked for.

    Attributes
    ----------
    model_name : str
    method : str
        What the model was scored on, such as "5-fold cross-validation".
    n_scored : int
        The number of texts that got an answer.
    is_multilabel : bool
    has_probabilities : bool
        Whether the model gives probabilities, which thresholds need.
    has_curve : bool
        Whether the model was cross-validated, which a learning curve needs.
    """

    def __init__(self, task: Task, answers: Answers, method: str, splits: list[Split] | None = None) -> None:
        self._task, self._answers, self._splits = task, answers, splits
        self.is_multilabel = task.labels.multilabel or answers.models[0].multilabel
        self.model_name, self.method = f"{' '.join(repr(task.model).split()):.300}", method
        self.has_probabilities = answers.models[0].has_probabilities
        self.has_curve = splits is not None
        self.n_scored = len(np.unique(answers.rows))
        self.origin = Origin("Assessment", range(len(task.labels)), {})
        self._comparison: Comparison | None = None
        self._suspects: dict[int | None, pd.DataFrame] = {}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """For each metric: the ``score``, its 95% interval from ``low`` to ``high``, and the ``baseline``.

        The baseline is the score of always guessing the largest class. With several labels, the accuracy asks for all
        of a text's to be right, and there are also ``precision_at_1``, ``recall_at_3`` and ``recall_at_5``.
        """
        return score_table(self._answers, self._task.units, self.is_multilabel)

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """The precision, recall, F1 and support of each class that occurs or was predicted, in natural order."""
        truth, chosen, classes = self._answers.truth, self._answers.chosen, self._answers.classes
        right, true, claimed = ((cells).sum(axis=0) for cells in (truth & chosen, truth, chosen))
        ratios = {"precision": (right, claimed), "recall": (right, true), "f1": (2 * right, true + claimed)}
        table = pd.DataFrame({name: part / np.maximum(whole, 1) for name, (part, whole) in ratios.items()})
        table = table.assign(support=true).set_axis(pd.Index(classes, name="class"))
        return table.iloc[sorted(np.flatnonzero(true + claimed), key=lambda place: _natural_key(classes[place]))]

    def weakest_classes(self, n: int = 10) -> pd.DataFrame:
        """Return the rows of `per_class` for the `n` classes with the lowest F1. Among equals, the largest count.

        Parameters
        ----------
        n : int, default=10
            The number of classes.

        Returns
        -------
        classes : DataFrame
            Their precision, recall, F1 and support.
        """
        table = self.per_class
        return table.iloc[np.sort(np.lexsort((-table["support"], table["f1"]))[:n])]

    @cached_property
    def _curve_answers(self) -> dict[int, Answers]:
        """The answers from fewer labels and from all, by the mean number of training documents."""
        if self._splits is None:
            raise ValueError(f"A learning curve needs cross-validation, and this model was scored on {self.method}.")
        return answers_by_size(self._task, self._splits, self._answers)

    @cached_property
    def learning_curve(self) -> pd.DataFrame:
        """The accuracy and macro-F1 from an eighth, a quarter, a half and all of the training labels.

        ``low`` and ``high`` are the interval of macro-F1. The model is fitted again for each smaller size.
        """
        rows = {}
        for size, answers in self._curve_answers.items():
            table = (
                self.scores if answers is self._answers else score_table(answers, self._task.units, self.is_multilabel)
            )
            rows[size] = table.loc["accuracy", "score"], *table.loc["f1_macro", ["score", "low", "high"]]
        return pd.DataFrame.from_dict(rows, "index", columns=["accuracy", "f1_macro", "low", "high"]).rename_axis(
            "labels"
        )

    def verdict(self, *, with_curve: bool = False) -> str:
        """Say in a few sentences how good the model is and, `with_curve`, whether more labels would help.

        Parameters
        ----------
        with_curve : bool, default=False
            Also judge the learning curve, which fits the model again.

        Returns
        -------
        verdict : str
            Plain sentences.
        """
        largest = self._answers.classes[self._answers.truth.sum(axis=0).argmax()]
        sentences = [score_verdict(self.scores, largest, self.is_multilabel)]
        if with_curve and self.has_curve and len(curve := self._curve_answers) > 1:
            *_, half, whole = curve
            gains = difference_table(curve[whole], curve[half], self._task.units, self.is_multilabel)
            sentences.append(curve_verdict(gains, half, whole))
        return " ".join(sentences)

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """Rising values of ``min_probability``, each with its ``coverage``, ``precision`` and ``assured_precision``.

        The coverage is the share of the texts that get a label. The assured precision allows for sampling error.
        """
        if not self.has_probabilities:
            raise ValueError("This model gives no probabilities, so it has no thresholds. Try CalibratedClassifierCV.")
        return threshold_table(self._answers, self._task.copies, self.is_multilabel)

    @property
    def precision_table(self) -> pd.DataFrame:
        """The threshold, coverage and measured precision for wanted precisions from 80% to 99%.

        A row is empty if the labelled texts cannot support its precision.
        """
        return usual_thresholds(self.thresholds)

    def threshold(self, precision: float = 0.95) -> float:
        """Return the lowest `min_probability` at which this share of the labels given to new texts should be right.

        Parameters
        ----------
        precision : float, default=0.95
            The share of the given labels that should be right.

        Returns
        -------
        min_probability : float
            Pass it to :meth:`TextClassifier.answer`.

        Raises
        ------
        ValueError
            If the labelled texts cannot support `precision`. The message gives the highest that they do.
        """
        return float(find_threshold(self.thresholds, precision)["min_probability"])

    def suspects(self, n: int | None = None) -> pd.DataFrame:
        """Rank the texts, with the likeliest wrong label first.

        Parameters
        ----------
        n : int, default=None
            Give only the first `n`.

        Returns
        -------
        suspects : DataFrame
            ``row``, the position in the texts; ``text``; ``label``; ``suggested``, the held-out answer, and its
            ``probability``; ``label_probability``; ``terms``, which speak for the suggestion where it differs; and
            ``conflicts_with``, the rows of duplicates that have another label.
        """
        if n is not None:
            check_scalar(n, "n", (int, np.integer), min_val=0)
        known = None if None in self._suspects else n
        if known not in self._suspects:
            self._suspects[known] = suspect_table(self._task, self._answers, self.is_multilabel, known)
        return self._suspects[known].iloc[:n].copy()

    def compare(self, other: "Assessment | BaseEstimator", *, check_texts: bool = True) -> Difference:
        """Compare this model, the new one, with an old one on the same texts.

        Parameters
        ----------
        other : Assessment or model
            A model is assessed as this one was: on the same splits, or as it is fitted.
        check_texts : bool, default=True
            Pass False if the two models read other columns of the same rows.

        Returns
        -------
        difference : object
            ``scores``, a DataFrame of the differences with their paired intervals; ``changed``, a DataFrame of the
            texts whose answers differ; and the method ``verdict``.
        """
        task = self._task
        if not isinstance(other, Assessment):
            rival = replace(task, model=other, unlabelled=None)
            if self._splits is None:
                theirs = rival.collect([rival.ask(Predictor(other), self._answers.rows)])
            else:
                theirs = rival.cross_validate(self._splits, "Assessing")
        elif check_texts and not task.has_same_texts(other._task):
            raise ValueError("Two assessments can be compared only if they scored the same texts.")
        else:
            theirs = other._answers
        return find_difference(task, self._answers, theirs, self.is_multilabel or theirs.models[0].multilabel)

    @cached_property
    def _page(self) -> str:
        from ._report import render

        return render(self, self._task, self._answers, self._comparison)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one page with no script and no outside resource.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        page = self._page
        with write_atomically(path) as file:
            file.write(page.encode("utf-8", "replace"))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook's.
        style = "width: 100%; height: 45rem; border: 0; background: white"
        return f'<iframe sandbox title="Assessment" style="{style}" srcdoc="{html.escape(self._page)}"></iframe>'

    def __repr__(self) -> str:
        heading = f"{self.model_name}, scored on {self.method} ({self.n_scored:,} texts)."
        return f"{heading}\n{printable(self.verdict())}\n\n{self.scores.round(4)}"


def _natural_key(name: Any) -> tuple[list[Any], str]:
    """Order "class 2" before "class 10"."""
    parts = re.split(r"([0-9]{1,100})", str(name).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], str(name)
