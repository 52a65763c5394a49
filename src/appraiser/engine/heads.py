"""Heads turn the learners' opinions into an answer. They learn from held-out opinions only."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from appraiser.engine.arrays import Array
from appraiser.engine.aspects import measured_from
from appraiser.engine.learners import Opinions
from appraiser.engine.ranges import Ranges, learn_ranges
from appraiser.engine.trees import Trees, cross_fit

_MOST_BOOSTED_CLASSES = 8
_NUMBER_ROUNDS, _LABEL_ROUNDS = 170, 60
#: The weights of `_mixtures` before any row is seen, and how hard they are held there.
_PRIOR_BLEND, _STIFFNESS = np.array([0.7, 0.3, 0]), np.array([0.02, 0.02, 2e-4])


@dataclass(frozen=True)
class NumberHead:
    """Boosted trees correct a blend of the networks and the second opinion."""

    #: What each of `_mixtures` counts for. Where the columns say nothing, little, and every estimate is alike.
    weights: Annotated[np.ndarray, Array("float64", "3")]
    stand_ins: Annotated[np.ndarray, Array("float32", "quantities")]
    correction: Trees
    ranges: Ranges

    def estimates(self, opinions: Opinions) -> tuple[np.ndarray, np.ndarray]:
        """Standardised estimates, and how large their errors are expected to be."""
        blend = (_mixtures(opinions) * self.weights).sum(axis=1)
        clues = _number_clues(opinions, blend, self.stand_ins)
        return blend + self.correction.predict(clues)[:, 0], self.ranges.spreads(clues)


def learn_number_head(opinions: Opinions, targets: np.ndarray, groups: np.ndarray, jobs: int | None) -> NumberHead:
    stand_ins, mixtures = _stand_ins(opinions.ranks), _mixtures(opinions)
    # Least squares, held near a prior: one network's held-out values are noisier than the mean of all will be.
    stiffness = np.diag(_STIFFNESS * len(targets))
    weights = np.linalg.solve(mixtures.T @ mixtures + stiffness, mixtures.T @ targets + stiffness @ _PRIOR_BLEND)
    blend = (mixtures * weights).sum(axis=1)
    clues = _number_clues(opinions, blend, stand_ins)
    settings = _settings(len(targets)) | {"objective": "huber", "alpha": 0.5, "learning_rate": 0.09}
    correction, held_out = cross_fit(clues, targets, blend[:, None], groups, _NUMBER_ROUNDS, settings, jobs)
    ranges = learn_ranges(clues, targets - blend - held_out[:, 0], groups, jobs)
    return NumberHead(weights, stand_ins, correction, ranges)


def _mixtures(opinions: Opinions) -> np.ndarray:
    """The networks' value, the second opinion, and a shift towards the networks that grows with what is filled in."""
    network, second = opinions.network[:, 0], opinions.second[:, 0]
    return np.column_stack([network, second, (opinions.filled - 0.75) * (network - second)]).astype(np.float64)


def _number_clues(opinions: Opinions, blend: np.ndarray, stand_ins: np.ndarray) -> np.ndarray:
    gaps, surprises, weights = opinions.near_targets - blend[:, None], opinions.near_surprises, opinions.near_weights
    ordered = np.sort(gaps, axis=1)
    # A neighbour that the network values quite differently is a poor guide, however alike it reads.
    differences = opinions.near_targets - surprises - opinions.network
    trust = weights * np.exp(-2 * differences**2) + 1e-12
    trusted_gap = (trust * gaps).sum(axis=1) / trust.sum(axis=1)
    return _clues(
        opinions,
        stand_ins,
        blend,
        opinions.second[:, 0] - opinions.network[:, 0],
        (weights * gaps).sum(axis=1),
        trusted_gap,
        (trust * np.abs(gaps - trusted_gap[:, None])).sum(axis=1) / trust.sum(axis=1),
        differences[:, 0],
        gaps[:, 0],
        gaps[:, :3].sum(axis=1),
        ordered[:, 4] + ordered[:, 5],
        ordered[:, -2] - ordered[:, 1],
        (weights * surprises).sum(axis=1),
        surprises[:, 0],
        surprises.sum(axis=1),
        *measured_from(opinions.findings, blend),
    )


