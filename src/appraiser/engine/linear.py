"""A linear SVM on naive-Bayes-weighted features (Wang and Manning, 2012), which excels on long reviews."""

import numpy as np

from appraiser.engine.arrays import Sparse
from appraiser.engine.compiling import compiled

T = dict(cost=1.0, epochs=4, smooth=1.0, power=0.0, rp=1.0)


def train_linear(rows: Sparse, feature_count: int, seen: np.ndarray, is_positive: np.ndarray, seed: int) -> np.ndarray:
    """Weights that tell one class from the rest."""
    counts = np.full((2, feature_count), T["smooth"], np.float32)
    _count(rows, seen, is_positive, counts)
    shares = np.log(counts / counts.sum(axis=1, keepdims=True))
    ratios = np.abs(shares[1] - shares[0]) ** np.float32(T["rp"])
    weights, duals = np.zeros(feature_count, np.float32), np.zeros(rows.height, np.float32)
    random = np.random.default_rng(seed)
    for _ in range(T["epochs"]):
        _descend(rows, random.permutation(seen), is_positive, ratios**2, weights, duals, T["cost"])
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
    cost: float,
) -> None:
    """Dual coordinate descent on the squared hinge loss. Scaling a feature by r is the same as an emphasis of r**2."""
    starts, features, values = rows
    for row in order:
        sign, margin, length = 1 if is_positive[row] else -1, np.float32(0), np.float32(0)
        for entry in range(starts[row], starts[row + 1]):
            margin += values[entry] * weights[features[entry]]
            length += values[entry] ** 2 * emphasis[features[entry]]
        change = max((1 - sign * margin - duals[row] / (2 * cost)) / (length + 1 / (2 * cost)), -duals[row])
        if change:
            duals[row] += change
            for entry in range(starts[row], starts[row + 1]):
                weights[features[entry]] += np.float32(sign * change) * values[entry] * emphasis[features[entry]]


@compiled
def margins(rows: Sparse, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """As [row, class], from weights as [class, feature]."""
    found = np.zeros((len(chosen), len(weights)), np.float32)
    for position, row in enumerate(chosen):
        for label in range(len(weights)):
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                found[position, label] += rows.values[entry] * weights[label, rows.features[entry]]
    return found
