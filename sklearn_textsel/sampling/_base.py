"""What the samplers share: they choose rows, and give them back in the container they came in."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from typing_extensions import Self

from ..targets import Labels, encode_labels
from ..text import Tokens, as_documents
from ..utils import Storable, Target, TextsOrWords, take_documents, unfitted_on_error


class TextSampler(BaseEstimator, Storable):
    """A sampler of raw texts or `Tokens`. imbalanced-learn's pipeline runs it in `fit` and skips it after."""

    _fitted_attributes: ClassVar[tuple[str, ...]] = ("sample_indices_",)

    def _choose(self, documents: Tokens | list[str], labels: Labels) -> NDArray[np.intp]:
        raise NotImplementedError

    @unfitted_on_error
    def fit(self, X: TextsOrWords, y: Target) -> Self:
        """Choose the rows, and list them in `sample_indices_`.

        Parameters
        ----------
        X : iterable of str, Tokens or lists of words
            The training documents.
        y : array-like of shape (n_documents,) or (n_documents, n_classes)
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        documents = as_documents(X)
        self.sample_indices_ = self._choose(documents, encode_labels(y, len(documents)))
        return self

    def fit_resample(self, X: TextsOrWords, y: Target) -> tuple[TextsOrWords, Target]:
        """Return the chosen documents and their labels.

        Parameters
        ----------
        X : iterable of str, Tokens or lists of words
            The training documents.
        y : array-like of shape (n_documents,) or (n_documents, n_classes)
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.

        Returns
        -------
        X, y : array-like
            The chosen rows, in the kinds of container that were given.
        """
        X = list(X) if isinstance(X, Iterator) else X
        rows = self.fit(X, y).sample_indices_
        return take_documents(X, rows), take_documents(y, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "sampler"
        tags.input_tags.string = tags.target_tags.required = True
        tags.input_tags.two_d_array = False
        return tags
