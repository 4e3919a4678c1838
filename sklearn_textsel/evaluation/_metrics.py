"""Measures from the text classification literature that scikit-learn lacks."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr
from sklearn.base import BaseEstimator
from sklearn.metrics import precision_recall_fscore_support
from sklearn.utils import Bunch, check_array

from ..targets import encode_labels, stack_label_probabilities
from ..utils import Floats, RowsLike, Target

if TYPE_CHECKING:
    import pandas as pd


def _truth_and_scores(y_true: Any, y_score: Any, classes: Any) -> tuple[NDArray[np.bool_], Floats]:
    scores = check_array(y_score, ensure_2d=False, dtype=np.float64, input_name="y_score")
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    labels = encode_labels(y_true, len(scores))
    truth = labels.indicator.astype(bool).toarray()
    if labels.codes is not None and classes is not None:
        # A class that the model never saw can never be retrieved.
        columns = {label: column for column, label in enumerate(np.asarray(classes).tolist())}
        places = np.array([columns.setdefault(label, len(columns)) for label in labels.classes.tolist()])
        truth = places[labels.codes, np.newaxis] == np.arange(len(columns))
        scores = np.pad(scores, [(0, 0), (0, len(columns) - len(classes))], constant_values=-np.inf)
    if truth.shape != scores.shape:
        raise ValueError(f"y_true has {truth.shape[1]} classes and y_score {scores.shape[1]}. Pass classes=.")
    if not truth.any():
        raise ValueError("No document in y_true has a label.")
    return truth, scores


def eleven_point_precision(y_true: Target, y_score: ArrayLike, *, classes: ArrayLike | None = None) -> float:
    """Rank each document's classes, average the interpolated precision at recall 0, 0.1 ... 1, then average.

    Classes with equal scores are retrieved together, and documents without a label are left out.

    Parameters
    ----------
    y_true : labels, or a 0/1 matrix
        The true label of each document, or a 0/1 matrix.
    y_score : array of shape (n_documents, n_classes)
        The score of each class. Higher is more likely.
    classes : array of shape (n_classes,), default=None
        The class of each column, for single labels. By default, the sorted labels of `y_true`.

    Returns
    -------
    precision : float
        From 0 to 1.

    Examples
    --------
    >>> round(eleven_point_precision([[1, 0, 1]], [[0.9, 0.5, 0.1]]), 3)
    0.848
    """
    truth, scores = _truth_and_scores(y_true, y_score, classes)
    labelled = truth.any(axis=1)
    order = np.argsort(-scores[labelled], axis=1)
    ranked = np.take_along_axis(scores[labelled], order, axis=1)
    hits = np.take_along_axis(truth[labelled], order, axis=1).cumsum(axis=1)
    precision = hits / np.arange(1, hits.shape[1] + 1) * np.isfinite(ranked)
    precision[:, :-1] *= ranked[:, :-1] != ranked[:, 1:]
    reached = (10 * hits >= tenths * hits[:, -1:] for tenths in range(11))
    return float(np.mean([(precision * enough).max(axis=1) for enough in reached]))


def break_even_point(
    y_true: Target, y_score: ArrayLike, *, average: str = "micro", classes: ArrayLike | None = None
) -> float:
    """Return the precision at the cut-off where it equals the recall. Ties at the cut-off count in proportion.

    Parameters
    ----------
    y_true : array-like of shape (n_documents,) or (n_documents, n_classes)
        The true label of each document, or a 0/1 matrix.
    y_score : array-like of shape (n_documents, n_classes)
        The score of each class. With a flat array, the result is the second class's point.
    average : {"micro", "macro"}, default="micro"
        One cut-off for all classes, or the mean over the classes that occur.
    classes : array-like of shape (n_classes,), default=None
        The class of each column, for single labels. By default, the sorted labels of `y_true`.

    Returns
    -------
    precision : float
        From 0 to 1.

    Examples
    --------
    >>> break_even_point([[1, 0], [0, 1]], [[0.9, 0.8], [0.1, 0.7]])
    0.5
    """
    if average not in ("micro", "macro"):
        raise ValueError(f"average must be 'micro' or 'macro', got {average!r}.")
    truth, scores = _truth_and_scores(y_true, y_score, classes)
    if np.ndim(y_score) == 1:
        truth, scores = truth[:, 1:2], scores[:, 1:2]
    columns = [(truth.ravel(), scores.ravel())] if average == "micro" else zip(truth.T, scores.T, strict=True)
    points = []
    for relevant, score in columns:
        if n := int(relevant.sum()):
            cutoff = np.partition(score, -n)[-n]
            above = score > cutoff
            points.append((relevant[above].sum() + (n - above.sum()) * relevant[score == cutoff].mean()) / n)
    return float(np.mean(points or [0]))


def _ranked_scores(estimator: Any, X: Any) -> Floats:
    scores = estimator.decision_function(X) if hasattr(estimator, "decision_function") else estimator.predict_proba(X)
    if isinstance(scores, list):  # One array per label, as forests give.
        return stack_label_probabilities(scores, estimator.classes_)
    return scores


def eleven_point_scorer(estimator: BaseEstimator, X: RowsLike, y: Target) -> float:
    """:func:`eleven_point_precision` of a fitted classifier, for ``scoring=``.

    Parameters
    ----------
    estimator : classifier or pipeline
        A fitted model with ``decision_function`` or ``predict_proba``.
    X : array-like of length n_documents
        The test documents, as `estimator` takes them.
    y : array-like of shape (n_documents,) or (n_documents, n_classes)
        A label for each document, or a dense or sparse 0/1 matrix with a column for each label.

    Returns
    -------
    precision : float
        From 0 to 1.
    """
    return eleven_point_precision(y, _ranked_scores(estimator, X), classes=estimator.classes_)


def break_even_scorer(estimator: BaseEstimator, X: RowsLike, y: Target) -> float:
    """The micro-averaged :func:`break_even_point` of a fitted classifier, for ``scoring=``.

    Parameters
    ----------
    estimator : classifier or pipeline
        A fitted model with ``decision_function`` or ``predict_proba``.
    X : array-like of length n_documents
        The test documents, as `estimator` takes them.
    y : array-like of shape (n_documents,) or (n_documents, n_classes)
        A label for each document, or a dense or sparse 0/1 matrix with a column for each label.

    Returns
    -------
    precision : float
        From 0 to 1.
    """
    scores = _ranked_scores(estimator, X)
    if np.asarray(y).ndim == 1 and scores.shape[1:] == (2,):
        scores = scores[:, 1]
    return break_even_point(y, scores, classes=estimator.classes_)


def corrected_error(values: Floats, test_to_train: float) -> float:
    """Return the standard error of a mean over splits, allowing for the overlap of their training sets."""
    return float(np.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1)))


def corrected_t_test(scores_a: ArrayLike, scores_b: ArrayLike, *, n_train: float, n_test: float) -> Bunch:
    """Test whether two models differ, from their scores on the same splits (the corrected resampled t-test).

    Parameters
    ----------
    scores_a : array-like of shape (n_splits,)
        The first model's score on each split.
    scores_b : array-like of shape (n_splits,)
        The second model's scores on the same splits.
    n_train : float
        The number of training documents in a split.
    n_test : float
        The number of test documents. Only the ratio of the two matters.

    Returns
    -------
    result : Bunch
        ``statistic``, the two-sided ``pvalue``, and ``df``.

    Examples
    --------
    >>> test = corrected_t_test([0.9, 0.8, 0.85], [0.8, 0.75, 0.7], n_train=200, n_test=100)
    >>> round(test.statistic, 2), round(test.pvalue, 2)
    (2.19, 0.16)
    """
    a, b = (check_array(scores, ensure_2d=False, dtype=np.float64) for scores in (scores_a, scores_b))
    if a.ndim != 1 or a.shape != b.shape or len(a) < 2:
        raise ValueError(f"The test needs two scores for each of 2 or more splits, got shapes {a.shape} and {b.shape}.")
    if min(n_train, n_test) <= 0:
        raise ValueError(f"n_train and n_test must be above 0, got {n_train} and {n_test}.")
    mean, error = float((a - b).mean()), corrected_error(a - b, n_test / n_train)
    statistic = mean / error if error else float(np.copysign(np.inf, mean)) if mean else 0.0
    return Bunch(statistic=statistic, pvalue=float(2 * stdtr(len(a) - 1, -abs(statistic))), df=len(a) - 1)


def per_class_scores(y_true: Target, y_pred: Target, *, classes: ArrayLike | None = None) -> "pd.DataFrame":
    """Tabulate each class's precision, recall, F1 and support. `classes` names the columns of a 0/1 matrix.

    Parameters
    ----------
    y_true : array-like of shape (n_documents,) or (n_documents, n_classes)
        The true label of each document, or a 0/1 matrix.
    y_pred : array-like of shape (n_documents,) or (n_documents, n_classes)
        The predicted labels, in the same form.
    classes : array-like, default=None
        The classes to list, or the names of the columns of a 0/1 matrix.

    Returns
    -------
    scores : DataFrame
        A row for each class.

    Examples
    --------
    >>> per_class_scores(["a", "a", "b"], ["a", "b", "b"]).round(2).loc["a"].to_dict()
    {'precision': 1.0, 'recall': 0.5, 'f1': 0.67, 'support': 2.0}
    """
    import pandas as pd

    truth = encode_labels(y_true)
    labels = None
    if not truth.multilabel:
        labels = classes = np.union1d(truth.classes, encode_labels(y_pred).classes) if classes is None else classes
    columns = precision_recall_fscore_support(y_true, y_pred, labels=labels, zero_division=0)
    index = pd.Index(truth.classes if classes is None else classes, name="class")
    return pd.DataFrame(dict(zip(("precision", "recall", "f1", "support"), columns, strict=True)), index)
