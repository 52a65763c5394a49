"""Nearest neighbours. They make no prediction of their own, and tell the stacker's trees how to correct the blend."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from appraiser.engine.features.index import Terms
from appraiser.engine.features.vectorizer import Corpus
from appraiser.engine.keys import Key
from appraiser.engine.learners.neighbours.by_block import SearchedBlocks, block_inputs
from appraiser.engine.learners.neighbours.search import HeldOut, find_neighbours
from appraiser.engine.learners.protocol import Batch, NamedColumns, OutOfFold, Output, TrainingSet
from appraiser.engine.native.sparse import chunks
from appraiser.runtime.threads import map_threads

_NEIGHBOURS = 10


class _Neighbourhoods(NamedTuple):
    """The first three are [row, neighbour], nearest first."""

    similarities: np.ndarray
    targets: np.ndarray
    residuals: np.ndarray
    block_statistics: np.ndarray

    def inputs(self, predictions: NamedColumns) -> NamedColumns:
        blend, similarities = predictions["blend"], self.similarities
        # For labels they have no vote: neighbours share a subject more often than an opinion of it.
        corrections = self._corrections(blend[:, 0], predictions["network"]) if blend.shape[1] == 1 else {}
        return corrections | {
            "nearest similarity": similarities[:, 0],
            "nearest lead": similarities[:, 0] - similarities[:, 1],
            "total similarity": similarities.sum(axis=1),
        }

    def _corrections(self, blend: np.ndarray, network: np.ndarray) -> NamedColumns:
        gaps = self.targets - blend[:, None]
        ordered = np.sort(gaps, axis=1)
        weights = (self.similarities / (self.similarities[:, :1] + 1e-9)) ** 6 + 1e-9
        weights = weights / weights.sum(axis=1, keepdims=True)
        # A neighbour that the network values quite differently is a poor guide, however alike it reads.
        differences = self.targets - self.residuals - network
        trust = weights * np.exp(-2 * differences**2) + 1e-12
        trusted_gap = (trust * gaps).sum(axis=1) / trust.sum(axis=1)
        return {
            "weighted gap": (weights * gaps).sum(axis=1),
            "trusted gap": trusted_gap,
            "trusted spread": (trust * np.abs(gaps - trusted_gap[:, None])).sum(axis=1) / trust.sum(axis=1),
            "nearest network difference": differences[:, 0],
            "nearest gap": gaps[:, 0],
            "three nearest gaps": gaps[:, :3].sum(axis=1),
            "middle gaps": ordered[:, 4] + ordered[:, 5],
            "range of gaps": ordered[:, -2] - ordered[:, 1],
            "weighted residual": (weights * self.residuals).sum(axis=1),
            "nearest residual": self.residuals[:, 0],
            "total residual": self.residuals.sum(axis=1),
            **block_inputs(self.block_statistics, blend),
        }


def _output(search: Callable[[], _Neighbourhoods]) -> Output:
    """The search waits until it is needed, which for a stacker without trees may be never."""
    return Output({}, lambda predictions: search().inputs(predictions), lambda: search().similarities[:, 0])


@dataclass(frozen=True)
class Neighbours:
    key: ClassVar[str] = "neighbours"

    #: Each training row's standardised target without its trends, and that less the networks' mean prediction.
    targets: Annotated[np.ndarray, Key("targets", "float32", "rows")]
    residuals: Annotated[np.ndarray, Key("residuals", "float32", "rows")]
    blocks: SearchedBlocks

    @staticmethod
    def folds(data: TrainingSet) -> list[None]:
        """One fit serves every fold, since a search can pass over the query's own group."""
        return [None]

    @staticmethod
    def fit_fold(data: TrainingSet, fold: None) -> SearchedBlocks:
        return SearchedBlocks.of(data.corpus.vectorizer, is_wanted=data.output_count == 1)

    @classmethod
    def from_folds(
        cls, data: TrainingSet, fits: list[SearchedBlocks], earlier: Mapping[str, OutOfFold]
    ) -> tuple[Self, OutOfFold]:
        residuals, steepening = np.asarray(earlier["network"].residuals), earlier["network"].steepening
        learner = cls(data.targets[: data.height] - steepening, residuals.mean(axis=0), fits[0])

        def search(rows: np.ndarray) -> _Neighbourhoods:
            held_out = HeldOut(data.groups, data.groups[rows], residuals)
            return learner._search(data.corpus, data.encoded.terms.take(rows), held_out)

        def out_of_fold(rows: np.ndarray) -> Output:
            parts = map_threads(search, [rows[part] for part in chunks(len(rows))], data.jobs)
            found = _Neighbourhoods(*map(np.concatenate, zip(*parts, strict=True)))
            return _output(lambda: found)

        return learner, OutOfFold(out_of_fold)

    def predict(self, batch: Batch) -> Output:
        terms = batch.encoded.terms
        return _output(cache(lambda: self._search(batch.corpus, terms, HeldOut.nothing(terms.height, self.residuals))))

    def _search(self, corpus: Corpus, terms: Terms, held_out: HeldOut) -> _Neighbourhoods:
        rows, similarities = find_neighbours(corpus.index, corpus.terms, terms, _NEIGHBOURS, held_out)
        residuals = held_out.residuals[held_out.query_groups[:, None] % len(held_out.residuals), rows]
        by_block = self.blocks.statistics(corpus.index, self.targets, terms, held_out)
        return _Neighbourhoods(similarities, self.targets[rows], residuals, by_block)
