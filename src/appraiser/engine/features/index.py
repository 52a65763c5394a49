"""An inverted index of the training rows, for similarities and nearest neighbours.

An entry is 32 bits: a feature or a row in the upper 24, and its value, in 255ths, in the lower 8.
"""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled, step
from appraiser.engine.native.sparse import Sparse, run_starts, take_runs

MOST_ROWS = 2**24
#: Lighter terms than these barely move a dot product, and are most of its cost.
TERMS_PER_ROW = 256
#: From a product of two values in 255ths back to a real one.
UNIT = np.float32(1 / 255**2)


class Terms(NamedTuple):
    """Each row's heaviest features, heaviest first."""

    starts: Annotated[np.ndarray, Key("starts", "int64", "rows+1", bounds="entries")]
    entries: Annotated[np.ndarray, Key("entries", "uint32", "entries", indexes="features", shift=8)]

    @classmethod
    def of(cls, rows: Sparse) -> "Terms":
        terms = cls(
            np.zeros(rows.height + 1, np.int64),
            np.empty(np.minimum(np.diff(rows.starts), TERMS_PER_ROW).sum(), np.uint32),
        )
        _keep_heaviest(rows, TERMS_PER_ROW, terms)
        return cls(terms.starts, terms.entries[: terms.starts[-1]])

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: np.ndarray) -> "Terms":
        return Terms(*take_runs(self, rows))

    def head(self, height: int) -> "Terms":
        return Terms(self.starts[: height + 1], self.entries[: self.starts[height]])

    def squared_lengths(self) -> np.ndarray:
        return np.diff(run_starts((self.entries & 255) ** 2)[self.starts]) * UNIT


class Index(NamedTuple):
    """For each feature, the rows that hold it, in order."""

    starts: np.ndarray
    postings: np.ndarray

    @classmethod
    def of(cls, terms: Terms, feature_count: int) -> "Index":
        index = cls(np.zeros(feature_count + 1, np.int64), np.empty(len(terms.entries), np.uint32))
        _transpose(terms, index)
        return index


@compiled
def _keep_heaviest(rows: Sparse, most: int, terms: Terms) -> None:
    """A counting sort of each row by value."""
    starts, features, values = rows
    places = np.empty(256, np.int64)
    for row in range(len(starts) - 1):
        places[:] = 0
        for entry in range(starts[row], starts[row + 1]):
            places[_level(values[entry])] += 1
        end = terms.starts[row]
        for level in range(255, 0, -1):
            places[level], end = end, end + places[level]
        end = places[0] = min(end, terms.starts[row] + most)
        for entry in range(starts[row], starts[row + 1]):
            level = _level(values[entry])
            if places[level] < end:
                terms.entries[places[level]] = features[entry] << 8 | level
                places[level] += 1
        terms.starts[row + 1] = end


@step
def _level(value: float) -> int:
    return max(0, min(255, int(value * 255 + 0.5)))


@compiled
def _transpose(terms: Terms, index: Index) -> None:
    starts, postings = index
    for entry in terms.entries:
        starts[entry >> 8] += 1
    for feature in range(1, len(starts)):
        starts[feature] += starts[feature - 1]
    for row in range(len(terms.starts) - 2, -1, -1):  # filling backwards leaves each start at its run's beginning
        for entry in terms.entries[terms.starts[row] : terms.starts[row + 1]]:
            starts[entry >> 8] -= 1
            postings[starts[entry >> 8]] = row << 8 | entry & 255


@compiled
def dot_products(index: Index, known: Terms, terms: Terms, others: np.ndarray) -> np.ndarray:
    """Of each row with its own few of the known rows, as [row, other]."""
    products, dense_row = np.zeros(others.shape, np.float32), np.zeros(len(index.starts), np.uint8)
    for row in range(len(others)):
        own = terms.entries[terms.starts[row] : terms.starts[row + 1]]
        for term in own:
            dense_row[term >> 8] = term & 255
        for place, other in enumerate(others[row]):
            product = 0
            for entry in known.entries[known.starts[other] : known.starts[other + 1]]:
                product += dense_row[entry >> 8] * (entry & 255)
            products[row, place] = product * UNIT
        for term in own:
            dense_row[term >> 8] = 0
    return products
