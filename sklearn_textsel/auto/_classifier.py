"""Raw texts in, a tuned and calibrated model out."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from ..preprocessing import StopWords, text_steps
from ..segmentation import UserDict
from ..similarity import encode_groups, text_fingerprints
from ..targets import (
    Labels,
    check_blank_labels,
    check_classes,
    encode_labels,
    encode_target,
    get_label_lists,
    require_two_classes,
)
from ..text import as_texts
from ..utils import (
    Floats,
    Indices,
    Progress,
    Seed,
    Storable,
    Target,
    Texts,
    Threads,
    Verbose,
    check_shape,
    check_weights,
    take_documents,
    unchanged_on_error,
)
from ._answers import answer_columns
from ._column_counter import ColumnCounter
from ._encoder import new_encoder
from ._explaining import explanation
from ._held_out import Blend
from ._inputs import missing_as_empty
from ._judging import Judged, judge, weigh
from ._pool import read_unlabelled
from ._predictor import Predictor
from ._problems import predicted_codes
from ._readers import TextReader, reader_for
from ._serving import can_serve, serve
from ._tables import select_texts
from ._training import Trained, Training
from ._vector_blend import VectorBlend

if TYPE_CHECKING:
    import pandas as pd


class TextClassifier(ClassifierMixin, BaseEstimator, Storable):
    """Classify raw Chinese or English texts or pages, with nothing to tune.

    `fit` cleans and cuts the texts once, chooses n-grams, weighting and regularisation on held-out training
    documents, and blends three linear models into one with calibrated probabilities.

    Parameters
    ----------
    max_terms : int, default=None
        Keep at most this many terms, chosen by :class:`ComplementarySelector`.
    encoder : str, path or transformer, default=None
        Also read the texts with a pretrained encoder: a name on the Hugging Face Hub, a folder, or "auto" to choose
        by language. These need the extra ``encoder``. Any transformer from texts to dense vectors works too.
    encode_all : bool, default=False
        At prediction, also encode the texts that the terms already settle. It can be changed after `fit`.
    user_dict : path, list or dict, default=None
        More words, as for :func:`segment`.
    stop_words : str, list or path, default=None
        Words to drop, as for :class:`ChineseTokenizer`. By default none are, because the model does better with all.
    random_state : int, RandomState or None, default=0
        Seeds the folds.
    n_jobs : int, default=None
        Threads for cutting texts and for fitting. -1 means one per core. The model is the same with any number.
    verbose : "auto" or bool, default="auto"
        Whether `fit` shows a progress bar. "auto" shows one for a long fit in a terminal or a notebook, but not inside
        scikit-learn's searches and cross-validation.

    Attributes
    ----------
    pipeline_ : Pipeline
        The chosen steps, fitted, with only the kept terms. Without an encoder, it predicts as this classifier does.
    classes_ : ndarray of shape (n_classes,)
    encoder_ : transformer or None
        The fitted encoder. It is None if there was none, or if it did not help on held-out labels.
    encoder_share_ : float
        The encoder's share of the blend, from 0 to 1.
    vector_blend_ : object or None
        The weights that blend the encoder's vectors with the logits of `pipeline_`.
    n_unlabelled_ : int
        How many unlabelled texts the model learned from. It is 0 if they did not help.
    unlabelled_gain_ : float
        The macro-F1, from 0 to 1, that they added on held-out labels.
    fingerprints_ : ndarray of uint32
        A checksum of each labelled text, by which :func:`suggest` knows that it needs no label.
    text_column_ : str or None
        The column's name, if the model was fitted on a DataFrame of one column.

    Examples
    --------
    >>> texts = ["房间干净，服务周到", "酒店位置很好", "苹果又脆又甜", "水果很新鲜"]
    >>> model = TextClassifier().fit(texts, ["酒店", "酒店", "水果", "水果"])
    >>> model.predict(["这家酒店的房间不错"]).tolist()
    ['酒店']
    """

    _fitted_attributes = (
        "pipeline_",
        "classes_",
        "encoder_",
        "encoder_share_",
        "vector_blend_",
        "n_unlabelled_",
        "unlabelled_gain_",
        "fingerprints_",
        "text_column_",
    )

    encoder_: Any
    vector_blend_: VectorBlend | None

    def __init__(
        self,
        max_terms: int | None = None,
        *,
        encoder: str | os.PathLike[str] | BaseEstimator | None = None,
        encode_all: bool = False,
        user_dict: UserDict = None,
        stop_words: StopWords = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: Verbose = "auto",
    ) -> None:
        self.max_terms = max_terms
        self.encoder = encoder
        self.encode_all = encode_all
        self.user_dict = user_dict
        self.stop_words = stop_words
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @unchanged_on_error
    def fit(
        self,
        X: Texts,
        y: Target,
        groups: ArrayLike | None = None,
        *,
        label_names: Sequence[Hashable] | None = None,
        sample_weight: ArrayLike | None = None,
        unlabelled: Texts | Callable[[], Texts] | None = None,
    ) -> "TextClassifier":
        """Choose and fit the pipeline.

        Parameters
        ----------
        X : iterable of str, or DataFrame
            The terms of a DataFrame's columns, such as a title, a body and a channel, are kept apart. Each value of a
            categorical column is a term. Every later DataFrame must have these columns, and its others are ignored.
        y : labels, lists of labels, a 0/1 matrix or a 0/1 DataFrame
            A DataFrame's column names become `classes_`.
        groups : array-like, default=None
            Documents of one group, like duplicates of one text, stay in the same fold of every inner split.
        label_names : sequence, default=None
            Names for the columns of a 0/1 matrix, which become `classes_`.
        sample_weight : array-like, default=None
            How much each document counts, relative to the others. A document with weight 0 is left out.
        unlabelled : iterable of str, DataFrame or function, default=None
            More texts of the same kind, without labels. They are used only if they help on held-out labels. A function
            must return the texts. scikit-learn never splits a function, as it does a list that is as long as `X`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit(X, y, groups, label_names, sample_weight, unlabelled, scores_all=False)
        return self

    def _fit(
        self, X: Any, y: Any, groups: Any, label_names: Any, sample_weight: Any, unlabelled: Any, *, scores_all: bool
    ) -> Blend:
        reader = self._reader_for(X)
        texts = reader.rows(X)
        labels = encode_target(y, len(texts), label_names)
        if sample_weight is not None:
            texts, labels, groups = _weighted(texts, labels, groups, check_weights(sample_weight, len(texts)))
        check_classes(labels.classes.tolist())
        require_two_classes(len(labels.classes), self)
        pool, encoder = read_unlabelled(unlabelled, reader), new_encoder(self.encoder, self.verbose)

        with Progress.for_estimator("Fitting", None, self.verbose) as progress, Threads(self.n_jobs) as threads:
            training = Training(reader, self.max_terms, self.random_state, progress, scores_all, encoder, threads)
            trained = training.run(texts, labels, groups, pool)
        self._keep(trained, encoder, np.unique(text_fingerprints(texts)), reader.text_column)
        return trained.blend

    def _reader_for(self, X: Any) -> TextReader:
        if self.max_terms is not None:
            check_scalar(self.max_terms, "max_terms", (int, np.integer), min_val=1)
        words = {"stop_words": self.stop_words, "user_dict": self.user_dict, "n_jobs": self.n_jobs}
        return reader_for(X, text_steps(to_simplified="auto", keep_punctuation="chinese", **words))

    def _keep(self, trained: Trained, encoder: Any, fingerprints: NDArray[np.uint32], text_column: str | None) -> None:
        self.pipeline_, _, self.n_unlabelled_, self.unlabelled_gain_, added = trained
        self.encoder_, self.vector_blend_ = (encoder, added.model) if added else (None, None)
        self.encoder_share_ = added.share if added else 0.0
        self.classes_, self.fingerprints_ = self.pipeline_[-1].classes_, fingerprints
        self.text_column_ = text_column

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the columns, if the model was fitted on a DataFrame."""
        if self.text_column_ is not None:
            return np.array([self.text_column_], object)
        return self.pipeline_["count"].feature_names_in_

    def _to_fields(self) -> dict[str, Any]:
        # scikit-learn may change what a Pipeline holds, so only its steps are stored.
        return vars(self) | ({"pipeline_": self.pipeline_.steps} if hasattr(self, "pipeline_") else {})

    def _from_fields(self, fields: dict[str, Any]) -> None:
        super()._from_fields(fields | ({"pipeline_": Pipeline(fields["pipeline_"])} if "pipeline_" in fields else {}))

    def _check_fitted_state(self) -> None:
        steps = self.pipeline_
        n_terms = len(steps["count"].terms_)
        if (steps["weight"].n_features_in_, steps[-1].n_features_in_) != (
            n_terms + steps["count"].count_unknown,
            n_terms,
        ):
            raise ValueError("The steps of pipeline_ disagree about the number of terms.")
        check_shape("fingerprints_", self.fingerprints_, (None,), "u")
        check_shape("classes_", self.classes_, steps[-1].classes_.shape, "")
        if self.vector_blend_ is not None:
            self.vector_blend_.check_columns(len(steps[-1].coef_))
        if not isinstance(self.text_column_, str | None):
            raise ValueError(f"text_column_ must be a string or None, got {type(self.text_column_).__name__}.")

    def _select_input(self, X: Any) -> Any:
        """Return the texts of a DataFrame, unless the pipeline selects its columns itself."""
        if hasattr(X, "columns") and not isinstance(self.pipeline_.steps[0][1], ColumnCounter):
            return select_texts(X, self.text_column_)
        return X

    def _judge(self, X: Any) -> Judged:
        check_is_fitted(self, "pipeline_")
        return judge(self.pipeline_, self.encoder_, self.vector_blend_, self._select_input(X), bool(self.encode_all))

    def _logits(self, X: Any) -> Floats:
        """Return a column for each problem. Without an encoder, nothing else is worked out."""
        if not hasattr(self, "pipeline_") or self.vector_blend_ is not None:
            return self._judge(X).blended.logits
        X = self._select_input(X)
        if can_serve(self.pipeline_):
            return serve(self.pipeline_, as_texts(X))
        terms = self.pipeline_.steps[-1][1]
        return terms.decision_function(weigh(self.pipeline_, X)).reshape(-1, len(terms.coef_))

    def predict(self, X: Texts) -> NDArray:
        """Return each text's class, or for a multi-label target a 0/1 matrix.

        Parameters
        ----------
        X : iterable of str, or DataFrame
            The raw texts, or a table with the columns that the model was fitted on.

        Returns
        -------
        labels : ndarray of shape (n_documents,) or (n_documents, n_classes)
            The classes, or a 0/1 matrix.
        """
        logits, terms = self._logits(X), self.pipeline_.steps[-1][1]
        return terms._chosen(logits, 0).astype(int) if terms.multilabel_ else self.classes_[predicted_codes(logits)]

    def predict_proba(self, X: Texts) -> NDArray[np.float64]:
        """Return each class's probability. For a multi-label target they need not sum to 1.

        Parameters
        ----------
        X : iterable of str, or DataFrame
            The raw texts, or a table with the columns that the model was fitted on.

        Returns
        -------
        probabilities : ndarray of shape (n_documents, n_classes)
            The columns are in the order of `classes_`.
        """
        logits = self._logits(X)
        return self.pipeline_.steps[-1][1]._probabilities(logits)

    def decision_function(self, X: Texts) -> NDArray[np.float64]:
        """Return each class's logit, or only the second's of two exclusive classes.

        Parameters
        ----------
        X : iterable of str, or DataFrame
            The raw texts, or a table with the columns that the model was fitted on.

        Returns
        -------
        logits : ndarray of shape (n_documents, n_classes) or (n_documents,)
            The columns are in the order of `classes_`.
        """
        logits = self._logits(X)
        return logits[:, 0] if logits.shape[1] == 1 else logits

    def answer(self, texts: Texts, *, top: int = 0, min_probability: float | None = None) -> "pd.DataFrame":
        """Label the texts as ``textsel predict`` does, and say where an answer should not be trusted.

        Parameters
        ----------
        texts : iterable of str, or DataFrame
            A missing value counts as an empty text.
        top : int, default=0
            Also give this many likeliest classes.
        min_probability : float, default=None
            Give no label that is less likely. For a multi-label target, give every label that is at least as likely.

        Returns
        -------
        answers : DataFrame
            ``predicted``, missing where no label is given; ``probability``; ``label_1``, ``probability_1`` and so on;
            and ``note``, which is missing or one of "empty", "past a limit", "no known term", "low probability" and
            "unlike the training data". A pandas input keeps its index.
        """
        import pandas as pd

        check_is_fitted(self, "pipeline_")
        cells = missing_as_empty(texts)
        columns = answer_columns(Predictor(self), cells, top, min_probability)
        kinds = {name: float if name.startswith("probability") else object for name in columns}
        return pd.DataFrame({name: pd.Series(values, cells.index, kinds[name]) for name, values in columns.items()})

    def score(self, X: Texts, y: Target, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. With several labels, all of a document's must be right.

        Parameters
        ----------
        X : iterable of str, or DataFrame
            The raw texts, or a table with the columns that the model was fitted on.
        y : labels, lists of labels, a 0/1 matrix or a 0/1 DataFrame
            The true labels.
        sample_weight : array-like of shape (n_documents,), default=None
            How much each document counts.

        Returns
        -------
        accuracy : float
            From 0 to 1.
        """
        check_is_fitted(self, "pipeline_")
        if set(getattr(y, "columns", ())) == set(self.classes_.tolist()):
            y = cast("pd.DataFrame", y)[self.classes_.tolist()]
        lists = get_label_lists(y)
        true_labels = np.ravel(np.asarray(y, object)) if lists is None else chain(*lists)
        # A model from an earlier release may have a blank class.
        check_blank_labels({label for label in true_labels if isinstance(label, str)} - set(self.classes_.tolist()))
        if lists is None:
            return float(super().score(X, y, sample_weight))
        given = (set(self.classes_[row == 1].tolist()) for row in self.predict(X))
        is_right = [own == set(labels) for own, labels in zip(given, lists, strict=True)]
        return float(np.average(is_right, weights=check_weights(sample_weight, len(is_right))))

    def explain(
        self,
        text: "str | Mapping[str, object] | pd.Series | pd.DataFrame",
        label: Hashable = None,
        n: int | None = None,
    ) -> "pd.DataFrame":
        """List the terms behind a prediction, those most in favour first.

        Parameters
        ----------
        text : str, or a row as a Series, a dict or a DataFrame
            The one text to explain.
        label : class, default=None
            The class to explain. By default, the likeliest.
        n : int, default=None
            Give only the first `n` terms.

        Returns
        -------
        terms : DataFrame
            ``class``, ``term``, its ``weight`` in the text, and its ``contribution`` to the class's logit. All
            the contributions and ``terms.attrs["intercept"]`` add up to that logit. A model of several columns
            also gives each term's ``column``. An encoder's part is one row, with the term "(encoder)". Its weight is
            1, or 0 if the terms settled the text.
        """
        import pandas as pd

        row = (
            [text] if isinstance(text, str) else text if isinstance(text, pd.DataFrame) else pd.DataFrame([dict(text)])
        )
        if len(row) != 1:
            raise ValueError(f"explain takes one text or one row, got {len(row)} rows.")
        return explanation(
            self._judge(row), self.pipeline_, self.classes_.tolist(), label, n, self.encoder_ is not None
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = False
        return tags


def _weighted(texts: list[str], labels: Labels, groups: Any, weights: Floats) -> tuple[list[str], Labels, Any]:
    """Leave out the documents that do not count, and give the others weights with a mean of 1."""
    rows = np.flatnonzero(weights)
    labels = labels.take(rows)
    if labels.codes is not None:
        labels = encode_labels(labels.classes[labels.codes])
    groups = None if groups is None else encode_groups(groups, len(texts))[rows]
    return take_documents(texts, rows), replace(labels, weights=weights[rows] / weights[rows].mean()), groups


def fit_with_held_out(
    model: TextClassifier, X: Any, y: Any, groups: Any, unlabelled: Any
) -> tuple[Indices, NDArray[np.bool_], Floats]:
    """Fit `model`. Return the rows that its own cross-validation scored, and their chosen classes and probabilities."""
    blend = model._fit(X, y, groups, None, None, unlabelled, scores_all=True)
    chosen, probabilities = model.pipeline_[-1].decide(blend.logits())
    return blend.held_out.rows, chosen, probabilities
