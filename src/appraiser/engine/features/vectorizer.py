"""From cells to what the learners read: weighted sparse rows, and the ranks of the quantities."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.features.blocks import choose_blocks
from appraiser.engine.features.cells import Cells
from appraiser.engine.features.covariance import Hyperparameters
from appraiser.engine.features.fences import Fences
from appraiser.engine.features.index import Index, Terms
from appraiser.engine.features.lexicon import Lexicon
from appraiser.engine.features.quantities import Quantities, fit_quantities
from appraiser.engine.features.scores import Scores
from appraiser.engine.features.similarities import HybridIndex, fill_gram
from appraiser.engine.features.tfidf import STEPS, known_shares, sparse_rows, text_rows
from appraiser.engine.features.vocabulary import Vocabulary, fit_vocabulary
from appraiser.engine.features.weighting import Sample, Weights, fit_weights
from appraiser.engine.keys import Key
from appraiser.engine.native.sparse import Sparse, chunks, join_arrays, reorder_runs, run_starts, take_runs
from appraiser.runtime.threads import map_threads, run_together

#: The kernel measures distance along the quantities that matter most.
_MOST_POSITIONS = 24
#: The weights are learned from this many separate samples: two cost a quarter of one twice the size.
_SAMPLES, _SAMPLE_ROWS = 2, 1000
#: A quantity with a smaller share of a row's weight hardly matters, however far out it lies.
_LEAST_FENCED_SHARE = 0.005


class Encoded(NamedTuple):
    """Rows as the learners read them."""

    rows: Sparse
    terms: Terms
    #: As [row, quantity]: the values and their ranks, NaN where missing, and their `Scores`.
    quantities: np.ndarray
    ranks: np.ndarray
    scores: np.ndarray
    #: The share of the weight in cells that are filled, and of the words that training saw.
    filled: np.ndarray
    known: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable["Encoded"]) -> "Encoded":
        sizes, features, values, term_counts, entries, *arrays = join_arrays(
            (np.diff(rows.starts), rows.features, rows.values, np.diff(terms.starts), terms.entries, *arrays)
            for rows, terms, *arrays in parts
        )
        return cls(Sparse(run_starts(sizes), features, values), Terms(run_starts(term_counts), entries), *arrays)

    def reorder(self, order: np.ndarray) -> None:
        """In place, since a large table's rows are most of a fit's memory."""
        reorder_runs(self.rows, order)
        reorder_runs(self.terms, order)
        for array in self[2:]:
            array[:] = array[order]

    def take(self, rows: np.ndarray) -> "Encoded":
        return Encoded(Sparse(*take_runs(self.rows, rows)), self.terms.take(rows), *(array[rows] for array in self[2:]))


@dataclass(frozen=True)
class Vectorizer:
    vocabulary: Annotated[Vocabulary, Key("vocabulary")]
    quantities: Annotated[Quantities, Key("quantities")]
    #: The length that each block and each quantity has in a row. Their squares add up to 1.
    block_scales: Annotated[np.ndarray, Key("block_scales", "float32", "blocks")]
    quantity_scales: Annotated[np.ndarray, Key("quantity_scales", "float32", "quantities")]
    position_quantities: Annotated[np.ndarray, Key("position_quantities", "int64", "positions", indexes="quantities")]
    position_scales: Annotated[np.ndarray, Key("position_scales", "float32", "positions")]
    lexicon: Annotated[Lexicon | None, Key("lexicon")]
    fences: Annotated[Fences | None, Key("fences")]
    #: Quantities of which the learners see only whether they are missing.
    hidden_quantities: Annotated[
        np.ndarray | None, Key("hidden_quantities", "int64", "trends", indexes="quantities")
    ] = None
    #: Without them, the ranks stand in.
    scores: Annotated[Scores | None, Key("scores")] = None

    @property
    def first_term(self) -> int:
        return len(self.quantity_scales) * STEPS

    @property
    def feature_count(self) -> int:
        return self.first_term + len(self.vocabulary.frequencies)

    def encode(self, cells: Cells, is_partial: bool = False, is_training: bool = False) -> Encoded:
        """A gap in a complete row is a fact about the listing. In a partial row it only was not typed."""
        values = self.quantities.values(cells)
        ranks = self.quantities.ranks_of(values)
        rows = sparse_rows(self.vocabulary, cells, self.block_scales, self._shown(ranks), self.quantity_scales)
        if is_partial:
            rows.values[(rows.features < self.first_term) & (rows.features % STEPS == STEPS - 1)] = 0
        known = known_shares(self.vocabulary, cells, is_training)
        filled = self._filled_shares(cells, ranks)
        scores = self.scores.of(values) if self.scores else _normal_scores(ranks)
        return Encoded(rows, Terms.of(rows), values, ranks, scores, filled, known)

    def positions(self, encoded: Encoded, rows: slice = slice(None)) -> np.ndarray:
        """Where rows lie for the kernel, as [quantity, row]."""
        chosen = self.position_quantities
        return _positions(encoded.ranks[rows, chosen], encoded.scores[rows, chosen]) * self._shown_position_scales

    def column_weights(self, cells: Cells) -> np.ndarray:
        """Each column's share of the weight, numbered as in `Cells.is_filled`."""
        texts, blocks = cells.starts.shape[1], self.vocabulary.blocks
        weights = np.zeros(texts + cells.numbers.shape[1])
        for (_, first, last, *_), scale in zip(blocks[1:], self.block_scales[1:], strict=True):
            weights[first : last + 1] += scale**2 / (last + 1 - first)
        # The block of all words is credited to the columns by how much text each has.
        sizes = (cells.ends - cells.starts).sum(axis=0)
        weights[:texts] += self.block_scales[0] ** 2 * sizes / max(sizes.sum(), 1)
        np.add.at(weights, self.quantities.source_columns(cells), self.quantity_scales**2)
        return weights / max(weights.sum(), 1e-12)

    @cached_property
    def _shown_position_scales(self) -> np.ndarray:
        hidden = np.empty(0) if self.hidden_quantities is None else self.hidden_quantities
        return (self.position_scales * ~np.isin(self.position_quantities, hidden))[:, None]

    def _shown(self, ranks: np.ndarray) -> np.ndarray:
        if self.hidden_quantities is not None:
            ranks = ranks.copy()
            ranks[:, self.hidden_quantities] = ranks[:, self.hidden_quantities] * 0 + 0.5
        return ranks

    def _filled_shares(self, cells: Cells, ranks: np.ndarray) -> np.ndarray:
        is_filled = np.concatenate([(cells.ends > cells.starts) @ self._block_columns, ~np.isnan(ranks)], axis=1)
        return (is_filled * self._squared_scales).sum(axis=1)

    @cached_property
    def _squared_scales(self) -> np.ndarray:
        return np.concatenate([self.block_scales, self.quantity_scales]) ** 2

    @cached_property
    def _block_columns(self) -> np.ndarray:
        """As [text column, block]: whether the block reads the column. The first reads them all."""
        _, first, last, *_ = self.vocabulary.blocks.T
        columns = np.arange(last[0] + 1)[:, None]
        return (first <= columns) & (columns <= last)


