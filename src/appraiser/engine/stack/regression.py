"""The stacker for prices and other numbers."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import NamedColumns
from appraiser.engine.stack.intervals import Intervals, fit_intervals
from appraiser.engine.stack.novelty import Novelty
from appraiser.engine.stack.stacker import BaseOutputs, Prediction, Stacker, input_matrix, select, tree_settings
from appraiser.engine.stack.trees import cross_fit

_ROUNDS = 170
_TREES = {"objective": "huber", "alpha": 0.5, "learning_rate": 0.09}
#: The first prediction's weight before any row is seen. The others share the rest.
_PRIOR_WEIGHT = 0.7
#: How hard the weights of predictions, and of shifts, are held at their priors.
_PENALTY, _SHIFT_PENALTY = 0.02, 2e-4


@dataclass(frozen=True)
class RegressionStacker(Stacker):
    intervals: Annotated[Intervals, Key("intervals")]

    @classmethod
    def fit(cls, base: BaseOutputs, targets: np.ndarray, groups: np.ndarray, jobs: int | None) -> Self:
        weights, missing_ranks = _fit_blend(base, targets), base.missing_ranks()
        blend = _blend(base, weights)
        inputs = _inputs(base, blend, missing_ranks)
        matrix, settings = input_matrix(inputs, list(inputs)), tree_settings(len(targets)) | _TREES
        correction, out_of_fold = cross_fit(matrix, targets, blend[:, None], groups, _ROUNDS, settings, jobs)
        intervals = fit_intervals(matrix, targets - blend - out_of_fold[:, 0], groups, jobs)
        return cls(weights, list(inputs), missing_ranks, correction, Novelty.fit(inputs, base.encoded), intervals)

    def predict(self, base: BaseOutputs, level: float) -> Prediction:
        blend = _blend(base, self.blend_weights)
        inputs = _inputs(base, blend, self.missing_ranks)
        matrix = input_matrix(inputs, self.input_names)
        half_widths = self.intervals.spreads(matrix) * self.intervals.multiple(level)
        estimates = blend[:, None] + self.correction.predict(matrix)
        return Prediction(estimates, half_widths, self.novelty.causes(inputs, base.encoded))


def _blend_terms(base: BaseOutputs) -> NamedColumns:
    """Each prediction, and for all but the first a shift towards the first that grows with what is filled in."""
    terms = {name: values[:, 0] for name, values in base.predictions.items()}
    first, *others = terms
    return terms | {f"{name} shift": (base.encoded.filled - 0.75) * (terms[first] - terms[name]) for name in others}


def _blend(base: BaseOutputs, weights: dict[str, float]) -> np.ndarray:
    return (np.column_stack(select(_blend_terms(base), weights)) * np.array([*weights.values()])).sum(axis=1)


def _fit_blend(base: BaseOutputs, targets: np.ndarray) -> dict[str, float]:
    """Least squares, held near a prior: one network's predictions are noisier than the mean of all will be."""
    terms, others = _blend_terms(base), len(base.predictions) - 1
    matrix = np.column_stack(list(terms.values())).astype(np.float64)
    prior = np.repeat([_PRIOR_WEIGHT, (1 - _PRIOR_WEIGHT) / max(others, 1), 0], [1, others, others])
    penalty = np.diag(np.repeat([_PENALTY, _SHIFT_PENALTY], [1 + others, others]) * len(targets))
    weights = np.linalg.solve(matrix.T @ matrix + penalty, matrix.T @ targets + penalty @ prior)
    return dict(zip(terms, weights.tolist(), strict=True))


def _inputs(base: BaseOutputs, blend: np.ndarray, missing_ranks: np.ndarray) -> NamedColumns:
    (first, reference), *others = base.predictions.items()
    differences = {f"{name} - {first}": values[:, 0] - reference[:, 0] for name, values in others}
    return {"blend": blend, **differences, **base.inputs(blend[:, None], missing_ranks)}
