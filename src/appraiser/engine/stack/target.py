"""Targets as the learners see them, and back."""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.curate.tasks import Task, task_named
from appraiser.engine.keys import Key

#: Estimates stay within this many standard deviations of the training targets' extremes.
_OVERSHOOT = 0.5
#: Plain numbers with a longer upper tail than this, and none below zero, are sizes whose effects multiply.
_LEAST_SKEWNESS = 1
#: As a share of the mean. It keeps a zero from lying far below every other value.
_OFFSET = 0.2


class Power(NamedTuple):
    """The Box-Cox transform of `1 + value / offset`. The exponent is 0, for the logarithm, or 0.5."""

    exponent: Annotated[float, Key("exponent")]
    offset: Annotated[float, Key("offset")]

    def of(self, values: np.ndarray) -> np.ndarray:
        logarithms = np.log1p(values / self.offset)
        return np.expm1(self.exponent * logarithms) / self.exponent if self.exponent else logarithms

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        """Never below zero, as no training value was."""
        scaled = np.maximum(scaled, 0)
        return self.offset * np.expm1(np.log1p(self.exponent * scaled) / self.exponent if self.exponent else scaled)


@dataclass(frozen=True)
class TargetScaler:
    task_name: Annotated[str, Key("task")]
    labels: Annotated[list[str | bool | int | float], Key("labels")]
    #: Of the training targets on the learning scale, and their extremes once standardised.
    mean: Annotated[float, Key("mean")] = 0.0
    deviation: Annotated[float, Key("deviation")] = 1.0
    lowest: Annotated[float, Key("lowest")] = 0.0
    highest: Annotated[float, Key("highest")] = 0.0
    #: It takes the place of the task's own scale.
    power: Annotated[Power | None, Key("power")] = None

    @classmethod
    def fit(cls, targets: np.ndarray, task: Task) -> tuple[Self, np.ndarray, np.ndarray]:
        """Also each row's number or class number, and its outputs as [row, output], with a variance of about 1."""
        if task.has_classes:
            labels, numbers = np.unique(targets, return_inverse=True)
            indicators = (numbers[:, None] == np.arange(len(labels))).astype(np.float32)
            indicators -= indicators.mean(axis=0)
            return cls(task.name, labels.tolist()), numbers, indicators / indicators.std()
        scaler = cls.of_numbers(targets, task)
        is_skewed = np.mean(scaler.standardised(targets).astype(np.float64) ** 3) > _LEAST_SKEWNESS
        if is_skewed and not task.is_positive and targets.min() >= 0:
            scaler = cls.of_numbers(targets, task, exponent=0.5)
        return scaler, targets, scaler.standardised(targets)[:, None]

    @classmethod
    def of_numbers(cls, targets: np.ndarray, task: Task, exponent: float = 1.0) -> Self:
        """With the exponent 1, on the task's own scale."""
        power = None if exponent == 1 else Power(exponent, _OFFSET * float(_winsorised(targets).mean()))
        scaler = cls(task.name, [], power=power)
        scaled = _winsorised(scaler._to_scale(targets))
        scaler = replace(scaler, mean=float(scaled.mean()), deviation=float(scaled.std()) if np.ptp(scaled) else 0.0)
        lowest, highest = scaler._rounded(np.array([scaled.min(), scaled.max()])).tolist()
        return replace(scaler, lowest=lowest, highest=highest)

    @property
    def task(self) -> Task:
        return task_named(self.task_name)

    def standardised(self, targets: np.ndarray) -> np.ndarray:
        return self._rounded(self._to_scale(targets)).clip(self.lowest, self.highest)

    def clip(self, values: np.ndarray) -> np.ndarray:
        return values if self.labels else values.clip(self.lowest - _OVERSHOOT, self.highest + _OVERSHOOT)

    def in_units(self, standardised: np.ndarray) -> np.ndarray:
        scaled = self.mean + self.deviation * standardised
        return self.power.inverse(scaled) if self.power else self.task.from_scale(scaled)

    def _to_scale(self, targets: np.ndarray) -> np.ndarray:
        return (self.power.of if self.power else self.task.to_scale)(targets.astype(np.float64))

    def _rounded(self, scaled: np.ndarray) -> np.ndarray:
        """Rounding leaves the very same numbers whatever the currency's unit."""
        return (np.round((scaled - self.mean) / (self.deviation or np.inf) * 4096) / 4096).astype(np.float32) + 0


def _winsorised(values: np.ndarray) -> np.ndarray:
    """One wild value, such as 999999999 for "unknown", must not squeeze all the others together."""
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    return values.clip(low - 10 * (high - low), high + 10 * (high - low)) if high > low else values
