"""A forked process inherits polars' thread pool without its threads, so a query there would wait for ever."""

import os

from appraiser.runtime.errors import AppraiserError

_pool_owner: int | None = None


def require_polars_threads() -> None:
    """Call it before work in polars. The first process to do so starts the pool, and polars cannot start another."""
    global _pool_owner
    _pool_owner = _pool_owner or os.getpid()
    if _pool_owner != os.getpid():
        raise AppraiserError(
            "This process was forked from one that had used appraiser, and polars cannot work after a fork. "
            'Start processes with multiprocessing.get_context("spawn"), use threads, or fork before fitting or loading.'
        )
