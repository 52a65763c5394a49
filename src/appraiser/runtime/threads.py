"""How many threads a job may use, and running its pieces on them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from itertools import chain, islice
from threading import Semaphore
from typing import Any, NamedTuple, Protocol, TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_POOL_VARIABLES = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
#: In a thread that runs pieces: its job's permits to run, of which it holds one.
_permits: ContextVar[Semaphore | None] = ContextVar("permits", default=None)


def limit_threads(jobs: int) -> None:
    """Bound every library's threads. Call it before importing them: polars sizes its pool once."""
    os.environ.update(dict.fromkeys(("APPRAISER_JOBS", *_POOL_VARIABLES), str(jobs)))


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # unlike os.cpu_count, it respects affinity and a container's CPU limit

    return cpu_count()


def thread_count(jobs: int | None = None) -> int:
    """`jobs` if it is positive. As in scikit-learn, -1 is every usable core and -2 all but one.

    The default is -1, and `limit_threads` bounds the cores that count as usable.
    """
    if jobs and jobs > 0:
        return jobs
    cores = int(os.environ.get("APPRAISER_JOBS") or _usable_cores())
    return max(1, cores + 1 + (jobs or -1))


class Executor(Protocol):
    def map(self, function: Callable[..., Result], pieces: Iterable[Any], shared: Any = None) -> Iterator[Result]:
        """`function(piece)`, or `function(shared, piece)`, for each piece in order. Each worker gets `shared` once."""
        ...


class Threads(NamedTuple):
    """This machine's threads. A single piece runs in place, which keeps one-row jobs quick.

    Pieces that are all at hand are queued at once. Those of a stream are taken only as their results are. A piece may
    map pieces of its own. They share its job's threads, so that one step's serial parts overlap with another's.
    """

    jobs: int | None = None

    def map(self, function: Callable[..., Result], pieces: Iterable[Any], shared: Any = None) -> Iterator[Result]:
        work, rest = function if shared is None else partial(function, shared), iter(pieces)
        first = list(islice(rest, 2))
        if len(first) < 2 or (threads := thread_count(self.jobs)) == 1:
            yield from map(work, chain(first, rest))
            return
        window = len(pieces) if isinstance(pieces, Sized) else threads + 1
        permits = _permits.get() or Semaphore(threads)
        pool = ThreadPoolExecutor(threads, initializer=_permits.set, initargs=(permits,))

        def when_permitted(piece: Any) -> Result:
            with permits:
                return work(piece)

        try:
            for future in in_order(lambda piece: pool.submit(when_permitted, piece), chain(first, rest), window):
                with _waiting():
                    result = future.result()
                yield result
        finally:
            with _waiting():
                pool.shutdown(cancel_futures=True)


@contextmanager
def _waiting() -> Iterator[None]:
    """A piece that waits for others lends them its permit."""
    if permits := _permits.get():
        permits.release()
    try:
        yield
    finally:
        if permits:
            permits.acquire()


def map_threads(work: Callable[[Piece], Result], pieces: Iterable[Piece], jobs: int | None = None) -> list[Result]:
    return list(Threads(jobs).map(work, list(pieces)))


def run_together(*tasks: Callable[[], Any], jobs: int | None = None) -> list[Any]:
    return map_threads(lambda task: task(), tasks, jobs)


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
