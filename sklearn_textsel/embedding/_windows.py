"""Cut a long text into the windows that an encoder reads."""

import math
from typing import Any, NamedTuple

import numpy as np

# Sentence encoders are trained on texts of about this many tokens, and attention is still cheap at this length.
_WINDOW_TOKENS = 126
# No token is expected to stand for more characters than this, so the rest of a huge text need not be tokenized.
_MAX_CHARACTERS_PER_TOKEN = 40


class Window(NamedTuple):
    """A part of the text in `row`."""

    row: int
    text: str
    n_tokens: int


def spread(length: int, size: int, max_parts: int) -> list[tuple[int, int]]:
    """Return ranges of at most `size` that cover `length`. If that takes too many, they are spaced from end to end."""
    n_parts = max(math.ceil(length / size), 1)
    if n_parts > max_parts:
        return [(start, start + size) for start in np.linspace(0, length - size, max_parts, dtype=int).tolist()]
    return [(length * part // n_parts, length * (part + 1) // n_parts) for part in range(n_parts)]


def cut_windows(texts: list[str], tokenizer: Any, model_limit: int, max_windows: int) -> list[Window]:
    """Return the windows of all the texts. `model_limit` is the most tokens that the encoder takes at once."""
    size = min(_WINDOW_TOKENS, model_limit - tokenizer.num_special_tokens_to_add())
    options = {"add_special_tokens": False, "verbose": False}
    windows = []
    for row, text in enumerate(texts):
        if len(text) > max_windows * (room := size * _MAX_CHARACTERS_PER_TOKEN):
            text = " ".join(text[start:stop] for start, stop in spread(len(text), room, max_windows))
        offsets = tokenizer(text, return_offsets_mapping=True, **options)["offset_mapping"]
        if len(offsets) <= size:
            windows.append(Window(row, text, len(offsets)))
            continue
        parts = [
            text[offsets[start][0] : offsets[stop - 1][1]] for start, stop in spread(len(offsets), size, max_windows)
        ]
        # A cut inside a word can change the number of tokens.
        lengths = map(len, tokenizer(parts, **options)["input_ids"])
        windows += [Window(row, part, length) for part, length in zip(parts, lengths, strict=True)]
    return windows
