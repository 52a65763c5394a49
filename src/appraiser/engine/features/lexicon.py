"""How usual a row's words are, by how many training products use each of them in such a column."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.tokens import Scratch, scratch_for
from appraiser.engine.features.vocabulary import hash_table, look_up
from appraiser.engine.features.words import mix, split_words
from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled, step

#: A cell's opening says what it is about, and boilerplate tends to follow.
_WORDS_PER_CELL = 48
_MOST_ROWS, _SAMPLE_ROWS = 200_000, 10_000
#: Shorter columns share the title's words, since people type a brand or a colour into a title.
_SHORT_CELL_BYTES = 30
#: A word that this many products use is half known.
_HALF_KNOWN = 0.4
#: Keeps a column that never has a new word from deciding alone.
_LEAST_DEVIATION = 0.06
#: That of one more product, all of whose words are new, since a few that agree prove little.
_PRIOR_VARIANCE = 0.3
_TITLE_WEIGHT, _TEXT_WEIGHT, _CATEGORY_WEIGHT = 2.0, 1.0, 0.3


@dataclass(frozen=True)
class Lexicon:
    #: For each text column, the column among whose words its own are counted.
    homes: Annotated[np.ndarray, Key("home_columns", "int64", "text_columns", indexes="text_columns")]
    keys: Annotated[np.ndarray, Key("word_hashes", "uint32", ".words")]
    products: Annotated[np.ndarray, Key("word_products", "uint8", ".words")]
    #: Of the known share of each column's words, in training rows whose own product is left out.
    means: Annotated[np.ndarray, Key("means", "float64", "text_columns")]
    deviations: Annotated[np.ndarray, Key("deviations", "float64", "text_columns")]
    weights: Annotated[np.ndarray, Key("weights", "float64", "text_columns")]

    @classmethod
    def fit(cls, cells: Cells, is_category: list[bool], products: np.ndarray) -> Self:
        """From shuffled rows, and each one's product as a number."""
        cells, width = cells.take(slice(_MOST_ROWS)), len(is_category)
        lengths = (cells.ends - cells.starts).sum(axis=0) / np.maximum((cells.ends > cells.starts).sum(axis=0), 1)
        homes = np.where(lengths < _SHORT_CELL_BYTES, 0, np.arange(width))
        uses = np.empty(np.minimum(cells.ends - cells.starts, _WORDS_PER_CELL).sum(), np.uint64)
        uses = np.sort(uses[: _list_uses(cells, homes, products.astype(np.uint64), uses)])
        keys, counts = np.unique(uses[np.diff(uses, prepend=np.uint64(0)) > 0] >> np.uint64(32), return_counts=True)
        weights = np.where(is_category, _CATEGORY_WEIGHT, _TEXT_WEIGHT)
        weights[:1] = _TEXT_WEIGHT if any(is_category[:1]) else _TITLE_WEIGHT
        unset = np.zeros(width)
        lexicon = cls(homes, keys.astype(np.uint32), counts.clip(0, 255).astype(np.uint8), unset, unset, weights)
        _, one_of_each = np.unique(products[:_SAMPLE_ROWS], return_index=True)
        known, words = lexicon._known_words(cells.take(one_of_each), is_training=True)
        means = known.sum(axis=0) / np.maximum(words.sum(axis=0), 1)
        variances = ((_excess(known, words, means) ** 2).sum(axis=0) + _PRIOR_VARIANCE) / np.maximum(
            (words > 0).sum(axis=0), 1
        )
        return replace(lexicon, means=means, deviations=np.maximum(np.sqrt(variances), _LEAST_DEVIATION))

    @cached_property
    def slots(self) -> np.ndarray:
        return hash_table(self.keys, self.products.astype(np.uint32))

    def typicality(self, cells: Cells, is_training: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's standard score, NaN if it has no words; the column that lowers it most; whether any word is known.

        Columns are scored apart, so that a long stock description cannot make up for a strange title.
        """
        known, words = self._known_words(cells, is_training)
        scores = _excess(known, words, self.means) / self.deviations * self.weights
        norms = np.sqrt(((words > 0) * self.weights**2).sum(axis=1))
        worst = np.where(words > 0, scores, np.inf).argmin(axis=1)
        return scores.sum(axis=1) / np.where(norms > 0, norms, np.nan), worst, known.sum(axis=1) > 0

    def _known_words(self, cells: Cells, is_training: bool) -> tuple[np.ndarray, np.ndarray]:
        """How many of each cell's words are known, and how many it has, as [row, column]."""
        known, words = np.zeros((2, *cells.starts.shape))
        _count_known(cells, self.homes, self.slots, int(is_training), known, words)
        return known, words


def _excess(known: np.ndarray, words: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The known share less its mean, shrunk as if by one more word, since a short cell says little."""
    return (known - words * means) / (words + 1)


@step
def _word_keys(cells: Cells, row: int, column: int, home: int, scratch: Scratch) -> np.ndarray:
    """Figures are left out: any trade uses the same ones."""
    words, values, keys = scratch
    count = 0
    for word in range(min(split_words(cells, row, column, words, values), _WORDS_PER_CELL)):
        if np.isnan(values[word]):
            keys[count] = mix(mix(words[word], np.uint64(home)), np.uint64(0)) >> np.uint64(32)
            count += 1
    return keys[:count]


@compiled
def _list_uses(cells: Cells, homes: np.ndarray, products: np.ndarray, uses: np.ndarray) -> int:
    """Fill `uses` with `key << 32 | product` for every word. Returns how many it wrote."""
    count, scratch = 0, scratch_for(cells)
    for row in range(len(cells.starts)):
        for column, home in enumerate(homes):
            for key in _word_keys(cells, row, column, home, scratch):
                uses[count] = key << np.uint64(32) | products[row]
                count += 1
    return count


@compiled
def _count_known(
    cells: Cells, homes: np.ndarray, slots: np.ndarray, own: int, known: np.ndarray, words: np.ndarray
) -> None:
    scratch = scratch_for(cells)
    for row in range(len(known)):
        for column, home in enumerate(homes):
            for key in _word_keys(cells, row, column, home, scratch):
                others = max(int(look_up(slots, key)) - own, 0)
                known[row, column] += others / (others + _HALF_KNOWN)
                words[row, column] += 1
