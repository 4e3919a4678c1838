"""Splits, metrics, comparisons and their plots."""

from ._bootstrap import bootstrap_score, fit_with_groups
from ._compare import compare_selectors
from ._comparison import Comparison
from ._cv import make_splits
from ._experiment import without_rare_label_warnings
from ._metrics import (
    break_even_point,
    break_even_scorer,
    corrected_t_test,
    eleven_point_precision,
    eleven_point_scorer,
    per_class_scores,
)
from ._splits import Bootstrap, Folds, HoldOut, Split, train_validation_test_split

__all__ = [
    "Bootstrap",
    "Comparison",
    "Folds",
    "HoldOut",
    "Split",
    "bootstrap_score",
    "break_even_point",
    "break_even_scorer",
    "compare_selectors",
    "corrected_t_test",
    "eleven_point_precision",
    "eleven_point_scorer",
    "fit_with_groups",
    "make_splits",
    "per_class_scores",
    "train_validation_test_split",
    "without_rare_label_warnings",
]
