"""From texts to the logits of a fitted TextClassifier, with its encoder where the terms leave doubt."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from ..embedding import TextEmbedder
from ..text import as_texts
from ..utils import Floats, in_batches
from ._column_counter import ColumnCounter
from ._encoder import encode
from ._readers import fitted_reader
from ._settling import margins
from ._tables import joined_texts
from ._vector_blend import Blended, VectorBlend


class Judged(NamedTuple):
    """The texts' weighted terms, their logits with a column for each problem, and which texts were encoded."""

    weighted: Any
    blended: Blended
    is_encoded: NDArray[np.bool_]


def weigh(pipeline: Pipeline, X: Any) -> Any:
    """Return the weighted terms of `X`."""
    if not isinstance(pipeline.steps[0][1], ColumnCounter):
        X = joined_texts(X)
    # On one text, Pipeline's own checks would take a third of the time.
    for _, step in pipeline.steps[:-1]:
        X = step.transform(X)
    return X


def judge(pipeline: Pipeline, encoder: Any, blend: VectorBlend | None, X: Any, encode_all: bool) -> Judged:
    """Score `X` by its terms, and then by the vectors of the texts that those do not settle."""
    X = X if hasattr(X, "columns") else as_texts(X)
    weighted, terms = weigh(pipeline, X), pipeline.steps[-1][1]
    logits: Floats = terms.decision_function(weighted).astype(np.float64).reshape(-1, len(terms.coef_))
    blended = Blended(logits, terms.evidence(weighted), np.ones(logits.shape), np.zeros(logits.shape))
    is_encoded = np.zeros(len(logits), bool)
    if blend is None:
        return Judged(weighted, blended, is_encoded)

    if isinstance(encoder, TextEmbedder):
        # A missing encoder must not go unnoticed until the first difficult text.
        encoder.load()
    is_open = encode_all | (margins(logits, blended.evidence, blend.is_softmax) < blend.settling_margin)
    reader = fitted_reader(pipeline)
    rows = reader.rows(X)
    for batch in in_batches(((rows[row], row) for row in np.flatnonzero(is_open).tolist()), 50_000, 20_000_000):
        cleaned = reader.clean([text for text, _ in batch])
        # An empty text has a vector too, but it says nothing.
        if filled := {row: text for (_, row), text in zip(batch, cleaned, strict=True) if text.strip()}:
            places, vectors = list(filled), encode(encoder, list(filled.values()), len(blend.coef))
            for whole, part in zip(
                blended, blend.apply(logits[places], blended.evidence[places], vectors), strict=True
            ):
                whole[places] = part
            is_encoded[places] = True
    return Judged(weighted, blended, is_encoded)
