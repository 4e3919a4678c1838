"""Steps that add or drop training documents. They need imbalanced-learn's ``Pipeline``."""

from ._base import TextSampler
from ._noise import NoiseFilter
from ._oversampler import TextOverSampler

__all__ = ["NoiseFilter", "TextOverSampler", "TextSampler"]
