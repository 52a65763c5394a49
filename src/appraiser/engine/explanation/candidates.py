"""Picking the few words and fields of a row that are worth a prediction each to explain it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from appraiser.engine.explanation.pieces import Piece, SplitRow
from appraiser.engine.features.cells import Cells, Row, cells_of
from appraiser.engine.features.tfidf import STEPS, text_rows
from appraiser.engine.learners.network import Networks
from appraiser.engine.native.compiling import compiled
from appraiser.engine.native.sparse import Sparse, run_starts
from appraiser.engine.stack.engine import Engine

_CANDIDATES = 8
#: The kernel and the trees read fields too, so those count for more than the networks alone suggest.
_FIELD_EMPHASIS = 2


class Candidate(NamedTuple):
    column: str
    text: str
    #: The row with a word gone from all of its text, a category blanked, or a number set to the median.
    without: Row


def find_candidates(engine: Engine, rows: list[Row], cells: Cells) -> list[list[Candidate]]:
    """For each row, the words and fields that sway the networks most. `cells` are the same rows, read."""
    vectorizer, split = engine.corpus.vectorizer, [SplitRow(row, engine.columns) for row in rows]
    encoded = vectorizer.encode(cells).rows
    influences = encoded._replace(values=engine.learner(Networks).complete.influences(encoded, engine.task.has_classes))
    of_pieces = _piece_weights(engine, [row.words + row.fields for row in split], influences)
    of_numbers = _number_weights(engine, cells, influences).tolist()
    return [list(_heaviest(engine, *own)) for own in zip(split, of_pieces, of_numbers, strict=True)]


def _heaviest(engine: Engine, row: SplitRow, of_pieces: list[float], of_numbers: list[float]) -> Iterator[Candidate]:
    """A word that stands in several columns counts once, with all of its weight."""
    names, texts = engine.columns.names, len(engine.columns.texts)
    totals, firsts = dict[str, float](), dict[str, Piece]()
    for piece, weight in zip(row.words, of_pieces, strict=False):
        word = piece[1].lower()
        totals[word] = totals.get(word, 0.0) + weight
        firsts.setdefault(word, piece)
    pieces = [*firsts.values(), *row.fields]
    of_fields = _FIELD_EMPHASIS * np.array(of_pieces[len(row.words) :] + of_numbers)
    weights = np.abs(np.concatenate([list(totals.values()), of_fields]))
    for place in np.argsort(-weights, kind="stable")[: min(_CANDIDATES, np.count_nonzero(weights))].tolist():
        if place < len(pieces):
            column, text = pieces[place]
            without = row.without_word(text) if place < len(firsts) else row.with_cell(column, None)
        else:
            quantiles = engine.corpus.vectorizer.quantities.quantiles[place - len(pieces)]
            column = texts + place - len(pieces)
            text, without = f"{row.row[column]:.10g}", row.with_cell(column, quantiles[len(quantiles) // 2])
        yield Candidate(names[column], text, without)


def _number_weights(engine: Engine, cells: Cells, influences: Sparse) -> np.ndarray:
    """The influence of each number column's steps, as [row, column], and 0 where it is missing."""
    weights, hidden = np.zeros(cells.numbers.shape), engine.corpus.vectorizer.hidden_quantities
    at = np.flatnonzero(influences.features < cells.numbers.shape[1] * STEPS)
    rows = influences.starts.searchsorted(at, "right") - 1
    np.add.at(weights, (rows, influences.features[at] // STEPS), influences.values[at])
    if hidden is not None:
        weights[:, hidden] = np.inf  # a trend acts outside the networks
    return np.where(np.isnan(cells.numbers), 0, weights)


def _piece_weights(engine: Engine, pieces: list[list[Piece]], influences: Sparse) -> list[list[float]]:
    """For each row's pieces: the summed influence of the features that each would have if it stood alone."""
    vectorizer, distinct = engine.corpus.vectorizer, dict[Piece, int]()
    numbers = np.array([distinct.setdefault(piece, len(distinct)) for own in pieces for piece in own], np.int64)
    starts, alone = run_starts(np.array([len(own) for own in pieces])), _alone(engine, list(distinct))
    weights = _summed(influences, alone, starts, numbers, vectorizer.feature_count)
    return [own.tolist() for own in np.split(weights, starts[1:-1])]


def _alone(engine: Engine, pieces: list[Piece]) -> Sparse:
    """For each piece, a row that holds nothing else."""
    columns, vectorizer = engine.columns, engine.corpus.vectorizer
    texts = [columns.spelled(columns.texts[column], [text])[0] for column, text in pieces]
    cells = cells_of([texts], np.empty((len(pieces), 0)), columns.grammar)
    is_own = np.array([column for column, _ in pieces], int)[:, None] == np.arange(len(columns.texts))
    cells = cells._replace(starts=cells.starts * is_own, ends=cells.ends * is_own)
    rows = text_rows(vectorizer.vocabulary, cells, vectorizer.block_scales)
    return rows._replace(features=rows.features + vectorizer.first_term)


@compiled
def _summed(
    influences: Sparse, alone: Sparse, starts: np.ndarray, pieces: np.ndarray, feature_count: int
) -> np.ndarray:
    by_feature, sums = np.zeros(feature_count, np.float32), np.zeros(len(pieces))
    for row in range(len(starts) - 1):
        entries = range(influences.starts[row], influences.starts[row + 1])
        for entry in entries:
            by_feature[influences.features[entry]] = influences.values[entry]
        for place in range(starts[row], starts[row + 1]):
            for feature in alone.features[alone.starts[pieces[place]] : alone.starts[pieces[place] + 1]]:
                sums[place] += by_feature[feature]
        for entry in entries:
            by_feature[influences.features[entry]] = 0
    return sums
