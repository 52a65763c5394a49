"""The rows that an estimator learns from, and the choice of their scale."""

from typing import NamedTuple

import numpy as np
import polars as pl

from appraiser.curate.tasks import NUMBER, PRICE, Task
from appraiser.engine.pretrained.encoder import Encoder
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.fitting import FEWEST_ROWS, fit_engine
from appraiser.engine.stack.folds import numbered
from appraiser.runtime.progress import log

_TRIAL_ROWS = 3000
#: A few zeros among prices are likelier than a plain number that is nearly always above zero.
_CLEARLY_LESS = 0.9


class Examples(NamedTuple):
    features: pl.DataFrame
    targets: np.ndarray
    roles: dict[str, str]
    groups: np.ndarray
    weights: np.ndarray | None
    encoder: Encoder | None = None

    def take(self, rows: np.ndarray) -> "Examples":
        at = np.arange(len(self.targets))[rows]
        weights = None if self.weights is None else self.weights[at]
        return Examples(self.features[at], self.targets[at], self.roles, self.groups[at], weights, self.encoder)

    def fit(self, task: Task, seed: int, jobs: int | None) -> Engine:
        rows = self.features, self.targets, task, self.roles, self.groups
        return fit_engine(*rows, seed, jobs, weights=self.weights, encoder=self.encoder)


def fit_on_the_better_scale(examples: Examples, seed: int, jobs: int | None) -> Engine:
    """Targets that are all above zero are prices. Where only most are, the held-out error decides."""
    is_positive = examples.targets > 0
    if is_positive.all() or is_positive.mean() <= 0.5:
        return examples.fit(PRICE if is_positive.all() else NUMBER, seed, jobs)
    floored = examples._replace(targets=np.maximum(examples.targets, examples.targets[is_positive].min()))
    sample = np.random.default_rng(seed).permutation(len(is_positive))[:_TRIAL_ROWS]
    is_held_out = numbered(examples.groups[sample]) % 3 == 0
    seen, held_out = sample[~is_held_out], examples.take(sample[is_held_out])

    def error(candidate: Examples, task: Task) -> float:
        estimates = candidate.take(seen).fit(task, seed, jobs).estimates(held_out.features, jobs)
        return float(np.average(task.losses(held_out.targets, estimates), weights=held_out.weights))

    if len(seen) < FEWEST_ROWS or error(examples, NUMBER) <= _CLEARLY_LESS * error(floored, PRICE):
        return examples.fit(NUMBER, seed, jobs)
    log.info(
        f"Learning prices, since plain numbers predict no better. "
        f"The {np.sum(~is_positive):,} targets of zero or less count as the lowest price."
    )
    return floored.fit(PRICE, seed, jobs)
