"""Run independent jobs in threads, with the same results as in one."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, TypeVar

from joblib import effective_n_jobs
from sklearn import config_context, get_config

Result = TypeVar("Result")


class Threads(ExitStack):
    """A pool for a ``with`` block. With one thread, a job runs in the caller's, and only if its result is asked for."""

    def __init__(self, n_jobs: int | None = 1) -> None:
        super().__init__()
        self.n_threads = effective_n_jobs(n_jobs)
        self._pool = ThreadPoolExecutor(self.n_threads) if self.n_threads > 1 else None
        if self._pool:
            self.callback(self._pool.shutdown, cancel_futures=True)

    def start(self, job: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Start a job, and return a function that waits for its result."""
        if self._pool is None:
            return cache(partial(job, *arguments))
        # scikit-learn's settings belong to a thread.
        return self._pool.submit(config_context(**get_config())(job), *arguments).result

    def map(self, job: Callable[[Any], Result], items: Iterable[Any]) -> Iterator[Result]:
        """Yield the job's result for each item, in order."""
        return (wait() for wait in [self.start(job, item) for item in items]) if self._pool else map(job, items)
