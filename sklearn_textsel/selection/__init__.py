"""The class-by-term table, the scores that follow from it, and the selectors."""

from ._base import BaseSelector, fit_counted, floor_at, kept_terms
from ._by_name import TermSelector, score_func, score_terms
from ._combine import max_over_classes
from ._complementary import ComplementarySelector
from ._formulas import ratio, relevance_frequency, smooth_idf
from ._scores import SCORES, find_score
from ._selectors import (
    ChiSquareSelector,
    DFSelector,
    EntropySelector,
    IGSelector,
    MISelector,
    OddsRatioSelector,
    RelativeEntropySelector,
    RSJSelector,
)
from ._table import TermClassTable, add_batch, add_tables, check_table, count_table, weighted_df
from ._term_strength import TermStrengthSelector

__all__ = [
    "SCORES",
    "BaseSelector",
    "ChiSquareSelector",
    "ComplementarySelector",
    "DFSelector",
    "EntropySelector",
    "IGSelector",
    "MISelector",
    "OddsRatioSelector",
    "RSJSelector",
    "RelativeEntropySelector",
    "TermClassTable",
    "TermSelector",
    "TermStrengthSelector",
    "add_batch",
    "add_tables",
    "check_table",
    "count_table",
    "find_score",
    "fit_counted",
    "floor_at",
    "kept_terms",
    "max_over_classes",
    "ratio",
    "relevance_frequency",
    "score_func",
    "score_terms",
    "smooth_idf",
    "weighted_df",
]
