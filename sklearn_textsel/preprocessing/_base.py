"""What the steps that take text have in common."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ..utils import PlainOutputMixin, Storable

Stateless = TypeVar("Stateless", bound="StatelessTextStep")


class TextStep(PlainOutputMixin, BaseEstimator, Storable):
    """A transformer whose input is one column of documents."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


class StatelessTextStep(TextStep):
    """A step that learns nothing from the texts, and so also works unfitted."""

    def _prepare(self) -> Any:
        """Check the parameters, and give whatever `transform` derives from them."""
        raise NotImplementedError

    def fit(self: Stateless, X: object, y: object = None) -> Stateless:
        """Check the parameters. `X` is not read, so a generator is still whole for `transform`.

        Parameters
        ----------
        X : object
            Not read.
        y : object, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._prepare()
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Name the one output column, so that a pipeline can go on to name its terms.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        names : ndarray of str
            The name of each output column.
        """
        return np.array(["text"], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
