"""Where a job's pieces run: on this machine's threads, or on the workers of a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from appraiser.threads import Executor, Result, thread_count


@contextmanager
def executor(scheduler: str | None = None) -> Iterator[Executor]:
    """Local threads, or the cluster behind the address `scheduler`."""
    if scheduler is None:
        with ThreadPoolExecutor(thread_count()) as pool:
            yield _Stream(pool)
    else:
        from appraiser.jobs.cluster import cluster

        with cluster(scheduler) as workers:
            yield workers


def in_order(submit: Callable[[Any], Any], pieces: Iterable[Any], window: int) -> Iterator[Any]:
    """A future for each piece, in order. Only `window` are under way, so memory does not grow with their number."""
    futures: deque[Any] = deque()
    try:
        for piece in pieces:
            futures.append(submit(piece))
            if len(futures) >= window:
                yield futures.popleft()
        while futures:
            yield futures.popleft()
    finally:
        for future in futures:
            future.cancel()


class _Stream:
    """Threads that take pieces only as their results are taken."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def map(self, function: Callable[..., Result], pieces: Iterable[Any], shared: Any = None) -> Iterator[Result]:
        leading = () if shared is None else (shared,)
        for future in in_order(partial(self._pool.submit, function, *leading), pieces, thread_count() + 1):
            yield future.result()
