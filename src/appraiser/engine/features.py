"""From cells to what the learners read: weighted sparse rows, and the ranks of the quantities."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine import weighting
from appraiser.engine.arrays import Array, Sparse, chunks, stacked
from appraiser.engine.cells import Cells
from appraiser.engine.index import Index, Terms, lower_gram
from appraiser.engine.quantities import Quantities, learn_quantities
from appraiser.engine.ridge import Strengths
from appraiser.engine.vocabulary import Vocabulary, learn_vocabulary
from appraiser.threads import map_threads

#: The kernel measures distance along the quantities that matter most.
_MOST_POSITIONS = 24
T = dict(floor=0.08, qshare=0.6, noise=1.2, power=1.0)


class Encoded(NamedTuple):
    rows: Sparse
    ranks: np.ndarray
    #: The share of the weight in cells that are filled, and of the words that training saw.
    filled: np.ndarray
    known: np.ndarray

    def take(self, rows: np.ndarray) -> "Encoded":
        return Encoded(self.rows.take(rows), *(array[rows] for array in self[1:]))


def joined(parts: list[Encoded]) -> Encoded:
    rows, *arrays = zip(*parts, strict=True)
    return parts[0] if len(parts) == 1 else Encoded(stacked(list(rows)), *map(np.concatenate, arrays))


@dataclass(frozen=True)
class Features:
    vocabulary: Vocabulary
    quantities: Quantities
    #: The length that each block and each quantity has in a row. Their squares add up to 1.
    block_scales: Annotated[np.ndarray, Array("float32", "blocks")]
    quantity_scales: Annotated[np.ndarray, Array("float32", "quantities")]
    position_quantities: Annotated[np.ndarray, Array("int64", "positions", indexes="quantities")]
    position_scales: Annotated[np.ndarray, Array("float32", "positions")]

    @property
    def count(self) -> int:
        return self.vocabulary.size(len(self.quantity_scales))

    def encode(self, cells: Cells, is_training: bool = False) -> Encoded:
        ranks = self.quantities.ranks(cells)
        rows = self.vocabulary.rows(cells, ranks, self.block_scales, self.quantity_scales)
        return Encoded(
            rows, ranks, self._filled_shares(cells, ranks), self.vocabulary.known_shares(cells, int(is_training))
        )

    def positions(self, ranks: np.ndarray) -> np.ndarray:
        """Where rows lie for the kernel, as [quantity, row]."""
        return _scores(ranks[:, self.position_quantities]) * self.position_scales[:, None]

    def _filled_shares(self, cells: Cells, ranks: np.ndarray) -> np.ndarray:
        """How much of each row's weight lies in cells that are not empty."""
        filled = np.zeros((cells.height, cells.starts.shape[1] + 1), np.int32)
        np.cumsum(cells.ends > cells.starts, axis=1, out=filled[:, 1:])
        blocks = self.vocabulary.blocks
        has_block = filled[:, blocks[:, 2] + 1] > filled[:, blocks[:, 1]]
        return (has_block * self.block_scales**2).sum(axis=1) + (~np.isnan(ranks) * self.quantity_scales**2).sum(axis=1)

    def column_weights(self, cells: Cells) -> np.ndarray:
        """Each column's share of the weight, numbered as in `Cells.is_filled`."""
        weights = np.zeros(cells.starts.shape[1] + cells.numbers.shape[1])
        for (_, first, last, *_), scale in zip(self.vocabulary.blocks[1:], self.block_scales[1:], strict=True):
            weights[first : last + 1] += scale**2 / (last + 1 - first)
        np.add.at(weights, self.quantities.source_columns(cells), self.quantity_scales**2)
        return weights / max(weights.sum(), 1e-12)


def _scores(ranks: np.ndarray) -> np.ndarray:
    """Ranks spread out about as a normal distribution's are, as [quantity, row]; 0 where missing."""
    ranks = np.where(np.isnan(ranks), np.float32(0.5), ranks).T
    return np.ascontiguousarray(np.log(ranks / (1 - ranks)) / np.float32(1.8))


def learn_features(
    cells: Cells, targets: np.ndarray, longest_phrase: int, jobs: int | None
) -> tuple[Features, Strengths]:
    """Learn the features and their weights from shuffled rows. Also returns the kernel's strengths."""
    vocabulary, quantities = learn_vocabulary(cells, longest_phrase, jobs), learn_quantities(cells)

    def sample(rows: slice) -> weighting.Sample:
        part = cells.take(rows)
        return weighting.Sample(_block_grams(vocabulary, part), _scores(quantities.ranks(part)), targets[rows])

    sampled = min(cells.height, weighting.T["rows"] * weighting.T["samples"])
    size = -(-sampled // -(-sampled // weighting.T["rows"]))
    blocks, by_quantity, strengths = weighting.learn_weights(map_threads(sample, chunks(sampled, size), jobs), jobs)
    has_text = cells.starts.shape[1] > 0
    text_strength = float(blocks.sum())
    blocks = blocks ** T["power"]
    blocks += T["floor"] * blocks.mean()  # a small sample underrates blocks of rare tokens
    reach = min(1, by_quantity.sum())
    quantity_share = T["qshare"] * reach * (strengths.smoothness + strengths.interaction * text_strength)
    quantity_share = min(quantity_share / (quantity_share + text_strength), 0.5) if has_text else 1.0
    strongest = np.argsort(-by_quantity, kind="stable")[:_MOST_POSITIONS]
    features = Features(
        vocabulary,
        quantities,
        np.sqrt((1 - quantity_share) * blocks / blocks.sum()).astype(np.float32),
        np.sqrt(quantity_share * by_quantity / by_quantity.sum()).astype(np.float32),
        strongest,
        np.sqrt(by_quantity[strongest]),
    )
    return features, strengths._replace(
        similarity=text_strength * (1 + T["floor"]), noise=strengths.noise * T["noise"] + 1e-3
    )


def _block_grams(vocabulary: Vocabulary, cells: Cells) -> np.ndarray:
    grams = np.zeros((len(vocabulary.blocks), cells.height, cells.height), np.float32)
    no_ranks, no_scales = np.empty((cells.height, 0), np.float32), np.empty(0, np.float32)
    for gram, only_this_block in zip(grams, np.eye(len(grams), dtype=np.float32), strict=True):
        terms = Terms.of(vocabulary.rows(cells, no_ranks, only_this_block, no_scales))
        lower_gram(Index.of(terms, vocabulary.size(0)), terms, 0, gram)
    return grams
