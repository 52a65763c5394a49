"""The executor for a Dask cluster. Dask does the scheduling, and runs again whatever a lost worker had."""

import logging
import operator
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from appraiser.runtime.errors import AppraiserError, import_extra
from appraiser.runtime.progress import log
from appraiser.runtime.threads import Result, in_order

distributed = import_extra("distributed", "cluster")

# It prints a traceback for each failure that is also raised, and reported below.
logging.getLogger("distributed.client").setLevel(logging.CRITICAL)

_CONNECT_SECONDS, _WORKER_SECONDS = 5, 30
# A model is megabytes by nature, and Dask's advice to scatter it would lose it with the workers that hold it.
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


@contextmanager
def cluster(address: str) -> Iterator["Cluster"]:
    import dask

    with dask.config.set(_SETTINGS):
        try:
            distributed.comm.get_address_host_port(address)  # Client leaves a thread behind on a misspelled address
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise AppraiserError(
                f"Cannot reach a Dask scheduler at {address}. Start one with `dask scheduler`, and give the address "
                "that it prints, such as tcp://127.0.0.1:8786."
            ) from error
        with client:
            client.forward_logging(log.name, logging.WARNING)
            try:
                yield Cluster(client, address)
            except distributed.KilledWorker as error:
                raise AppraiserError("One piece of the job killed several workers. Give them more memory.") from error
            except (CancelledError, distributed.comm.CommClosedError) as error:
                raise AppraiserError(f"Lost the Dask scheduler at {address}. Run the command again.") from error


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address

    def map(self, function: Callable[..., Result], pieces: Iterable[Any], shared: Any = None) -> Iterator[Result]:
        from dask.task_spec import Task

        # Work travels as bytes that only a worker opens, so the scheduler needs nothing but Dask.
        dumps = distributed.protocol.pickle.dumps
        leading = [] if shared is None else [self._client.submit(pickle.loads, dumps(shared), pure=False)]

        def submit(piece: Any) -> Any:
            call = Task(None, pickle.loads, dumps(partial(_call, function, piece)))
            return self._client.submit(operator.call, call, *leading, pure=False)

        for future in in_order(submit, pieces, window=2 * self._wait_for_threads() + 1):
            yield self._result(future)

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=_CONNECT_SECONDS)
            except ModuleNotFoundError as error:
                raise AppraiserError(
                    f"A worker cannot run the job: {error}. Install this appraiser on each."
                ) from error
            except TimeoutError:
                if future.status == "error":
                    raise
                self._wait_for_threads()

    def _wait_for_threads(self) -> int:
        """How many threads the workers have. Dask itself would wait for a worker for ever."""
        if not self._client.nthreads():
            log.info(f"Waiting for a worker to join {self._address}.")
            try:
                self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            except TimeoutError as error:
                raise AppraiserError(
                    f"The scheduler at {self._address} has no workers. Start one with `dask worker {self._address}`."
                ) from error
        return sum(self._client.nthreads().values())


def _call(function: Callable[..., Result], piece: Any, *leading: Any) -> Result:
    return function(*leading, piece)
