"""A row's dot product with every one of a run of training rows."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.features.index import UNIT, Index, Terms
from appraiser.engine.native.compiling import compiled, f32, step

#: Vector instructions add about this many rows of a dense column in the time that one posting takes.
_ROWS_A_POSTING = 32
_MOST_DENSE_BYTES = 2**27
#: Dense columns that are added in one pass over the sums.
_AT_ONCE = 4


class HybridIndex(NamedTuple):
    """A few common features have most of the postings, so those are also kept as dense columns."""

    sparse: Index
    #: Each feature's place in `dense`, or -1.
    places: np.ndarray
    #: As [place, row], in 255ths.
    dense: np.ndarray

    @classmethod
    def of(cls, sparse: Index, height: int) -> "HybridIndex":
        lengths = np.diff(sparse.starts)
        common = np.flatnonzero(lengths * _ROWS_A_POSTING > height)
        common = common[np.argsort(-lengths[common], kind="stable")[: _MOST_DENSE_BYTES // height]]
        index = cls(sparse, np.full(len(lengths), -1, np.int32), np.zeros((len(common), height), np.uint8))
        index.places[common] = np.arange(len(common))
        _fill_columns(sparse, common, index.dense)
        return index


def fill_gram(terms: Terms, feature_count: int, gram: np.ndarray) -> None:
    """As `lower_gram`, for rows that have no index yet."""
    lower_gram(HybridIndex.of(Index.of(terms, feature_count), terms.height), terms, 0, gram)


@compiled
def _fill_columns(sparse: Index, features: np.ndarray, dense: np.ndarray) -> None:
    for place, feature in enumerate(features):
        for posting in sparse.postings[sparse.starts[feature] : sparse.starts[feature + 1]]:
            dense[place, posting >> 8] = posting & 255


@step
def _firsts_from(sparse: Index, terms: np.ndarray, row: int) -> np.ndarray:
    """Where each term's postings reach a row. The searches advance together, so that their waits for memory overlap."""
    starts, postings = sparse
    lows, counts, longest = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64), 0
    for place, term in enumerate(terms):
        lows[place], counts[place] = starts[term >> 8], starts[(term >> 8) + 1] - starts[term >> 8]
        longest = max(longest, counts[place])
    while longest and row:
        for place in range(len(terms)):
            half = counts[place] // 2
            is_before = counts[place] > 0 and postings[lows[place] + half] >> 8 < row
            lows[place] += (counts[place] - half) * is_before
            counts[place] = half
        longest //= 2
    return lows


@step
def _add_postings(sparse: Index, terms: np.ndarray, first: int, sums: np.ndarray) -> None:
    starts, postings = sparse
    for place, start in enumerate(_firsts_from(sparse, terms, first)):
        end, value = np.uint64(starts[(terms[place] >> 8) + 1]), np.int32(terms[place] & 255)
        for position in range(np.uint64(start), end):
            other = np.uint64((postings[position] >> 8) - first)
            if other >= np.uint64(len(sums)):
                break
            sums[other] += value * (postings[position] & 255)


@step
def _add_columns(dense: np.ndarray, places: np.ndarray, values: np.ndarray, first: int, sums: np.ndarray) -> None:
    one, two = dense[places[0], first:], dense[places[1], first:]
    three, four = dense[places[2], first:], dense[places[3], first:]
    of_one, of_two, of_three, of_four = values[0], values[1], values[2], values[3]
    for other in range(len(sums)):
        sums[other] += of_one * one[other] + of_two * two[other] + of_three * three[other] + of_four * four[other]


@step
def similarities(index: HybridIndex, terms: Terms, row: int, first: int, found: np.ndarray) -> None:
    """Fill `found` with a row's dot product with each training row from `first` on."""
    own, sums = terms.entries[terms.starts[row] : terms.starts[row + 1]], found.view(np.int32)
    places, values = np.zeros(len(own) + _AT_ONCE, np.int32), np.zeros(len(own) + _AT_ONCE, np.uint8)
    rare, sums[:], count = np.empty(len(own), np.uint32), 0, 0
    for position, term in enumerate(own):
        if index.places[term >> 8] < 0:
            rare[position - count] = term
        else:
            places[count], values[count] = index.places[term >> 8], term & 255
            count += 1
    _add_postings(index.sparse, rare[: len(own) - count], first, sums)
    for start in range(0, count, _AT_ONCE):
        _add_columns(index.dense, places[start:], values[start:], first, sums)
    for other in range(len(found)):
        found[other] = f32(sums[other]) * UNIT


@compiled
def lower_gram(index: HybridIndex, terms: Terms, first: int, gram: np.ndarray) -> None:
    """Fill the lower triangle with the dot products among consecutive training rows."""
    for row in range(len(gram)):
        similarities(index, terms, first + row, first, gram[row, : row + 1])
