"""A linear SVM on naive-Bayes-weighted features (after Wang and Manning, 2012), which excels on long reviews.

It reads the square roots of the values: whether a phrase occurs says more than how often.
"""

import numpy as np

from appraiser.engine.arrays import Sparse
from appraiser.engine.compiling import compiled, f32

_EPOCHS = 3
#: The inverse of the regularisation, and how much of the naive Bayes weights the SVM starts from and shrinks towards.
_COST, _PRIOR = 0.08, 0.05
#: Added to every count, so that a name in two reviews does not pass for an opinion.
_SMOOTHING = 3


def train_linear(rows: Sparse, feature_count: int, seen: np.ndarray, is_positive: np.ndarray, seed: int) -> np.ndarray:
    """Weights that tell one class from the rest."""
    counts = np.full((2, feature_count), _SMOOTHING, np.float32)
    _count(rows, seen, is_positive, counts)
    negative, positive = np.log(counts / counts.sum(axis=1, keepdims=True))
    weights, emphasis = _PRIOR * (positive - negative), (positive - negative) ** 2
    duals, random = np.zeros(rows.height, np.float32), np.random.default_rng(seed)
    for _ in range(_EPOCHS):
        _descend(rows, random.permutation(seen), is_positive, emphasis, weights, duals)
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
    emphasis: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
) -> None:
    """Dual coordinate descent on the squared hinge loss. An emphasis of r**2 is the same as scaling a feature by r."""
    starts, features, values = rows
    for row in order:
        sign, margin, length = 1 if is_positive[row] else -1, f32(0), f32(0)
        for entry in range(starts[row], starts[row + 1]):
            margin += np.sqrt(values[entry]) * weights[features[entry]]
            length += values[entry] * emphasis[features[entry]]
        change = max((1 - sign * margin - duals[row] / (2 * _COST)) / (length + 1 / (2 * _COST)), -duals[row])
        if change:
            duals[row] += change
            for entry in range(starts[row], starts[row + 1]):
                weights[features[entry]] += f32(sign * change) * np.sqrt(values[entry]) * emphasis[features[entry]]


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
