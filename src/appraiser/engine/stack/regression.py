"""The stacker for prices and other numbers."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import NamedColumns
from appraiser.engine.stack.folds import HeldOutRows, once_each
from appraiser.engine.stack.intervals import Intervals
from appraiser.engine.stack.novelty import Novelty
from appraiser.engine.stack.stacker import BaseOutputs, Prediction, Stacker, input_matrix, select, tree_settings
from appraiser.engine.stack.trees import cross_fit

_ROUNDS = 170
_TREES = {"objective": "huber", "alpha": 0.5, "learning_rate": 0.09}
#: The first prediction's weight before any row is seen. The others share the rest.
_PRIOR_WEIGHT = 0.7
#: How hard each kind of term's weight is held at its prior.
_PENALTY, _SHIFT_PENALTY, _VARIANT_PENALTY = 0.02, 2e-4, 2e-3
_BLEND_FOLDS = 15
#: A new product that is taken for a variant gets far too narrow a range. The opposite mistake is only cautious.
_FALSE_VARIANT_COST = 2


@dataclass(frozen=True)
class RegressionStacker(Stacker):
    intervals: Annotated[Intervals, Key("intervals")]
    #: A row at least this near to a training row is a variant of its product. None if no product had variants.
    variant_similarity: Annotated[float | None, Key("variant_similarity")]

    @classmethod
    def fit(cls, base: BaseOutputs, rows: HeldOutRows, jobs: int | None) -> Self:
        similarity, missing_ranks = _variant_similarity(base.nearest, rows), base.missing_ranks()
        is_variant = _is_variant(base.nearest, similarity)
        weights, blend = _fit_blend(_blend_terms(base, is_variant), rows)
        inputs = _inputs(base, blend, missing_ranks)
        matrix, settings = input_matrix(inputs, list(inputs)), tree_settings(len(blend)) | _TREES
        correction, out_of_fold = cross_fit(matrix, rows.targets, blend[:, None], rows, _ROUNDS, settings, jobs)
        intervals = Intervals.fit(matrix, rows.targets - blend - out_of_fold[:, 0], is_variant, rows, jobs)
        novelty = Novelty.fit(inputs, base.encoded, rows.products)
        return cls(weights, list(inputs), missing_ranks, correction, novelty, intervals, similarity)

    def predict(self, base: BaseOutputs) -> Prediction:
        # A training row's own words count in its length, and a new row's unknown ones do not.
        nearest = base.nearest * np.sqrt(np.nan_to_num(base.encoded.known, nan=1))
        is_variant, weights = _is_variant(nearest, self.variant_similarity), self.blend_weights
        terms = np.column_stack(select(_blend_terms(base, is_variant), weights))
        blend = (terms * np.array([*weights.values()])).sum(axis=1)
        inputs = _inputs(base, blend, self.missing_ranks)
        matrix = input_matrix(inputs, self.input_names)
        estimates, errors = blend[:, None] + self.correction.predict(matrix), self.intervals.expected_errors(matrix)
        return Prediction(estimates, errors, is_variant, self.novelty.causes(inputs, base.encoded))


def _variant_similarity(nearest: np.ndarray, rows: HeldOutRows) -> float | None:
    """The similarity that best tells the rows whose siblings were in the fit from the others."""
    order = np.argsort(nearest)
    weights = once_each(2 * rows.products + rows.has_siblings) * np.where(rows.has_siblings, 1, -_FALSE_VARIANT_COST)
    below = np.argmin(
        np.append(0, weights[order].cumsum())
    )  # a sibling below the bar is a mistake, and another row is none
    return None if below == len(order) else float(nearest[order[max(below - 1, 0) : below + 1]].mean())


def _is_variant(nearest: np.ndarray, similarity: float | None) -> np.ndarray:
    return nearest >= (np.inf if similarity is None else similarity)


def _blend_terms(base: BaseOutputs, is_variant: np.ndarray) -> NamedColumns:
    """Each prediction, and what adjusts its weight: whether the row is a variant, and how much of it is filled in."""
    terms = {name: values[:, 0] for name, values in base.predictions.items()}
    first, *others = terms
    shifts = {f"{name} shift": (base.encoded.filled - 0.75) * (terms[first] - terms[name]) for name in others}
    return terms | shifts | {f"{name} for variants": values * is_variant for name, values in terms.items()}


def _fit_blend(terms: NamedColumns, rows: HeldOutRows) -> tuple[dict[str, float], np.ndarray]:
    """The weights, and each row's blend under those that were fitted without its product.

    Least squares, held near a prior: one network's predictions are noisier than the mean of all will be.
    """
    matrix, predictions = np.column_stack(list(terms.values())).astype(np.float64), (len(terms) + 1) // 3
    others = predictions - 1
    prior = np.repeat([_PRIOR_WEIGHT, (1 - _PRIOR_WEIGHT) / max(others, 1), 0], [1, others, others + predictions])
    penalty = np.diag(
        np.repeat([_PENALTY, _SHIFT_PENALTY, _VARIANT_PENALTY], [predictions, others, predictions]) * len(matrix)
    )

    def solve(is_seen: np.ndarray) -> np.ndarray:
        weighted = matrix.T * (rows.weights * is_seen)
        return np.linalg.solve(weighted @ matrix + penalty, weighted @ rows.targets + penalty @ prior)

    folds = rows.products % _BLEND_FOLDS
    by_fold = np.array([solve(folds != fold) for fold in range(_BLEND_FOLDS)])
    return dict(zip(terms, by_fold.mean(axis=0).tolist(), strict=True)), (matrix * by_fold[folds]).sum(axis=1)


def _inputs(base: BaseOutputs, blend: np.ndarray, missing_ranks: np.ndarray) -> NamedColumns:
    (first, reference), *others = base.predictions.items()
    differences = {f"{name} - {first}": values[:, 0] - reference[:, 0] for name, values in others}
    return {"blend": blend, **differences, **base.inputs(blend[:, None], missing_ranks)}
