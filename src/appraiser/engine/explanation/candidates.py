"""Picking the few words and fields of a row that are worth a prediction each to explain it."""

import re
from collections import defaultdict
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from appraiser.engine.features.cells import LONGEST_CELL, Columns, Row, cells_of
from appraiser.engine.features.tfidf import STEPS, text_rows
from appraiser.engine.features.vectorizer import Vectorizer
from appraiser.engine.learners.network import Networks
from appraiser.engine.stack.engine import Engine

WORD = re.compile(r"\w+(?:(?:['’-]|(?<=\d)[.,](?=\d))\w+)*")
_CANDIDATES = 8
#: The kernel and the trees read fields too, so those count for more than the networks alone suggest.
_FIELD_EMPHASIS = 2
_WORDS_PER_CELL = 120
#: A category with more words than this is a stock description, and is explained word by word.
_FIELD_WORDS = 5


class Candidate(NamedTuple):
    column: str
    text: str
    #: The row with a word gone from all of its text, a category blanked, or a number set to the median.
    without: Row


class _Piece(NamedTuple):
    column: int
    text: str
    is_word: bool


def find_candidates(engine: Engine, rows: list[Row]) -> list[list[Candidate]]:
    """For each row, the words and fields that sway the networks most."""
    columns, vectorizer, texts = engine.columns, engine.corpus.vectorizer, len(engine.columns.texts)
    is_category = [False, *columns.is_category[1:]]  # the title is explained word by word
    encoded = vectorizer.encode(columns.read_rows(rows)).rows
    influences = engine.learner(Networks).complete.influences(encoded, has_classes=engine.task.has_classes)
    by_feature = np.zeros(vectorizer.feature_count, np.float32)
    hidden = () if vectorizer.hidden_quantities is None else vectorizer.hidden_quantities.tolist()
    found = []
    for row, start, end in zip(rows, encoded.starts[:-1], encoded.starts[1:], strict=True):
        present = encoded.features[start:end]
        by_feature[present] = influences[start:end]
        pieces = [piece for column in range(texts) for piece in _pieces(row[column], column, is_category[column])]
        weights = _text_weights(vectorizer, columns, pieces, by_feature)
        for quantity, number in enumerate(row[texts:]):
            if number is not None and np.isfinite(number):
                pieces.append(_Piece(texts + quantity, f"{number:.10g}", is_word=False))
                influence = float(by_feature[quantity * STEPS : (quantity + 1) * STEPS].sum())
                weights.append(np.inf if quantity in hidden else influence)  # a trend acts outside the networks
        by_feature[present] = 0
        chosen = _heaviest(pieces, weights)
        found.append(
            [Candidate(columns.names[p.column], p.text, _without(vectorizer, row, p, pieces, texts)) for p in chosen]
        )
    return found


def _pieces(cell: str | None, column: int, is_category: bool) -> list[_Piece]:
    if not cell:
        return []
    if is_category and len(cell.split()) <= _FIELD_WORDS:
        return [_Piece(column, cell.strip(), is_word=False)]
    words = {word.lower(): word for word in WORD.findall(cell[:LONGEST_CELL])}
    return [_Piece(column, word, is_word=True) for word in list(words.values())[:_WORDS_PER_CELL]]


def _text_weights(
    vectorizer: Vectorizer, columns: Columns, pieces: list[_Piece], by_feature: np.ndarray
) -> list[float]:
    """The summed influence of the features that each piece would have if it stood alone in its column."""
    texts = [columns.spelled(columns.texts[piece.column], [piece.text])[0] for piece in pieces]
    alone = cells_of([texts], np.empty((len(pieces), 0)), columns.grammar)
    is_own = np.array([piece.column for piece in pieces], int)[:, None] == np.arange(len(columns.texts))
    alone = alone._replace(starts=alone.starts * is_own, ends=alone.ends * is_own)
    starts, terms, _ = text_rows(vectorizer.vocabulary, alone, vectorizer.block_scales)
    return np.diff(np.append(0, by_feature[terms + vectorizer.first_term].cumsum(dtype=float))[starts]).tolist()


def _heaviest(pieces: list[_Piece], weights: list[float]) -> list[_Piece]:
    """A word that stands in several columns counts once, with all of its weight."""
    totals, firsts = defaultdict[_Piece, float](float), dict[str, _Piece]()
    for piece, weight in zip(pieces, weights, strict=True):
        if piece.is_word:
            totals[firsts.setdefault(piece.text.lower(), piece)] += weight
        else:
            totals[piece] = _FIELD_EMPHASIS * weight
    return nlargest(_CANDIDATES, filter(totals.get, totals), key=lambda piece: abs(totals[piece]))


def _without(vectorizer: Vectorizer, row: Row, removed: _Piece, pieces: list[_Piece], texts: int) -> Row:
    cells = list(row)
    if removed.is_word:
        word = removed.text.lower()
        for column in {piece.column for piece in pieces if piece.is_word and piece.text.lower() == word}:
            cells[column] = WORD.sub(lambda found: "" if found[0].lower() == word else found[0], row[column])
    elif removed.column < texts:
        cells[removed.column] = None
    else:
        quantiles = vectorizer.quantities.quantiles[removed.column - texts]
        cells[removed.column] = quantiles[len(quantiles) // 2]
    return tuple(cells)
