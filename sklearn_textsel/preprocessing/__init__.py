"""From raw pages to a matrix of counts."""

from ._cleaner import TextCleaner
from ._counter import UNKNOWN, TermCounter, count_unsorted, minimum_df, term_index
from ._html import HTMLStripper
from ._known_terms import count_known_terms
from ._ngrams import Ranges
from ._page_limits import page_limit_passed
from ._steps import stateless_steps, text_steps
from ._stop_words import StopWords
from ._tokenizer import ChineseTokenizer, tokens_of

__all__ = [
    "UNKNOWN",
    "ChineseTokenizer",
    "HTMLStripper",
    "Ranges",
    "StopWords",
    "TermCounter",
    "TextCleaner",
    "count_known_terms",
    "count_unsorted",
    "minimum_df",
    "page_limit_passed",
    "stateless_steps",
    "term_index",
    "text_steps",
    "tokens_of",
]
