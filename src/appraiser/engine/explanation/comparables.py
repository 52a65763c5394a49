"""The training listings most like a row."""

import datetime
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.index import dot_products
from appraiser.engine.features.tokens import PREFIX
from appraiser.engine.features.vectorizer import Encoded
from appraiser.engine.learners.neighbours.search import Nearest, find_neighbours
from appraiser.engine.native.sparse import batches
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.listings import Listings
from appraiser.runtime.threads import map_threads
from appraiser.tables.dates import as_date

#: The share of a similarity that the columns beyond the name can take away: enough to break ties.
_DETAIL_SHARE = 0.1
#: The oldest sale on a shortlist ranks as if it were this much less alike than the newest.
_AGE_SHARE = 0.1


@dataclass(frozen=True)
class Comparable:
    """A training listing, with its price or label. A similarity of 1 means the same in every column that was given."""

    title: str
    value: Any
    similarity: float
    _: KW_ONLY
    #: In a dated table: when it had that value, and what that comes to at the date asked about.
    date: datetime.date | None = None
    value_now: float | None = None


def comparables(engine: Engine, features: pl.DataFrame, count: int) -> list[list[Comparable]]:
    cells, listings, labels = engine.columns.read(features), engine.listings, engine.target.labels

    def comparable(row: int, similarity: float) -> Comparable:
        if listings.sales:
            time, then, now = (float(column[row]) for column in listings.sales)
            return Comparable(
                listings.title(row), then, similarity, date=as_date(time) if time else None, value_now=now
            )
        value = float(listings.values[row])
        return Comparable(listings.title(row), labels[int(value)] if labels else value, similarity)

    def find(rows: slice) -> list[list[Comparable]]:
        nearest, found = _nearest(engine, cells.take(rows), 8 * count), []
        for others, similarities in zip(nearest.rows.tolist(), nearest.similarities.tolist(), strict=True):
            alike = {row: similarity for row, similarity in zip(others, similarities, strict=True) if similarity}
            chosen = _recent(listings, alike, count) if listings.sales else listings.distinct(alike, count)
            found.append([comparable(row, alike[row]) for row in chosen])
        return found

    return [row for part in map_threads(find, batches(cells.height)) for row in part]


def _recent(listings: Listings, alike: dict[int, float], count: int) -> list[int]:
    """Of like listings, the latest sales. Where there are few products, one may be shown with several."""
    assert listings.sales
    times, values, _ = listings.sales
    newest_first = sorted(alike, key=lambda row: -times[row])
    scores = {row: alike[row] - _AGE_SHARE * place / len(alike) for place, row in enumerate(newest_first)}
    best_first = sorted(scores, key=lambda row: -scores[row])
    sales = {(times[row], values[row], listings.title(row)): row for row in listings.distinct(best_first, count)}
    for row in best_first:
        if len(sales) < count:
            sales.setdefault((times[row], values[row], listings.title(row)), row)
    return sorted(sales.values(), key=lambda row: -alike[row])


def _nearest(engine: Engine, cells: Cells, count: int) -> Nearest:
    """By name if there is one, and else by all columns as the model weighs them. A row may be listed twice."""
    corpus, names = engine.corpus, engine.listings.names
    encoded, scales = _whole_rows(engine, cells)
    candidates = find_neighbours(corpus.index, corpus.terms, encoded.terms, count).rows
    if names:  # among many rows of one name, only the search of whole rows finds the closest
        name_terms = names.encode(cells, corpus.vectorizer.vocabulary)
        candidates = np.hstack([find_neighbours(names.index, names.terms, name_terms, count).rows, candidates])
    whole = (dot_products(corpus.index, corpus.terms, encoded.terms, candidates) * scales).clip(0, 1)
    similarities = whole = whole * _closeness_in_trends(engine, encoded, candidates)
    if names:
        by_name = dot_products(names.index, names.terms, name_terms, candidates).clip(0, 1)
        similarities = np.where(names.are_given(cells)[:, None], by_name * (1 - _DETAIL_SHARE * (1 - whole)), whole)
    order = np.argsort(-similarities, axis=1, kind="stable")
    return Nearest(np.take_along_axis(candidates, order, 1), np.take_along_axis(similarities, order, 1))


def _closeness_in_trends(engine: Engine, encoded: Encoded, candidates: np.ndarray) -> np.ndarray | float:
    """From 0 to 1, in numbers such as a car's year. One that was not given takes nothing off."""
    if (known := engine.listings.trend_ranks) is None:
        return 1.0
    own = encoded.ranks[:, engine.corpus.vectorizer.hidden_quantities]
    return 1 - np.fmax(np.abs(known[candidates] - own[:, None]), 0).mean(axis=2)


def _whole_rows(engine: Engine, cells: Cells) -> tuple[Encoded, np.ndarray]:
    """The rows, and a column of the factors that turn their dot products into similarities."""
    vectorizer = engine.corpus.vectorizer
    # A shared first word, which is mostly the brand, says much about a price but does not make two things alike.
    is_compared = vectorizer.vocabulary.blocks[:, 0] != PREFIX
    encoded = replace(vectorizer, block_scales=vectorizer.block_scales * is_compared).encode(cells, is_partial=True)
    # Unknown words have no feature, but they do make a listing less like any other.
    scales = np.sqrt(np.fmin(encoded.known, 1)) / (encoded.terms.squared_lengths() + 1e-9)
    return encoded, scales[:, None]
