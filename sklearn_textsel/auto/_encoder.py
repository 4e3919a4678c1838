"""TextClassifier's `encoder` argument, and the vectors that it gives."""

import os
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ..embedding import create_classifier_embedder
from ..utils import Verbose
from .members import Matrix


def new_encoder(encoder: Any, verbose: Verbose) -> Any:
    """Return an unfitted transformer for a name, a folder or a transformer, or None for None."""
    if encoder is None:
        return None
    if isinstance(encoder, str | os.PathLike):
        return create_classifier_embedder(encoder, verbose=verbose)
    if isinstance(encoder, type) or not (hasattr(encoder, "fit") and hasattr(encoder, "transform")):
        raise TypeError(
            'encoder must be a name, a folder, "auto", or a transformer from texts to vectors, '
            f"got {type(encoder).__name__}."
        )
    return clone(encoder, safe=False)


def encode(encoder: Any, texts: list[str], n_dimensions: int | None = None) -> Matrix:
    """Return the vectors that a fitted transformer gives, after checking them."""
    vectors = encoder.transform(list(map(str, texts)))
    if sparse.issparse(vectors):
        raise ValueError("The encoder gave a sparse matrix. It must give dense vectors, so add TruncatedSVD after it.")
    vectors = np.asarray(vectors)
    is_matrix = vectors.ndim == 2 and vectors.dtype.kind in "fiub" and vectors.size > 0
    if not is_matrix or vectors.shape != (len(texts), n_dimensions or vectors.shape[1]):
        raise ValueError(
            f"The encoder must give each text a row of {n_dimensions or 'some'} numbers. "
            f"For {len(texts)} texts, it gave shape {vectors.shape} and type {vectors.dtype}."
        )
    vectors = vectors.astype(np.float32, copy=False)
    if len(rows := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise ValueError(f"The encoder gave a value that is not finite for the text {texts[rows[0]][:60]!r}.")
    return vectors
