"""The stacker for labels: a softmax over the blend, which the trees correct only where that helps."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import NamedColumns
from appraiser.engine.stack.boosting import Boosting
from appraiser.engine.stack.folds import HeldOutRows
from appraiser.engine.stack.novelty import Novelty
from appraiser.engine.stack.stacker import BaseOutputs, Prediction, Stacker, input_matrix, select, tree_settings
from appraiser.engine.stack.trees import Trees

_MOST_BOOSTED_CLASSES = 8
_ROUNDS = 60
_TREES = {"objective": "multiclass", "learning_rate": 0.08}


@dataclass(frozen=True)
class ClassificationStacker(Stacker):
    biases: Annotated[np.ndarray, Key("biases", "float64", "outputs")]

    @classmethod
    def fit(cls, base: BaseOutputs, rows: HeldOutRows, novelty: Novelty, jobs: int | None) -> tuple[Self, Prediction]:
        """Also its out-of-fold prediction of these rows."""
        labels, missing_ranks = rows.targets.astype(int), base.missing_ranks()
        weights, biases = _fit_blend(base.predictions, labels, rows.weights)
        logits = _blend(base, weights) + biases
        inputs, correction = _inputs(base, logits, missing_ranks), Trees.none()
        if len(biases) <= _MOST_BOOSTED_CLASSES:
            settings = tree_settings(len(labels)) | _TREES | {"num_class": len(biases)}
            boosting = Boosting.of(input_matrix(inputs, list(inputs)), rows, jobs)
            trees, out_of_fold = boosting.cross_fit(labels, logits, _ROUNDS, settings)
            if _log_loss(logits + out_of_fold, rows) < _log_loss(logits, rows):
                correction, logits = trees, logits + out_of_fold
        return cls(weights, list(inputs), missing_ranks, correction, novelty, biases), _prediction(logits)

    def predict(self, base: BaseOutputs) -> Prediction:
        logits = _blend(base, self.blend_weights) + self.biases
        if len(self.correction.roots):
            inputs = input_matrix(_inputs(base, logits, self.missing_ranks), self.input_names)
            logits += self.correction.predict(inputs, len(self.biases))
        return _prediction(logits)


def _prediction(logits: np.ndarray) -> Prediction:
    return Prediction(np.exp(_log_softmax(logits)), np.zeros(len(logits)), np.zeros(len(logits), bool))


def _blend(base: BaseOutputs, weights: dict[str, float]) -> np.ndarray:
    return (np.stack(select(base.predictions, weights), axis=2) * np.array([*weights.values()])).sum(axis=2)


def _fit_blend(
    predictions: NamedColumns, labels: np.ndarray, weights: np.ndarray
) -> tuple[dict[str, float], np.ndarray]:
    """Logistic regression with one weight a learner and one bias a class, held near a plain guess on few rows."""
    from scipy.optimize import minimize

    scores = np.stack(list(predictions.values()), axis=2)
    _, classes, learners = scores.shape
    chosen = slice(None, None, 1 + scores.size // 20_000_000)
    scores, labels, weights = scores[chosen].astype(np.float64), labels[chosen], weights[chosen]
    prior = np.concatenate([np.full(learners, 0.3), np.zeros(classes)])
    # Many biases would fit the noise of these rows.
    penalty = np.concatenate([np.ones(learners), np.full(classes, float(classes))])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = _log_softmax(scores @ parameters[:learners] + parameters[learners:])
        errors, drift = np.exp(log_probabilities), parameters - prior
        errors[np.arange(len(labels)), labels] -= 1
        errors *= weights[:, None]
        gradient = np.concatenate([errors.ravel() @ scores.reshape(-1, learners), errors.sum(axis=0)])
        log_loss = -log_probabilities[np.arange(len(labels)), labels] @ weights
        return log_loss + (penalty * drift**2).sum() / 2, gradient + penalty * drift

    bounds = [(0, None)] * learners + [(None, None)] * classes
    fitted = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 30}).x
    return dict(zip(predictions, fitted[:learners].tolist(), strict=True)), fitted[learners:]


def _inputs(base: BaseOutputs, logits: np.ndarray, missing_ranks: np.ndarray) -> NamedColumns:
    classes = {f"class {number}": column for number, column in enumerate(_log_softmax(logits).T)}
    return classes | base.inputs(logits, missing_ranks)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _log_loss(logits: np.ndarray, rows: HeldOutRows) -> float:
    return -_log_softmax(logits)[np.arange(len(logits)), rows.targets.astype(int)] @ rows.weights
