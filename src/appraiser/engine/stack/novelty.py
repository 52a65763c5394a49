"""Telling when a row is unlike anything in training, and why."""

from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.vectorizer import Encoded, Vectorizer
from appraiser.engine.keys import Key
from appraiser.engine.stack.folds import once_each

#: The shares of ordinary rows that may be flagged for their words, and for having no near neighbour.
_WORD_ALARMS, _SIMILARITY_ALARMS = 0.028, 0.003
#: A row of nothing but new words is flagged unless more ordinary rows than this are so.
_MOST_ALL_NEW_SHARE = 0.04
#: Of such a quantile of standard scores, times the root of the number of products.
_QUANTILE_ERROR = 1.0
#: New rows have fewer close relatives than training rows have among themselves, so the bar is set lower.
_SIMILARITY_MARGIN = 0.8
#: A row within this many standard deviations of the usual is ordinary, even if all training rows are closer.
_LEAST_SHORTFALL = 1.5
#: A cause's code is its kind, plus `_KINDS` times the text column or the fence that it is about. 0 is no cause.
_BLANK, _DISTANT, _WORDS, _NUMBER = range(1, 5)
_KINDS = 5


class Familiarity(NamedTuple):
    """What novelty is judged by, row for row."""

    #: To the nearest training row, as `BaseOutputs.nearest`.
    similarity: np.ndarray
    #: As in `Encoded`.
    filled: np.ndarray
    known: np.ndarray
    #: As `Lexicon.typicality` and `Fences.first_crossed` give them.
    typicality: np.ndarray
    least_typical_column: np.ndarray
    has_known_word: np.ndarray
    crossed_fence: np.ndarray

    @classmethod
    def of(cls, vectorizer: Vectorizer, cells: Cells, encoded: Encoded, nearest: np.ndarray, is_training: bool) -> Self:
        lexicon, fences, nowhere = vectorizer.lexicon, vectorizer.fences, np.full(cells.height, -1)
        typicality, column, has_known_word = (
            lexicon.typicality(cells, is_training) if lexicon else (nowhere * np.nan, nowhere, encoded.known > 0)
        )
        crossed = fences.first_crossed(encoded.quantities) if fences else nowhere
        return cls(nearest, encoded.filled, encoded.known, typicality, column, has_known_word, crossed)


class Novelty(NamedTuple):
    """The least that ordinary rows have: of similarity to their nearest neighbour, and of words that training saw."""

    least_similarity: Annotated[float, Key("least_similarity")]
    least_typicality: Annotated[float | None, Key("least_typicality")] = None
    #: In its place, a model without a lexicon has a bar for the known share of all words.
    least_known: Annotated[float | None, Key("least_known")] = None
    #: Whether ordinary rows nearly always have a word that another product has too.
    needs_known_word: Annotated[bool | None, Key("needs_known_word")] = None

    @classmethod
    def fit(cls, rows: Familiarity, products: np.ndarray) -> Self:
        is_filled, has_words = rows.filled > 0, ~np.isnan(rows.typicality)
        similarity = _quantile(rows.similarity[is_filled], products[is_filled], _SIMILARITY_ALARMS)
        weights = once_each(products[has_words])
        count = weights.sum() + 1  # with the next product, which may be the strangest yet
        typicality = _quantile(rows.typicality[has_words], products[has_words], _WORD_ALARMS)
        return cls(
            _SIMILARITY_MARGIN * similarity,
            min(typicality - _QUANTILE_ERROR / float(count) ** 0.5, -_LEAST_SHORTFALL),
            needs_known_word=bool(weights[~rows.has_known_word[has_words]].sum() + 1 < _MOST_ALL_NEW_SHARE * count),
        )

    def causes(self, rows: Familiarity) -> np.ndarray:
        """Each row's most telling cause, as a code."""
        has_words = ~np.isnan(rows.typicality)
        is_atypical = rows.typicality < (self.least_typicality or -np.inf)
        is_atypical |= has_words & ~rows.has_known_word & bool(self.needs_known_word)
        has_unknown_words = (rows.known == 0) & ~has_words
        if self.least_known is not None:
            has_unknown_words |= rows.known < self.least_known
        tests = [
            (is_atypical, _WORDS + _KINDS * rows.least_typical_column),
            (rows.crossed_fence >= 0, _NUMBER + _KINDS * rows.crossed_fence),
            (rows.filled == 0, _BLANK),
            (has_unknown_words | (rows.similarity < self.least_similarity), _DISTANT),
        ]
        causes = np.zeros(len(has_words), np.int64)
        for applies, code in reversed(tests):
            causes = np.where(applies, code, causes)
        return causes


def in_words(causes: np.ndarray, columns: Columns, vectorizer: Vectorizer) -> list[str | None]:
    words = {code: _describe(code, columns, vectorizer) for code in set(causes.tolist())}
    return [words[code] for code in causes.tolist()]


def _describe(code: int, columns: Columns, vectorizer: Vectorizer) -> str | None:
    subject, kind = divmod(code, _KINDS)
    if kind == _WORDS:
        return f"few of the words in {columns.texts[subject]!r} were seen in training"
    if kind == _NUMBER and (fences := vectorizer.fences):
        quantity, (_, least, greatest, _) = fences.quantities[subject], fences.limits[subject]
        name = vectorizer.quantities.describe(quantity, columns)
        return f"{name} is far outside the training range, {_figure(least)} to {_figure(greatest)}"
    return {_BLANK: "nothing to go on", _DISTANT: "unlike any training listing"}.get(kind)


def _figure(value: float) -> str:
    """Years get no thousands separator."""
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"


def _quantile(values: np.ndarray, products: np.ndarray, share: float) -> float:
    """Each product counts once."""
    order = np.argsort(values, kind="stable")
    weight_below = once_each(products)[order].cumsum()
    return float(values[order[weight_below.searchsorted(share * weight_below[-1])]]) if len(values) else 0.0
