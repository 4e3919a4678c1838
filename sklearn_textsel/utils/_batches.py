"""Gather rows into batches of bounded size."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")
_MAX_WAITING_ROWS = 5000


def in_batches(
    rows: Iterable[tuple[Any, Item]], max_rows: int = 5000, max_characters: int = 2_000_000, *, is_live: bool = False
) -> Iterator[list[tuple[Any, Item]]]:
    """Gather (text, anything) pairs into lists. If the input `is_live`, such as a pipe, a pause ends the batch."""
    batch, size = [], 0
    for row in _with_pauses(rows) if is_live else rows:
        if row is not None:
            batch.append(row)
            # The step that takes the batch reports a value that is not text.
            size += len(row[0]) if isinstance(row[0], str) else 0
        if batch and (row is None or len(batch) == max_rows or size >= max_characters):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _with_pauses(items: Iterable[Item]) -> Iterator[Item | None]:
    """Yield the items, and None whenever the next one is slow to come."""
    waiting: queue.Queue[Any] = queue.Queue(_MAX_WAITING_ROWS)

    def read() -> None:
        try:
            for item in items:
                waiting.put(item)
            waiting.put(StopIteration())
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = waiting.get(timeout=0.02)
        except queue.Empty:
            yield None
            item = waiting.get()
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            yield None
            raise item
        yield item
