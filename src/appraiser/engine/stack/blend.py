"""The weighted sum of the learners' predictions of a number, which the stacker's trees then correct."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.stack.folds import HeldOutRows
from appraiser.engine.stack.stacker import BaseOutputs
from appraiser.engine.stack.trends import Trends

#: The first prediction's weight before any row is seen. The others share the rest.
_PRIOR_WEIGHT = 0.7
_BLEND_FOLDS = 15
#: Few rows cannot tell the weights, so the prior also has a strength that grows with the noise and not the rows.
_PRIOR_ROWS, _LEAST_PENALTY = 3000, 15


class Term(NamedTuple):
    values: np.ndarray
    #: Its weight before any row is seen, and how hard it is held there.
    prior: float
    penalty: float


def blend_terms(base: BaseOutputs, is_variant: np.ndarray, trends: Trends | None) -> dict[str, Term]:
    """Each prediction, and what adjusts its weight: whether the row is a variant, and how much of it is filled in."""
    predictions = {name: values[:, 0] for name, values in base.predictions.items()}
    first, *others = predictions
    terms = {}
    for name, values in predictions.items():
        terms[name] = Term(values, _PRIOR_WEIGHT if name == first else (1 - _PRIOR_WEIGHT) / len(others), 0.02)
    for name in others:
        lead = predictions[first] - predictions[name]
        terms[f"{name} shift"] = Term((base.encoded.filled - 0.75) * lead, 0, 2e-4)
        if trends:
            terms[f"{name} without a trend"] = Term(trends.is_missing(base.encoded.ranks) * lead, 0, 2e-4)
    return terms | {f"{name} for variants": Term(is_variant * values, 0, 2e-3) for name, values in predictions.items()}


def fit_blend(terms: dict[str, Term], rows: HeldOutRows) -> tuple[dict[str, float], np.ndarray]:
    """The weights, and each row's blend under those that were fitted without its group.

    Least squares, held near a prior: one network's predictions are noisier than the mean of all will be.
    """
    values, prior, penalties = zip(*terms.values(), strict=True)
    matrix = np.column_stack(values).astype(np.float64)
    # Each term's noise is that of the rows that it acts on: variants have far less than new products.
    acts = (matrix != 0) * rows.weights[:, None]
    noise = (rows.targets - matrix @ prior) ** 2 @ acts / (acts.sum(axis=0) + 1e-9)
    penalty = np.diag(np.multiply(penalties, len(matrix) + _PRIOR_ROWS * noise) + _LEAST_PENALTY * noise)

    def solve(is_seen: np.ndarray) -> np.ndarray:
        weighted = matrix.T * (rows.weights * is_seen)
        return np.linalg.solve(weighted @ matrix + penalty, weighted @ rows.targets + penalty @ prior)

    folds = rows.groups % _BLEND_FOLDS
    by_fold = np.array([solve(folds != fold) for fold in range(_BLEND_FOLDS)])
    return dict(zip(terms, by_fold.mean(axis=0).tolist(), strict=True)), (matrix * by_fold[folds]).sum(axis=1)
