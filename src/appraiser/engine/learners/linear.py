"""A linear SVM on naive-Bayes-weighted features (after Wang and Manning, 2012), which excels on long reviews.

It reads the square roots of the values: whether a phrase occurs says more than how often.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import Batch, OutOfFold, Output, TrainingSet, in_row_order
from appraiser.engine.native.compiling import compiled, f32
from appraiser.engine.native.sparse import Sparse

_MOST_CLASSES = 8
_EPOCHS = 3
#: The inverse of the regularisation, and how much of the naive Bayes weights the SVM starts from and shrinks towards.
_COST, _PRIOR = 0.08, 0.05
#: Added to every count, so that a name in two reviews does not pass for an opinion.
_SMOOTHING = 3


class _Fold(NamedTuple):
    weights: np.ndarray
    margins: np.ndarray


@dataclass(frozen=True)
class LinearSvm:
    key: ClassVar[str] = "linear"

    weights: Annotated[np.ndarray, Key("weights", "float32", "outputs features")]

    @staticmethod
    def folds(data: TrainingSet) -> range:
        return range(data.fold_count if 1 < data.output_count <= _MOST_CLASSES else 0)

    @staticmethod
    def fit_fold(data: TrainingSet, fold: int) -> _Fold:
        rows, classes, features = data.encoded.rows, data.output_count, data.corpus.vectorizer.feature_count
        seen, weights = data.seen(fold), np.zeros((classes, features), np.float32)
        # Of two classes, one's weights are the other's with the sign turned, so the first stay 0.
        for label in range(classes == 2, classes):
            weights[label] = train_linear(rows, features, seen[seen < data.height], data.targets == label, data.seed)
        return _Fold(weights, margins(rows, np.flatnonzero(data.folds == fold), weights))

    @classmethod
    def from_folds(
        cls, data: TrainingSet, fits: list[_Fold], earlier: Mapping[str, OutOfFold]
    ) -> tuple[Self, OutOfFold]:
        predictions = in_row_order([fit.margins for fit in fits], data.folds)
        learner = cls(np.mean([fit.weights for fit in fits], axis=0))
        return learner, OutOfFold(lambda rows: Output({"linear": predictions[rows]}))

    def predict(self, batch: Batch) -> Output:
        rows = batch.encoded.rows
        return Output({"linear": margins(rows, np.arange(rows.height), self.weights)})


def train_linear(rows: Sparse, feature_count: int, seen: np.ndarray, is_positive: np.ndarray, seed: int) -> np.ndarray:
    """Weights that tell one class from the rest."""
    counts = np.full((2, feature_count), _SMOOTHING, np.float32)
    _count(rows, seen, is_positive, counts)
    negative, positive = np.log(counts / counts.sum(axis=1, keepdims=True))
    weights, squared_ratios = _PRIOR * (positive - negative), (positive - negative) ** 2
    duals, random = np.zeros(rows.height, np.float32), np.random.default_rng(seed)
    for _ in range(_EPOCHS):
        _descend(rows, random.permutation(seen), is_positive, squared_ratios, weights, duals)
    return weights


@compiled
def _count(rows: Sparse, seen: np.ndarray, is_positive: np.ndarray, counts: np.ndarray) -> None:
    for row in seen:
        for feature in rows.features[rows.starts[row] : rows.starts[row + 1]]:
            counts[int(is_positive[row]), feature] += 1


@compiled
def _descend(
    rows: Sparse,
    order: np.ndarray,
    is_positive: np.ndarray,
    squared_ratios: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
) -> None:
    """Dual coordinate descent on the squared hinge loss. A step times r**2 is the same as a feature times r."""
    starts, features, values = rows
    for row in order:
        sign, margin, length = 1 if is_positive[row] else -1, f32(0), f32(0)
        for entry in range(starts[row], starts[row + 1]):
            margin += np.sqrt(values[entry]) * weights[features[entry]]
            length += values[entry] * squared_ratios[features[entry]]
        change = max((1 - sign * margin - duals[row] / (2 * _COST)) / (length + 1 / (2 * _COST)), -duals[row])
        if change:
            duals[row] += change
            for entry in range(starts[row], starts[row + 1]):
                weights[features[entry]] += (
                    f32(sign * change) * np.sqrt(values[entry]) * squared_ratios[features[entry]]
                )


@compiled
def margins(rows: Sparse, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """As [row, output], from weights as [output, feature]."""
    found = np.empty((len(chosen), len(weights)), np.float32)
    for position, row in enumerate(chosen):
        for output in range(len(weights)):
            margin = f32(0)
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                margin += np.sqrt(rows.values[entry]) * weights[output, rows.features[entry]]
            found[position, output] = margin
    return found
