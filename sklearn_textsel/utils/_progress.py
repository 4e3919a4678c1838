"""The one progress bar."""

import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any, Literal, TypeVar

Item = TypeVar("Item")
Verbose = bool | Literal["auto"]
# Work that ends sooner than this many seconds gets no bar unless one is asked for.
_PATIENCE = 2.0
# A terminal can hold one live display, so a bar that starts inside another becomes a line of it.
_DISPLAY: ContextVar[Any] = ContextVar("display", default=None)


class Progress(ExitStack):
    """A bar on standard error, for a ``with`` block. With `show` None, only a terminal or a notebook gets one."""

    def __init__(self, label: str, total: int | None, show: bool | None, delay: float = 0.0) -> None:
        super().__init__()
        self.label, self.total, self._show = label, total, show
        self._due, self.n_done = time.monotonic() + delay, 0
        self._bar: Any = None
        self._task: Any = None

    @classmethod
    def for_estimator(cls, label: str, total: int | None, verbose: Verbose) -> "Progress":
        """Follow a `verbose` parameter. "auto" shows only long work, and none that is part of a search."""
        if verbose != "auto":
            if not isinstance(verbose, int):
                raise ValueError(f'verbose must be "auto", True or False, got {verbose!r}.')
            return cls(label, total, bool(verbose))
        callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
        is_in_search = any(name.startswith("sklearn.model_selection") for name in callers)
        return cls(label, total, False if is_in_search else None, _PATIENCE)

    def advance(self, n_steps: int = 1) -> None:
        """Count finished steps, and draw the bar if it is due."""
        self.n_done += n_steps
        if self._bar is None and self._show is not False and time.monotonic() >= self._due:
            self._open()
        if self._bar is not None:
            self._bar.update(self._task, completed=self.n_done, total=self.total)

    def over(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, and count each as a step when the next is asked for."""
        for item in items:
            yield item
            self.advance()

    def _open(self) -> None:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        self._show = self._show or console.is_terminal or console.is_jupyter
        if not self._show:
            return
        self._bar = _DISPLAY.get()
        is_inner = self._bar is not None
        if not is_inner:
            columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
            self._bar = self.enter_context(progress.Progress(*columns, console=console, redirect_stdout=False))
            _DISPLAY.set(self._bar)
            self.callback(_DISPLAY.set, None)
        self._task = self._bar.add_task(self.label, total=self.total)
        if is_inner:
            self.callback(self._bar.remove_task, self._task)


def progress_bar(items: Iterable[Item], label: str, total: int | None, show: bool | None) -> Iterator[Item]:
    """Yield the items under a :class:`Progress` bar."""
    with Progress(label, total, show) as progress:
        progress.advance(0)
        yield from progress.over(items)
