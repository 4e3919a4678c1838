"""Names for the kinds of value that users pass and get."""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.model_selection import BaseCrossValidator

# Raw texts, or a table of text columns.
Texts: TypeAlias = Union[Iterable[str], "pd.DataFrame"]
# Raw texts, or documents that are already cut into words.
TextsOrWords: TypeAlias = Union[Iterable[str], Iterable[Iterable[str]], "pd.DataFrame"]
# A dense or sparse matrix with a row for each document.
MatrixLike: TypeAlias = ArrayLike | sparse.spmatrix | sparse.sparray
# scikit-learn's setting `sparse_interface` decides which of the two it is.
CSRMatrix: TypeAlias = sparse.csr_matrix | sparse.csr_array
# Anything with a row for each document.
RowsLike: TypeAlias = TextsOrWords | MatrixLike
# A label for each document, a collection of labels for each, or a 0/1 matrix.
Target: TypeAlias = MatrixLike | Collection[Hashable] | Collection[Collection[Hashable]]
Seed: TypeAlias = int | np.random.RandomState | None
CrossValidation: TypeAlias = Union[int, "BaseCrossValidator", Iterable[tuple[ArrayLike, ArrayLike]]]
Scoring: TypeAlias = str | Callable[..., float]
