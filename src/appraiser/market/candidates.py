"""Each of my listings' likeliest offers, from an inverted index of the names' character n-grams and words."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.engine.features.cells import Cells, cells_of
from appraiser.engine.features.index import Index, Terms
from appraiser.engine.features.tfidf import text_rows
from appraiser.engine.features.tokens import BYTES, Block
from appraiser.engine.features.vocabulary import Vocabulary, fit_vocabulary
from appraiser.engine.learners.neighbours.search import Nearest, find_neighbours
from appraiser.engine.native.sparse import chunks, join_runs
from appraiser.market.descriptions import DETAIL_CHARACTERS
from appraiser.runtime.threads import map_threads

_BLOCKS = np.array([Block(BYTES, 0, 0, shortest=3, longest=4)])
_NAME_CHARACTERS = 200
_RARITY_ROWS = 50_000


class NameIndex(NamedTuple):
    vocabulary: Vocabulary
    terms: Terms
    postings: Index

    @classmethod
    def of(cls, names: pl.Series, *queries: pl.Series) -> Self:
        """The queries come first in the vocabulary, since no other n-gram can add to a dot product."""
        cells = _cells(pl.concat([*queries, names]))
        vocabulary = fit_vocabulary(cells, _BLOCKS, None)
        terms = _terms(vocabulary, cells.take(slice(cells.height - len(names), None)))
        return cls(vocabulary, terms, Index.of(terms, len(vocabulary.frequencies)))

    def search(self, queries: pl.Series, count: int) -> Nearest:
        return find_neighbours(self.postings, self.terms, _terms(self.vocabulary, _cells(queries)), count)


def word_rarities(*tables: pl.DataFrame) -> dict[str, float]:
    """From 0 for a word of every listing to 1 for a word of two, judged on a sample. Names count before details."""
    sample = pl.concat(
        table.select("name", "description").gather_every(len(table) // _RARITY_ROWS + 1) for table in tables
    )
    rarities: dict[str, float] = {}
    for text in (pl.col("description").str.head(DETAIL_CHARACTERS), pl.col("name")):
        lower = text.str.to_lowercase()
        joined = lower.str.replace_all(r"\b[-/.]\b", "").str.extract_all(r"\w*\d\w*")
        words = sample.select(word=pl.concat_list(lower.str.extract_all(r"[^\W_]+"), joined).list.unique().explode())
        counts = words.drop_nulls().group_by("word").len().filter(pl.col("len") > 2)
        rarities |= zip(
            counts["word"], (np.log((len(sample) + 10) / counts["len"]) / np.log(len(sample) / 2 + 5)), strict=True
        )
    return rarities


def _cells(names: pl.Series) -> Cells:
    """Without the separators inside model numbers, and with one space between words."""
    names = names.str.head(_NAME_CHARACTERS).str.replace_all(r"\b[-/.]\b", "").str.replace_all(r"\W+", " ")
    return cells_of([names.to_list()], np.empty((len(names), 0)))


def _terms(vocabulary: Vocabulary, cells: Cells) -> Terms:
    parts = map_threads(
        lambda rows: Terms.of(text_rows(vocabulary, cells.take(rows), np.ones(1, np.float32))), chunks(cells.height)
    )
    return Terms(*join_runs(list(parts)))
