"""Targets as the learners see them, and back."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from appraiser.curate.tasks import Task, task_named
from appraiser.engine.keys import Key

#: Estimates stay within this many standard deviations of the training targets' extremes.
_OVERSHOOT = 0.5


@dataclass(frozen=True)
class TargetScaler:
    task_name: Annotated[str, Key("task")]
    labels: Annotated[list[str | bool | int | float], Key("labels")]
    #: Of the training targets on the task's scale, and their extremes once standardised.
    mean: Annotated[float, Key("mean")] = 0.0
    deviation: Annotated[float, Key("deviation")] = 1.0
    lowest: Annotated[float, Key("lowest")] = 0.0
    highest: Annotated[float, Key("highest")] = 0.0

    @classmethod
    def fit(cls, targets: np.ndarray, task: Task) -> tuple[Self, np.ndarray, np.ndarray]:
        """Also each row's number or class number, and its outputs as [row, output], with a variance of about 1."""
        if task.has_classes:
            labels, numbers = np.unique(targets, return_inverse=True)
            indicators = (numbers[:, None] == np.arange(len(labels))).astype(np.float32)
            indicators -= indicators.mean(axis=0)
            return cls(task.name, labels.tolist()), numbers, indicators / indicators.std()
        scaled = _winsorised(task.to_scale(targets.astype(np.float64)))
        mean, deviation = float(scaled.mean()), float(scaled.std()) if np.ptp(scaled) else 0.0
        # Rounding leaves the very same numbers whatever the currency's unit.
        standardised = (np.round((scaled - mean) / (deviation or np.inf) * 4096) / 4096).astype(np.float32) + 0
        extremes = float(standardised.min()), float(standardised.max())
        return cls(task.name, [], mean, deviation, *extremes), targets, standardised[:, None]

    @property
    def task(self) -> Task:
        return task_named(self.task_name)

    def clip(self, values: np.ndarray) -> np.ndarray:
        return values if self.labels else values.clip(self.lowest - _OVERSHOOT, self.highest + _OVERSHOOT)

    def in_units(self, standardised: np.ndarray) -> np.ndarray:
        return self.task.from_scale(self.mean + self.deviation * standardised)


def _winsorised(values: np.ndarray) -> np.ndarray:
    """One wild value, such as 999999999 for "unknown", must not squeeze all the others together."""
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    return values.clip(low - 10 * (high - low), high + 10 * (high - low)) if high > low else values
