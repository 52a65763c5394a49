"""Choosing the scale on which plain numbers are learned."""

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.covariance import Hyperparameters
from appraiser.engine.features.vectorizer import Vectorizer
from appraiser.engine.stack.target import TargetScaler
from appraiser.engine.stack.trends import left_out_errors, whitening

_SAMPLE_ROWS = 1500
#: Another scale takes the place of the square root if it lowers the error by this many standard errors.
_CLEAR = 0.5
#: Squared errors would let a handful of rows choose.
_LOSS_POWER = 1.5


def better_scale(
    scaler: TargetScaler, vectorizer: Vectorizer, hyperparameters: Hyperparameters, cells: Cells, values: np.ndarray
) -> TargetScaler:
    """The values themselves, their square roots or their logarithms, by a Gaussian process's leave-one-out error."""
    factor = whitening(vectorizer, hyperparameters, vectorizer.encode(cells.take(slice(_SAMPLE_ROWS))))
    truths = values[: len(factor)]

    def losses(candidate: TargetScaler) -> np.ndarray:
        targets = candidate.standardised(truths)
        left_out = targets - left_out_errors(factor, targets)
        return np.abs(candidate.in_units(candidate.clip(left_out)) - truths) ** _LOSS_POWER

    root_losses = losses(scaler)

    def surplus(candidate: TargetScaler) -> float:
        gains = root_losses - losses(candidate)
        return float(gains.sum() - _CLEAR * np.sqrt(gains @ gains))

    return max(
        [scaler, *(TargetScaler.of_numbers(values, scaler.task, exponent) for exponent in (0.0, 1.0))], key=surplus
    )
