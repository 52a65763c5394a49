"""Which tokens a model knows, and the TF-IDF rows that they make."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from appraiser.engine.arrays import Array, Sparse
from appraiser.engine.cells import Cells
from appraiser.engine.compiling import compiled, step
from appraiser.engine.tokens import BYTES, OPENING, WHOLE, WORDS, Block, Scratch, scratch_for, tally, tokenize
from appraiser.engine.words import hash_bytes
from appraiser.threads import map_threads

#: A quantity's rank is spread over the nearest two of this many features. One more says that it is missing.
RANK_STEPS = 12
_MOST_FEATURES = 2_000_000
#: Tokens are counted in the first rows of the shuffled table, up to this many a block.
_MOST_TOKENS = 40_000_000
#: Learning a block's weight takes memory, so columns past this many share their blocks.
_MOST_SEPARATE_COLUMNS = 24
_SAMPLE_ROWS = 5000
_EMPTY = np.uint64(2**64 - 1)
T = dict(
    opening=1, merge=1, min_title=2, min_words=1, min_other=2, bytes=(4, 4), big_bytes=(4, 4), unknown=1.0, idf=1.0
)


@dataclass(frozen=True)
class Vocabulary:
    """Tokens that the very same training rows hold, such as the n-grams of a rare word, make one term.

    That changes no dot product and shrinks the model. Terms are numbered from commonest to rarest. As features, they
    come after the quantities' steps.
    """

    #: One `tokens.Block` a row. Block 0 is every word of every column.
    blocks: Annotated[np.ndarray, Array("int64", "blocks 5")]
    keys: Annotated[np.ndarray, Array("uint32", "tokens")]
    terms: Annotated[np.ndarray, Array("uint32", "tokens", indexes="terms")]
    #: How many training rows hold each term.
    frequencies: Annotated[np.ndarray, Array("uint32", "terms")]
    row_count: int

    @cached_property
    def _slots(self) -> np.ndarray:
        slots = np.full(4 << len(self.keys).bit_length() - (len(self.keys) > 0), _EMPTY)
        _insert(self.keys, self.terms, slots)
        return slots

    @cached_property
    def _rarities(self) -> np.ndarray:
        """Inverse document frequencies, and last that of an unknown token."""
        r = ((np.log((1 + self.row_count) / (1 + np.append(self.frequencies, 1.0))) + 1) ** T["idf"]).astype(np.float32)
        r[-1] *= T["unknown"]
        sizes = np.append(np.bincount(self.terms, minlength=len(self.frequencies)), 1)
        return np.column_stack([r * np.sqrt(sizes), 1 / np.maximum(sizes, 1)]).astype(np.float32)

    def size(self, quantity_count: int) -> int:
        return quantity_count * (RANK_STEPS + 1) + len(self.frequencies)

    def rows(self, cells: Cells, ranks: np.ndarray, block_scales: np.ndarray, quantity_scales: np.ndarray) -> Sparse:
        """Sublinear TF-IDF, with each block scaled to the given length."""
        lengths = (cells.ends - cells.starts + 1).sum(axis=0)
        room = (
            sum(
                lengths[first : last + 1].sum() * (longest - shortest + 2)
                if kind != WHOLE
                else cells.height * (last - first + 1)
                for kind, first, last, shortest, longest in self.blocks.tolist()
            )
            + 2 * ranks.size
        )
        rows = Sparse(np.zeros(cells.height + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
        _fill(
            rows,
            cells,
            self.blocks,
            self._slots,
            self._rarities,
            block_scales,
            ranks,
            quantity_scales,
            scratch_for(cells),
        )
        return Sparse(rows.starts, rows.features[: rows.starts[-1]].copy(), rows.values[: rows.starts[-1]].copy())

    def known_shares(self, cells: Cells, own_rows: int = 0) -> np.ndarray:
        """The share of each row's words that training saw; NaN without words. Training rows discount themselves."""
        return _known_shares(cells, self.blocks, self._slots, self.frequencies, own_rows, scratch_for(cells))


def learn_vocabulary(cells: Cells, longest_phrase: int, jobs: int | None) -> Vocabulary:
    blocks = np.array(_choose_blocks(cells, longest_phrase), np.int64)

    def find_terms(block: int) -> tuple[np.ndarray, ...]:
        kind, first, _, _, longest = blocks[block]
        is_short = first == 0 and block > 0 and (cells.ends[:, 0] - cells.starts[:, 0]).mean() < 200
        fewest = T["min_words"] if longest == 1 or kind == OPENING else T["min_title"] if is_short else T["min_other"]
        keys, frequencies, signatures = tally(cells, blocks, block, fewest, _MOST_TOKENS)
        if not T["merge"]:
            signatures = keys
        distinct, terms = np.unique(signatures, return_inverse=True)
        term_frequencies = np.empty(len(distinct), np.uint32)
        term_frequencies[terms] = frequencies
        return keys, terms, term_frequencies

    keys, terms, frequencies = zip(*map_threads(find_terms, range(len(blocks)), jobs), strict=True)
    firsts = np.cumsum([0, *map(len, frequencies)])
    all_frequencies = np.concatenate(frequencies)
    commonest = np.argsort(~all_frequencies, kind="stable")
    ranks = np.empty(len(commonest), np.uint32)
    ranks[commonest] = np.arange(len(ranks))
    all_terms = ranks[np.concatenate([own + first for own, first in zip(terms, firsts, strict=False)])]
    is_kept = all_terms < _MOST_FEATURES
    return Vocabulary(
        blocks,
        np.concatenate(keys)[is_kept],
        all_terms[is_kept],
        all_frequencies[commonest[:_MOST_FEATURES]],
        cells.height,
    )


