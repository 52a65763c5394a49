"""Where a job's pieces run: on this machine's threads, or on the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from appraiser.runtime.threads import Executor, Result, in_order, thread_count


@contextmanager
def executor(scheduler: str | None = None) -> Iterator[Executor]:
    """Local threads, or the cluster behind the address `scheduler`."""
    if scheduler is None:
        with ThreadPoolExecutor(thread_count()) as pool:
            yield _Stream(pool)
    else:
        from appraiser.runtime.cluster import cluster

        with cluster(scheduler) as workers:
            yield workers


class _Stream:
    """Threads that take pieces only as their results are taken."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def map(self, function: Callable[..., Result], pieces: Iterable[Any], shared: Any = None) -> Iterator[Result]:
        leading = () if shared is None else (shared,)
        for future in in_order(partial(self._pool.submit, function, *leading), pieces, thread_count() + 1):
            yield future.result()
