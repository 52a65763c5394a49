"""Blending the engine with a language model. Where the language model failed, the engine stands alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from appraiser.engine.stack.engine import Engine

_WEIGHTS = np.linspace(0, 1, 21).tolist()


@dataclass(frozen=True)
class Blend:
    """The engine's predictions for some rows, beside a language model's guesses for them."""

    engine: Engine
    features: pl.DataFrame
    guesses: Sequence[Any] | np.ndarray

    def at(self, weight: float) -> list[Any]:
        """The blended guesses, where `weight` is the language model's share."""
        return self._mix([weight])[0].tolist()

    def best_weight(self, truth: np.ndarray) -> float:
        """The weight with the least error on these rows, where prices are compared as ratios.

        A tie with the engine alone goes to the engine. Labels tie over a whole span of weights, and the middle of the
        span is taken: its edge wins these rows only just, and would lose new rows like them.
        """
        errors = self.engine.task.scaled_losses(truth, self._mix(_WEIGHTS)).mean(axis=1).round(12)
        best = np.flatnonzero(errors == errors.min())
        return 0.0 if best[0] == 0 else round(_WEIGHTS[best[len(best) // 2]], 2)

    def _mix(self, weights: list[float]) -> np.ndarray:
        """One row of guesses a weight."""
        engine, task = self.engine, self.engine.task
        if engine.classes is not None:
            chances = engine.probabilities(self.features)
            votes = np.array([[guess == label for label in engine.classes] for guess in self.guesses])
            votes = np.where(votes.any(axis=1, keepdims=True), votes, chances)
            return np.array([engine.classes[(chances + share * (votes - chances)).argmax(axis=1)] for share in weights])
        own, other = task.to_scale(engine.estimates(self.features)), task.to_scale(np.array(self.guesses, dtype=float))
        return task.from_scale(own + np.outer(weights, np.nan_to_num(other - own)))
