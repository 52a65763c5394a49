"""Each of my listings' likeliest offers, from an inverted index of the names' character n-grams and words."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.engine.features.cells import Cells, cells_of
from appraiser.engine.features.index import Index, Terms
from appraiser.engine.features.tfidf import text_rows
from appraiser.engine.features.tokens import BYTES, Block
from appraiser.engine.features.vocabulary import Vocabulary, fit_vocabulary
from appraiser.engine.learners.neighbours.search import find_neighbours
from appraiser.engine.native.sparse import chunks, join_runs
from appraiser.market.descriptions import DETAIL_CHARACTERS
from appraiser.runtime.threads import map_threads

_BLOCKS = np.array([Block(BYTES, 0, 0, shortest=3, longest=4)])
_NAME_CHARACTERS = 200
_RARITY_ROWS = 50_000
_CANDIDATES = 32
#: How far a candidate's spelling may lag behind the best one's, by rank. Late ones are only kept for sibling variants.
_SPELLING_LAGS = np.maximum(0.45 * 0.93 ** np.arange(_CANDIDATES), 0.08)
#: How alike it must be in any case, by rank.
_LEAST_SPELLINGS = np.minimum(0.03 * np.arange(_CANDIDATES), 0.6)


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

    def candidates(self, listings: pl.DataFrame) -> pl.DataFrame:
        """The nodes `mine` and `market` of each pair worth weighing, and how alike their `spelling` is.

        Many shops leave the brand out of a title, so a name that has it from another column is also searched without.
        """
        found = self._search(listings)
        if len(bare := listings.filter(pl.col("name") != pl.col("bare_name"))):
            found = pl.concat([found, self._search(bare.with_columns(name="bare_name"))])
        found = found.group_by("mine", "market", maintain_order=True).agg(pl.col("spelling", "is_near").max())
        return found.filter("is_near").drop("is_near")

    def _search(self, listings: pl.DataFrame) -> pl.DataFrame:
        terms = _terms(self.vocabulary, _cells(listings["name"]))
        rows, similarities = find_neighbours(self.postings, self.terms, terms, _CANDIDATES)
        is_near = similarities > np.maximum(similarities[:, :1] - _SPELLING_LAGS, _LEAST_SPELLINGS)
        found = {"mine": np.repeat(listings["node"].to_numpy(), _CANDIDATES), "market": rows.ravel().astype(np.int64)}
        return pl.DataFrame(found | {"spelling": similarities.ravel(), "is_near": is_near.ravel()})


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
