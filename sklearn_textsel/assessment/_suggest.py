"""Choose the texts that are most worth labelling next. The constants were chosen on six training sets."""

import heapq
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ..auto import Predictor, missing_as_empty, prose_texts, select_columns
from ..preprocessing import TermCounter
from ..similarity import duplicate_groups, nearest_documents
from ..text import as_texts
from ..utils import Floats, Indices, Texts, in_batches, take_documents
from ..weighting import TfidfWeighter

# The most doubtful texts are the candidates: this many for each that is wanted, within these limits.
_CANDIDATES_EACH, _MIN_CANDIDATES, _MAX_CANDIDATES = 20, 500, 20_000
# Doubt is divided by this power of the size of the predicted class, plus some texts, so that small classes get labels.
_CLASS_BALANCE, _ADDED_TEXTS = 0.4, 10
# A label also teaches the model about this many similar texts, which are compared by this many characters.
_N_NEIGHBOURS, _OPENING_LENGTH = 20, 1000
# A text of this many distinct characters counts half. It is often in doubt only because it says nothing.
_FEW_CHARACTERS = 15
# An SVM's scores are near to logits when they are multiplied by this.
_SCORE_SHARPNESS = 3


def suggest(model: BaseEstimator, texts: Texts, n: int, *, labelled: Texts | None = None) -> Indices:
    """Choose the texts that are most worth labelling next.

    They are texts that the model is in doubt about, that are like many other such texts, and that differ from each
    other. No two are duplicates, and none is blank or among the texts that a :class:`TextClassifier` was trained on.

    Parameters
    ----------
    model : fitted classifier or pipeline
        The model whose doubts guide the choice.
    texts : iterable of str, or DataFrame
        The texts to choose from.
    n : int
        How many texts to choose.
    labelled : iterable of str, or DataFrame, default=None
        More texts to pass over, with their duplicates. Give the training texts here for any other kind of model.

    Returns
    -------
    positions : ndarray of shape (n,)
        Positions in `texts`, the most useful first. There are fewer if too few texts are left.

    Examples
    --------
    >>> from sklearn_textsel import TextClassifier
    >>> model = TextClassifier().fit(["房间干净", "房间很大", "苹果新鲜", "苹果很甜"], ["酒店", "酒店", "水果", "水果"])
    >>> suggest(model, ["房间干净", "房间干净又大", "屏幕清楚", "屏幕清楚！"], 1)
    array([2])
    """
    check_scalar(n, "n", (int, np.integer), min_val=0)
    check_is_fitted(model)
    predictor = Predictor(model)
    X = _documents(texts, predictor.columns)
    prose, done = prose_texts(X), [] if labelled is None else prose_texts(_documents(labelled, predictor.columns))
    # The empty text comes first, so every blank text is its duplicate.
    done_copies, copies = np.split(duplicate_groups(["", *done, *prose]), [1 + len(done)])
    rows = np.unique(copies, return_index=True)[1]
    rows = rows[~np.isin(copies[rows], np.append(done_copies, copies[predictor.has_trained_on(X)]))]
    if not (n and len(rows)):
        return rows[:0]

    doubt = _doubt(predictor, X, prose, rows)
    sizes = np.array([len(set(prose[row][:_OPENING_LENGTH])) for row in rows])
    doubt *= sizes / (sizes + _FEW_CHARACTERS)
    n_candidates = max(n, min(max(_CANDIDATES_EACH * n, _MIN_CANDIDATES), _MAX_CANDIDATES))
    best = np.argsort(-doubt, kind="stable")[:n_candidates]
    neighbours, cosines = _neighbours([prose[row][:_OPENING_LENGTH] for row in rows[best]], predictor.word_steps())
    return rows[best[_cover(neighbours, cosines * doubt[best][neighbours], n)]]


def _documents(texts: Any, columns: list[str]) -> Any:
    return select_columns(texts, columns) if hasattr(texts, "columns") else as_texts(missing_as_empty(texts))


def _doubt(model: Predictor, X: Any, prose: list[str], rows: Indices) -> Floats:
    """Say how near each of the rows is to getting another answer."""
    doubts, classes = [], []
    for batch in in_batches((prose[row], row) for row in rows.tolist()):
        answers = model.predict(take_documents(X, np.array([row for _, row in batch])))
        probabilities, logits = answers.probabilities, _SCORE_SHARPNESS * answers.scores
        if probabilities is None:
            probabilities = expit(logits) if model.multilabel else softmax(logits, axis=1)
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        margins = np.minimum(np.abs(2 * probabilities - 1).min(axis=1), first) if model.multilabel else first - second
        doubts.append(1 - margins)
        classes.append(probabilities.argmax(axis=1))
    predicted = np.concatenate(classes)
    return (
        np.maximum(np.concatenate(doubts), 1e-9) / (np.bincount(predicted)[predicted] + _ADDED_TEXTS) ** _CLASS_BALANCE
    )


def _neighbours(texts: list[str], word_steps: Pipeline) -> tuple[Indices, Floats]:
    """Return each text itself and those most like it, and the cosines. Words that the model lacks count too."""
    own = np.arange(len(texts))[:, np.newaxis]
    tokens = word_steps.transform(texts)
    if not len(tokens.ids):
        return own, np.ones(own.shape)
    counts = TermCounter(char_ngram_range=(1, 2), alphabetic_ranges=((1, 2), None)).fit_transform(tokens)
    vectors = TfidfWeighter().fit_transform(counts).astype(np.float32)
    nearest, cosines = nearest_documents(vectors, vectors, vectors.tocsc(), _N_NEIGHBOURS)
    return np.hstack([own, nearest]), np.hstack([np.ones(own.shape), cosines * (nearest != own)])


def _cover(neighbours: Indices, values: Floats, n: int) -> list[int]:
    """Choose rows one by one, each for the value that it adds to its neighbours (greedy facility location)."""
    covered = np.zeros(len(neighbours))
    chosen: list[int] = []
    # A row's gain can only fall, so an old gain is a bound, and most are never computed again.
    bounds = sorted((-gain, row) for row, gain in enumerate(values.sum(axis=1).tolist()))
    while bounds and len(chosen) < n:
        _, row = heapq.heappop(bounds)
        gain = np.maximum(values[row] - covered[neighbours[row]], 0).sum()
        if bounds and gain < -bounds[0][0]:
            heapq.heappush(bounds, (-gain, row))
        else:
            chosen.append(row)
            np.maximum.at(covered, neighbours[row], values[row])
    return chosen