@dataclass(frozen=True)
class Corpus:
    """The training rows' terms, with which new rows are compared."""

    vectorizer: Annotated[Vectorizer, Key("features")]
    terms: Annotated[Terms, Key("rows/terms")]

    @cached_property
    def index(self) -> Index:
        return Index.of(self.terms, self.vectorizer.feature_count)

    @cached_property
    def hybrid_index(self) -> HybridIndex:
        return HybridIndex.of(self.index, self.terms.height)


def _normal_scores(ranks: np.ndarray) -> np.ndarray:
    """Ranks spread out about as a normal distribution's are; 0 where missing."""
    ranks = np.where(np.isnan(ranks), np.float32(0.5), ranks)
    return np.log(ranks / (1 - ranks)) / np.float32(1.8)


def _positions(ranks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """As [quantity, row]. Ranks tell crowded values apart, and scores keep real distances, so each counts half."""
    return np.ascontiguousarray(((_normal_scores(ranks) + scores) / 2).T)


def fit_vectorizer(
    cells: Cells, is_category: list[bool], targets: np.ndarray, groups: np.ndarray, jobs: int | None
) -> tuple[Vectorizer, Hyperparameters]:
    """Learn the features from shuffled rows, and their weights with the covariance's hyperparameters."""
    # Labels hang on phrases ("not at all good"). Each block gets `floor` times the mean weight on top of its own,
    # since a small sample underrates rare tokens.
    longest_phrase, floor = (3, 3.0) if targets.shape[1] > 1 else (2, 0.1)
    _, products = np.unique(groups, return_inverse=True)
    vocabulary, quantities, lexicon = run_together(
        lambda: fit_vocabulary(cells, choose_blocks(cells, is_category, targets, longest_phrase), jobs),
        lambda: fit_quantities(cells),
        lambda: Lexicon.fit(cells, is_category, products) if is_category else None,
        jobs=jobs,
    )
    scores = Scores.fit(quantities.quantiles)

    def sample(rows: slice) -> Sample:
        part = cells.take(rows)
        values = quantities.values(part)
        positions = _positions(quantities.ranks_of(values), scores.of(values))
        return Sample.of(_block_grams(vocabulary, part), positions, targets[rows])

    sampled = min(cells.height, _SAMPLES * _SAMPLE_ROWS)
    samples = map_threads(sample, chunks(sampled, ceil(sampled / ceil(sampled / _SAMPLE_ROWS))), jobs)
    weights = fit_weights(samples, 1 + products.max(), jobs)
    blocks = weights.blocks + floor * weights.blocks.mean()
    share = _quantity_share(weights) if cells.starts.shape[1] else 1.0
    strongest = np.argsort(-weights.quantities, kind="stable")[:_MOST_POSITIONS]
    quantity_shares = share * weights.quantities / weights.quantities.sum()
    # Among few products, any quantity gets some weight by chance.
    matters = (quantity_shares > _LEAST_FENCED_SHARE + 1 / (1 + products.max())) & ~quantities.is_length
    block_scales = np.sqrt((1 - share) * blocks / blocks.sum()).astype(np.float32)
    vectorizer = Vectorizer(
        vocabulary.by_importance(block_scales),
        quantities,
        block_scales,
        np.sqrt(quantity_shares).astype(np.float32),
        strongest,
        np.sqrt(weights.quantities[strongest]),
        lexicon,
        Fences.fit(quantities.values(cells), matters, products),
        scores=scores,
    )
    # Extra noise keeps the float32 factorisation positive definite when rows repeat.
    return vectorizer, weights.hyperparameters._replace(
        similarity=float(blocks.sum()), noise=1.2 * weights.hyperparameters.noise + 0.01
    )


def _quantity_share(weights: Weights) -> float:
    """The quantities' share of a sparse row: about their share of the kernel's variance, and at most half."""
    text, hyperparameters = float(weights.blocks.sum()), weights.hyperparameters
    own = 0.6 * min(1, weights.quantities.sum()) * (hyperparameters.smoothness + hyperparameters.interaction * text)
    return min(own / (own + text), 0.5)


def _block_grams(vocabulary: Vocabulary, cells: Cells) -> np.ndarray:
    grams = np.zeros((len(vocabulary.blocks), cells.height, cells.height), np.float32)
    for gram, only_this_block in zip(grams, np.eye(len(grams), dtype=np.float32), strict=True):
        fill_gram(Terms.of(text_rows(vocabulary, cells, only_this_block)), len(vocabulary.frequencies), gram)
    return grams
