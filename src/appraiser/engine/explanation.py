"""Why an estimate is what it is: the listings most like it, and what happens when a word or a field is taken away."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from appraiser.engine.arrays import chunks
from appraiser.engine.cells import Cells, cells_of
from appraiser.engine.index import Terms
from appraiser.engine.tokens import WHOLE
from appraiser.engine.vocabulary import RANK_STEPS
from appraiser.threads import map_threads

if TYPE_CHECKING:
    from appraiser.engine.core import Engine

#: Each suspect costs one more prediction.
_SUSPECTS = 7
_WORDS_PER_CELL = 150
_FIELD_LENGTH = 60
_WORD = re.compile(r"\w+(?:[.,'’-]\w+)*")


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
    column_weights: dict[str, float]
    words: list[Reason]
    training_loss: list[float]
    validation_loss: list[float]


class _Suspect(NamedTuple):
    column: int
    text: str
    is_word: bool


def comparables(engine: Engine, features: pl.DataFrame, count: int) -> list[list[Comparable]]:
    cells, listings = engine.columns.read(features), engine.listings

    def find(rows: slice) -> list[list[Comparable]]:
        encoded, found = engine.learners.features.encode(cells.take(rows)), []
        near = engine.learners.neighbours(Terms.of(encoded.rows), 8 * count)
        for others, similarities, filled in zip(
            near.rows.tolist(), near.similarities.tolist(), encoded.filled.tolist(), strict=True
        ):
            alike = {
                row: min(dot / filled, 1.0) for row, dot in zip(others, similarities, strict=True) if dot and filled
            }
            found.append(
                [
                    Comparable(listings.title(row), _value(engine, row), alike[row])
                    for row in listings.distinct(alike, count)
                ]
            )
        return found

    return [row for part in map_threads(find, chunks(cells.height)) for row in part]


def _value(engine: Engine, row: int) -> Any:
    value = float(engine.listings.values[row])
    return engine.labels[int(value)] if engine.labels else value


def explain(engine: Engine, features: pl.DataFrame) -> list[Explanation]:
    parts = (
        features.select(engine.columns.names).iter_slices(512)
        if features.columns != engine.columns.names
        else features.iter_slices(512)
    )
    reasons = [found for part in parts for found in _reasons(engine, part.rows())]
    return list(map(Explanation, comparables(engine, features, 5), reasons))


def _reasons(engine: Engine, rows: list[tuple[Any, ...]]) -> list[list[Reason]]:
    """Predict each row as it is, and once without each of its suspects."""
    cells = _cells(engine, rows)
    suspects = [_suspects(engine, row, cells.take(slice(number, number + 1))) for number, row in enumerate(rows)]
    variants = [
        v for row, own in zip(rows, suspects, strict=True) for v in (row, *(_without(engine, row, s) for s in own))
    ]
    sizes = [1 + len(own) for own in suspects]
    values = engine.answer(_cells(engine, variants), routes=np.repeat(engine.route_numbers(cells), sizes)).values
    found = []
    for own, part in zip(suspects, np.split(values, np.cumsum(sizes)[:-1]), strict=True):
        effects = _effects(engine, part[0], part[1:], part[0].argmax()).tolist()
        reasons = [
            Reason(engine.columns.names[s.column], s.text, effect) for s, effect in zip(own, effects, strict=True)
        ]
        found.append(sorted((reason for reason in reasons if reason.effect), key=lambda reason: -abs(reason.effect)))
    return found


def _effects(engine: Engine, present: np.ndarray, absent: np.ndarray, output: Any) -> np.ndarray:
    present, absent = present[..., output], absent[..., output]
    if not engine.labels:
        present, absent = engine.in_units(present), engine.in_units(absent)
    return present / absent - 1 if engine.task.is_positive else present - absent


def _cells(engine: Engine, rows: list[tuple[Any, ...]]) -> Cells:
    texts = len(engine.columns.texts)
    numbers = np.array([row[texts:] for row in rows], np.float64).reshape(len(rows), len(engine.columns.numbers))
    return cells_of([[row[column] for row in rows] for column in range(texts)], numbers)


def _without(engine: Engine, row: tuple[Any, ...], suspect: _Suspect) -> tuple[Any, ...]:
    """A word goes wherever it stands in its cell, a category is blanked, and a number becomes the median."""
    column, cell = suspect.column, None
    if suspect.is_word:
        word = suspect.text.lower()
        cell = _WORD.sub(lambda found: "" if found[0].lower() == word else found[0], row[column])
    elif (quantity := column - len(engine.columns.texts)) >= 0:
        knots = engine.learners.features.quantities.knots[quantity]
        cell = knots[len(knots) // 2]
    return *row[:column], cell, *row[column + 1 :]


def _suspects(engine: Engine, row: tuple[Any, ...], cells: Cells) -> list[_Suspect]:
    """The words and fields whose features have the heaviest weights in the networks."""
    features, scales = engine.learners.features, engine.learners.networks.scales
    texts = len(engine.columns.texts)
    pieces = [piece for column in range(texts) if row[column] for piece in _pieces(engine, column, row[column])]
    _, present, values = features.encode(cells).rows
    is_weighted = present < len(scales)
    present, order = np.unique(present[is_weighted], return_index=True)
    pulls = np.append(values[is_weighted][order] * scales[present].sum(axis=1), 0)

    def pull_of(found: np.ndarray) -> np.ndarray:
        places = np.searchsorted(present, found)
        return np.where(np.append(present, -1)[places] == found, pulls[places], 0)

    alone = cells_of([[piece.text for piece in pieces]], np.empty((len(pieces), 0)))
    is_own = np.array([piece.column for piece in pieces], int)[:, None] == np.arange(texts)
    alone = Cells(alone.text, alone.starts * is_own, alone.ends * is_own, alone.numbers)
    starts, found, _ = features.vocabulary.rows(
        alone, np.empty((len(pieces), 0), np.float32), features.block_scales, np.empty(0, np.float32)
    )
    offset = len(features.quantity_scales) * (RANK_STEPS + 1)
    weights = np.diff(np.append(0, pull_of(found + offset).cumsum())[starts]).tolist()
    for quantity, number in enumerate(cells.numbers[0].tolist()):
        if not np.isnan(number):
            pieces.append(_Suspect(texts + quantity, f"{number:.10g}", is_word=False))
            # Trees and the kernel read numbers too, so they count for more than the networks alone suggest.
            weights.append(3 * pulls[:-1][present // (RANK_STEPS + 1) == quantity].sum())
    return [pieces[place] for place in np.argsort(weights)[::-1][:_SUSPECTS] if weights[place] > 0]


def _pieces(engine: Engine, column: int, cell: str) -> list[_Suspect]:
    blocks = engine.learners.features.vocabulary.blocks.tolist()
    is_category = any(kind == WHOLE and first <= column <= last for kind, first, last, *_ in blocks)
    if is_category and column > 0 and len(cell) <= _FIELD_LENGTH:
        return [_Suspect(column, cell.strip(), is_word=False)]
    words = {word.lower(): word for word in _WORD.findall(cell)}
    return [_Suspect(column, word, is_word=True) for word in list(words.values())[:_WORDS_PER_CELL]]


def summarise(engine: Engine) -> Summary:
    weights = dict(zip(engine.columns.names, engine.column_weights.tolist(), strict=True))
    return Summary(weights, _telling_words(engine) if engine.columns.texts else [], *engine.losses.T.tolist())


def _telling_words(engine: Engine, count: int = 12) -> list[Reason]:
    """The common words of the titles that move an estimate most, either way, when they are all that is said.

    For labels the effect is on the probability of the last class, if there are two, and else on the likeliest.
    """
    rows = len(engine.listings.values)
    titles = (engine.listings.title(row).lower() for row in range(0, rows, 1 + rows // 5000))
    counts = Counter(word for title in titles for word in dict.fromkeys(_WORD.findall(title)) if len(word) > 1)
    words = [word for word, times in counts.most_common(600) if times > 2]
    if not words:
        return []
    blank = (None,) * (len(engine.columns.names) - 1)
    values = engine.answer(_cells(engine, [(word, *blank) for word in words])).values
    usual = np.median(values, axis=0)
    outputs = np.full(len(words), values.shape[1] - 1) if values.shape[1] <= 2 else (values - usual).argmax(axis=1)
    reasons = [
        Reason(
            engine.columns.texts[0],
            f"{word} → {engine.labels[output]}" if engine.labels else word,
            float(_effects(engine, value, usual, output)),
        )
        for word, value, output in zip(words, values, outputs, strict=True)
    ]
    reasons.sort(key=lambda reason: -reason.effect)
    return (
        reasons[: 2 * count]
        if len(engine.labels) > 2 or len(reasons) <= 2 * count
        else reasons[:count] + reasons[-count:]
    )
