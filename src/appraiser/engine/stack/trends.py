"""Number columns with a clear direction, such as mileage, which an estimate must follow at every step.

No learner can promise that, so they do not see such a column. They learn the target less a monotone trend, and the
stacker adds the trend back, with trees that may only steepen it.
"""

from dataclasses import replace
from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.covariance import Hyperparameters, gram_to_covariance
from appraiser.engine.features.index import Terms
from appraiser.engine.features.similarities import fill_gram
from appraiser.engine.features.tfidf import STEPS
from appraiser.engine.features.vectorizer import Encoded, Vectorizer
from appraiser.engine.keys import Key
from appraiser.engine.native import lapack
from appraiser.runtime.threads import map_threads

#: A trend is linear in the rank between these, which lie closer where a step in rank is a long one in value.
_KNOTS = np.array([0, 0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98, 1])
_WIDTHS, _MEAN_CLIMBS = np.diff(_KNOTS), 1 - (_KNOTS[:-1] + _KNOTS[1:]) / 2
MOST_STEPS = len(_KNOTS)
#: Fewer products cannot tell a trend's shape from noise.
FEWEST_FOR_A_TREND = 100
_SAMPLE_ROWS = 1000
_MOST_CANDIDATES = 4
_FEWEST_VALUES = 5
#: In standard deviations of the target.
_USUAL_STEP = 0.15
#: A direction is clear if its trend is this many standard errors from none...
_CLEAR = 5
#: ...and gains this much log likelihood a row, beside which the loss of the column's bends and interactions is small.
_LEAST_GAIN, _LOSS_PER_GAIN = 0.04, 0.3
#: A curve that may turn back must explain no more than noise and this share besides.
_MOST_TURNING = 0.03
#: A proxy has less than this share of its variance to itself, and that part shows less than this share of its trend.
_OWN_VARIANCE, _OWN_EFFECT = 0.2, 0.85


