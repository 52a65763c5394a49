"""The words that say what a listing is: its title, and such columns as its brand and model."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.index import Index, Terms
from appraiser.engine.features.tfidf import word_rows
from appraiser.engine.features.vocabulary import Vocabulary
from appraiser.engine.keys import Key
from appraiser.engine.native.sparse import chunks, join_runs

_NAMING_COLUMN = re.compile(
    r"((product|item|car|vehicle|book)?(brand|make|manufacturer|maker|marque|marke|marca|vendor|producer|winery"
    r"|author|artist|model|modell|modelo|trim|variant|title)?(name)?s?)"
)
#: Cells that are longer on average are prose, and no name.
_LONGEST_NAME_BYTES = 250


@dataclass(frozen=True)
class Names:
    """The training rows' names, as rows of unit length."""

    is_naming: Annotated[np.ndarray, Key("is_naming", "bool", "text_columns")]
    starts: Annotated[np.ndarray, Key("starts", "int64", "rows+1", bounds="name_entries")]
    entries: Annotated[np.ndarray, Key("entries", "uint32", "name_entries", indexes="terms", shift=8)]

    @classmethod
    def of(cls, cells: Cells, columns: Columns, vocabulary: Vocabulary) -> Self | None:
        """None if no column names the listings."""
        is_short = (cells.ends - cells.starts).mean(axis=0) < _LONGEST_NAME_BYTES
        is_naming = np.array([_is_naming(name) for name in columns.texts], bool)
        is_naming[:1] |= ~np.array(columns.is_category[:1], bool)
        if not (chosen := is_naming & is_short).any():
            return None
        return cls(chosen, *join_runs(_terms(cells.take(rows), chosen, vocabulary) for rows in chunks(cells.height)))

    @property
    def terms(self) -> Terms:
        return Terms(self.starts, self.entries)

    @cached_property
    def index(self) -> Index:
        return Index.of(self.terms, int(self.entries.max(initial=0) >> 8) + 1)

    def encode(self, cells: Cells, vocabulary: Vocabulary) -> Terms:
        """Other rows' names, less the terms that no training name has. Those still count in a row's length."""
        starts, entries = _terms(cells, self.is_naming, vocabulary)
        is_indexed = entries >> 8 < len(self.index.starts) - 1
        return Terms(np.append(0, is_indexed.cumsum())[starts], entries[is_indexed])

    def are_given(self, cells: Cells) -> np.ndarray:
        return (cells.ends - cells.starts)[:, self.is_naming].sum(axis=1) > 0


def _is_naming(column: str) -> bool:
    letters = re.sub(r"[\W_]", "", column.lower())
    return len(letters) > 1 and bool(_NAMING_COLUMN.fullmatch(letters))


def _terms(cells: Cells, is_naming: np.ndarray, vocabulary: Vocabulary) -> Terms:
    is_kept = np.append(is_naming, np.zeros(cells.numbers.shape[1], bool))
    return Terms.of(word_rows(vocabulary, cells.keep(is_kept[None])))
