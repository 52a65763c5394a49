"""What moves estimates: each word or field is taken away, and the row is predicted again."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from appraiser.engine.explanation.candidates import find_candidates
from appraiser.engine.explanation.pieces import WORD
from appraiser.engine.features.cells import Row
from appraiser.engine.learners.network import Networks
from appraiser.engine.native.sparse import chunks, run_starts
from appraiser.engine.stack.engine import Engine
from appraiser.runtime.threads import map_threads

_BATCH_ROWS = 128
#: Effects below this share of a row's largest are noise to a reader.
_SLIGHTEST = 0.03


@dataclass(frozen=True)
class Reason:
    """What a word or a field did: +0.25 raised a price by 25%, a number by 0.25, or the label's probability by 0.25."""

    column: str
    text: str
    effect: float


@dataclass(frozen=True)
class Summary:
    """What a model learned overall."""

    column_weights: dict[str, float]
    words: list[Reason]
    training_loss: list[float]
    validation_loss: list[float]


def reasons(engine: Engine, features: pl.DataFrame) -> list[list[Reason]]:
    rows = list(zip(*(features.get_column(name).to_list() for name in engine.columns.names), strict=True))
    parts = map_threads(lambda part: _reasons(engine, rows[part]), chunks(len(rows), _BATCH_ROWS) if rows else [])
    return [own for part in parts for own in part]


def _reasons(engine: Engine, rows: list[Row]) -> list[list[Reason]]:
    """Predict each row as it is, and once without each of its candidates."""
    cells = engine.columns.read_rows(rows)
    candidates = find_candidates(engine, rows, cells)
    variants = [
        variant for row, own in zip(rows, candidates, strict=True) for variant in (row, *(each.without for each in own))
    ]
    starts = run_starts(sizes := np.array([1 + len(own) for own in candidates]))
    is_partial = np.repeat(engine.is_partial(cells), sizes)
    values = engine.values(engine.columns.read_rows(variants), is_partial)
    wholes = np.repeat(values[starts[:-1]], sizes, axis=0)
    explained = np.arange(len(values)), wholes.argmax(axis=1)
    effects, found = _effects(engine, wholes[explained], values[explained]).tolist(), []
    for own, start in zip(candidates, starts.tolist(), strict=False):
        reasons = [Reason(each.column, each.text, effects[place]) for place, each in enumerate(own, start + 1)]
        reasons.sort(key=lambda reason: -abs(reason.effect))
        found.append([reason for reason in reasons if abs(reason.effect) > _SLIGHTEST * abs(reasons[0].effect)])
    return found


def _effects(engine: Engine, present: np.ndarray, absent: np.ndarray) -> np.ndarray:
    return engine.task.effect(engine.target.in_units(present), engine.target.in_units(absent))


def summarise(engine: Engine) -> Summary:
    weights = dict(zip(engine.columns.names, engine.column_weights.tolist(), strict=True))
    return Summary(
        weights, _telling_words(engine) if engine.columns.texts else [], *engine.learner(Networks).losses.T.tolist()
    )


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
    values = engine.values(engine.columns.read_rows([(word, *blanks) for word in words]))
    usual, has_many = np.median(values, axis=0), len(engine.target.labels) > 2
    outputs = (values - usual).argmax(axis=1) if has_many else np.full(len(words), len(usual) - 1)
    effects = _effects(engine, values[np.arange(len(words)), outputs], usual[outputs])
    if engine.target.labels:
        words = [f"{word} → {engine.target.labels[output]}" for word, output in zip(words, outputs, strict=True)]
    reasons = [Reason(engine.columns.texts[0], words[place], float(effects[place])) for place in np.argsort(-effects)]
    return reasons[: 2 * count] if has_many or len(reasons) <= 2 * count else reasons[:count] + reasons[-count:]