class Trends(NamedTuple):
    #: The quantities that have one, and for each 1 if it rises, else -1.
    quantities: Annotated[np.ndarray, Key("quantities", "int64", "trends", indexes="quantities")]
    directions: Annotated[np.ndarray, Key("directions", "float64", "trends")]
    #: How far each moves in its direction from knot to knot and, if there is a column more, for a score of 1.
    #: That part goes on beyond the knots.
    steps: Annotated[np.ndarray, Key("steps", "float64", "trends trend_steps")]
    #: The trees can only steepen a trend, so they start from this share of it.
    start_share: Annotated[float, Key("start_share")] = 0.9

    def values(self, encoded: Encoded) -> np.ndarray:
        """As [row, trend]. A missing number adds nothing."""
        return (self._basis(encoded).reshape(-1, *self.steps.shape) * self.steps).sum(axis=2)

    def is_missing(self, ranks: np.ndarray) -> np.ndarray:
        return np.isnan(ranks[:, self.quantities]).any(axis=1)

    def refitted(self, encoded: Encoded, steepness: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self:
        basis, roots = self._basis(encoded) * np.repeat(steepness, MOST_STEPS, axis=1), np.sqrt(weights)
        noise = np.sqrt(np.average((targets - basis @ self.steps.ravel()) ** 2, weights=weights)) + 1e-9
        return self._fitted(basis * roots[:, None] / noise, targets * roots / noise)

    def _basis(self, encoded: Encoded) -> np.ndarray:
        """For each trend: how much of each step lies below the row, less its mean over all ranks, then its score."""
        climbed = ((encoded.ranks[:, self.quantities, None] - _KNOTS[:-1]) / _WIDTHS).clip(0, 1)
        centred = np.where(np.isnan(climbed), 0, climbed - _MEAN_CLIMBS)
        basis = np.concatenate([centred, encoded.scores[:, self.quantities, None]], axis=2)[:, :, : self.steps.shape[1]]
        return (basis * self.directions[:, None]).reshape(len(basis), self.steps.size)

    def _fitted(self, basis: np.ndarray, targets: np.ndarray) -> Self:
        """Least squares with nothing below zero, of rows whose noise is about 1. A step is expected to be small."""
        from scipy.optimize import nnls

        prior = np.diag(np.tile([1 / _USUAL_STEP] * (MOST_STEPS - 1) + [1], len(self.steps)))
        steps = nnls(np.vstack([basis, prior]), np.append(targets, np.zeros(len(prior))))[0]
        return self._replace(steps=steps.reshape(self.steps.shape))


class _Fit(NamedTuple):
    trends: Trends
    standard_errors: float
    #: The log likelihood of a row.
    likelihood: float
    turns_back: bool


def find_trends(
    vectorizer: Vectorizer, hyperparameters: Hyperparameters, cells: Cells, targets: np.ndarray, jobs: int | None
) -> Trends | None:
    """From the first of some shuffled rows. A Gaussian process allows for what the other columns explain."""
    sample, targets = cells.take(slice(_SAMPLE_ROWS)), targets[:_SAMPLE_ROWS]
    numbers = [quantity for quantity in vectorizer.position_quantities if quantity < sample.numbers.shape[1]]
    candidates = [each for each in numbers[:_MOST_CANDIDATES] if _is_correlated(sample.numbers[:, each], targets)]
    if not candidates:
        return None
    encoded = vectorizer.encode(sample)

    def hiding(hidden: list[int]) -> np.ndarray:
        return whitening(replace(vectorizer, hidden_quantities=np.array(hidden, int)), hyperparameters, encoded)

    def fit(factor: np.ndarray, directions: dict[int, float]) -> _Fit:
        steps = np.zeros((len(directions), MOST_STEPS))
        trends = Trends(np.array([*directions]), np.array([*directions.values()]), steps)
        basis, white = factor @ trends._basis(encoded).astype(np.float32), factor @ targets
        trends = trends._fitted(basis, white)
        explained = basis @ trends.steps.ravel()
        # The hyperparameters' overall scale is only rough, so it is taken from the residuals.
        deviation = np.sqrt(np.mean((white - explained) ** 2)) + 1e-9
        likelihood = np.log(factor.diagonal()).mean() - np.log(deviation)
        standard_errors = float(np.linalg.norm(explained) / deviation)
        return _Fit(trends, standard_errors, likelihood, _turns_back(basis, white / deviation))

    with_all, *without = map_threads(hiding, [[], *([each] for each in candidates)], jobs)
    clear = {}
    for quantity, own in zip(candidates, without, strict=True):
        direction = max((1.0, -1.0), key=lambda direction: fit(own, {quantity: direction}).standard_errors)
        trend, standard_errors, likelihood, turns_back = fit(own, {quantity: direction})
        loss, gain = fit(with_all, {quantity: direction}).likelihood - likelihood, standard_errors**2 / (2 * len(own))
        is_clear = standard_errors > _CLEAR and gain > _LEAST_GAIN and loss < _LOSS_PER_GAIN * gain and not turns_back
        if is_clear and not _is_proxy(own, trend.values(encoded)[:, 0], targets):
            clear[quantity], only = direction, own
    return fit(only if len(clear) == 1 else hiding([*clear]), clear).trends if clear else None


def _is_proxy(factor: np.ndarray, trend: np.ndarray, targets: np.ndarray) -> bool:
    """Whether a number mostly stands for other columns, as a weight does for a size. Its trend would then add noise."""
    own, errors = left_out_errors(factor, trend), left_out_errors(factor, targets)
    return bool(np.mean(own**2) < _OWN_VARIANCE * trend.var() and own @ errors < _OWN_EFFECT * (own @ own))


def left_out_errors(factor: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each row's error when a Gaussian process with this `whitening` predicts it from the others."""
    return factor.T @ (factor @ targets) / np.einsum("ij,ij->j", factor, factor)


def _turns_back(basis: np.ndarray, targets: np.ndarray) -> bool:
    """Both curves are fitted without the prior, whose shrinking would pass for a turn."""
    from scipy.optimize import nnls

    fits = nnls(basis, targets)[0], np.linalg.lstsq(basis, targets)[0]
    monotone, free = (np.sum((basis @ steps) ** 2) for steps in fits)
    return free - monotone > len(_KNOTS) + _MOST_TURNING * monotone


def whitening(vectorizer: Vectorizer, hyperparameters: Hyperparameters, encoded: Encoded) -> np.ndarray:
    """The matrix that makes these rows' errors independent, if the vectorizer's hidden quantities are not seen."""
    rows, height = encoded.rows, encoded.rows.height
    is_shown = ~np.isin(rows.features // STEPS, np.asarray(vectorizer.hidden_quantities))
    matrix = np.zeros((height, height), np.float32)
    fill_gram(Terms.of(rows._replace(values=rows.values * is_shown)), vectorizer.feature_count, matrix)
    gram_to_covariance(matrix, vectorizer.positions(encoded), hyperparameters, np.ones(height))
    lapack.invert_factor(matrix)
    return matrix


def _is_correlated(numbers: np.ndarray, targets: np.ndarray) -> bool:
    """A quick first test, which spares most tables the real one."""
    known, targets = numbers[~np.isnan(numbers)], targets[~np.isnan(numbers)]
    distinct, ranks = np.unique(known, return_inverse=True)
    if len(distinct) < _FEWEST_VALUES or not np.ptp(targets):
        return False
    return abs(np.corrcoef(ranks, targets)[0, 1]) * np.sqrt(len(known)) > 2
