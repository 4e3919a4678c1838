"""The ways to get answers to labelled texts from models that have not seen them."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from ..auto import Predictions, Predictor, TextClassifier, fit_with_held_out
from ..evaluation import Comparison, make_splits, warn_singleton_classes
from ..targets import check_classes, encode_target, require_two_classes
from ..text import as_texts
from ..utils import CrossValidation, Split, Target, Texts
from ._assessment import Assessment
from ._task import Task

_N_FOLDS = 5
# So many held-out answers give the accuracy to about a point, and a threshold with little to spare.
_ENOUGH_ANSWERS = 4000


class TooFewTextsError(ValueError):
    """No split leaves both something to learn from and something to test."""

    def __str__(self) -> str:
        return "There are too few distinct texts to hold any out. Add more."


def assess(
    model: BaseEstimator,
    texts: Texts,
    y: Target,
    *,
    cv: CrossValidation | str | None = None,
    groups: ArrayLike | None = None,
    unlabelled: Texts | None = None,
) -> Assessment:
    """Find out how good a classifier of texts is, when to trust it, and which labels may be wrong.

    Parameters
    ----------
    model : classifier or pipeline
        It is not changed. If it was fitted on named columns, only those columns of `texts` are read.
    texts : iterable of str, or DataFrame
        The raw texts.
    y : labels, lists of labels, a 0/1 matrix or a 0/1 DataFrame
        The label or labels of each text.
    cv : int, splitter, iterable of splits, "prefit" or "internal", default=None
        Five stratified folds by default, with duplicate texts in the same fold. "prefit" scores a fitted model on
        texts that it was not trained on. "internal" fits a :class:`TextClassifier` once, and takes the answers that it
        calibrates itself on. That is three times as fast and as good for finding wrong labels, but its scores are a
        little too high.
    groups : array-like, default=None
        Texts of one group, such as one customer's, stay in the same fold.
    unlabelled : iterable of str, or DataFrame, default=None
        Passed whole to every `fit`.

    Returns
    -------
    assessment : Assessment
        Its scores, thresholds, suspects and report.

    Examples
    --------
    >>> texts = [f"{word}第{number}次" for number in range(10) for word in ("酒店房间", "新鲜水果")]
    >>> assess(TextClassifier(), texts, ["酒店", "水果"] * 10).scores.loc["accuracy"].round(2).to_dict()
    {'score': 1.0, 'low': 0.88, 'high': 1.0, 'baseline': 0.5}
    """
    task = _task(model, texts, y, groups, unlabelled)
    if isinstance(cv, str):
        if cv not in ("prefit", "internal"):
            raise ValueError(f'cv must be a number, a splitter, splits, "prefit" or "internal", got {cv!r}.')
        if cv == "prefit":
            return _assess_fitted(task)
    warn_singleton_classes(task.labels, task.copies, stacklevel=3)
    if isinstance(cv, str):
        return _assess_internally(task)
    splits = _splits(task, cv)
    is_partition = np.array_equal(np.sort(np.concatenate([test for _, test in splits])), np.arange(len(task.labels)))
    method = f"{len(splits)}-fold cross-validation" if is_partition else f"{len(splits)} split{'s' * (len(splits) > 1)}"
    return Assessment(task, task.cross_validate(splits, "Assessing"), method, splits)


def assess_briefly(model: Any, texts: Any, y: Any, unlabelled: Any) -> Assessment:
    """Cross-validate, but on a large corpus only as many folds as give enough answers."""
    task = _task(model, texts, y, None, unlabelled)
    folds = _splits(task, None)
    splits = folds[: 1 + np.cumsum([len(test) for _, test in folds]).searchsorted(_ENOUGH_ANSWERS + 1)]
    method = (
        f"{len(folds)}-fold cross-validation" if len(splits) == len(folds) else f"{len(splits)} of {len(folds)} folds"
    )
    return Assessment(task, task.cross_validate(splits, "Assessing"), method, splits)


def assess_best(comparison: Comparison, texts: Any, y: Any) -> Assessment:
    """Assess the best combination of a comparison on the comparison's own splits."""
    best = comparison.summary().iloc[0]
    assessment = assess(comparison.best_pipeline(fit=False), texts, y, cv=comparison.splits)
    assessment.model_name = f"The best combination ({best.selector}, k = {best.k}, {best.classifier})"
    assessment._comparison = comparison
    return assessment


def _task(model: Any, texts: Any, y: Any, groups: Any, unlabelled: Any) -> Task:
    X = texts.copy() if hasattr(texts, "columns") else as_texts(texts)
    labels = encode_target(y, len(X))
    check_classes(labels.classes.tolist())
    if not len(X):
        raise ValueError("There are no texts to assess the model on.")
    return Task(model, X, labels, groups, list(unlabelled) if isinstance(unlabelled, Iterator) else unlabelled)


def _splits(task: Task, cv: Any) -> list[Split]:
    require_two_classes(len(task.labels.classes), "Training")
    cv = min(_N_FOLDS, task.units.max() + 1) if cv is None else cv
    seed = task.model.random_state if isinstance(task.model, TextClassifier) else 0
    is_possible = not isinstance(cv, Integral) or task.units.any()
    splits = (
        make_splits(cv, task.X, task.labels, task.copies, task.groups, seed, tests_lone=True) if is_possible else []
    )
    if not (splits := [(train, test) for train, test in splits if len(test) and task.can_fit(train)]):
        raise TooFewTextsError
    return splits


def _assess_fitted(task: Task) -> Assessment:
    if task.unlabelled is not None:
        raise ValueError('With cv="prefit" nothing is fitted, so unlabelled texts cannot be used.')
    check_is_fitted(task.model)
    model = Predictor(task.model)
    answers = task.collect([task.ask(model, np.arange(len(task.labels)))])
    used = np.flatnonzero(task.labels.sizes)
    unknown = task.labels.classes[np.setdiff1d(used, answers.model_columns[0])].tolist()
    if unknown and len(unknown) == len(used):
        raise ValueError(f"The model knows none of these labels, such as {unknown[:3]}. It has {model.classes[:10]}.")
    if unknown:
        message = f"The model never saw {len(unknown)} of the labels, which count as errors: {unknown[:10]}."
        warnings.warn(message, stacklevel=3)
    if (n_seen := model.has_trained_on(task.X).sum()) > len(task.labels) / 10:
        message = (
            f"The model was trained on {n_seen:,} of these {len(task.labels):,} texts, so its scores are too high."
        )
        warnings.warn(message, stacklevel=3)
    return Assessment(task, answers, "the given texts")


def _assess_internally(task: Task) -> Assessment:
    if not isinstance(task.model, TextClassifier):
        raise ValueError(f'cv="internal" needs a TextClassifier, got {type(task.model).__name__}.')
    model = clone(task.model)
    rows, chosen, probabilities = fit_with_held_out(model, task.model_input, task.labels, task.groups, task.unlabelled)
    if not len(rows):
        raise TooFewTextsError
    is_filled = np.array([bool(task.texts[row].strip()) for row in rows])
    answers = Predictions(chosen, probabilities, probabilities, is_filled, np.ones(len(rows)))
    return Assessment(task, task.collect([(Predictor(model), rows, [answers])]), "its own calibration folds")
