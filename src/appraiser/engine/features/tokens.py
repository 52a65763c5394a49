"""Turning cells into hashed tokens. A block is one kind of token, read from a run of text columns."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.words import hash_bytes, mix, split_words
from appraiser.engine.native.compiling import compiled, step

#: Word n-grams; byte n-grams; the whole cell as a category; the cell's first words, which tend to be the brand.
WORDS, BYTES, WHOLE, PREFIX = range(4)
LONGEST_GRAM = 5
#: Sizes count as alike within a factor of 2 ** (1 / 1.5), so that 14 and 16 gb share a token.
_STEPS_PER_DOUBLING = 1.5
_SPACE = np.uint64(ord(" "))


class Block(NamedTuple):
    kind: int
    first_column: int
    last_column: int
    shortest: int = 1
    longest: int = 1


@step
def _word_grams(words: np.ndarray, values: np.ndarray, longest: int, tokens: np.ndarray) -> int:
    count = 0
    for last in range(len(words)):
        gram = np.uint64(0)
        for length in range(min(longest, last + 1)):
            gram = mix(gram, words[last - length])
            tokens[count] = gram
            count += 1
        if last > 0 and values[last - 1] > 0 and np.isnan(values[last]):
            size = np.int64(np.floor(np.log2(values[last - 1]) * _STEPS_PER_DOUBLING))
            tokens[count] = mix(words[last], np.uint64(size))
            count += 1
    return count


@step
def _byte_grams(cell: np.ndarray, shortest: int, longest: int, tokens: np.ndarray) -> int:
    """N-grams of the cell with a space at either end."""
    count, window = 0, _SPACE
    for position in range(len(cell) + 1):
        window = window << np.uint64(8) | (np.uint64(cell[position]) if position < len(cell) else _SPACE)
        for length in range(shortest, min(longest, position + 2) + 1):
            tokens[count] = window << np.uint64(64 - 8 * length) | np.uint64(length)
            count += 1
    return count


@step
def _prefixes(words: np.ndarray, tokens: np.ndarray) -> int:
    prefix = np.uint64(0)
    for position in range(len(words)):
        prefix = mix(prefix, words[position])
        tokens[position] = prefix
    return len(words)


class Scratch(NamedTuple):
    """Room for the words and tokens of any one row."""

    words: np.ndarray
    values: np.ndarray
    tokens: np.ndarray


@step
def scratch_for(cells: Cells) -> Scratch:
    longest = 0
    for row in range(len(cells.starts)):
        size = 0
        for column in range(cells.starts.shape[1]):
            size += cells.ends[row, column] - cells.starts[row, column] + 1
        longest = max(longest, size)
    return Scratch(np.empty(longest, np.uint64), np.empty(longest), np.empty(longest * (LONGEST_GRAM + 1), np.uint64))


@step
def tokenize(cells: Cells, row: int, blocks: np.ndarray, block: int, scratch: Scratch) -> np.ndarray:
    """One block's tokens in one row, as 32-bit keys that differ from those of other blocks."""
    kind, first_column, last_column, shortest, longest = blocks[block]
    text, (words, values, tokens) = cells.text, scratch
    count = 0
    for column in range(first_column, last_column + 1):
        start, end = cells.starts[row, column], cells.ends[row, column]
        if start == end:
            continue
        if kind == WHOLE:
            tokens[count] = mix(np.uint64(column), hash_bytes(text, start, end))
            count += 1
        elif kind == BYTES:
            count += _byte_grams(text[start:end], shortest, longest, tokens[count:])
        else:
            found = split_words(cells, row, column, words, values)
            if kind == WORDS:
                count += _word_grams(words[:found], values, longest, tokens[count:])
            else:
                count += _prefixes(words[: min(found, longest)], tokens[count:])
    for position in range(count):
        tokens[position] = mix(mix(tokens[position], np.uint64(block)), np.uint64(0)) >> np.uint64(32)
    return tokens[:count]


@compiled
def _keys_with_rows(cells: Cells, blocks: np.ndarray, block: int, found: np.ndarray) -> int:
    """Fill `found` with `key << 32 | row` for a block's tokens, for as many rows as fit. Returns how many it wrote."""
    count, scratch = 0, scratch_for(cells)
    for row in range(len(cells.starts)):
        keys = tokenize(cells, row, blocks, block, scratch)
        if count + len(keys) > len(found):
            break
        for key in keys:
            found[count] = key << np.uint64(32) | np.uint64(row)
            count += 1
    return count


class TokenCounts(NamedTuple):
    """A block's distinct tokens."""

    keys: np.ndarray
    #: How many rows hold each.
    frequencies: np.ndarray
    #: Equal for tokens that the very same rows hold.
    signatures: np.ndarray


def count_tokens(cells: Cells, blocks: np.ndarray, block: int, fewest_rows: int, most_tokens: int) -> TokenCounts:
    _, first_column, last_column, _, longest = blocks[block]
    size = (cells.ends - cells.starts + 1)[:, first_column : last_column + 1].sum() * (longest + 1)
    found = np.empty(min(size, most_tokens), np.uint64)
    found = found[: _keys_with_rows(cells, blocks, block, found)]
    found.sort()
    counts = TokenCounts(*(np.empty(len(found) + 1, kind) for kind in (np.uint32, np.uint32, np.uint64)))
    count = _count_runs(found, fewest_rows, counts)
    return TokenCounts(*(array[:count].copy() for array in counts))


@compiled
def _count_runs(found: np.ndarray, fewest_rows: int, counts: TokenCounts) -> int:
    count, frequency, signature = 0, 0, np.uint64(0)
    for position, entry in enumerate(found):
        key = entry >> np.uint64(32)
        if position == 0 or entry != found[position - 1]:
            frequency, signature = frequency + 1, mix(signature, (entry & np.uint64(0xFFFFFFFF)) + np.uint64(1))
        if position + 1 == len(found) or found[position + 1] >> np.uint64(32) != key:
            counts.keys[count], counts.frequencies[count], counts.signatures[count] = key, frequency, signature
            count += frequency >= fewest_rows
            frequency, signature = 0, np.uint64(0)
    return count
