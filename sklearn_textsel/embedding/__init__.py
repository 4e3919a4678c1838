"""Texts to dense vectors, by a pretrained encoder."""

from ._embedder import TextEmbedder, create_classifier_embedder

__all__ = ["TextEmbedder", "create_classifier_embedder"]
