"""Picking the few words and fields of a row that are worth a prediction each to explain it."""

import re
from collections import defaultdict
from heapq import nlargest
from typing import Any, NamedTuple

import numpy as np

from appraiser.engine.cells import LONGEST_CELL, Cells, Columns, cells_of
from appraiser.engine.learners import Learners
from appraiser.engine.tfidf import STEPS, text_rows
from appraiser.engine.tokens import WHOLE

WORD = re.compile(r"\w+(?:(?:['’-]|(?<=\d)[.,](?=\d))\w+)*")
_SUSPECTS = 8
#: The kernel and the trees read fields too, so those count for more than the networks alone suggest.
_FIELD_EMPHASIS = 2
_WORDS_PER_CELL = 120
#: A category with more words than this is a stock description, and is explained word by word.
_FIELD_WORDS = 5

#: Cells in the order of `Columns.names`.
Row = tuple[Any, ...]


class Suspect(NamedTuple):
    column: str
    text: str
    #: The row with a word gone from all of its text, a category blanked, or a number set to the median.
    without: Row


class _Piece(NamedTuple):
    column: int
    text: str
    is_word: bool


def cells_of_rows(columns: Columns, rows: list[Row]) -> Cells:
    texts = len(columns.texts)
    numbers = np.array([row[texts:] for row in rows], np.float64).reshape(len(rows), len(columns.numbers))
    return cells_of([[row[column] for row in rows] for column in range(texts)], numbers)


def find_suspects(learners: Learners, columns: Columns, rows: list[Row]) -> list[list[Suspect]]:
    """For each row, the words and fields that sway the networks most."""
    features, texts = learners.features, len(columns.texts)
    blocks = features.vocabulary.blocks.tolist()
    categories = {
        column for kind, first, last, *_ in blocks if kind == WHOLE for column in range(max(first, 1), last + 1)
    }
    encoded = features.encode(cells_of_rows(columns, rows)).rows
    influences, pulls = learners.networks.influences(encoded), np.zeros(features.count, np.float32)
    found = []
    for row, start, end in zip(rows, encoded.starts[:-1], encoded.starts[1:], strict=True):
        present = encoded.features[start:end]
        pulls[present] = influences[start:end]
        pieces = [piece for column in range(texts) for piece in _pieces(row[column], column, column in categories)]
        weights = _text_weights(learners, pieces, texts, pulls)
        for quantity, number in enumerate(row[texts:]):
            if number is not None and np.isfinite(number):
                pieces.append(_Piece(texts + quantity, f"{number:.10g}", is_word=False))
                weights.append(float(pulls[quantity * STEPS : (quantity + 1) * STEPS].sum()))
        pulls[present] = 0
        chosen = _heaviest(pieces, weights)
        found.append(
            [Suspect(columns.names[p.column], p.text, _without(learners, row, p, pieces, texts)) for p in chosen]
        )
    return found


def _pieces(cell: str | None, column: int, is_category: bool) -> list[_Piece]:
    if not cell:
        return []
    if is_category and len(cell.split()) <= _FIELD_WORDS:
        return [_Piece(column, cell.strip(), is_word=False)]
    words = {word.lower(): word for word in WORD.findall(cell[:LONGEST_CELL])}
    return [_Piece(column, word, is_word=True) for word in list(words.values())[:_WORDS_PER_CELL]]


def _text_weights(learners: Learners, pieces: list[_Piece], texts: int, pulls: np.ndarray) -> list[float]:
    """The summed pull of the features that each piece would have if it stood alone in its column."""
    features = learners.features
    alone = cells_of([[piece.text for piece in pieces]], np.empty((len(pieces), 0)))
    is_own = np.array([piece.column for piece in pieces], int)[:, None] == np.arange(texts)
    alone = alone._replace(starts=alone.starts * is_own, ends=alone.ends * is_own)
    starts, terms, _ = text_rows(features.vocabulary, alone, features.block_scales)
    return np.diff(np.append(0, pulls[terms + features.first_term].cumsum(dtype=float))[starts]).tolist()


def _heaviest(pieces: list[_Piece], weights: list[float]) -> list[_Piece]:
    """A word that stands in several columns counts once, with all of its weight."""
    totals, firsts = defaultdict[_Piece, float](float), dict[str, _Piece]()
    for piece, weight in zip(pieces, weights, strict=True):
        if piece.is_word:
            totals[firsts.setdefault(piece.text.lower(), piece)] += weight
        else:
            totals[piece] = _FIELD_EMPHASIS * weight
    return nlargest(_SUSPECTS, filter(totals.get, totals), key=lambda piece: abs(totals[piece]))


def _without(learners: Learners, row: Row, suspect: _Piece, pieces: list[_Piece], texts: int) -> Row:
    cells = list(row)
    if suspect.is_word:
        word = suspect.text.lower()
        for column in {piece.column for piece in pieces if piece.is_word and piece.text.lower() == word}:
            cells[column] = WORD.sub(lambda found: "" if found[0].lower() == word else found[0], row[column])
    elif suspect.column < texts:
        cells[suspect.column] = None
    else:
        knots = learners.features.quantities.knots[suspect.column - texts]
        cells[suspect.column] = knots[len(knots) // 2]
    return tuple(cells)
