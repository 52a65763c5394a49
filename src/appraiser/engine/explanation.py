"""Why an estimate is what it is: the listings most like it, and what happens when a word or a field is taken away."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from appraiser.engine.arrays import chunks
from appraiser.engine.core import Engine
from appraiser.engine.index import Terms
from appraiser.engine.suspects import WORD, Row, cells_of_rows, find_suspects
from appraiser.engine.tokens import OPENING
from appraiser.runtime.threads import map_threads

_BATCH_ROWS = 512
#: Effects below this share of a row's largest are noise to a reader.
_SLIGHTEST = 0.03


@dataclass(frozen=True)
class Comparable:
    """A training listing, with its price or label. A similarity of 1 means the same in every column that was given."""

    title: str
    value: Any
    similarity: float


@dataclass(frozen=True)
class Reason:
    """What a word or a field did: +0.25 raised a price by 25%, a number by 0.25, or the label's probability by 0.25."""

    column: str
    text: str
    effect: float


@dataclass(frozen=True)
class Explanation:
    comparables: list[Comparable]
    reasons: list[Reason]


@dataclass(frozen=True)
class Summary:
    """What a model learned overall."""

    column_weights: dict[str, float]
    words: list[Reason]
    training_loss: list[float]
    validation_loss: list[float]


def comparables(engine: Engine, features: pl.DataFrame, count: int) -> list[list[Comparable]]:
    cells, listings = engine.columns.read(features), engine.listings

    # A shared first word, which is mostly the brand, says much about a price but does not make two things alike.
    learned = engine.learners.features
    by_subject = replace(learned, block_scales=learned.block_scales * (learned.vocabulary.blocks[:, 0] != OPENING))

    def comparable(row: int, similarity: float) -> Comparable:
        value = float(listings.values[row])
        return Comparable(listings.title(row), engine.labels[int(value)] if engine.labels else value, similarity)

    def find(rows: slice) -> list[list[Comparable]]:
        encoded = by_subject.encode(cells.take(rows), is_partial=True)
        terms = Terms.of(encoded.rows)
        near, products = engine.learners.neighbours(terms, 8 * count)
        # Unknown words have no feature, but they do make a listing less like any other.
        scales = np.sqrt(np.nan_to_num(encoded.known, nan=1)) / (terms.squared_lengths() + 1e-9)
        found = []
        for others, similarities in zip(near.tolist(), (products * scales[:, None]).clip(0, 1).tolist(), strict=True):
            alike = {row: similarity for row, similarity in zip(others, similarities, strict=True) if similarity}
            found.append([comparable(row, alike[row]) for row in listings.distinct(alike, count)])
        return found

    return [row for part in map_threads(find, chunks(cells.height)) for row in part]


def explain(engine: Engine, features: pl.DataFrame) -> list[Explanation]:
    rows = list(zip(*(features.get_column(name).to_list() for name in engine.columns.names), strict=True))
    parts = map_threads(lambda part: _reasons(engine, rows[part]), chunks(len(rows), _BATCH_ROWS) if rows else [])
    return list(map(Explanation, comparables(engine, features, 5), (reasons for part in parts for reasons in part)))


def _reasons(engine: Engine, rows: list[Row]) -> list[list[Reason]]:
    """Predict each row as it is, and once without each of its suspects."""
    suspects = find_suspects(engine.learners, engine.columns, rows)
    variants = [
        variant for row, own in zip(rows, suspects, strict=True) for variant in (row, *(s.without for s in own))
    ]
    sizes = [1 + len(own) for own in suspects]
    routes = np.repeat(engine.route_numbers(cells_of_rows(engine.columns, rows)), sizes)
    values = engine.answer(cells_of_rows(engine.columns, variants), routes=routes, jobs=1).values
    found = []
    for own, part in zip(suspects, np.split(values, np.cumsum(sizes)[:-1]), strict=True):
        output = part[0].argmax()
        effects = _effects(engine, part[0, output], part[1:, output])
        reasons = [Reason(s.column, s.text, effect) for s, effect in zip(own, effects.tolist(), strict=True)]
        reasons.sort(key=lambda reason: -abs(reason.effect))
        found.append([reason for reason in reasons if abs(reason.effect) > _SLIGHTEST * abs(reasons[0].effect)])
    return found


def _effects(engine: Engine, present: np.ndarray, absent: np.ndarray) -> np.ndarray:
    present, absent = engine.in_units(present), engine.in_units(absent)
    return present / absent - 1 if engine.task.is_positive else present - absent


def summarise(engine: Engine) -> Summary:
    weights = dict(zip(engine.columns.names, engine.column_weights.tolist(), strict=True))
    return Summary(weights, _telling_words(engine) if engine.columns.texts else [], *engine.losses.T.tolist())


def _telling_words(engine: Engine, count: int = 12) -> list[Reason]:
    """The common words of the titles that move an estimate most, either way, when they are all that is said.

    For labels, the effect is on the second of two classes, or on the one that gains most.
    """
    rows = len(engine.listings.values)
    titles = [engine.listings.title(row).lower() for row in range(0, rows, 1 + rows // 5000)]
    counts = Counter(word for title in titles for word in dict.fromkeys(WORD.findall(title)) if len(word) > 1)
    words = [word for word, times in counts.most_common(600) if times > max(2, len(titles) / 400)]
    if not words:
        return []
    blanks = (None,) * (len(engine.columns.names) - 1)
    values = engine.answer(cells_of_rows(engine.columns, [(word, *blanks) for word in words])).values
    usual, has_many = np.median(values, axis=0), len(engine.labels) > 2
    outputs = (values - usual).argmax(axis=1) if has_many else np.full(len(words), len(usual) - 1)
    effects = _effects(engine, values[np.arange(len(words)), outputs], usual[outputs])
    if engine.labels:
        words = [f"{word} → {engine.labels[output]}" for word, output in zip(words, outputs, strict=True)]
    reasons = [Reason(engine.columns.texts[0], words[place], float(effects[place])) for place in np.argsort(-effects)]
    return reasons[: 2 * count] if has_many or len(reasons) <= 2 * count else reasons[:count] + reasons[-count:]