def _choose_blocks(cells: Cells, longest_phrase: int) -> list[Block]:
    column_count = cells.starts.shape[1]
    sample = cells.take(slice(_SAMPLE_ROWS))
    blocks = [Block(WORDS, 0, column_count - 1)]
    for column in range(min(column_count, _MOST_SEPARATE_COLUMNS)):
        lengths = sample.ends[:, column] - sample.starts[:, column]
        if not lengths.any():
            continue
        distinct = len(np.unique(_hash_cells(sample, column)))
        distinct_share, mean_length = distinct / np.count_nonzero(lengths), lengths[lengths > 0].mean()
        if distinct_share < 0.7:
            blocks.append(Block(WHOLE, column, column))
        if distinct > 30 or distinct_share >= 0.7:
            blocks.append(Block(WORDS, column, column, longest=longest_phrase))
        if distinct_share > 0.3 and 12 < mean_length < 200:
            blocks.append(Block(BYTES, column, column, *(T["bytes"] if cells.height < 30000 else T["big_bytes"])))
        if distinct_share > 0.3 and column == 0 and T["opening"]:
            blocks.append(Block(OPENING, column, column, longest=3))
    if column_count > _MOST_SEPARATE_COLUMNS:
        blocks.append(Block(WHOLE, _MOST_SEPARATE_COLUMNS, column_count - 1))
    return blocks


@compiled
def _hash_cells(cells: Cells, column: int) -> np.ndarray:
    hashes = np.empty(len(cells.starts), np.uint64)
    for row in range(len(hashes)):
        hashes[row] = hash_bytes(cells.text, cells.starts[row, column], cells.ends[row, column])
    return hashes


@step
def _probe(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot of an open-addressed table that holds `key << 32 | token`, or the empty one where it would go."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] != _EMPTY and slots[slot] >> np.uint64(32) != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@step
def _look_up(slots: np.ndarray, key: np.uint64) -> int:
    """A key's token, or -1."""
    return np.int32(slots[_probe(slots, key)] & np.uint64(0xFFFFFFFF))


@compiled
def _insert(keys: np.ndarray, terms: np.ndarray, slots: np.ndarray) -> None:
    for token in range(len(keys)):
        key = np.uint64(keys[token])
        slots[_probe(slots, key)] = key << np.uint64(32) | np.uint64(terms[token])


@step
def _add_ranks(rows: Sparse, end: int, ranks: np.ndarray, scales: np.ndarray) -> int:
    _, features, values = rows
    for quantity in range(len(ranks)):
        first = quantity * (RANK_STEPS + 1)
        if np.isnan(ranks[quantity]):
            features[end], values[end] = first + RANK_STEPS, 0.5 * scales[quantity]
            end += 1
        else:
            place = ranks[quantity] * (RANK_STEPS - 1)
            below = int(place)
            features[end], values[end] = first + below, (below + 1 - place) * scales[quantity]
            features[end + 1], values[end + 1] = first + below + 1, (place - below) * scales[quantity]
            end += 2
    return end


@step
def _add_tokens(
    rows: Sparse,
    start: int,
    keys: np.ndarray,
    slots: np.ndarray,
    rarities: np.ndarray,
    counts: np.ndarray,
    scale: float,
    offset: int,
) -> int:
    _, features, values = rows
    end, squares = start, np.float32(0)
    for key in keys:
        token = _look_up(slots, key)
        if token < 0:
            squares += rarities[-1, 0] ** 2  # an unknown word makes the rest of the row less like any other
        elif counts[token] == 0:
            features[end], counts[token] = token, 1
            end += 1
        elif counts[token] < 65535:
            counts[token] += 1
    for entry in range(start, end):
        token = features[entry]
        times = counts[token] * rarities[token, 1]
        if times > 1.001:
            values[entry] = (1 + np.log(times)) * rarities[token, 0]
            squares += values[entry] ** 2
        else:
            values[entry] = times * rarities[token, 0]
            squares += values[entry] * rarities[token, 0]
        features[entry], counts[token] = token + offset, 0
    for entry in range(start, end):
        values[entry] *= np.float32(scale / np.sqrt(squares))
    return end


@compiled
def _fill(
    rows: Sparse,
    cells: Cells,
    blocks: np.ndarray,
    slots: np.ndarray,
    rarities: np.ndarray,
    block_scales: np.ndarray,
    ranks: np.ndarray,
    quantity_scales: np.ndarray,
    scratch: Scratch,
) -> None:
    counts = np.zeros(len(rarities), np.uint16)
    offset = ranks.shape[1] * (RANK_STEPS + 1)
    for row in range(len(ranks)):
        end = _add_ranks(rows, rows.starts[row], ranks[row], quantity_scales)
        for block in range(len(blocks)):
            if block_scales[block] > 0:
                keys = tokenize(cells, row, blocks, block, scratch)
                end = _add_tokens(rows, end, keys, slots, rarities, counts, block_scales[block], offset)
        rows.starts[row + 1] = end


@compiled
def _known_shares(
    cells: Cells, blocks: np.ndarray, slots: np.ndarray, frequencies: np.ndarray, own_rows: int, scratch: Scratch
) -> np.ndarray:
    shares = np.empty(len(cells.starts), np.float32)
    for row in range(len(shares)):
        keys, known = tokenize(cells, row, blocks, np.int64(0), scratch), 0.0
        for key in keys:
            token = _look_up(slots, key)
            known += token >= 0 and frequencies[token] > own_rows
        shares[row] = known / len(keys)
    return shares
