"""Rows of different lengths, kept as consecutive runs of one array."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.native.compiling import compiled


class Sparse(NamedTuple):
    """Rows of features in compressed sparse row form."""

    starts: np.ndarray
    features: np.ndarray
    values: np.ndarray

    @property
    def height(self) -> int:
        return len(self.starts) - 1


def join_runs(parts: list[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    """The runs of all parts in order. Each part is its runs' starts, and then the arrays that they cut."""
    starts, *arrays = zip(*parts, strict=True)
    return [run_starts(np.concatenate([np.diff(own) for own in starts])), *map(np.concatenate, arrays)]


def take_runs(runs: tuple[np.ndarray, ...], chosen: np.ndarray) -> list[np.ndarray]:
    """Some runs, in the order of `chosen`."""
    starts, *arrays = runs
    taken = run_starts(starts[chosen + 1] - starts[chosen])
    # Every array here has 32-bit items, so one compiled loop serves them all.
    return [taken, *(_copy_runs(array.view(np.uint32), starts[chosen], taken).view(array.dtype) for array in arrays)]


@compiled
def _copy_runs(array: np.ndarray, sources: np.ndarray, starts: np.ndarray) -> np.ndarray:
    copy = np.empty(starts[-1], array.dtype)
    for run, source in enumerate(sources):
        for offset in range(starts[run + 1] - starts[run]):
            copy[starts[run] + offset] = array[source + offset]
    return copy


def run_starts(lengths: np.ndarray) -> np.ndarray:
    """Where each run begins, and then where the last one ends.

    >>> run_starts(np.array([2, 0, 3]))
    array([0, 2, 2, 5])
    """
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def chunks(count: int, size: int = 2048) -> list[slice]:
    """Pieces of work that are the same whatever the number of threads."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def batches(count: int) -> list[slice]:
    """Pieces of rows to predict: enough to share among threads, and each large enough to pay for its calls."""
    return chunks(count, min(max(count // 8 + 1, 128), 2048))
