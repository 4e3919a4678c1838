"""Bootstrap estimates of a classifier's score."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import check_scoring
from sklearn.utils import Bunch, check_scalar
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from ..similarity import duplicate_groups, encode_groups
from ..targets import encode_labels
from ..text import Tokens, as_documents
from ..utils import Indices, RowsLike, Scoring, Seed, Split, Target, n_documents_in, take_documents
from ._splits import Bootstrap, Folds

_METHODS = ("oob", ".632", ".632+")
_N_SHUFFLES = 5


def bootstrap_score(
    estimator: BaseEstimator,
    X: RowsLike,
    y: Target,
    *,
    method: str = ".632+",
    n_splits: int = 50,
    groups: ArrayLike | None = None,
    random_state: Seed = None,
    scoring: Scoring | None = None,
    stratify: bool = False,
    confidence: float = 0.95,
    n_jobs: int | None = None,
) -> Bunch:
    """Estimate how a classifier trained on all the data will score on new data.

    Parameters
    ----------
    estimator : classifier or pipeline
        It is cloned for each draw.
    X : texts, Tokens or a matrix
        The documents. Duplicate texts are drawn together.
    y : array-like of shape (n_documents,) or (n_documents, n_classes)
        A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
    method : {"oob", ".632", ".632+"}, default=".632+"
        The out-of-bag score is pessimistic. ".632" mixes in the training score, which is too high for a model that
        memorises. ".632+" mixes in less of it the more the model overfits.
    n_splits : int, default=50
        The number of draws.
    groups : array-like, default=None
        Documents of one group, such as the messages of one customer, stay on the same side of every split.
    random_state : int, RandomState or None, default=None
        Seeds the random draws.
    scoring : str or scorer, default=None
        Accuracy by default.
    stratify : bool, default=False
        Draw within each class.
    confidence : float, default=0.95
        The level of the interval.
    n_jobs : int, default=None
        The number of joblib workers. -1 means one per core.

    Returns
    -------
    result : Bunch
        ``score``; ``interval``, the percentile interval of the estimate over the draws; ``oob_scores``;
        ``train_score``; and ``chance_score``, the score when labels and documents are unrelated.
    """
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, _METHODS))}, got {method!r}.")
    check_scalar(confidence, "confidence", float, min_val=0, max_val=1, include_boundaries="neither")
    X = list(X) if isinstance(X, Iterator) else X
    n_documents = n_documents_in(X)
    labels = encode_labels(y, n_documents)
    y = labels.as_target() if sparse.issparse(y) else y
    copies = duplicate_groups(as_documents(X)) if _holds_text(X) else np.arange(n_documents)
    numbers = copies if groups is None else encode_groups(groups, n_documents)
    scorer = check_scoring(estimator, scoring or "accuracy")
    splits = Bootstrap(n_splits, stratify=stratify, random_state=random_state).split_apart(y, copies, groups)

    draws = (delayed(_score_draw)(clone(estimator), scorer, X, y, numbers, split) for split in splits)
    oob_scores = np.array(Parallel(n_jobs)(draws))
    model = fit_with_groups(clone(estimator), X, y, numbers)
    train_score = float(scorer(model, X, y))
    if scoring in (None, "accuracy") and labels.codes is not None:
        predicted = np.asarray(model.predict(X))
        chance = float(
            sum(np.mean(predicted == c) * n for c, n in zip(labels.classes, labels.sizes, strict=True)) / n_documents
        )
    else:
        shuffles = (np.random.default_rng(seed).permutation(n_documents) for seed in range(_N_SHUFFLES))
        chance = float(np.mean([scorer(model, X, take_documents(y, rows)) for rows in shuffles]))

    tail = (1 - confidence) / 2
    # An estimate rises with the out-of-bag score, so the percentiles carry over.
    points = [oob_scores.mean(), *np.quantile(oob_scores, [tail, 1 - tail])]
    score, low, high = (_estimate(method, float(oob), train_score, chance) for oob in points)
    return Bunch(score=score, interval=(low, high), oob_scores=oob_scores, train_score=train_score, chance_score=chance)


def _score_draw(estimator: Any, scorer: Any, X: Any, y: Any, groups: Indices, split: Split) -> float:
    train, test = split
    model = fit_with_groups(estimator, take_documents(X, train), take_documents(y, train), groups[train])
    return float(scorer(model, take_documents(X, test), take_documents(y, test)))


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Indices, **parameters: Any) -> Any:
    """Fit, and tell an estimator that splits its data again which rows are copies."""
    if hasattr(estimator, "cv") and hasattr(estimator, "scoring") and hasattr(estimator, "refit"):
        if estimator.cv is None or isinstance(estimator.cv, int):
            estimator.set_params(cv=Folds(estimator.cv or 5))
        return estimator.fit(X, y, groups=groups, **parameters)
    return estimator.fit(X, y, **parameters, **{"groups": groups} if has_fit_parameter(estimator, "groups") else {})


def _holds_text(X: Any) -> bool:
    if isinstance(X, Tokens):
        return True
    return len(getattr(X, "shape", (0,))) == 1 and isinstance(next(iter(X), None), str)


def _estimate(method: str, oob: float, train: float, chance: float) -> float:
    if method == "oob":
        return oob
    overfit = 0.0
    if method == ".632+":
        oob = max(oob, chance)
        overfit = (train - oob) / (train - chance) if train > oob else 0.0
    weight = 0.632 / (1 - 0.368 * overfit)
    return (1 - weight) * train + weight * oob
