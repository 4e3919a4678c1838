"""The whole pipeline, tuned."""

from ._answers import answer_columns
from ._blend import BlendedLinearClassifier
from ._classifier import TextClassifier, fit_with_held_out
from ._column_counter import ColumnCounter
from ._coverage import CoverageWeighter
from ._in_parts import FitInParts
from ._inputs import missing_as_empty
from ._memory import estimate_fit_memory, get_available_memory
from ._method import Method, Vocabulary, add_class_totals, class_totals
from ._named_columns import get_model_columns
from ._predictor import Predictions, Predictor
from ._tables import joined_texts, prose_texts, select_columns
from ._vector_blend import VectorBlend

__all__ = [
    "BlendedLinearClassifier",
    "ColumnCounter",
    "CoverageWeighter",
    "FitInParts",
    "Method",
    "Predictions",
    "Predictor",
    "TextClassifier",
    "VectorBlend",
    "Vocabulary",
    "add_class_totals",
    "answer_columns",
    "class_totals",
    "estimate_fit_memory",
    "fit_with_held_out",
    "get_available_memory",
    "get_model_columns",
    "joined_texts",
    "missing_as_empty",
    "prose_texts",
    "select_columns",
]
