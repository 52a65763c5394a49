"""The training listings most like a row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from appraiser.engine.features.tokens import PREFIX
from appraiser.engine.learners.neighbours.search import find_neighbours
from appraiser.engine.native.sparse import chunks
from appraiser.engine.stack.engine import Engine
from appraiser.runtime.threads import map_threads


@dataclass(frozen=True)
class Comparable:
    """A training listing, with its price or label. A similarity of 1 means the same in every column that was given."""

    title: str
    value: Any
    similarity: float


def comparables(engine: Engine, features: pl.DataFrame, count: int) -> list[list[Comparable]]:
    cells, corpus, listings, labels = (
        engine.columns.read(features),
        engine.corpus,
        engine.listings,
        engine.target.labels,
    )

    # A shared first word, which is mostly the brand, says much about a price but does not make two things alike.
    is_compared = corpus.vectorizer.vocabulary.blocks[:, 0] != PREFIX
    vectorizer = replace(corpus.vectorizer, block_scales=corpus.vectorizer.block_scales * is_compared)

    def comparable(row: int, similarity: float) -> Comparable:
        value = float(listings.values[row])
        return Comparable(listings.title(row), labels[int(value)] if labels else value, similarity)

    def find(rows: slice) -> list[list[Comparable]]:
        encoded = vectorizer.encode(cells.take(rows), is_partial=True)
        terms = encoded.terms
        near, products = find_neighbours(corpus.index, corpus.terms, terms, 8 * count)
        # Unknown words have no feature, but they do make a listing less like any other.
        scales = np.sqrt(np.nan_to_num(encoded.known, nan=1)) / (terms.squared_lengths() + 1e-9)
        found = []
        for others, similarities in zip(near.tolist(), (products * scales[:, None]).clip(0, 1).tolist(), strict=True):
            alike = {row: similarity for row, similarity in zip(others, similarities, strict=True) if similarity}
            found.append([comparable(row, alike[row]) for row in listings.distinct(alike, count)])
        return found

    return [row for part in map_threads(find, chunks(cells.height)) for row in part]
