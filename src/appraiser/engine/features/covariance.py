"""The covariance of two rows, from the dot product of their terms and the distance of their quantities."""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled, f32, i64, step

#: The prior variance of a region's mean, on a scale where the targets' is 1.
MEAN_VARIANCE = f32(0.3)
#: Less would not keep a float32 factorisation positive definite when rows repeat.
_LEAST_NOISE = 0.01


class Hyperparameters(NamedTuple):
    curvature: Annotated[float, Key("curvature")]
    interaction: Annotated[float, Key("interaction")]
    smoothness: Annotated[float, Key("smoothness")]
    noise: Annotated[float, Key("noise")]
    linearity: Annotated[float, Key("linearity")] = 0.0
    #: What a dot product of 1 is worth.
    similarity: Annotated[float, Key("similarity")] = 1.0


@step
def closeness(
    positions: np.ndarray, row: int, others: np.ndarray, first: int, found: np.ndarray, along: np.ndarray
) -> None:
    """Fill `found` with `(1 + distance**2 / 4) ** -2` from a row to each of the others from `first` on.

    `along` gets their dot products, through which a number's effect carries on where no other row is near.
    """
    found[:] = 0
    along[:] = 0
    for quantity in range(len(positions)):
        own, theirs = positions[quantity, row], others[quantity, first:]
        for other in range(len(found)):
            found[other] += (own - theirs[other]) ** 2
            along[other] += own * theirs[other]
    for other in range(len(found)):
        found[other] = f32(1) / (f32(1) + found[other] / f32(4)) ** 2


@step
def covariance_of(similarity: float, near: float, along: float, hyperparameters: Hyperparameters) -> float:
    similarity *= f32(hyperparameters.similarity)
    text = similarity + f32(hyperparameters.curvature) * similarity**2
    return (
        text * (f32(1) + f32(hyperparameters.interaction) * near)
        + f32(hyperparameters.smoothness) * near
        + f32(hyperparameters.linearity) * along
        + MEAN_VARIANCE
    )


@compiled
def gram_to_covariance(
    gram: np.ndarray, positions: np.ndarray, hyperparameters: Hyperparameters, weights: np.ndarray
) -> None:
    """Turn the lower triangle of some rows' dot products into their covariances. A heavier row has less noise."""
    near, along = np.empty(len(gram), np.float32), np.empty(len(gram), np.float32)
    for row in range(len(gram)):
        closeness(positions, row, positions, i64(0), near[: row + 1], along[: row + 1])
        for other in range(row + 1):
            gram[row, other] = covariance_of(gram[row, other], near[other], along[other], hyperparameters)
        gram[row, row] += max(hyperparameters.noise / weights[row], _LEAST_NOISE)
