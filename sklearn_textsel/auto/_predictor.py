"""The same questions to a TextClassifier or to any other pipeline from texts to labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.pipeline import Pipeline

from ..corpus import cell_text
from ..preprocessing import ChineseTokenizer, TextCleaner, text_steps
from ..similarity import text_fingerprints
from ..targets import stack_label_probabilities
from ..text import SIGN, is_word, traits_of
from ..utils import Floats, n_documents_in
from ._blend import BlendedLinearClassifier
from ._column_counter import ColumnCounter
from ._judging import Judged, judge
from ._named_columns import needed_columns, typed_table
from ._reasons import reasons_in_words
from ._tables import Layout, joined_texts, rows_by_layout, select_columns, select_texts

# With less evidence than this, the model knows under half as much of a text as of nine in ten held-out texts.
MIN_USUAL_EVIDENCE = 0.5


class Predictions(NamedTuple):
    """For each text: the chosen classes, their probabilities, whether any term is known, and the evidence.

    `scores` rank the classes even if there are no probabilities.
    """

    chosen: NDArray[np.bool_]
    probabilities: Floats | None
    scores: Floats
    has_known_term: NDArray[np.bool_]
    evidence: Floats


class Predictor:
    """A fitted classifier of texts. `classes` are its `native_classes` as a file would spell them.

    `columns` names the columns that it reads, if it was fitted on named ones.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator = getattr(estimator, "best_estimator_", estimator)
        self.pipeline = getattr(estimator, "pipeline_", estimator)
        self.native_classes = _classes(estimator)
        self.classes = list(map(cell_text, self.native_classes))
        self.has_probabilities = hasattr(estimator, "predict_proba")
        *self._earlier, self._last = [step for _, step in getattr(self.pipeline, "steps", [("", self.pipeline)])]
        steps = getattr(self.pipeline, "named_steps", {})
        self._counter = steps.get("count") if isinstance(self._last, BlendedLinearClassifier) else None
        self._column_steps = needed_columns(estimator)
        self.columns = list(self._column_steps)
        # Not every classifier says this, so `predict` corrects it.
        self.multilabel = getattr(self._last, "multilabel_", False)

    @property
    def takes_plain_texts(self) -> bool:
        """Whether texts can stand in for the `columns`."""
        return self._counter is not None or len(self.columns) <= 1

    @property
    def main_column_index(self) -> int:
        """The index, among the `columns`, of the one that a plain text stands for."""
        return Layout(*self._counter.layout).prose[0] if isinstance(self._counter, ColumnCounter) else 0

    def as_input(self, X: Any) -> Any:
        """Return `X` as the model takes it. The texts that a file's cells were joined into become a table again."""
        if self._counter is not None and not isinstance(self._counter, ColumnCounter):
            return select_texts(X, self.columns[0] if self.columns else None)
        if hasattr(X, "columns"):
            return select_columns(X, self.columns)
        texts = joined_texts(X)
        columns = list(zip(*(getattr(text, "cells", (text,)) for text in texts), strict=False))
        return typed_table(columns, self._column_steps) if self.columns and len(columns) == len(self.columns) else texts

    def has_trained_on(self, X: Any) -> NDArray[np.bool_]:
        """Say which texts were among the model's labelled ones. Only a TextClassifier remembers them."""
        X = self.as_input(X)
        is_by_column = isinstance(self._counter, ColumnCounter)
        texts = rows_by_layout(X, Layout(*self.pipeline["count"].layout)) if is_by_column else joined_texts(X)
        return np.isin(text_fingerprints(texts), getattr(self.estimator, "fingerprints_", ()))

    def word_steps(self) -> Pipeline:
        """Return steps from a page to its words, with this model's own user dictionary and stop words."""
        parts = self.pipeline.get_params().values()
        tokenizer = next((part for part in parts if isinstance(part, ChineseTokenizer)), None)
        if tokenizer is None:
            return text_steps()
        # The lists are taken as they were read, since their files may be gone.
        lists = {name: getattr(tokenizer, f"{name}_", getattr(tokenizer, name)) for name in ("user_dict", "stop_words")}
        cleaner = next((part for part in parts if isinstance(part, TextCleaner)), TextCleaner())
        return text_steps(cleaner.to_simplified, **tokenizer.get_params() | lists | {"keep_punctuation": False})

    def _transform(self, X: Any) -> Any:
        X = self.as_input(X)
        for step in self._earlier:
            X = step.transform(X) if hasattr(step, "transform") else X
        return X

    def predict(self, X: Any) -> Predictions:
        """Classify, transforming the texts only once."""
        if self._counter is not None:
            weighted, blended, is_encoded = self._judge(self.as_input(X))
            chosen, probabilities = self._last.decide(blended.logits)
            is_known = self._has_known_term(weighted) | is_encoded & (blended.evidence >= MIN_USUAL_EVIDENCE)
            return Predictions(chosen, probabilities, probabilities, is_known, blended.evidence)
        n_texts, X = n_documents_in(X), self._transform(X)
        predicted = self._last.predict(X)
        predicted = predicted.toarray() if sparse.issparse(predicted) else np.asarray(predicted)
        self.multilabel = predicted.ndim == 2
        chosen = predicted.astype(bool) if self.multilabel else predicted[:, np.newaxis] == self.estimator.classes_
        scores = self._scores(X) if self.has_probabilities or hasattr(self._last, "decision_function") else chosen
        # A table's numbers and categories are no terms.
        is_known = self._has_known_term(X) if sparse.issparse(X) and not self.columns else np.ones(n_texts, bool)
        return Predictions(
            chosen, scores if self.has_probabilities else None, scores.astype(float), is_known, np.ones(n_texts)
        )

    def _judge(self, X: Any) -> Judged:
        if self.estimator is self.pipeline:
            return judge(self.pipeline, None, None, X, False)
        return self.estimator._judge(X)

    def _scores(self, X: Any) -> Floats:
        scores = self._last.predict_proba(X) if self.has_probabilities else self._last.decision_function(X)
        if isinstance(scores, list):  # One array for each label, as forests give.
            return stack_label_probabilities(scores, self.estimator.classes_)
        return np.column_stack([-scores, scores]) if np.ndim(scores) == 1 else np.asarray(scores)

    def _has_known_term(self, X: Any) -> NDArray[np.bool_]:
        X = X.tocsr()
        counts = X.data != 0
        if self._counter is not None:
            # Nearly any text holds some punctuation and some bits of Latin words, so those do not count.
            terms = self._counter.terms_.take(X.indices)
            traits = traits_of(terms)
            counts &= np.where(terms.is_character_ngram, traits & SIGN != 0, is_word(traits))
        return np.diff(np.concatenate([[0], counts.cumsum()])[X.indptr]) > 0

    def reasons(self, X: Any, directions: Floats) -> list[list[str]]:
        """List the words of each text that speak most for the classes with 1 in `directions`, against those with -1.

        Only a TextClassifier gives any.
        """
        if self._counter is None:
            return [[] for _ in directions]
        words = self.word_steps().transform(joined_texts(select_columns(X, self.columns)))
        return list(reasons_in_words(words, self._transform(X), self._counter.terms_, self._last.coef_, directions))


def _classes(estimator: Any) -> list[Any]:
    # A forest of several labels lists the values 0 and 1 for each.
    classes = estimator.classes_
    return list(range(len(classes))) if np.ndim(classes[0]) else np.asarray(classes).tolist()
