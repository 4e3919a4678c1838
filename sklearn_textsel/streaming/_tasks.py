"""Two ways to run the same pure tasks: on Dask, or here, with their results on disk."""

import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

_FAN_IN = 4


class Tasks(ExitStack):
    """Runs functions for a ``with`` block. A task returns a handle, which other tasks take in place of its result."""

    def share(self, value: Any) -> Any:
        """Return what tasks take in place of a value that many of them need."""
        raise NotImplementedError

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return a handle for the result."""
        raise NotImplementedError

    def run_split(self, n_results: int, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Return a handle for each item of the result."""
        raise NotImplementedError

    def fetch(self, *handles: Any) -> Iterable[Any]:
        """Return the results."""
        raise NotImplementedError

    def reduce(self, function: Callable[..., Any], handles: Sequence[Any]) -> Any:
        """Combine the results in a tree. `function` takes a few of them."""
        while len(handles) > 1:
            handles = [
                self.run(function, *handles[first : first + _FAN_IN]) for first in range(0, len(handles), _FAN_IN)
            ]
        return handles[0]


class DaskTasks(Tasks):
    """Builds a graph, which `fetch` computes on Dask's current scheduler. Dask repeats the tasks of a lost worker."""

    def __init__(self) -> None:
        import dask

        super().__init__()
        self._dask = dask

    def share(self, value: Any) -> Any:
        return self._dask.delayed(value, traverse=False)

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._dask.delayed(function)(*arguments)

    def run_split(self, n_results: int, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        return list(self._dask.delayed(function, nout=n_results)(*arguments))

    def fetch(self, *handles: Any) -> Iterable[Any]:
        return self._dask.compute(*handles)


class _Stored:
    """A value in a file of our own temporary folder. The file goes when this handle does."""

    def __init__(self, value: Any, path: Path) -> None:
        self._path = path
        weakref.finalize(self, path.unlink, missing_ok=True)
        with path.open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

    def load(self) -> Any:
        with self._path.open("rb") as file:
            return pickle.load(file)


class DiskTasks(Tasks):
    """Runs each task at once. Memory holds only the arguments and the result of one."""

    def __init__(self, on_task: Callable[[], None]) -> None:
        super().__init__()
        folder = self.enter_context(tempfile.TemporaryDirectory(prefix="textsel-"))
        self._paths, self._on_task = (Path(folder, str(number)) for number in count()), on_task

    def share(self, value: Any) -> Any:
        return value

    def _call(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        self._on_task()
        return function(*self.fetch(*arguments))

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return _Stored(self._call(function, arguments), next(self._paths))

    def run_split(self, n_results: int, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        return [_Stored(item, next(self._paths)) for item in self._call(function, arguments)]

    def fetch(self, *handles: Any) -> Iterable[Any]:
        return (handle.load() if isinstance(handle, _Stored) else handle for handle in handles)
