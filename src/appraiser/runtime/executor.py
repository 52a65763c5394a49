"""Where a job's pieces run: on this machine's threads, or on the workers of a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext

from appraiser.runtime.threads import Executor, Threads


def executor(scheduler: str | None = None, local_jobs: int | None = None) -> AbstractContextManager[Executor]:
    """The cluster behind the address `scheduler` or, without one, at most `local_jobs` threads."""
    if scheduler is None:
        return nullcontext(Threads(local_jobs))
    from appraiser.runtime.cluster import cluster

    return cluster(scheduler)
