"""Check the texts that users pass, and lay them out for kernels."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Kernels see this many characters at a time, so their buffers stay in the processor's cache.
BATCH_CHARACTERS = 1 << 16
# For fewer items than this, calling NumPy takes longer than the work.
_FEW_ITEMS = 32


def as_rows(X: Any) -> list[Any]:
    """List the documents of a list, array, Series, generator or one-column table."""
    if isinstance(X, str):
        raise TypeError("Expected a collection of documents, got a single string. Pass [text].")
    if isinstance(X, bytes | os.PathLike | Mapping | set | frozenset) or not (
        isinstance(X, Iterable) or hasattr(X, "shape")
    ):
        raise TypeError(f"Expected an ordered collection of documents, got {type(X).__name__}. Pass a list of strings.")
    shape: Any = getattr(X, "shape", (0,))
    if len(shape) == 1:
        return X.tolist() if hasattr(X, "tolist") else list(X)
    if len(shape) != 2 or shape[1] != 1 or hasattr(X, "nnz"):
        raise ValueError(
            f"Expected one column of documents, got {type(X).__name__} of shape {shape}. "
            "Pass the text column alone, or join several into one."
        )
    return np.asarray(X, dtype=object)[:, 0].tolist()


def as_texts(X: Any) -> list[str]:
    """List the documents of `X`, or raise an error that names the first one that is not a string."""
    if type(X) is list and len(X) == 1 and type(X[0]) is str:
        return X.copy()
    rows = as_rows(X)
    if not set(map(type, rows)) <= {str}:
        for row, value in enumerate(rows):
            if not isinstance(value, str):
                raise TypeError(f"Row {row} is {describe_non_text(value)}")
    return rows


def describe_non_text(value: Any) -> str:
    """Say what a value is and how to make text of it."""
    if isinstance(value, bytes):
        return "bytes, not text. Decode it first, for example with .decode('utf-8')."
    if value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and np.isnan(value)):
        return f"missing ({value}). Drop the row, or fill it with an empty string: .fillna('')."
    if isinstance(value, list | tuple):
        return "a list of words, not text. Pass the raw text here; words go straight to TermCounter."
    return f"{type(value).__name__}, not text. Convert it with str()."


def to_codes(text: str) -> NDArray[np.uint32]:
    """Return the code points of `text`, lone surrogates included."""
    # A bytearray is writable. Numba would compile every kernel again for a read-only array.
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def from_codes(codes: NDArray[np.uint32]) -> str:
    """Undo :func:`to_codes`."""
    return str(codes.data, "utf-32-le", "surrogatepass")


def offsets_of(items: Sequence[Any]) -> NDArray[np.int64]:
    """Return where each item starts, and the last ends, when the items are laid end to end."""
    if len(items) < _FEW_ITEMS:
        return np.array([0, *accumulate(map(len, items))], np.int64)
    offsets = np.zeros(len(items) + 1, np.int64)
    np.fromiter(map(len, items), np.int64, len(items)).cumsum(out=offsets[1:])
    return offsets


def batch_bounds(offsets: NDArray[np.int64], size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of successive runs of whole items, each run about `size` long."""
    start, n_items = 0, len(offsets) - 1
    while start < n_items:
        stop = min(int(offsets.searchsorted(offsets[start] + size)), n_items)
        yield start, stop
        start = stop


def character_batches(texts: Sequence[str]) -> Iterator[tuple[NDArray[np.uint32], NDArray[np.int64]]]:
    """Yield the code points and offsets of successive runs of whole texts."""
    offsets = offsets_of(texts)
    for start, stop in batch_bounds(offsets, BATCH_CHARACTERS):
        yield to_codes("".join(texts[start:stop])), offsets[start : stop + 1] - offsets[start]


class RefusedTextError(ValueError):
    """One text is past a limit. `row` is its position in the input, so a caller can name it or go on without it."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(row, reason)
        self.row, self.reason = row, reason

    def __str__(self) -> str:
        return f"Row {self.row} {self.reason}"


class JoinedCells(str):
    """A row of a table as one text, which remembers its `cells`."""

    cells: tuple[str, ...]

    @classmethod
    def of(cls, cells: Sequence[str], shown: Iterable[int] | None = None) -> "JoinedCells":
        """Join the filled cells, or those at the `shown` positions, with a blank line between them."""
        text = cls("\n\n".join(filter(None, cells if shown is None else (cells[place] for place in shown))))
        text.cells = tuple(cells)
        return text
