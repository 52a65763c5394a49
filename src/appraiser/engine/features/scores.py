"""Quantities on a straight scale. Ranks crowd the largest values together, and these go on where ranks stop."""

from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled

#: Scores bend toward this many standard deviations, so that a mistyped number is no more than a very large one.
_FURTHEST = 3.5


class Scores(NamedTuple):
    """Standard scores of `asinh(value / unit)`, which is a logarithm that also takes zero and less."""

    units: Annotated[np.ndarray, Key("units", "float64", "quantities")]
    centres: Annotated[np.ndarray, Key("centres", "float64", "quantities")]
    deviations: Annotated[np.ndarray, Key("deviations", "float64", "quantities")]

    @classmethod
    def fit(cls, quantiles: np.ndarray) -> Self:
        """From each quantity's values at evenly spaced ranks."""
        sizes = [np.abs(own[own != 0]) for own in quantiles]
        units = np.array([np.quantile(own, 0.1) if len(own) else 1.0 for own in sizes])
        usual = np.arcsinh(quantiles[:, 2:-2] / units[:, None])
        return cls(units, usual.mean(axis=1), np.where(np.ptp(usual, axis=1), usual.std(axis=1), 1))

    def of(self, values: np.ndarray) -> np.ndarray:
        """As [row, quantity], and 0 where missing."""
        return _scores(self, values)


@compiled
def _scores(scale: Scores, values: np.ndarray) -> np.ndarray:
    scores = np.zeros(values.shape, np.float32)
    for row in range(len(values)):
        for quantity, value in enumerate(values[row]):
            if not np.isnan(value):
                score = (np.arcsinh(value / scale.units[quantity]) - scale.centres[quantity]) / scale.deviations[
                    quantity
                ]
                scores[row, quantity] = _FURTHEST * np.tanh(score / _FURTHEST)
    return scores
