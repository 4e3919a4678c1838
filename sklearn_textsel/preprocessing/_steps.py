"""The steps that turn raw texts into terms, and learn nothing from them."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ._cleaner import TextCleaner
from ._html import HTMLStripper
from ._tokenizer import ChineseTokenizer


def text_steps(to_simplified: bool | str = False, **tokenizer_parameters: Any) -> Pipeline:
    """Return the usual steps from a raw page to its terms."""
    tokenizer = ChineseTokenizer(**tokenizer_parameters)
    return Pipeline(
        [("strip", HTMLStripper()), ("clean", TextCleaner(to_simplified=to_simplified)), ("tokenize", tokenizer)]
    )


def stateless_steps(tokenizer: Any) -> list[tuple[str, Any]]:
    """List the steps of a `tokenizer` argument: a step, a pipeline, "passthrough", or None for the default."""
    if tokenizer == "passthrough":
        return []
    steps = getattr(tokenizer, "steps", [("tokenize", ChineseTokenizer() if tokenizer is None else tokenizer)])
    for _, step in steps:
        if hasattr(step, "fit_resample"):
            raise ValueError(f"{type(step).__name__} cannot be part of tokenizer. Pass it as sampler=.")
        if not hasattr(step, "transform") or get_tags(step).requires_fit:
            raise ValueError(
                f"tokenizer takes only transformers that learn nothing from the texts, unlike {step!r}. "
                "A vectorizer goes in counter, and a plain function in ChineseTokenizer(segmenter=...)."
            )
    return list(steps)
