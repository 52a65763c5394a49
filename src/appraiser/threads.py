"""How many threads a job may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_POOL_VARIABLES = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def limit_threads(jobs: int) -> None:
    """Bound every library's threads. Call it before importing them: polars sizes its pool once."""
    os.environ.update(dict.fromkeys(("APPRAISER_JOBS", *_POOL_VARIABLES), str(jobs)))


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # unlike os.cpu_count, it respects affinity and a container's CPU limit

    return cpu_count()


def thread_count(jobs: int | None = None) -> int:
    """`jobs` if it is positive, else the limit of `limit_threads`, else every usable core."""
    return jobs if jobs and jobs > 0 else int(os.environ.get("APPRAISER_JOBS") or _usable_cores())


def map_threads(work: Callable[[Piece], Result], pieces: Iterable[Piece], jobs: int | None = None) -> list[Result]:
    """`map` on threads, in order. A single piece runs in place, which keeps one-row predictions quick."""
    pieces = list(pieces)
    if len(pieces) < 2 or thread_count(jobs) == 1:
        return [work(piece) for piece in pieces]
    with ThreadPoolExecutor(thread_count(jobs)) as pool:
        return list(pool.map(work, pieces))
