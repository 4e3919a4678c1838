"""A table of answers, with a note wherever one should not be trusted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from ..text import RefusedTextError
from ..utils import n_documents_in, take_documents
from ._predictor import MIN_USUAL_EVIDENCE, Predictions, Predictor
from ._tables import joined_texts, select_columns


def answer_columns(
    model: Predictor,
    X: Any,
    top: int,
    min_probability: float | None,
    classes: list[Any] | None = None,
    on_refusal: Callable[[RefusedTextError], None] | None = None,
) -> dict[str, list[Any]]:
    """Return the columns by name. None stands for a missing value, and a multi-label answer is a list."""
    check_scalar(top, "top", (int, np.integer), min_val=0)
    if min_probability is not None:
        check_scalar(min_probability, "min_probability", (int, float, np.floating), min_val=0, max_val=1)
    if (top or min_probability) and not model.has_probabilities:
        raise ValueError("This model gives no probabilities, which --top and --min-probability need.")
    names = np.fromiter(model.native_classes if classes is None else classes, object)
    X = select_columns(X, model.columns)
    texts = joined_texts(X)
    (chosen, probabilities, _, has_known_term, evidence), is_refused = _predict_allowed(model, X, on_refusal)

    likelihoods = chosen.astype(float) if probabilities is None else probabilities
    given = chosen
    if min_probability:
        given = (likelihoods >= min_probability) & (chosen | model.multilabel)
    is_unread = is_refused | np.array([not text.strip() for text in texts], bool)
    notes = {
        "past a limit": is_refused,
        "empty": is_unread,
        "no known term": ~has_known_term,
        "low probability": chosen.any(axis=1) & ~given.any(axis=1),
        "unlike the training data": evidence < MIN_USUAL_EVIDENCE,
    }

    ranked = np.argsort(-likelihoods, axis=1, kind="stable")
    rows, best = np.arange(len(texts)), ranked[:, 0] if model.multilabel else chosen.argmax(axis=1)
    if model.multilabel:
        predicted = np.fromiter(
            (names[own[given[row, own]]].tolist() for row, own in enumerate(ranked)), object, len(texts)
        )
    else:
        predicted = names[best]
    is_undecided = ~given.any(axis=1) & (not model.multilabel)
    columns = {
        "predicted": _without(predicted, is_unread | ~has_known_term | is_undecided),
        "probability": _without(likelihoods[rows, best], is_unread | (probabilities is None)),
    }
    for rank, places in enumerate(ranked.T[:top], 1):
        columns[f"label_{rank}"] = _without(names[places], is_unread)
        columns[f"probability_{rank}"] = _without(likelihoods[rows, places], is_unread)
    note = np.select(list(notes.values()), list(notes), "")
    return columns | {"note": _without(note, note == "")}


def _without(values: NDArray, is_missing: NDArray[np.bool_]) -> list[Any]:
    values = values.astype(object)
    values[is_missing] = None
    return values.tolist()


def _predict_allowed(
    model: Predictor, X: Any, on_refusal: Callable[[RefusedTextError], None] | None
) -> tuple[Predictions, NDArray[np.bool_]]:
    """A text that a step refuses gets no class, and does not stop the others."""
    is_refused, shape = np.zeros(n_documents_in(X), bool), (n_documents_in(X), len(model.classes))
    probabilities = np.zeros(shape) if model.has_probabilities else None
    answers = Predictions(np.zeros(shape, bool), probabilities, np.zeros(shape), is_refused.copy(), np.ones(shape[0]))
    waiting = [np.arange(shape[0])]
    while waiting:
        if not len(rows := waiting.pop()):
            continue
        try:
            found = model.predict(take_documents(X, rows))
        except RefusedTextError as error:
            waiting += rows[error.row + 1 :], rows[: error.row]
            is_refused[rows[error.row]] = True
            if on_refusal:
                on_refusal(RefusedTextError(rows[error.row], error.reason))
        else:
            for whole, part in zip(answers, found, strict=True):
                if whole is not None:
                    whole[rows] = part
    return answers, is_refused
