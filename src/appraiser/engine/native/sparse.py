"""Rows of different lengths, kept as consecutive runs of one array."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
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


def join_arrays(parts: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Every part's first array end to end, then every part's second, and so on.

    Unlike `np.concatenate`, it lets go of each part as it comes, and so needs half the memory.
    """
    buffers, lengths = defaultdict[int, bytearray](bytearray), Counter[int]()
    for part in parts:
        for place, array in enumerate(part):
            buffers[place] += array.ravel().view(np.uint8).data
            lengths[place] += len(array)
    return [
        np.frombuffer(buffers[place], array.dtype).reshape(lengths[place], *array.shape[1:])
        for place, array in enumerate(part)
    ]


def join_runs(parts: Iterable[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    """The runs of all parts in order. Each part is its runs' starts, and then the arrays that they cut."""
    lengths, *arrays = join_arrays((np.diff(starts), *arrays) for starts, *arrays in parts)
    return [run_starts(lengths), *arrays]


def reorder_runs(runs: tuple[np.ndarray, ...], order: np.ndarray) -> None:
    """In place, and one array at a time."""
    starts, *arrays = runs
    for array in arrays:
        reordered, array[:] = take_runs((starts, array), order)
    starts[:] = reordered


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
    """For rows that do not affect each other: pieces enough for the threads, and large enough to be worth a call."""
    return chunks(count, min(max(count // 8 + 1, 128), 2048))
