"""Corpora larger than memory, as a stream of batches or on Dask."""

from ._batches import labelled_batches
from ._counting import count_terms, select_terms
from ._dask import predict_partitions, transform_partitions
from ._fitting import fit_and_survey, fit_partitions

__all__ = [
    "count_terms",
    "fit_and_survey",
    "fit_partitions",
    "labelled_batches",
    "predict_partitions",
    "select_terms",
    "transform_partitions",
]
