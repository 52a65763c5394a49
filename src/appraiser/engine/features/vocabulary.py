"""Which tokens a model knows. Tokens that the very same training rows hold make one term.

A rare word and its n-grams are such a set. Merging them changes no dot product, and leaves a third fewer weights.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.tokens import PREFIX, count_tokens
from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled, step
from appraiser.engine.native.sparse import run_starts
from appraiser.runtime.threads import map_threads

_MOST_TERMS = 2_000_000
#: Tokens are counted in the first rows of the shuffled table, up to this many a block.
_MOST_TOKENS = 40_000_000
#: Plain inverse document frequency overrates rare tokens, which are often typos and part numbers.
_RARITY_POWER = 0.7
_EMPTY = np.uint64(2**64 - 1)


@dataclass(frozen=True)
class Vocabulary:
    #: One `tokens.Block` a row.
    blocks: Annotated[np.ndarray, Key("blocks", "int64", "blocks 5", may_be_empty=False)]
    keys: Annotated[np.ndarray, Key("token_hashes", "uint32", "tokens")]
    #: Each token's term. Terms are numbered from the most to the least important.
    terms: Annotated[np.ndarray, Key("token_terms", "uint32", "tokens", indexes="terms")]
    #: How many training rows hold each term.
    frequencies: Annotated[np.ndarray, Key("term_frequencies", "uint32", "terms")]
    term_blocks: Annotated[np.ndarray, Key("term_blocks", "uint8", "terms", indexes="blocks")]
    row_count: Annotated[int, Key("row_count")]

    @cached_property
    def slots(self) -> np.ndarray:
        return hash_table(self.keys, self.terms)

    @cached_property
    def weights(self) -> np.ndarray:
        """For each term: its value when all of its tokens occur once, and one token's share of it."""
        sizes = np.maximum(np.bincount(self.terms, minlength=len(self.frequencies)), 1)
        return np.column_stack([self.rarities(self.frequencies) * np.sqrt(sizes), 1 / sizes]).astype(np.float32)

    @cached_property
    def highest_rarity(self) -> float:
        return float(self.rarities(np.ones(())))

    def rarities(self, frequencies: np.ndarray) -> np.ndarray:
        return (1 + np.log((1 + self.row_count) / (1.0 + frequencies))) ** _RARITY_POWER

    def by_importance(self, block_scales: np.ndarray) -> "Vocabulary":
        """Renumbered by frequency times usual value: a rare word of a title comes before a common pair in prose."""
        values = self.weights[:, 0]
        lengths = np.sqrt(np.bincount(self.term_blocks, self.frequencies * values**2, len(self.blocks)))
        values = values * block_scales[self.term_blocks] / lengths[self.term_blocks]
        order = np.argsort(-values * self.frequencies, kind="stable")
        terms = np.argsort(order).astype(np.uint32)[self.terms]
        return replace(self, terms=terms, frequencies=self.frequencies[order], term_blocks=self.term_blocks[order])


def fit_vocabulary(cells: Cells, blocks: np.ndarray, jobs: int | None) -> Vocabulary:
    def find_terms(block: int) -> tuple[np.ndarray, ...]:
        kind, *_, longest = blocks[block]
        # A word or category that was seen once still finds its one comparable. An n-gram seen once is only bulk.
        fewest_rows = 1 if longest == 1 or kind == PREFIX else 2
        keys, frequencies, signatures = count_tokens(cells, blocks, block, fewest_rows, _MOST_TOKENS)
        distinct, terms = np.unique(signatures, return_inverse=True)
        term_frequencies = np.empty(len(distinct), np.uint32)
        term_frequencies[terms] = frequencies
        return keys, terms, term_frequencies

    keys, terms, frequencies = zip(*map_threads(find_terms, range(len(blocks)), jobs), strict=True)
    sizes = np.array([len(own) for own in frequencies])
    firsts, term_blocks = run_starts(sizes)[:-1], np.repeat(np.arange(len(blocks), dtype=np.uint8), sizes)
    all_frequencies = np.concatenate(frequencies)
    commonest = np.argsort(~all_frequencies, kind="stable")
    ranks = np.empty(len(commonest), np.uint32)
    ranks[commonest] = np.arange(len(ranks))
    all_terms = ranks[np.concatenate([own + first for own, first in zip(terms, firsts, strict=True)])]
    is_kept, kept = all_terms < _MOST_TERMS, commonest[:_MOST_TERMS]
    kept_tokens = np.concatenate(keys)[is_kept], all_terms[is_kept]
    return Vocabulary(blocks, *kept_tokens, all_frequencies[kept], term_blocks[kept], cells.height)


def hash_table(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An open-addressed table of `key << 32 | value`, at most half full, for `look_up`."""
    slots = np.full(2 << len(keys).bit_length(), _EMPTY)
    _insert(keys, values, slots)
    return slots


@step
def _probe(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds a key, or the empty one where it would go."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] != _EMPTY and slots[slot] >> np.uint64(32) != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@step
def look_up(slots: np.ndarray, key: np.uint64) -> np.int32:
    """A key's value, or -1."""
    return np.int32(slots[_probe(slots, key)] & np.uint64(0xFFFFFFFF))


@compiled
def _insert(keys: np.ndarray, terms: np.ndarray, slots: np.ndarray) -> None:
    for token in range(len(keys)):
        key = np.uint64(keys[token])
        slots[_probe(slots, key)] = key << np.uint64(32) | np.uint64(terms[token])
