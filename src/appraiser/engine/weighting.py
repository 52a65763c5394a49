"""How much each block and each quantity matters: gradient ascent on a Gaussian process's marginal likelihood.

The covariance of two rows is `ridge.covary` of the weighted sum of the blocks' dot products, and of the `closeness` of
their weighted quantities.
"""

from typing import NamedTuple

import numpy as np

from appraiser.engine import lapack
from appraiser.engine.compiling import compiled, f32, i64
from appraiser.engine.ridge import Strengths, closeness, covary
from appraiser.runtime.threads import map_threads

_STEPS, _RATE = 12, 0.45


class Sample(NamedTuple):
    #: Each block's dot products, as [block, row, row]; lower triangles only.
    grams: np.ndarray
    #: As [quantity, row].
    positions: np.ndarray
    #: As [row, output].
    targets: np.ndarray


class Weights(NamedTuple):
    blocks: np.ndarray
    quantities: np.ndarray
    strengths: Strengths


def learn_weights(samples: list[Sample], jobs: int | None) -> Weights:
    """Adam on the logarithms of the weights. So few steps also keep them from fitting the samples' noise."""
    blocks, quantities = len(samples[0].grams), len(samples[0].positions)
    start = Strengths(curvature=0.5, interaction=0.2, smoothness=0.2, noise=0.15)
    logs = np.log([0.6 / blocks] * blocks + [min(0.14, 2 / max(quantities, 1))] * quantities + list(start[:4]))

    def current() -> Weights:
        block_weights, quantity_weights, strengths = np.split(np.exp(logs).astype(np.float32), [blocks, -4])
        return Weights(block_weights, quantity_weights, Strengths(*map(float, strengths)))

    momentum = energy = np.zeros_like(logs)
    for turn in range(1, _STEPS + 1):
        slope = np.sum(map_threads(lambda sample: likelihood_slope(sample, current()), samples, jobs), axis=0)
        momentum, energy = 0.6 * momentum + 0.4 * slope, 0.9 * energy + 0.1 * slope**2
        logs += _RATE * momentum / (1 - 0.6**turn) / (np.sqrt(energy / (1 - 0.9**turn)) + 1e-6)
    return current()


def likelihood_slope(sample: Sample, weights: Weights) -> np.ndarray:
    """The log likelihood's gradient with respect to the logarithm of each weight, averaged over the outputs."""
    positions = sample.positions * np.sqrt(weights.quantities)[:, None]
    similarity, near, precision = np.zeros((3, *sample.grams.shape[1:]), np.float32)
    _covary(sample.grams, positions, weights, similarity, near, precision)
    lapack.invert(precision)
    solved = precision @ sample.targets + precision.T @ sample.targets - precision.diagonal()[:, None] * sample.targets
    pull = solved @ solved.T / solved.shape[1] - precision
    slope = np.zeros(len(weights.blocks) + len(weights.quantities) + 4)
    _accumulate(sample.grams, positions, weights.strengths, similarity, near, pull, slope)
    return slope * np.concatenate([weights.blocks, np.ones(len(positions)), weights.strengths[:4]])


@compiled
def _covary(
    grams: np.ndarray,
    positions: np.ndarray,
    weights: Weights,
    similarity: np.ndarray,
    near: np.ndarray,
    covariance: np.ndarray,
) -> None:
    for row in range(len(covariance)):
        for block in range(len(grams)):
            for other in range(row + 1):
                similarity[row, other] += weights.blocks[block] * grams[block, row, other]
        closeness(positions, row, positions, i64(0), near[row, : row + 1])
        for other in range(row + 1):
            covariance[row, other] = covary(similarity[row, other], near[row, other], weights.strengths)
        covariance[row, row] += weights.strengths.noise


@compiled
def _accumulate(
    grams: np.ndarray,
    positions: np.ndarray,
    strengths: Strengths,
    similarity: np.ndarray,
    near: np.ndarray,
    pull: np.ndarray,
    slope: np.ndarray,
) -> None:
    """The chain rule, from `pull`, the gradient with respect to each covariance."""
    curvature, interaction, smoothness, _, _ = strengths
    by_similarity, by_distance = np.empty(len(pull), np.float32), np.empty(len(pull), np.float32)
    for row in range(len(pull)):
        pull[row, row] /= 2  # the lower triangle counts every other pair twice
        by_curvature = by_interaction = by_smoothness = f32(0)
        for other in range(row + 1):
            s, c, force = similarity[row, other], near[row, other], pull[row, other]
            text = s + curvature * s * s
            by_similarity[other] = force * (1 + 2 * curvature * s) * (1 + interaction * c)
            by_distance[other] = force * (interaction * text + smoothness) * -0.5 * c * np.sqrt(c)
            by_curvature += force * s * s * f32(1 + interaction * c)
            by_interaction += force * f32(text) * c
            by_smoothness += force * c
        for block in range(len(grams)):
            summed = f32(0)
            for other in range(row + 1):
                summed += by_similarity[other] * grams[block, row, other]
            slope[block] += summed
        for quantity in range(len(positions)):
            summed = f32(0)
            for other in range(row + 1):
                summed += by_distance[other] * (positions[quantity, row] - positions[quantity, other]) ** 2
            slope[len(grams) + quantity] += summed
        slope[-4] += by_curvature
        slope[-3] += by_interaction
        slope[-2] += by_smoothness
        slope[-1] += pull[row, row]