@dataclass(frozen=True)
class LabelHead:
    """A softmax over a weighted sum of the learners' scores, which boosted trees correct where that helps."""

    stand_ins: Annotated[np.ndarray, Array("float32", "quantities")]
    weights: Annotated[np.ndarray, Array("float64", "3")]
    biases: Annotated[np.ndarray, Array("float64", "outputs")]
    correction: Trees

    def probabilities(self, opinions: Opinions) -> np.ndarray:
        logits = (_scores(opinions) * self.weights).sum(axis=2) + self.biases
        if len(self.correction.roots):
            logits += self.correction.predict(_label_clues(opinions, logits, self.stand_ins), len(self.biases))
        return np.exp(_log_softmax(logits))


def learn_label_head(opinions: Opinions, targets: np.ndarray, groups: np.ndarray, jobs: int | None) -> LabelHead:
    labels, scores, stand_ins = targets.astype(int), _scores(opinions), _stand_ins(opinions.ranks)
    weights, biases = _calibrate(scores, labels)
    logits = (scores * weights).sum(axis=2) + biases
    if len(biases) <= _MOST_BOOSTED_CLASSES:
        settings = _settings(len(labels)) | {"objective": "multiclass", "num_class": len(biases), "learning_rate": 0.08}
        clues = _label_clues(opinions, logits, stand_ins)
        correction, held_out = cross_fit(clues, labels, logits, groups, _LABEL_ROUNDS, settings, jobs)
        if _log_loss(logits + held_out, labels) < _log_loss(logits, labels):
            return LabelHead(stand_ins, weights, biases, correction)
    return LabelHead(stand_ins, weights, biases, Trees.none())


def _scores(opinions: Opinions) -> np.ndarray:
    """As [row, class, learner]. Neighbours have no vote: they share a subject more often than an opinion of it."""
    scores = np.zeros((*opinions.network.shape, 3), np.float32)
    scores[..., 0], scores[..., 1] = _log_softmax(opinions.network), opinions.second
    scores[:, : opinions.linear.shape[1], 2] = opinions.linear
    return scores


def _calibrate(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression with one weight a learner and one bias a class, held near a plain guess on few rows."""
    from scipy.optimize import minimize

    _, classes, learners = scores.shape
    chosen = slice(None, None, 1 + scores.size // 20_000_000)
    scores, labels = scores[chosen].astype(np.float64), labels[chosen]
    prior = np.concatenate([np.full(learners, 0.3), np.zeros(classes)])
    # Many biases would fit the held-out rows' noise.
    stiffness = np.concatenate([np.ones(learners), np.full(classes, float(classes))])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = _log_softmax(scores @ parameters[:learners] + parameters[learners:])
        errors, drift = np.exp(log_probabilities), parameters - prior
        errors[np.arange(len(labels)), labels] -= 1
        slope = np.concatenate([errors.ravel() @ scores.reshape(-1, learners), errors.sum(axis=0)])
        surprise = -log_probabilities[np.arange(len(labels)), labels].sum()
        return surprise + (stiffness * drift**2).sum() / 2, slope + stiffness * drift

    bounds = [(0, None)] * learners + [(None, None)] * classes
    fitted = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 30}).x
    return fitted[:learners], fitted[learners:]


def _label_clues(opinions: Opinions, logits: np.ndarray, stand_ins: np.ndarray) -> np.ndarray:
    return _clues(opinions, stand_ins, *_log_softmax(logits).T)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _log_loss(logits: np.ndarray, labels: np.ndarray) -> float:
    return -_log_softmax(logits)[np.arange(len(labels)), labels].mean()


def _clues(opinions: Opinions, stand_ins: np.ndarray, *own: np.ndarray) -> np.ndarray:
    """What trees may split on: a head's own clues, how well the row is known, and its quantities."""
    nearest = opinions.near_similarities
    shared = (
        nearest[:, 0],
        nearest[:, 0] - nearest[:, 1],
        nearest.sum(axis=1),
        opinions.filled,
        np.fmax(opinions.known, 0),
    )
    ranks = np.where(np.isnan(opinions.ranks), stand_ins, opinions.ranks)
    return np.hstack([np.array([*own, *shared], np.float32).T, ranks]).copy(order="C")


def _stand_ins(ranks: np.ndarray) -> np.ndarray:
    """What a missing quantity counts as: a value of its own if training often lacked it, else the median."""
    return np.where(np.isnan(ranks).mean(axis=0) > 0.01, -1, 0.5).astype(np.float32)


def _settings(row_count: int) -> dict[str, object]:
    return {
        "extra_trees": True,  # random thresholds give a smoother correction
        "num_leaves": int(np.clip(np.sqrt(row_count) / 5, 4, 48)),
        "max_depth": 8,
        "min_data_in_leaf": 10,
        "feature_fraction": 0.4,
        "lambda_l2": 10,
    }
