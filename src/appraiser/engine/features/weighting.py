"""How much each block and each quantity matters: gradient ascent on a Gaussian process's marginal likelihood.

The covariance of two rows is `covariance_of` the weighted sum of the blocks' dot products, and of the `closeness` of
their weighted quantities.
"""

from typing import NamedTuple

import numpy as np

from appraiser.engine.features.covariance import Hyperparameters, closeness, covariance_of
from appraiser.engine.native import lapack
from appraiser.engine.native.compiling import compiled, f32, i64
from appraiser.runtime.threads import map_threads

_STEPS, _RATE = 10, 0.52
#: How far a weight's logarithm is expected to lie from where it starts, or from the others of its kind.
_PRIOR_DEVIATION = 1.5
#: The hyperparameters before `similarity`.
_LEARNED = 5


class Sample(NamedTuple):
    #: Each block's dot products, as [block, row, row]; lower triangles only.
    grams: np.ndarray
    #: As [quantity, row].
    positions: np.ndarray
    #: As [row, output].
    targets: np.ndarray
    #: Four matrices like a block's, which every step overwrites. Fresh memory is slow to touch.
    scratch: np.ndarray

    @classmethod
    def of(cls, grams: np.ndarray, positions: np.ndarray, targets: np.ndarray) -> "Sample":
        return cls(grams, positions, targets, np.zeros((4, *grams.shape[1:]), np.float32))


class Weights(NamedTuple):
    blocks: np.ndarray
    quantities: np.ndarray
    hyperparameters: Hyperparameters


def fit_weights(samples: list[Sample], product_count: int, jobs: int | None) -> Weights:
    """Adam on the logarithms of the weights. Few steps keep them from fitting noise, so few products get fewer."""
    steps = min(_STEPS, round(2.6 * np.log(product_count) - 3))
    blocks, quantities = len(samples[0].grams), len(samples[0].positions)
    start = Hyperparameters(curvature=0.5, interaction=0.2, smoothness=0.2, noise=0.15, linearity=0.1)
    logs = np.log([0.6 / blocks] * blocks + [min(0.14, 2 / max(quantities, 1))] * quantities + list(start[:_LEARNED]))

    def current() -> Weights:
        block_weights, quantity_weights, hyperparameters = np.split(
            np.exp(logs).astype(np.float32), [blocks, -_LEARNED]
        )
        return Weights(block_weights, quantity_weights, Hyperparameters(*map(float, hyperparameters)))

    def prior_gradient() -> np.ndarray:
        *kinds, hyperparameters = np.split(first - logs, [blocks, -_LEARNED])
        centred = [kind - kind.mean() if len(kind) else kind for kind in kinds]
        return np.concatenate([*centred, hyperparameters]) / _PRIOR_DEVIATION**2

    first = logs.copy()
    momentum = second_moment = np.zeros_like(logs)
    for turn in range(1, steps + 1):
        gradient = np.sum(map_threads(lambda sample: likelihood_gradient(sample, current()), samples, jobs), axis=0)
        gradient += prior_gradient()
        momentum, second_moment = 0.6 * momentum + 0.4 * gradient, 0.9 * second_moment + 0.1 * gradient**2
        logs += _RATE * momentum / (1 - 0.6**turn) / (np.sqrt(second_moment / (1 - 0.9**turn)) + 1e-6)
    return current()


def likelihood_gradient(sample: Sample, weights: Weights) -> np.ndarray:
    """The log likelihood's gradient with respect to the logarithm of each weight, averaged over the outputs."""
    positions = sample.positions * np.sqrt(weights.quantities)[:, None]
    similarity, near, precision, by_covariance = sample.scratch
    _fill_covariance(sample.grams, positions, weights, similarity, near, precision)
    lapack.invert(precision)
    solved = precision @ sample.targets + precision.T @ sample.targets - precision.diagonal()[:, None] * sample.targets
    np.dot(solved, solved.T / solved.shape[1], out=by_covariance)
    by_covariance -= precision
    gradient = np.zeros(len(weights.blocks) + len(weights.quantities) + _LEARNED)
    _accumulate(sample.grams, positions, weights.hyperparameters, similarity, near, by_covariance, gradient)
    return gradient * np.concatenate([weights.blocks, np.ones(len(positions)), weights.hyperparameters[:_LEARNED]])


@compiled
def _fill_covariance(
    grams: np.ndarray,
    positions: np.ndarray,
    weights: Weights,
    similarity: np.ndarray,
    near: np.ndarray,
    covariance: np.ndarray,
) -> None:
    along = np.empty(len(covariance), np.float32)
    for row in range(len(covariance)):
        similarity[row, : row + 1] = 0
        for block in range(len(grams)):
            for other in range(row + 1):
                similarity[row, other] += weights.blocks[block] * grams[block, row, other]
        closeness(positions, row, positions, i64(0), near[row, : row + 1], along[: row + 1])
        for other in range(row + 1):
            covariance[row, other] = covariance_of(
                similarity[row, other], near[row, other], along[other], weights.hyperparameters
            )
        covariance[row, row] += weights.hyperparameters.noise


@compiled
def _accumulate(
    grams: np.ndarray,
    positions: np.ndarray,
    hyperparameters: Hyperparameters,
    similarity: np.ndarray,
    near: np.ndarray,
    by_covariance: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """The chain rule, from `by_covariance`, the gradient with respect to each covariance."""
    curvature, interaction, smoothness, _, linearity, _ = hyperparameters
    by_similarity, by_distance = np.empty(len(by_covariance), np.float32), np.empty(len(by_covariance), np.float32)
    for row in range(len(by_covariance)):
        by_covariance[row, row] /= 2  # the lower triangle counts every other pair twice
        by_curvature = by_interaction = by_smoothness = f32(0)
        for other in range(row + 1):
            product, close, outer = similarity[row, other], near[row, other], by_covariance[row, other]
            text = product + curvature * product * product
            by_similarity[other] = outer * (1 + 2 * curvature * product) * (1 + interaction * close)
            by_distance[other] = outer * (interaction * text + smoothness) * -0.5 * close * np.sqrt(close)
            by_curvature += outer * product * product * f32(1 + interaction * close)
            by_interaction += outer * f32(text) * close
            by_smoothness += outer * close
        for block in range(len(grams)):
            summed = f32(0)
            for other in range(row + 1):
                summed += by_similarity[other] * grams[block, row, other]
            gradient[block] += summed
        for quantity in range(len(positions)):
            summed = along = f32(0)
            for other in range(row + 1):
                summed += by_distance[other] * (positions[quantity, row] - positions[quantity, other]) ** 2
                along += by_covariance[row, other] * positions[quantity, row] * positions[quantity, other]
            gradient[len(grams) + quantity] += summed + linearity * along
            gradient[-1] += along
        gradient[-5] += by_curvature
        gradient[-4] += by_interaction
        gradient[-3] += by_smoothness
        gradient[-2] += by_covariance[row, row]
