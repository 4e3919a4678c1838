"""Reject the incomplete checkpoints that transformers loads without an error. Importing this module imports torch."""

from pathlib import Path
from typing import Any

import torch

from ._sources import read_modules

_MAX_LISTED_WEIGHTS = 3


def is_pooler_weight(name: str) -> bool:
    """Return whether `name` belongs to BERT's pooler, which many checkpoints omit and sentence vectors do not use."""
    return "pooler" in name


def check_weights(model: Any, directory: Path) -> None:
    """Raise ValueError if the checkpoint lacks a weight of `model`, which transformers initializes at random."""
    if (backbone := model.transformers_model) is None:
        # The other modules of sentence-transformers raise an error themselves.
        return
    # SentenceTransformer does not return the loading report. The second load maps the file into memory.
    weights_directory = next((path for _, path in read_modules(directory)), directory)
    _, report = type(backbone).from_pretrained(
        weights_directory,
        config=backbone.config,
        use_safetensors=True,
        local_files_only=True,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    missing_names = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    if required_names := sorted(name for name in missing_names if not is_pooler_weight(name)):
        raise ValueError(
            f"its checkpoint does not match the {type(backbone).__name__} in config.json. Weights that are missing or "
            f"have another shape: {len(required_names)}, such as {', '.join(required_names[:_MAX_LISTED_WEIGHTS])}. "
            "Use the config.json and the safetensors files of the same model."
        )
    # If the output does depend on an absent pooler, NaN makes the probe vector fail its check.
    with torch.no_grad():
        for name, parameter in backbone.named_parameters():
            if name in missing_names:
                parameter.fill_(torch.nan)


def check_tokenizer(model: Any) -> None:
    """Raise ValueError if the tokenizer has no vocabulary, or has token ids that the embedding matrix lacks."""
    if model.transformers_model is None:
        return
    added_tokens = model.tokenizer.get_added_vocab()
    vocabulary = {token: index for token, index in model.tokenizer.get_vocab().items() if token not in added_tokens}
    # Without its files, a tokenizer has only special tokens and perhaps SentencePiece's word boundary.
    if not any(character.isalnum() for token in vocabulary for character in token):
        raise ValueError(
            "its tokenizer has no vocabulary, so every word would be an unknown token. "
            "Add the model's tokenizer files, such as tokenizer.json and tokenizer_config.json."
        )
    vocabulary_size = getattr(model.transformers_model.config, "vocab_size", None)
    if vocabulary_size is not None and (max_token_id := max(vocabulary.values())) >= vocabulary_size:
        raise ValueError(
            f"its tokenizer has token ids up to {max_token_id}, but vocab_size is {vocabulary_size} in config.json. "
            "Use the tokenizer files of the same model."
        )
