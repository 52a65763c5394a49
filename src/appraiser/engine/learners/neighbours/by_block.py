"""Neighbours in one block at a time: the rows that spell the title most alike, or share the brand, or the region.

The nearest rows overall agree in whatever weighs most. A wine's other vintage or a seller's other listing may lie far
down that list, and still be the best guide to its price.
"""

from functools import cache
from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.features.index import TERMS_PER_ROW, UNIT, Index, Terms
from appraiser.engine.features.vectorizer import Vectorizer
from appraiser.engine.keys import Key
from appraiser.engine.learners.neighbours.search import HeldOut, gather
from appraiser.engine.learners.protocol import NamedColumns
from appraiser.engine.native.compiling import compiled, f32, step

_MOST_BLOCKS = 12
_POSTINGS_PER_BLOCK = 500
#: Of more neighbours than this only the number is given. The networks know them well, and trees would learn to read a
#: held-out row's target from how their mean moves without it.
_MOST_SUPPORT = 30
#: Of a block's nearest rows: their mean target and its spread, their mean residual, the best one's similarity, and
#: how many are about as near.
_STATISTICS = "gap", "spread", "residual", "similarity", "support"
TARGET, SPREAD, RESIDUAL, SIMILARITY, SUPPORT = range(len(_STATISTICS))


class SearchedBlocks(NamedTuple):
    """The heaviest blocks, and then one that holds all other features and is not searched."""

    of_features: Annotated[np.ndarray, Key("feature_blocks", "uint8", "features", indexes=".blocks")]
    #: Each one's share of a row's squared length.
    shares: Annotated[np.ndarray, Key("block_shares", "float32", ".blocks", may_be_empty=False)]

    @classmethod
    def of(cls, vectorizer: Vectorizer, is_wanted: bool) -> "SearchedBlocks":
        scales = vectorizer.block_scales
        heaviest = np.argsort(-scales, kind="stable")[: _MOST_BLOCKS * is_wanted]
        of_blocks = np.full(len(scales), len(heaviest), np.uint8)
        of_blocks[heaviest] = np.arange(len(heaviest))
        of_steps, shares = np.full(vectorizer.first_term, len(heaviest), np.uint8), scales[heaviest] ** 2
        return cls(
            np.append(of_steps, of_blocks[vectorizer.vocabulary.term_blocks]), np.append(shares, 1 - shares.sum())
        )

    def statistics(self, index: Index, targets: np.ndarray, terms: Terms, held_out: HeldOut) -> np.ndarray:
        """As [row, statistic, block]. Where no training row shares anything, every one is 0."""
        statistics = np.zeros((terms.height, len(_STATISTICS), len(self.shares) - 1), np.float32)
        _search(self, index, targets, terms, held_out, _POSTINGS_PER_BLOCK, statistics)
        return statistics


def block_inputs(statistics: np.ndarray, blend: np.ndarray) -> NamedColumns:
    """The statistics by name, with each mean target as its gap from the blend."""
    columns, has_mean = statistics.copy(), (statistics[:, SUPPORT] > 0) & (statistics[:, SUPPORT] < _MOST_SUPPORT)
    columns[:, TARGET] -= has_mean * blend[:, None]
    names = _names(columns.shape[2])
    return dict(zip(names, columns.reshape(len(columns), len(names)).T, strict=True))


def statistics_in(matrix: np.ndarray, names: list[str]) -> np.ndarray:
    """The columns of `block_inputs` in a matrix of inputs with these names, as [statistic, block, row]."""
    first, last = names.index(_names(1)[0]), names.index(_names(1)[-1])
    blocks = (last - first) // (len(_STATISTICS) - 1)
    return matrix.T[first : last + blocks].reshape(len(_STATISTICS), blocks, len(matrix))


@cache
def _names(block_count: int) -> list[str]:
    return [f"block {block} {name}" for name in _STATISTICS for block in range(block_count)]


@step
def _average(rows: np.ndarray, sums: np.ndarray, targets: np.ndarray, residuals: np.ndarray, found: np.ndarray) -> None:
    """Weigh the rows by the eighth power of their similarity, and clear their sums."""
    best = 0
    for row in rows:
        best = max(best, sums[row])
    support = target = square = residual = f32(0)
    for row in rows:
        if 2 * sums[row] > best:  # any other would weigh under 1/256
            weight = (f32(sums[row]) / f32(best)) ** 8
            support += weight
            target += weight * targets[row]
            square += weight * targets[row] ** 2
            residual += weight * residuals[row]
        sums[row] = 0
    found[SIMILARITY], found[SUPPORT] = best * UNIT, min(support, _MOST_SUPPORT)
    if 0 < support < _MOST_SUPPORT:
        found[TARGET], found[RESIDUAL] = target / support, residual / support
        found[SPREAD] = np.sqrt(max(square / support - found[TARGET] ** 2, 0))


@compiled
def _search(
    blocks: SearchedBlocks,
    index: Index,
    targets: np.ndarray,
    terms: Terms,
    held_out: HeldOut,
    budget: int,
    statistics: np.ndarray,
) -> None:
    training_groups, query_groups, residuals = held_out
    sums, touched = np.zeros(len(targets), np.int32), np.empty(budget + 1, np.uint32)
    count = len(blocks.shares)
    sorted_terms, sizes = np.empty((count, TERMS_PER_ROW), np.uint32), np.empty(count, np.int64)
    for query, group in enumerate(query_groups):
        sizes[:] = 0
        for term in terms.entries[terms.starts[query] : terms.starts[query + 1]]:
            block = blocks.of_features[term >> 8]
            sorted_terms[block, sizes[block]] = term
            sizes[block] += 1
        for block in range(count - 1):
            # Part of a list would understate the support.
            rows = touched[: gather(index, sorted_terms[block, : sizes[block]], budget, False, sums, touched)]
            if group >= 0:
                for row in rows:
                    sums[row] *= training_groups[row] != group
            _average(rows, sums, targets, residuals[group % len(residuals)], statistics[query, :, block])
            statistics[query, SIMILARITY, block] /= blocks.shares[block]
