"""The covariance of two rows, from the dot product of their terms and the distance of their quantities."""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import f32, step

#: The prior variance of a region's mean, on a scale where the targets' is 1.
MEAN_VARIANCE = f32(0.3)


class Hyperparameters(NamedTuple):
    curvature: Annotated[float, Key("curvature")]
    interaction: Annotated[float, Key("interaction")]
    smoothness: Annotated[float, Key("smoothness")]
    noise: Annotated[float, Key("noise")]
    #: What a dot product of 1 is worth.
    similarity: Annotated[float, Key("similarity")] = 1.0


@step
def closeness(positions: np.ndarray, row: int, others: np.ndarray, first: int, found: np.ndarray) -> None:
    """Fill `found` with `(1 + distance**2 / 4) ** -2` from a row to each of the others from `first` on."""
    found[:] = 0
    for quantity in range(len(positions)):
        own, theirs = positions[quantity, row], others[quantity, first:]
        for other in range(len(found)):
            found[other] += (own - theirs[other]) ** 2
    for other in range(len(found)):
        found[other] = f32(1) / (f32(1) + found[other] / f32(4)) ** 2


@step
def covariance_of(similarity: float, near: float, hyperparameters: Hyperparameters) -> float:
    similarity *= f32(hyperparameters.similarity)
    text = similarity + f32(hyperparameters.curvature) * similarity**2
    return (
        text * (f32(1) + f32(hyperparameters.interaction) * near)
        + f32(hyperparameters.smoothness) * near
        + MEAN_VARIANCE
    )
