"""Text classifiers that scikit-learn lacks."""

from ._base import LinearClassifier, linear_scores, start_fit
from ._knn import WeightedKNNClassifier
from ._llsf import LLSFClassifier
from ._nbsvm import NBSVMClassifier

__all__ = [
    "LLSFClassifier",
    "LinearClassifier",
    "NBSVMClassifier",
    "WeightedKNNClassifier",
    "linear_scores",
    "start_fit",
]
