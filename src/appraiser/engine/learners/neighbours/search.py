"""The training rows most like a row: a shortlist from its rarest terms, then exact dot products."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.features.index import UNIT, Index, Terms
from appraiser.engine.native.compiling import compiled, f32, step
from appraiser.engine.native.vectors import prefetch

_POSTINGS_PER_ROW = 2500
_SHORTLIST = 32
#: In a line of the processor's cache.
_ENTRIES_A_LINE = 16
#: Terms are graded in half-doublings of cost per worth; this covers the longest list and the lightest value.
_GRADES = 96


class Nearest(NamedTuple):
    """As [row, rank], nearest first. Past the last one found, the similarity is 0."""

    rows: np.ndarray
    similarities: np.ndarray


class HeldOut(NamedTuple):
    """What a query must not see: its own group among the training rows, or a fold that learned from that group."""

    training_groups: np.ndarray
    #: Each query's group; -1 for a new row.
    query_groups: np.ndarray
    #: Each training row's target less each fold's prediction, as [fold, row].
    residuals: np.ndarray

    @classmethod
    def nothing(cls, row_count: int, residuals: np.ndarray) -> "HeldOut":
        """For new rows."""
        return cls(np.empty(0, np.int64), np.full(row_count, -1, np.int64), residuals[None])


def find_neighbours(index: Index, known: Terms, terms: Terms, count: int, held_out: HeldOut | None = None) -> Nearest:
    """The nearest known rows to each row of `terms`."""
    found = Nearest(np.zeros((terms.height, count), np.int32), np.zeros((terms.height, count), np.float32))
    groups = (held_out or HeldOut.nothing(terms.height, np.empty(0)))[:2]
    _search(index, known, terms, *groups, _POSTINGS_PER_ROW, max(_SHORTLIST, count), found)
    return found


@step
def gather(index: Index, terms: np.ndarray, budget: int, may_cut: bool, sums: np.ndarray, touched: np.ndarray) -> int:
    """Add up partial dot products from at most `budget` postings, so that the cost does not grow with the table.

    A term is worth its value squared and costs its number of postings; the best for their cost are read, and with
    `may_cut` the start of the list that exhausts the budget.
    """
    starts, postings = index
    grades, costs = np.empty(len(terms), np.int64), np.zeros(_GRADES, np.int64)
    for position, term in enumerate(terms):
        length = starts[(term >> 8) + 1] - starts[term >> 8]
        grades[position] = int(2 * np.log2(f32(1 + length * 255**2 / max(term & 255, 1) ** 2)))
        costs[grades[position]] += length
    last_grade, spare = 0, budget
    while last_grade < _GRADES - 1 and costs[last_grade] <= spare:
        spare -= costs[last_grade]
        last_grade += 1
    count = 0
    for position, term in enumerate(terms):
        if grades[position] > last_grade:
            continue
        start, length = starts[term >> 8], starts[(term >> 8) + 1] - starts[term >> 8]
        if grades[position] == last_grade:
            length = min(length, spare) if may_cut or length <= spare else 0
            spare -= length
        for posting in postings[start : start + length]:
            touched[count] = posting >> 8
            count += sums[posting >> 8] == 0
            sums[posting >> 8] += (term & 255) * (posting & 255) + 1
    return count


@step
def _insert(rows: np.ndarray, scores: np.ndarray, row: int, score: float) -> None:
    """Insert a row that beats the last of a list in descending order."""
    rank = len(rows) - 1
    while rank > 0 and scores[rank - 1] < score:
        rows[rank], scores[rank] = rows[rank - 1], scores[rank - 1]
        rank -= 1
    rows[rank], scores[rank] = row, score


@compiled
def _search(
    index: Index,
    known: Terms,
    terms: Terms,
    training_groups: np.ndarray,
    query_groups: np.ndarray,
    budget: int,
    shortlist_size: int,
    found: Nearest,
) -> None:
    sums, touched = np.zeros(len(known.starts), np.int32), np.empty(budget + 1, np.uint32)
    shortlist, partial = np.empty(shortlist_size, np.int32), np.empty(shortlist_size, np.float32)
    dense_query = np.zeros(len(index.starts), np.uint8)
    for query, group in enumerate(query_groups):
        own = terms.entries[terms.starts[query] : terms.starts[query + 1]]
        partial[:] = 0
        for row in touched[: gather(index, own, budget, True, sums, touched)]:
            if sums[row] > partial[-1] and (group < 0 or training_groups[row] != group):
                _insert(shortlist, partial, row, f32(sums[row]))
            sums[row] = 0
        count = 0
        for score in partial:  # numba's count_nonzero would import SciPy at every start
            count += int(score > 0)
        listed = shortlist[:count]
        for row in listed:
            for entry in range(known.starts[row], known.starts[row + 1], _ENTRIES_A_LINE):
                prefetch(known.entries, entry)
        for term in own:
            dense_query[term >> 8] = term & 255
        for row in listed:
            product = 0
            for entry in known.entries[known.starts[row] : known.starts[row + 1]]:
                product += dense_query[entry >> 8] * (entry & 255)
            if product * UNIT > found.similarities[query, -1]:
                _insert(found.rows[query], found.similarities[query], row, f32(product * UNIT))
        for term in own:
            dense_query[term >> 8] = 0
