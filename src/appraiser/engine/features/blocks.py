"""Which kinds of token to read from which columns."""

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.tokens import BYTES, PREFIX, WHOLE, WORDS, Block
from appraiser.engine.features.words import hash_bytes
from appraiser.engine.native.compiling import compiled

#: Learning a block's weight takes memory, so the columns past this many share their blocks.
_MOST_SEPARATE_COLUMNS = 24
_SAMPLE_ROWS = 5000


def choose_blocks(cells: Cells, is_category: list[bool], targets: np.ndarray, longest_phrase: int) -> np.ndarray:
    """One `Block` a row, judged from the first of the shuffled rows. Block 0 is every word of every column."""
    sample, columns = cells.take(slice(_SAMPLE_ROWS)), list(range(cells.starts.shape[1]))
    if len(columns) > _MOST_SEPARATE_COLUMNS:
        # Free text comes first, and then the categories that explain most.
        explained = [
            _explained_variance(sample, c, targets[:_SAMPLE_ROWS]) if is_category[c] else np.inf for c in columns
        ]
        columns[1:] = sorted(columns[1:], key=lambda column: -explained[column])
    blocks = [Block(WORDS, 0, len(columns) - 1)]
    for column in sorted(columns[:_MOST_SEPARATE_COLUMNS]):
        blocks += _own_blocks(sample, column, is_category[column], longest_phrase)
    if others := columns[_MOST_SEPARATE_COLUMNS:]:
        blocks.append(Block(WHOLE, min(others), max(others)))
    return np.array(blocks, np.int64)


def _explained_variance(sample: Cells, column: int, targets: np.ndarray) -> float:
    """How much of the targets' variance a column's categories explain beyond chance."""
    _, categories, sizes = np.unique(hash_cells(sample, column), return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), targets.shape[1]))
    np.add.at(sums, categories, targets - targets.mean(axis=0))
    return float((sums**2 / sizes[:, None]).sum() - (len(sizes) - 1) * targets.var(axis=0).sum())


def _own_blocks(sample: Cells, column: int, is_category: bool, longest_phrase: int) -> list[Block]:
    lengths = sample.ends[:, column] - sample.starts[:, column]
    if not lengths.any():
        return []
    blocks, distinct = [], len(np.unique(hash_cells(sample, column)))
    distinct_share, mean_length = distinct / np.count_nonzero(lengths), lengths[lengths > 0].mean()
    if distinct_share < 0.7:
        blocks.append(Block(WHOLE, column, column))
    if distinct > 30 or distinct_share >= 0.7:
        blocks.append(Block(WORDS, column, column, longest=longest_phrase))
    if not is_category and 12 < mean_length < 200:
        blocks.append(Block(BYTES, column, column, shortest=4, longest=4))
    if not is_category and column == 0 and mean_length < 200:
        blocks.append(Block(PREFIX, column, column, longest=3))
    return blocks


@compiled
def hash_cells(cells: Cells, column: int) -> np.ndarray:
    hashes = np.empty(len(cells.starts), np.uint64)
    for row in range(len(hashes)):
        hashes[row] = hash_bytes(cells.text, cells.starts[row, column], cells.ends[row, column])
    return hashes
