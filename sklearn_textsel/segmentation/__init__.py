"""jieba's algorithm as Numba kernels over jieba's own data."""

from ._lexicon import Lexicon, lexicon_for
from ._marks import INSIDE
from ._segment import cut_text, cut_texts, in_threads, segment
from ._user_dict import UserDict, read_user_dict

__all__ = [
    "INSIDE",
    "Lexicon",
    "UserDict",
    "cut_text",
    "cut_texts",
    "in_threads",
    "lexicon_for",
    "read_user_dict",
    "segment",
]
