"""The arrays that a model is made of, declared so that a loaded file can be checked against them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Array:
    """An array's type and axes. Axes with the same name have the same length throughout a model.

    Those that begin with a dot agree within one part only. `indexes` names the axis that the values point into, once
    shifted right by `shift` bits, and `bounds` the axis that they cut into consecutive runs.
    """

    dtype: str
    axes: str
    indexes: str | None = None
    shift: int = 0
    bounds: str | None = None


class Sparse(NamedTuple):
    """Rows of features in compressed sparse row form."""

    starts: np.ndarray
    features: np.ndarray
    values: np.ndarray

    @property
    def height(self) -> int:
        return len(self.starts) - 1


def stacked(parts: list[Sparse]) -> Sparse:
    starts = run_starts(np.concatenate([np.diff(part.starts) for part in parts]))
    return Sparse(starts, np.concatenate([p.features for p in parts]), np.concatenate([p.values for p in parts]))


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
