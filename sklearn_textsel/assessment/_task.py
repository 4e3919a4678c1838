"""A model and labelled texts to assess it on, and the answers that it gives to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ..auto import Predictions, Predictor, TextClassifier, get_model_columns, joined_texts, prose_texts, select_columns
from ..corpus import cell_text
from ..evaluation import fit_with_groups, without_rare_label_warnings
from ..similarity import duplicate_groups, encode_groups
from ..targets import Labels
from ..utils import Floats, Indices, Progress, Split, in_batches, take_documents


class Answers(NamedTuple):
    """Answers to some `rows`, which may repeat, with a column for each of `classes`.

    `scores` are probabilities if the models have them. ``models[answered_by[i]]`` gave the answer i, and
    `model_columns` has the columns of each model's own classes.
    """

    classes: list[Any]
    rows: Indices
    truth: NDArray[np.bool_]
    chosen: NDArray[np.bool_]
    scores: Floats
    has_known_term: NDArray[np.bool_]
    models: list[Predictor]
    model_columns: list[list[int]]
    answered_by: Indices


def names_of(flags: NDArray[np.bool_], classes: list[Any], is_multilabel: bool) -> list[Any]:
    """Turn each row of flags into a class, or into a list of classes."""
    names = np.fromiter(classes, object)
    return [names[row].tolist() for row in flags] if is_multilabel else names[flags.argmax(axis=1)].tolist()


def one_answer_each(answers: Answers) -> Answers:
    """Keep each row's first answer, in the order of the rows."""
    firsts = np.unique(answers.rows, return_index=True)[1]
    by_answer = ("rows", "truth", "chosen", "scores", "has_known_term", "answered_by")
    return answers._replace(**{name: getattr(answers, name)[firsts] for name in by_answer})


@dataclass(frozen=True)
class Task:
    """The arguments of :func:`assess`, checked. `X` is a list of texts or a DataFrame."""

    model: Any
    X: Any
    labels: Labels
    groups: Any
    unlabelled: Any

    @cached_property
    def model_input(self) -> Any:
        """`X`, without the columns that a fitted `model` does not read."""
        return select_columns(self.X, get_model_columns(self.model))

    @cached_property
    def texts(self) -> list[str]:
        return joined_texts(self.model_input)

    @cached_property
    def copies(self) -> Indices:
        return duplicate_groups(prose_texts(self.model_input))

    @cached_property
    def units(self) -> Indices:
        """Number the documents so that those with one number are not independent of each other."""
        return self.copies if self.groups is None else encode_groups(self.groups, len(self.labels))

    def has_same_texts(self, other: "Task") -> bool:
        """Return whether both models read the same texts, or were given the same DataFrame."""
        return self.texts == other.texts or joined_texts(self.X) == joined_texts(other.X)

    def can_fit(self, rows: Indices) -> bool:
        """Say whether these rows hold something to tell apart."""
        return len(rows) > 0 if self.labels.codes is None else len(np.unique(self.labels.codes[rows])) > 1

    def cross_validate(self, splits: Sequence[Split], label: str) -> Answers:
        """Fit a copy of the model on each split's training rows, and let it answer the test rows."""
        verbose = self.model.verbose if isinstance(self.model, TextClassifier) else "auto"
        with Progress.for_estimator(label, len(splits), verbose) as progress:
            return self.collect(self.ask(self._fit(train), test) for train, test in progress.over(splits))

    def _fit(self, rows: Indices) -> Predictor:
        model = clone(self.model)
        # The first fold encodes most of the texts, which takes too long for one bar over the folds.
        if isinstance(model, TextClassifier) and model.encoder is None:
            model.set_params(verbose=False)
        # A cloned TextClassifier reads every column that it gets. A ColumnTransformer may select columns by index.
        X = self.model_input if isinstance(model, TextClassifier) else self.X
        X, y = take_documents(X, rows), self.labels.take(rows).as_given()
        parameters = {} if self.unlabelled is None else {"unlabelled": self.unlabelled}
        with without_rare_label_warnings():
            return Predictor(fit_with_groups(model, X, y, self.units[rows], **parameters))

    def ask(self, model: Predictor, rows: Indices) -> tuple[Predictor, Indices, list[Predictions]]:
        """Let a fitted model answer some rows."""
        batches = in_batches((self.texts[row], row) for row in rows.tolist())
        return (
            model,
            rows,
            [model.predict(take_documents(self.X, np.array([row for _, row in own]))) for own in batches],
        )

    def collect(self, asked: Iterable[tuple[Predictor, Indices, list[Predictions]]]) -> Answers:
        """Put the answers of several models, which may know different classes, into one table."""
        models, rows, batches = zip(*asked, strict=True)
        classes = self.labels.classes.tolist()
        columns = [self._columns(model, classes) for model in models]
        all_rows, shape = np.concatenate(rows), (sum(map(len, rows)), len(classes))
        truth, chosen = np.zeros(shape, bool), np.zeros(shape, bool)
        truth[:, : len(self.labels.classes)] = self.labels.take(all_rows).indicator.astype(bool).toarray()
        scores, has_known_term = (
            np.full(shape, 0.0 if models[0].has_probabilities else -np.inf),
            np.ones(shape[0], bool),
        )
        start = 0
        for own_columns, own_batches in zip(columns, batches, strict=True):
            for batch in own_batches:
                block = slice(start, start := start + len(batch.chosen))
                chosen[block, own_columns], scores[block, own_columns] = batch.chosen, batch.scores
                has_known_term[block] = batch.has_known_term
        answered_by = np.arange(len(models)).repeat(list(map(len, rows)))
        return Answers(classes, all_rows, truth, chosen, scores, has_known_term, list(models), columns, answered_by)

    def _columns(self, model: Predictor, classes: list[Any]) -> list[int]:
        """Find each of the model's classes in `classes`, and add those that are new."""
        n_classes, own = len(self.labels.classes), model.native_classes
        positions = list(range(n_classes))
        # The columns of a plain 0/1 matrix have no names to match.
        if self.labels.multilabel and len(own) == n_classes and positions in (own, classes[:n_classes]):
            return positions
        places = {cell_text(name): place for place, name in enumerate(classes)}
        classes += [name for name in own if cell_text(name) not in places]
        places = {cell_text(name): place for place, name in enumerate(classes)}
        return [places[cell_text(name)] for name in own]
