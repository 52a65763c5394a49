"""Learning from a pretrained encoder's vectors.

Each class's name counts as one more example of it, which is worth most where examples are few.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.embedding.examples import Examples
from appraiser.engine.learners.protocol import (
    Batch,
    Learner,
    NamedColumns,
    OutOfFold,
    Output,
    TrainingSet,
    concatenated,
)
from appraiser.engine.pretrained.embeddings import texts_of
from appraiser.engine.pretrained.encoder import Encoder

#: The ridge is exact, in cubic time, so a larger table lends it its first groups, which are numbered at random.
_MOST_ROWS = 10_240
#: With fewer, as in sentiment, a class is no one place among the vectors.
_FEWEST_PLACED_CLASSES = 9


class _Fit(NamedTuple):
    examples: Examples
    out_of_fold: NamedColumns


@dataclass(frozen=True)
class EmbeddingRidge:
    key: ClassVar[str] = "embedding"

    encoder: Annotated[Encoder, Key("encoder")]
    complete: Annotated[Examples, Key("complete")]
    partial: Annotated[Examples | None, Key("partial")] = None

    @staticmethod
    def folds(data: TrainingSet) -> list[np.ndarray]:
        """The rows, and any copies."""
        kinds = np.split(np.arange(len(data.targets)), [data.height])
        return [rows for rows in kinds if len(rows) and data.embeddings]

    @staticmethod
    def fit_fold(data: TrainingSet, fold: np.ndarray) -> _Fit:
        assert data.embeddings
        vectors, names = data.embeddings.vectors, data.embeddings.names
        by_group = fold[np.argsort(data.groups[fold], kind="stable")]
        seen, unseen, named = by_group[:_MOST_ROWS], by_group[_MOST_ROWS:], np.flatnonzero(names.any(axis=1))
        targets = np.concatenate([data.targets[seen], named])
        examples, out_of_fold = Examples.fit(
            np.vstack([vectors[seen], names[named]]),
            _outputs(data, targets),
            targets.astype(np.int64) if data.output_count >= _FEWEST_PLACED_CLASSES else None,
            np.concatenate([data.groups[seen], -1 - named]),
            np.concatenate([data.weights[seen], np.ones(len(named))]),
        )
        predictions = concatenated([_take(out_of_fold, slice(len(seen))), examples.predict(vectors[unseen])])
        return _Fit(examples, _take(predictions, np.argsort(by_group)))

    @classmethod
    def from_folds(
        cls, data: TrainingSet, fits: list[_Fit], earlier: Mapping[str, OutOfFold]
    ) -> tuple[Self, OutOfFold]:
        assert data.embeddings
        predictions = concatenated([fit.out_of_fold for fit in fits])
        learner = cls(data.embeddings.encoder, *(fit.examples for fit in fits))
        return learner, OutOfFold(lambda rows: Output(_take(predictions, rows)))

    def predict(self, batch: Batch) -> Output:
        examples = self.partial if batch.is_partial and self.partial else self.complete
        return Output(examples.predict(self.encoder.vectors(texts_of(batch.cells, batch.is_partial))))


def encoder_among(learners: Iterable[Learner]) -> Encoder | None:
    return next((learner.encoder for learner in learners if isinstance(learner, EmbeddingRidge)), None)


def _take(columns: NamedColumns, rows: np.ndarray | slice) -> NamedColumns:
    return {name: values[rows] for name, values in columns.items()}


def _outputs(data: TrainingSet, targets: np.ndarray) -> np.ndarray:
    """Targets as [row, output]. A class has the outputs of any training row of it."""
    if data.output_count == 1:
        return targets[:, None].astype(np.float32)
    _, firsts = np.unique(data.targets[: data.height], return_index=True)
    return data.outputs[firsts[targets.astype(int)]]
