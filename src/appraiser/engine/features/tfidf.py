"""Sparse rows from cells. The features are each quantity's steps, and then the vocabulary's terms."""

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.tokens import PREFIX, WHOLE, WORDS, scratch_for, tokenize
from appraiser.engine.features.vocabulary import Vocabulary, look_up
from appraiser.engine.native.compiling import compiled, f32, i64, step
from appraiser.engine.native.sparse import Sparse

#: A quantity's rank is spread over the nearest two of its steps. The last step says that it is missing.
STEPS = 13


def text_rows(vocabulary: Vocabulary, cells: Cells, block_scales: np.ndarray, open_kind: int = PREFIX) -> Sparse:
    """Rows without quantities, whose features are the terms themselves."""
    no_ranks, no_scales = np.empty((cells.height, 0), np.float32), np.empty(0, np.float32)
    return sparse_rows(vocabulary, cells, block_scales, no_ranks, no_scales, open_kind)


def word_rows(vocabulary: Vocabulary, cells: Cells) -> Sparse:
    """The words of all columns, as rows of length 1 if their unknown words are counted."""
    only_words = np.eye(len(vocabulary.blocks), dtype=np.float32)[0]
    return text_rows(vocabulary, cells, only_words, open_kind=WORDS)


def sparse_rows(
    vocabulary: Vocabulary,
    cells: Cells,
    block_scales: np.ndarray,
    ranks: np.ndarray,
    quantity_scales: np.ndarray,
    open_kind: int = PREFIX,
) -> Sparse:
    """Sublinear TF-IDF, with each block and quantity scaled to the given length.

    Unknown tokens count towards that length in blocks of `open_kind`. A training row's opening keeps the tokens that
    are its alone. Unless a new row's count too, it would pass for a twin of any listing of its brand.
    """
    sizes = (cells.ends - cells.starts + 1).sum(axis=0).tolist()
    room = 2 * ranks.size
    for kind, first, last, shortest, longest in vocabulary.blocks.tolist():
        room += (
            cells.height * (last + 1 - first)
            if kind == WHOLE
            else sum(sizes[first : last + 1]) * (longest - shortest + 2)
        )
    rows = Sparse(np.zeros(cells.height + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
    tables = vocabulary.blocks, vocabulary.slots, vocabulary.weights, vocabulary.highest_rarity
    _fill(rows, cells, *tables, open_kind, block_scales, ranks, quantity_scales)
    return Sparse(rows.starts, rows.features[: rows.starts[-1]].copy(), rows.values[: rows.starts[-1]].copy())


def known_shares(vocabulary: Vocabulary, cells: Cells, is_training: bool) -> np.ndarray:
    """The share of each row's words that training saw in other rows; NaN for a row without words."""
    tables = vocabulary.blocks, vocabulary.slots, vocabulary.frequencies
    return _known_shares(cells, *tables, int(is_training))


@step
def _add_ranks(rows: Sparse, end: int, ranks: np.ndarray, scales: np.ndarray) -> int:
    _, features, values = rows
    for quantity in range(len(ranks)):
        first = quantity * STEPS
        if np.isnan(ranks[quantity]):
            features[end], values[end] = first + STEPS - 1, scales[quantity] / 2
            end += 1
        else:
            place = ranks[quantity] * (STEPS - 2)
            below = int(place)
            features[end], values[end] = first + below, (below + 1 - place) * scales[quantity]
            features[end + 1], values[end + 1] = first + below + 1, (place - below) * scales[quantity]
            end += 2
    return end


@step
def _count_terms(keys: np.ndarray, slots: np.ndarray, counts: np.ndarray, terms: np.ndarray) -> tuple[int, int]:
    """List the distinct terms of some tokens, and count each one's tokens. Returns how many terms and unknown."""
    found = unknown = 0
    for key in keys:
        term = look_up(slots, key)
        unknown += int(term < 0)
        if term >= 0:
            if counts[term] == 0:
                terms[found] = term
                found += 1
            counts[term] = min(counts[term] + 1, 0xFFFF)
    return found, unknown


@step
def _weigh(
    terms: np.ndarray, counts: np.ndarray, weights: np.ndarray, squares: float, scale: float, values: np.ndarray
) -> None:
    """Fill in the terms' values, and clear their counts. The squared length starts at `squares`."""
    for position, term in enumerate(terms):
        times, counts[term] = counts[term] * weights[term, 1], 0
        if times > 1.001:
            values[position] = (1 + np.log(times)) * weights[term, 0]
            squares += values[position] ** 2
        else:  # some of a term's tokens: they add to the length what they would if they stood apart
            values[position] = times * weights[term, 0]
            squares += values[position] * weights[term, 0]
    for position in range(len(terms)):
        values[position] *= scale / np.sqrt(squares)


@compiled
def _fill(
    rows: Sparse,
    cells: Cells,
    blocks: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    rarest: float,
    open_kind: int,
    block_scales: np.ndarray,
    ranks: np.ndarray,
    quantity_scales: np.ndarray,
) -> None:
    starts, features, values = rows
    counts, scratch = np.zeros(len(weights), np.uint16), scratch_for(cells)
    for row in range(len(ranks)):
        end = _add_ranks(rows, starts[row], ranks[row], quantity_scales)
        for block in range(len(blocks)):
            if block_scales[block] > 0:
                keys, start = tokenize(cells, row, blocks, block, scratch), end
                found, unknown = _count_terms(keys, slots, counts, features[start:])
                end += found
                squares = f32(unknown * (blocks[block, 0] == open_kind) * rarest**2)
                _weigh(features[start:end], counts, weights, squares, block_scales[block], values[start:end])
                for entry in range(start, end):
                    features[entry] += ranks.shape[1] * STEPS
        starts[row + 1] = end


@compiled
def _known_shares(
    cells: Cells, blocks: np.ndarray, slots: np.ndarray, frequencies: np.ndarray, own_rows: int
) -> np.ndarray:
    shares, scratch = np.empty(len(cells.starts), np.float32), scratch_for(cells)
    for row in range(len(shares)):
        keys, known = tokenize(cells, row, blocks, i64(0), scratch), 0.0
        for key in keys:
            term = look_up(slots, key)
            known += term >= 0 and frequencies[term] > own_rows
        shares[row] = known / len(keys)
    return shares
