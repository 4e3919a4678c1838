"""Which documents are alike."""

from ._cosine import Pairs, similar_pairs
from ._duplicates import duplicate_groups, encode_groups, text_fingerprints
from ._neighbours import nearest_documents

__all__ = ["Pairs", "duplicate_groups", "encode_groups", "nearest_documents", "similar_pairs", "text_fingerprints"]
